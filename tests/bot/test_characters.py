"""Characters, scenes, blends, named chains and invented words, in Discord."""

import json
import re

import pytest

from engine.keys import ChainKey
from engine.library import Upload
from engine.readers import read_path
from tests.corpora import PLAY
from tests.readers.samples import exported
from tests.readers.test_cases import CASES


async def test_the_first_minute(server, do):
    sentence, note = (await do("say", "Daenerys")).split("\n")
    assert sentence.lstrip('"').startswith("Daenerys") and "train" in note
    assert "Wenna" in await do("speakers")
    assert len(re.findall(r"^\*\*", await do("scene", "Wenna, Lord Dunmarl"), re.MULTILINE)) == 6
    assert "Did you mean" in await server.send("!markov hlep")
    await server.train()
    assert "don't know" in await do("say", "Daenerys")


async def test_speaking_as_a_character(server):
    await server.train(PLAY.encode())
    said = await server.send("!markov as=mira n=10")
    assert "harbour" in said and "MIRA" not in said
    assert "Old Tom" in await server.send("!markov as=tom") and "Young Tom" in server.last.content
    offered = await server.alice.autocomplete(server.channel, "markov say", "as", "mi")
    assert [each["value"] for each in offered] == ["Mira"]
    assert "`as=Mira`" in await server.send("!markov Mira")
    assert "as=" not in await server.send("!markov Mira")


async def test_a_chats_speaker_is_labelled_with_the_file_and_can_be_switched_off_or_erased(server):
    await server.train((CASES / "wa-fi.txt").read_bytes(), name="crew.txt")
    assert "“Ana” in crew.txt" in await server.send("!markov as=ana")
    assert "never wrote" in await server.send("!markov as=ana late key")
    await server.prefix("settings", imitation="no")
    assert "crew.txt" not in await server.send("!markov as=ana")
    assert "Erased 3 messages" in await server.prefix("forget", speaker="ana")
    assert await server.knows("soup") and not await server.knows("ferry")


async def test_an_opt_out_of_imitation_reaches_an_exports_speakers(server):
    await server.train(json.dumps([exported(0, "some words of mine", server.alice.id)]).encode())
    assert "ann" in await server.prefix("speakers")
    await server.prefix("optout", "imitation", by=server.alice)
    assert "no speakers" in await server.prefix("speakers")


async def test_a_servers_named_chains(server):
    await server.library.train(Upload(ChainKey("saga")), read_path(CASES / "lyrics-sections.txt"))
    await server.prefix("train", upload=("play.txt", PLAY.encode()), name="Saga")
    assert "`saga`: " in await server.prefix("chains")
    assert "harbour" in await server.send("!markov about harbour from=saga")
    assert "ferry" in await server.send("!markov from=installed/saga ferry")
    other = server.env.create_guild()
    stranger, elsewhere = other.add_member(server.env.create_user("x")), other.create_text_channel("general")
    assert "don't know" in await server.send("!markov from=saga harbour", by=stranger, at=elsewhere)
    await server.send("!markov forget all name=saga")
    await server.admin.click(server.last, label="Erase everything")
    assert [each.key for each in await server.library.chains()] == ["saga"]


async def test_chat_in_a_named_chain_keeps_the_audience_of_its_upload(server):
    staff = server.guild.create_text_channel("staff")
    await server.hide(staff)
    await server.prefix("train", at=staff, upload=("a.txt", (CASES / "wa-fi.txt").read_bytes()), name="mix")
    await server.prefix("train", at=staff, upload=("b.txt", PLAY.encode()), name="mix")
    assert "ferry" in await server.send("!markov from=mix the ferry", at=staff)
    assert "don't know" in await server.send("!markov from=mix ferry")
    assert "Ana" not in await server.send("!markov speakers from=mix") and "Mira" in server.last.content


@pytest.mark.parametrize("typed", ["!markov", "!markov from=default", "!markov from=default,here"])
async def test_installed_chat_speaks_only_where_it_is_shared(server, typed):
    async def heard():
        return "don't know" not in (said := await server.send(f"{typed} shed")) and "shed" in said.lower()

    if "here" in typed:
        await server.train(b"we all like bread and butter")
    await server.library.train(Upload(ChainKey("default")), read_path(CASES / "wa-fi.txt"))
    assert not await heard()
    await server.library.share(ChainKey("default"), [server.guild.id + 1])
    assert not await heard()
    await server.library.share(ChainKey("default"), [server.guild.id])
    assert await heard()
    await server.library.train(Upload(ChainKey("default")), read_path(CASES / "irc-dated.log"))
    assert not await heard()


async def test_a_blend_can_be_kept_and_obeys_bans(server):
    await server.train()
    await server.prefix("train", upload=("play.txt", PLAY.encode()), name="play")
    assert "a blend" in await server.prefix("use", "here:1,play:1")
    await server.prefix("ban", "raven")
    said = (await server.prefix("say", n=10)).split("\n\n")
    assert any(
        re.search("nobody|queen|knight|miller", each)
        and re.search("harbour|mill wheel|gull|tide|boat|flour", each)
        for each in said
    )
    assert not any("raven" in each for each in said)


async def test_invented_words_are_new(server, do):
    words = (await do("invent", "s", n=8)).split("\n")[0].split(", ")
    assert len(set(words)) == 8
    for word in words:
        assert word.startswith("s") and "don't know" in await server.prefix("say", word)
