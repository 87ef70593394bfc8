"""A server's channels share one stored index, which every erasure must reach."""

import pytest

from engine.chain.builder import Builder
from engine.errors import StoreError
from engine.keys import ChainKey
from engine.library import DeleteEvent, Maintenance, open_library
from engine.options import Criteria
from engine.selection import Part, Scope, Selection
from engine.store import blobs, chains
from tests.library.helpers import GUILD, hear, heard, key_of, stored_bytes, voice_of

SERVER = ChainKey.of_server(GUILD)


async def words(library, *channels):
    part = Part(tuple(Scope(key_of(channel)) for channel in channels), GUILD)
    return set(await voice_of(library, Selection((part,))).complete(""))


@pytest.fixture
async def stored(library):
    await hear(
        library, heard(10, "one", chain=1), heard(11, "two", chain=2), heard(12, "zqthree", 7, chain=2)
    )
    assert await words(library, 1, 2) == {"one", "two", "zqthree"}
    await library.snapshots.save_builds()
    assert (await chains.state_of(library.database, SERVER)).snapshot
    library.memory.release(SERVER)


async def test_it_loads_without_a_build_and_follows_later_changes(library, stored, database_url, monkeypatch):
    await hear(library, heard(13, "four", chain=1), DeleteEvent(2, 11), heard(14, "five", chain=3))
    await Maintenance(library).prune_logs()
    monkeypatch.delattr(Builder, "finish")
    async with open_library(database_url) as restarted:
        assert await words(restarted, 1) == {"one", "four"}
        assert await words(restarted, 1, 2, 3) == {"one", "four", "zqthree", "five"}


@pytest.mark.parametrize("how", ["optout", "forget", "channel", "delete", "edit"])
async def test_erasure_reaches_its_bytes(library, stored, tmp_path, how):
    if how == "optout":
        await library.forget.opt_out(7)
    elif how == "forget":
        await library.forget.messages([key_of(2)], Criteria(text="zqthree"))
    elif how == "channel":
        await library.forget.channel(2)
    else:
        await hear(
            library, DeleteEvent(2, 12) if how == "delete" else heard(12, "two", 7, chain=2, revision=1)
        )
        await Maintenance(library).scrub()
    assert b"zqthree" not in stored_bytes(tmp_path)
    renewed = bool((await chains.state_of(library.database, SERVER)).snapshot)
    assert renewed == (how in ("delete", "edit"))
    assert (
        await words(library, 1, 2) == {"one"}
        if how == "channel"
        else "zqthree" not in await words(library, 1, 2)
    )


async def test_it_is_not_stored_after_an_erasure_that_it_missed(library, tmp_path):
    await hear(library, heard(10, "one", chain=1), heard(12, "zqthree", 7, chain=2))
    await words(library, 1, 2)
    await library.forget.opt_out(7)
    await library.snapshots.save_builds()
    assert b"zqthree" not in stored_bytes(tmp_path)


async def test_it_takes_no_erased_word_from_a_channels_snapshot(library, tmp_path):
    await hear(library, heard(10, "one", chain=1), heard(11, "two", chain=2), heard(12, "zqthree", chain=2))
    await library.prepare(key_of(2))
    await hear(library, DeleteEvent(2, 12))
    await words(library, 1, 2)
    await library.snapshots.save_builds()
    await library.forget.scrub()
    assert (await chains.state_of(library.database, SERVER)).snapshot
    assert b"zqthree" not in stored_bytes(tmp_path)


async def test_a_scrub_goes_ahead_when_no_snapshot_can_be_stored(library, stored, tmp_path, monkeypatch):
    async def full(*_):
        raise StoreError("The disk is full.")

    monkeypatch.setattr(blobs, "save", full)
    await hear(library, DeleteEvent(2, 12))
    await Maintenance(library).scrub()
    assert b"zqthree" not in stored_bytes(tmp_path)
