"""What must not come out, under the default settings."""

import asyncio

import discord
import pytest


@pytest.fixture
async def learning(server):
    await server.prefix("learn", "on")
    return server


async def test_secrets_and_quotations_are_not_learned(learning):
    await learning.alice.send(
        learning.channel, "> borrowed words\nmail kit.orr@example.org or evil.io/phish today"
    )
    assert await learning.knows("today")
    for start in ("kit", "evil", "borrowed"):
        assert await learning.alice.autocomplete(learning.channel, "markov say", "start", start) == []


async def test_history_that_some_viewers_cannot_read_is_silent_and_managers_learn_why(learning):
    await learning.train()
    await learning.alice.send(learning.channel, "zebras like quiet mornings")
    role = learning.guild.create_role("Newcomers")
    await learning.overwrite(learning.channel, role, read_message_history=False)
    assert "don't know" in await learning.prefix("say", "zebras")
    assert "nothing from that member" in await learning.prefix("say", member=learning.alice)
    assert role.mention in await learning.prefix("say", "the raven")
    assert role.mention not in await learning.prefix("say", "the raven", by=learning.bob)


@pytest.mark.parametrize(
    "typed", ["God is evil {}", "about God is evil {}", "God is evil from={}", "God is evil from={},here"]
)
async def test_no_words_are_put_in_a_members_mouth(learning, typed):
    for text in ("God knows why", "the soup is cold", "that level is hard and evil"):
        await learning.alice.send(learning.channel, text)
    said = await learning.send("!markov " + typed.format(learning.alice.mention))
    assert "never wrote" in said


async def test_creativity_adds_no_word_that_a_member_never_used(learning):
    await learning.train()
    await learning.alice.send(learning.channel, "soup is cold")
    said = await learning.prefix("say", member=learning.alice, alpha=1, n=10)
    assert set(said.partition("\n-#")[0].replace("…", "").split()) <= {"soup", "is", "cold"}


@pytest.mark.parametrize(
    "typed",
    [
        "score {}",
        "predict {}",
        "k={}",
        "{}",
        "help {}",
        "use {}",
        "as={}",
        "from={}",
        "forget file={}",
        "graph {}",
    ],
)
@pytest.mark.parametrize("given", ["discord.gg/abcdef", "zorp", "kit@example.org"])
async def test_nothing_that_is_given_comes_back_past_the_gate(server, typed, given):
    await server.prefix("ban", "zorp")
    assert given not in await server.send("!markov " + typed.format(given))


@pytest.mark.parametrize("mark", ["#", "-#", ">"])
async def test_score_posts_no_heading(server, mark):
    assert not any(
        line.startswith(f"{mark} the")
        for line in (await server.prefix("score", f"{mark} the cat")).split("\n")
    )


async def test_a_nickname_passes_the_gate(learning):
    member = learning.guild.add_member(learning.env.create_user("discord.gg/abcdef"))
    await member.send(learning.channel, "some words")
    assert "discord.gg" not in await learning.prefix("say", member=member)


async def test_optout_after_a_mention_of_the_bots_role(learning):
    role = learning.guild.me.roles[-1]
    role.tags = discord.RoleTags({"bot_id": learning.bot.user.id})  # which simcord leaves out
    assert "opted out" in await learning.send(f"{role.mention} optout")
    assert not await learning.knows("optout")


async def test_a_private_error_stays_private_after_a_deferral(server, monkeypatch):
    erase = server.library.forget.messages

    async def slowly(*arguments):
        await asyncio.sleep(0.1)
        return await erase(*arguments)

    monkeypatch.setattr("bot.commands.context._PATIENCE", 0.01)
    monkeypatch.setattr(server.library.forget, "messages", slowly)
    result = await server.admin.slash(server.channel, "markov forget", file="nosuch")
    assert "nosuch" in result.followups[0].content and result.followups[0].ephemeral
    assert not any("nosuch" in each.content for each in server.channel.history(viewer=server.bob))


async def test_the_bot_stays_out_of_a_locked_thread(server):
    thread = await server.thread()
    await server.deny_bot()
    server.bot.get_channel(thread.id).locked = True  # simcord would refuse the member's message too
    assert await server.send("!markov", at=thread) is None


async def test_another_servers_emoji_is_named_where_it_cannot_be_shown(server):
    await server.train(b"so good <:raven:123456789012345678>")
    await server.deny_bot(external_emojis=True)
    assert (await server.prefix("say", copies="yes")) == "so good :raven:"
