import asyncio
import io

import pytest
from discord import InteractionResponseType

from engine.keys import ChainKey
from engine.library import Upload
from engine.library.voice import AsyncVoice
from engine.readers import read_stream

FIVE = b"This sentence has five words"


async def test_an_untrained_channel_speaks_from_the_sample_and_says_so(do):
    sentence, note = (await do("say")).split("\n")
    assert len(sentence.split()) > 3
    assert "built-in sample" in note


async def test_the_default_chain_comes_before_the_sample(server):
    await server.library.train(Upload(ChainKey("default")), read_stream(io.BytesIO(FIVE), "five.txt"))
    assert await server.send("!markov k=1 copies=yes") == FIVE.decode()


async def test_start_words_and_options(server, do):
    await server.train()
    said = (await do("say", "the QUEEN", k="2", n=3, words="8-14", alpha=0.0, copies=True)).split("\n\n")
    assert len(said) == 3
    assert all(each.lower().startswith("the queen") and 8 <= len(each.split()) <= 14 for each in said)


async def test_about_puts_the_word_inside(server, do):
    await server.train()
    said = await do("about", "bridge")
    assert "bridge" in said and said.startswith("The")


@pytest.mark.parametrize(
    "typed",
    [
        "!markov K=1 Copies=YES this",
        "!MARKOV this copies=y k=1",
        "!markov k=1 this copies = yes",
        "!markov\nthis",
    ],
)
async def test_options_come_in_any_order_and_case(server, typed):
    await server.train(FIVE)
    assert (await server.send(typed)).startswith(FIVE.decode())


async def test_say_frees_a_word_that_is_also_a_command(server):
    await server.train(b"train tickets cost too much")
    assert (await server.send("!markov say train")).startswith("train tickets")


async def test_each_slip_gets_one_clear_line(server):
    await server.train()
    for typed, expected in {
        "k=banana": "k must be auto or a whole number from 1 to 16",
        "k=0": "k must be auto",
        "alpha=2": "alpha must be a number from 0 to 1",
        "alpha=nan": "alpha must be",
        "n=11": "n must be a whole number from 1 to 10",
        "words=many": "words must be a length",
        "greedy=maybe": "greedy must be yes or no",
        "kk=3": "There is no option “kk”",
        "ravn": "Did you mean raven",
        "stast": "For the command, type `!markov stats`",
        "about": "Type !markov about WORDS",
        "stats please": "I don't understand “please”",
        "train histroy": "!markov help train",
        "train": "Attach a file",
        "train format=pdf": "format must be one of",
        "train history limit=x": "limit must be a whole number",
        "train vectors mode=glove": "mode must be skipgram or cbow",
        "train cancel": "No training is running",
        "learn maybe": "learn on, or",
        "learn": "Something is missing",
        "use nothing": "No chain named “nothing”",
        "use <#1>": "cannot find that channel",
        "forget": "Say what to forget",
        "forget since=soon": "since must be a span",
        "forget file=other.txt": "It has: book.txt",
        "forget member=nobody": "cannot find that member",
        "unban raven": "not banned",
        "settings chance=200": "chance must be a number from 0 to 100",
        "settings cooldown=-1": "cooldown must be",
        "settings prefix=`": "prefix must be",
        "help sya": "There is no command",
        "similar raven": "train vectors",
        "analogy a b": "Give three words",
        "sources": "no recent sentence",
    }.items():
        reply = await server.send(f"!markov {typed}")
        assert expected in reply and "\n" not in reply, typed


async def test_other_messages_get_no_answer(server):
    for text in ("!markovian", "markov", "say !markov"):
        assert await server.send(text) is None


async def test_quotations_and_a_lowered_k_are_noted(server):
    await server.train(FIVE)
    assert "A quotation" in await server.send("!markov")
    await server.train()
    assert "I lowered k" in await server.send("!markov raven k=16")


async def test_a_reply_refers_to_its_question_and_costs_one_request(server):
    await server.train()
    await server.send("!markov")
    before = len(server.env.http_requests)
    await server.send("!markov")
    (request,) = server.env.http_requests[before:]
    assert request.json["allowed_mentions"]["parse"] == []
    assert not request.json["allowed_mentions"].get("replied_user")
    assert request.json["message_reference"]["fail_if_not_exists"] is False
    assert server.last.flags.suppress_embeds


async def test_a_slow_answer_shows_that_the_bot_is_working(server, monkeypatch):
    async def slow(self, question):
        await asyncio.sleep(0.1)
        return [("word", 0.5)]

    monkeypatch.setattr("bot.commands.context._PATIENCE", 0.01)
    monkeypatch.setattr(AsyncVoice, "ask", slow)
    assert "word" in await server.prefix("predict")
    assert any(request.path.endswith("/typing") for request in server.env.http_requests)
    assert "word" in await server.slash("predict")
    deferral, _ = server.env.http_requests[-2:]
    assert deferral.json["type"] == InteractionResponseType.deferred_channel_message.value


async def test_a_long_answer_fits_and_keeps_its_notes(do):
    said = await do("say", n=10, words="300")
    assert len(said) <= 2000 and said.count("\n\n") == 9 and "built-in sample" in said


async def test_the_askers_words_come_back_escaped(do):
    assert "**bold**" not in await do("help", "**bold**")


async def test_autocomplete_finishes_the_last_word(server):
    await server.train()
    await server.prefix("ban", "crown")
    offered = await server.alice.autocomplete(server.channel, "markov say", "start", "the c")
    assert [choice["value"] for choice in offered] == ["the cared"]


async def test_a_mention_or_a_reply_gets_an_answer_on_its_topic(server):
    await server.train()
    assert "bridge" in await server.send(f"{server.bot.user.mention} seen the bridge, zebra?")
    assert "miller" in await server.send("and the miller?", reply_to=server.last)


async def test_a_learned_mention_is_not_parroted(server):
    await server.train()
    await server.prefix("learn", "on")
    assert "zebra" not in await server.send(f"{server.bot.user.mention} zebra bridge")
    assert await server.knows("zebra")


async def test_chance_joins_in_but_never_with_bots(server):
    await server.train()
    assert "`chance=0.5`" in await server.prefix("settings", chance="0.5%")
    await server.prefix("settings", chance=100)
    assert "tower" in await server.send("what a tower")
    robot = server.guild.add_member(server.env.create_user("robot", bot=True))
    assert await server.send("what a tower", by=robot) is None
    assert await server.send("!markov", by=robot) is None


async def test_direct_messages_get_the_sample_and_no_management(server):
    user = server.env.create_user("stranger")
    await user.send_dm("!markov")
    assert "built-in sample" in user.dm_channel.last_message.content
    await user.send_dm("!markov train")
    assert "only in a server" in user.dm_channel.last_message.content
    assert "opted out" in (await user.slash("markov optout")).response.content


async def test_a_bug_is_logged_and_answered(server, do, monkeypatch, caplog):
    monkeypatch.setattr(AsyncVoice, "stats", None)
    assert "went wrong on my side" in await do("stats")
    assert "A bug showed" in caplog.text
    caplog.clear()
