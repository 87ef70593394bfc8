import io
import random

import pytest

from engine.keys import ChainKey
from engine.library import Upload
from engine.plots.pictures import Picture
from engine.readers import read_stream


async def test_predict(server, do):
    await server.train()
    title, first, *_ = (await do("predict", "under the", k=2)).split("\n")
    assert title == "After “under the”:" and first.endswith("%` bridge")


async def test_score(server, do):
    await server.train()
    assert "zebra `new`" in await do("score", "The raven stole the zebra.")
    assert "Perplexity" in server.last.content


async def test_stats(server, do):
    await server.train(b"This sentence has five words")
    said = await do("stats", k=1)
    assert "own chain" in said and "5 tokens" in said and "4 transitions" in said and "book.txt" in said


async def test_graph_posts_a_picture(server):
    await server.train()
    assert "around “raven”" in await server.prefix("graph", "raven")
    assert (await server.last.attachments[0].read()).startswith(b"\x89PNG")


async def test_a_picture_needs_its_permission(server, do):
    await server.deny_bot(attach_files=True)
    assert "Attach Files" in await do("graph", "the")


async def test_word_vectors(server, do, monkeypatch):
    async def draw(*_, **__):
        return Picture(b"\x89PNG", "")

    for name in ("draw_map", "draw_graph"):
        monkeypatch.setattr(f"bot.cogs.analysis.{name}", draw)
    assert "this one has none" in await do("train vectors")
    chance = random.Random(0)
    topics = [
        [f"{kind}{letter}" for letter in "abcdefghijklmnopqrstuvwxyz"]
        for kind in ("cat", "ship", "pie", "elm")
    ]
    await server.train("\n".join(" ".join(chance.choices(topic, k=12)) for topic in topics * 1000).encode())
    await do("train vectors", mode="cbow")
    assert "Done: vectors for 104 words" in server.channel.last_message.content
    neighbours = (await do("similar", "cata")).split("\n")[1:]
    assert len(neighbours) == 8 and all("` cat" in each for each in neighbours)
    assert "` ship" in await do("analogy", "cata catb shipa")
    for name in ("map", "graph"):
        assert "“cata”" in await do(name, "cata")
        assert server.last.attachments[0].filename == "words.png"


async def test_sources_link_to_messages_until_they_are_erased(server, do):
    await server.prefix("learn", "on")
    message = await server.alice.send(server.channel, "zebras like quiet mornings")
    await do("say", "zebras")
    assert message.jump_url in await do("sources")
    await server.alice.delete(message)
    assert "zebras" not in await do("sources")


async def test_sources_name_a_file_without_its_folder(server):
    await server.library.train(
        Upload(ChainKey("default")), read_stream(io.BytesIO(b"one short line"), "home/me/a_b.txt")
    )
    await server.send("!markov")
    assert (await server.prefix("sources")).endswith(r"from a\_b.txt")


async def test_sources_link_only_for_those_who_may_read_the_history(server, do):
    await server.prefix("learn", "on")
    message = await server.alice.send(server.channel, "zebras like quiet mornings")
    await do("say", "zebras")
    await server.overwrite(server.channel, server.bob, read_message_history=False)
    said = await do("sources", by=server.bob)
    assert message.jump_url not in said and "zebras" not in said


async def test_help_fits_a_phone_and_leads_to_every_command(server, do):
    overview = await do("help")
    assert len(overview) < 500 and overview.count("\n") < 12
    for name, command in server.bot.menu.commands.items():
        assert name.split()[0] in overview
        assert command.short_doc in await do("help", name)
    assert "train history" in await do("help", "TRAIN")


@pytest.mark.parametrize(
    "overrides", [{"contact": "privacy@example.org", "privacy_url": "https://example.org/privacy"}]
)
async def test_privacy_shows_the_whole_policy_and_the_contact(server, do):
    said = await do("privacy")
    assert "…" not in said and "privacy@example.org" in said and "https://example.org/privacy" in said


async def test_slash_commands_are_within_discords_limits(server):
    def size(node):
        assert len(node.get("options", [])) <= 25 and len(node.get("choices", [])) <= 25
        assert 1 < len(node.get("description", "ok")) <= 100
        own = sum(len(str(node.get(key, ""))) for key in ("name", "description", "value"))
        return own + sum(map(size, node.get("options", []) + node.get("choices", [])))

    assert size(server.bot.menu.root.to_dict(server.bot.tree)) <= 8000
