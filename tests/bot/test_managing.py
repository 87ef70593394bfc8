import io

import pytest

from bot.commands.command import Trait
from engine.errors import StoreError
from engine.keys import ChainKey
from engine.library import Upload
from engine.limits import Limits
from engine.readers import read_stream
from tests.bot.server import BOOK, PRIVATE_THREAD

MANAGED = {
    **dict.fromkeys(
        (
            "train files",
            "train history",
            "train vectors",
            "train cancel",
            "forget",
            "settings",
            "setup",
            "chains",
        ),
        "",
    ),
    "learn": "on",
    "use": "here",
    "ban": "raven",
    "unban": "raven",
}


async def test_managing_needs_manage_channels(server, do):
    assert {name for name, each in server.bot.menu.commands.items() if Trait.MANAGE in each.traits} == set(
        MANAGED
    )
    for name, words in MANAGED.items():
        assert "Manage Channels" in await do(name, words, by=server.alice), name


async def test_the_permission_is_the_channels_and_a_thread_follows_its_parent(server, do):
    thread = await server.thread()
    await server.overwrite(server.channel, server.alice, manage_channels=True)
    await server.overwrite(server.channel, server.admin, manage_channels=False)
    assert "Saved" in await do("settings", by=server.alice, at=thread, k="3")
    assert "Manage Channels" in await do("settings", at=thread, k="4")
    assert "`k=3`" in await do("settings", by=server.alice)


async def test_training_reports_and_does_not_double(server, do):
    assert "read as lines, 47 messages" in await do("train files", upload=("book.txt", BOOK), format="lines")
    assert "already in this chain" in await do("train files", upload=("again.txt", BOOK), format="lines")


async def test_one_bad_file_spoils_the_upload(server):
    files = [("good.txt", BOOK), ("bad_file.bin", bytes(range(256)) * 9)]
    assert r"bad\_file.bin" in await server.send("!markov train", attachments=files)
    assert not await server.knows("raven")


async def test_an_oversized_upload_is_refused(server, do):
    server.library.limits = Limits(upload_mb=1)
    assert "limit of 1 MB" in await do("train files", upload=("big.txt", b"word " * 300_000))


async def test_a_private_thread_teaches_nothing(server, do):
    thread = await server.thread(PRIVATE_THREAD)
    assert "private thread" in await do("train files", at=thread, upload=("book.txt", BOOK))
    assert "private thread" in await do("learn", "on", at=thread)


async def test_channels_and_servers_keep_their_words(server):
    await server.train()
    assert "sample" in await server.prefix("stats", at=server.guild.create_text_channel("other"))
    elsewhere = server.env.create_guild().create_text_channel("general")
    assert "cannot find" in await server.prefix("use", elsewhere.mention)


async def test_an_installed_chain_is_borrowed_and_never_changed(server, do):
    await server.library.train(Upload(ChainKey("tales")), read_stream(io.BytesIO(BOOK), "book.txt"))
    offered = await server.admin.autocomplete(server.channel, "markov use", "name", "")
    assert [choice["value"] for choice in offered] == ["here", "server", "tales"]
    assert "`tales`" in await do("use", "Tales")
    assert "still speak from" in await server.train(b"zebras like quiet mornings")
    assert "don't know" in await do("say", "zebras")
    assert "Erased 1 message " in await do("forget", since="1h")
    assert "raven" in (await do("say", "raven")).lower()
    assert "own chain" in await do("use", "here")


async def test_the_audience_rule_holds_at_each_use(server, do):
    source = server.guild.create_text_channel("source")
    await server.train(at=source)
    assert source.mention in await do("use", channel=source)
    assert "raven" in await do("say", "the raven")
    await server.hide(source)
    assert "no longer speak" in await do("say", "the raven")
    assert await server.alice.autocomplete(server.channel, "markov say", "start", "rav") == []
    assert "cannot speak" in await do("use", channel=source)
    await server.hide(server.channel)
    assert "raven" in await do("say", "the raven")


async def test_one_member_kept_out_makes_a_channel_private(server):
    source = server.guild.create_text_channel("source")
    await server.overwrite(source, server.bob, read_message_history=False)
    assert "cannot speak" in await server.prefix("use", source.mention)


async def test_an_age_restricted_chain_stays_among_its_kind(server):
    source = server.guild.create_text_channel("source")
    await server.env.settle()
    server.bot.get_channel(source.id).nsfw = True  # simcord has no such switch
    assert "age-restricted" in await server.prefix("use", source.mention)
    server.bot.get_channel(server.channel.id).nsfw = True
    assert "I now speak" in await server.prefix("use", source.mention)


async def test_bans_cover_learned_text_and_borrowers(server, do):
    borrower = server.guild.create_text_channel("borrower")
    await server.train()
    await do("use", at=borrower, channel=server.channel)
    assert "raven" not in await do("ban", "RAVEN")
    assert "||raven||" in await server.slash("ban")
    for channel in (server.channel, borrower):
        assert "raven" not in await do("say", at=channel, n=10)
        assert "banned" in await do("score", "the Raven", at=channel)
    await do("unban", "Raven")
    assert "raven" in await do("say", "the raven", at=borrower)


async def test_settings_are_defaults_and_are_stored(server, do):
    await server.train()
    await do("settings", k="16", alpha=0.0, imitation=False)
    await server.bot.preferences.load()
    assert "I lowered k" in await do("say")
    assert "lowered" not in await do("say", k="auto")
    assert "switched off" in await do("say", member=server.alice)


async def test_a_channel_can_change_its_prefix(server):
    await server.prefix("settings", prefix="?m")
    assert await server.send("!markov") is None
    assert "`?m help say`" in await server.send("?m help")


async def test_a_cooldown_is_per_member_and_spares_privacy(server, do):
    await do("settings", cooldown="30")
    assert "sample" in await do("say", by=server.alice)
    assert "Not so fast" in await do("say", by=server.alice)
    assert await server.prefix("say", by=server.alice) is None
    assert "sample" in await do("say", by=server.bob)
    assert "opted out" in await do("optout", by=server.alice)
    await server.env.advance_time(31)
    assert "sample" in await do("say", by=server.alice)


async def test_the_default_cooldown_allows_a_burst(server):
    await server.prefix("settings", cooldown="auto")
    replies = [await server.send("!markov") for _ in range(6)]
    assert ["Not so fast" in reply for reply in replies] == [False] * 5 + [True]


async def test_database_trouble_is_told_apart(server, do, monkeypatch, caplog):
    async def fail(*_):
        raise StoreError("The disk under /srv/data is full.")

    monkeypatch.setattr(server.library.forget, "opt_out", fail)
    said = await do("optout")
    assert "My database has a problem" in said and "/srv" not in said and "/srv" in caplog.text
    caplog.clear()


async def test_the_bot_does_not_post_where_it_may_not(server):
    await server.deny_bot(send_messages=True)
    before = len(server.env.http_requests)
    assert await server.send("!markov optout") is None
    assert len(server.env.http_requests) == before
    assert (await server.library.forget.choices_of(server.admin.id)).opted_out


@pytest.mark.parametrize("overrides", [{"read_messages": False}])
async def test_it_runs_without_the_content_intent(server):
    assert not server.bot.intents.message_content
    assert "switched off" in await server.slash("learn", "on")
    assert "switched off" in await server.slash("train history")
    await server.slash("train files", upload=("book.txt", BOOK))
    assert "tower" in await server.send(f"{server.bot.user.mention} the tower")
    assert "`/markov say`" in await server.send(f"{server.bot.user.mention} !markov help")
