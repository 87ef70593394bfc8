"""Replies, reactions and the buttons under a sentence."""

import pytest

GIF = "https://tenor.com/view/cat-waves-12345"


@pytest.fixture
async def crowd(server):
    await server.prefix("learn", "on")
    server.people = [server.guild.add_member(server.env.create_user(f"p{number}")) for number in range(6)]
    return server


async def exchange(server, prompt, answer, count=3):
    """Each answer comes by a reply link, after somebody else's remark."""
    for number in range(count):
        asked = await server.people[number].send(server.channel, prompt)
        await server.bob.send(server.channel, f"the weather is nice on day {number}")
        await server.people[number + 3].send(server.channel, answer, reply_to=asked)


async def mention(server, text, **options):
    return await server.send(f"{server.bot.user.mention} {text}", **options)


async def test_a_prompt_gets_what_people_answered_it_with(crowd):
    await exchange(crowd, "kiitos paljon", "ole hyvä")
    await exchange(crowd, "huomenta kaikki", "moi")
    assert await mention(crowd, "kiitos paljon") == "ole hyvä"
    assert await mention(crowd, "huomenta kaikki") == "moi"


async def test_history_keeps_reply_links(server):
    server.people = [server.guild.add_member(server.env.create_user(f"p{number}")) for number in range(6)]
    await exchange(server, "kiitos paljon", "ole hyvä")
    await server.prefix("train history")
    assert await mention(server, "kiitos paljon") == "ole hyvä"


@pytest.mark.parametrize("change", ["optout", "ban"])
async def test_a_short_answer_needs_three_willing_members_and_no_ban(crowd, change):
    await exchange(crowd, "kiitos paljon", "ole hyvä")
    await (crowd.prefix("optout", by=crowd.people[3]) if change == "optout" else crowd.prefix("ban", "hyvä"))
    assert "ole hyvä" not in [await mention(crowd, "kiitos paljon") for _ in range(5)]


async def test_emoji_get_emoji(crowd):
    await exchange(crowd, "😂", "🎉")
    assert await mention(crowd, "😂") in ("😂", "🎉")


@pytest.mark.parametrize(
    ("allowed", "posters", "repeated"), [("yes", 3, True), ("yes", 2, False), ("no", 3, False)]
)
async def test_a_gif_is_repeated_once_three_members_have_posted_it(crowd, allowed, posters, repeated):
    await crowd.prefix("settings", gifs=allowed)
    await exchange(crowd, "wave at me", GIF, posters)
    answers = [await mention(crowd, "wave at me") for _ in range(12)]
    assert any("tenor" in each for each in answers) == repeated
    assert "tenor" not in await crowd.prefix("say", n=10)


async def test_unprompted_answers_keep_the_gap_and_may_be_reactions(crowd, monkeypatch):
    await exchange(crowd, "we won the game", "🎉")
    await crowd.prefix("settings", chance="100", gap="2m")
    monkeypatch.setattr("bot.cogs.conversation._REACTING", 1)
    before = len(crowd.env.http_requests)
    for _ in range(3):
        await crowd.alice.send(crowd.channel, "we won the game")
    (request,) = crowd.env.http_requests[before:]
    assert "/reactions/" in request.path


async def test_buttons_repeat_trace_and_delete(server):
    await server.train()
    await server.prefix("say", "the queen", by=server.alice)
    sentence = server.last
    for label in ("Again", "Wilder"):
        assert (await server.bob.click(sentence, label=label)).response.content.startswith("The queen")
    for traced in (
        await server.bob.click(sentence, label="Sources"),
        await server.bob.context_menu(server.channel, "Sources", sentence),
    ):
        assert "book.txt" in traced.response.content and traced.response.ephemeral
    assert "book.txt" in await server.send("!markov sources", reply_to=sentence)
    assert "Only the member" in (await server.bob.click(sentence, label="Delete")).response.content
    await server.alice.click(sentence, label="Delete")
    assert sentence.id not in [each.id for each in server.channel.history()]


async def test_a_click_is_checked_like_a_command(server):
    await server.train()
    await server.prefix("say", "the queen")
    sentence = server.last
    await server.prefix("ban", server.bob.mention)
    assert "may not" in (await server.bob.click(sentence, label="Again")).response.content
    await server.prefix("ban", "queen")
    assert "banned" in (await server.alice.click(sentence, label="Again")).response.content
    await server.prefix("settings", cooldown="30")
    await server.alice.click(sentence, label="Again")
    assert "Not so fast" in (await server.alice.click(sentence, label="Again")).response.content
