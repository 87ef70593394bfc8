"""Failures that must cost no data."""

import asyncio
import sqlite3
from contextlib import closing
from pathlib import Path

import pytest
from sqlalchemy import select

from engine.errors import StoreError, UserError
from engine.library import DeleteEvent, open_library
from engine.limits import Limits
from engine.options import Criteria
from engine.selection import Selection
from engine.store import blobs, events, tables
from engine.store.engines import make_engine
from engine.vectors.recipe import Recipe
from tests.library.helpers import CHANNEL, KEY, hear, heard, key_of, known, stored_bytes, train, voice_of


async def test_a_write_to_a_deleted_file_is_refused(tmp_path):
    async with open_library(f"sqlite:///{tmp_path}/a.db") as library:
        await train(library, "c", "some words")
        for path in tmp_path.iterdir():
            path.unlink()
        with pytest.raises(StoreError, match="deleted or replaced"):
            await library.forget.opt_out(1)
        assert not list(tmp_path.iterdir())


async def test_a_bug_in_one_event_costs_no_other(library, monkeypatch):
    await hear(library, heard(1, "doomed"))
    record = events.record

    async def choke(transaction, batch, limits):
        if any(getattr(event, "text", "") == "poison" for event in batch):
            raise ValueError
        return await record(transaction, batch, limits)

    monkeypatch.setattr(events, "record", choke)
    await hear(library, heard(2, "before"), heard(3, "poison"), DeleteEvent(CHANNEL, 1), heard(4, "after"))
    assert await known(library) == {"before", "after"} and library.learner.gaps == {CHANNEL}


async def test_only_a_page_requested_after_a_tombstone_lifts_it(library):
    await hear(library, heard(1, "kept"), heard(2, "mistaken"))
    before = await library.learner.clock()
    await hear(library, DeleteEvent(CHANNEL, 2))
    await hear(library, heard(2, "mistaken", seen=before))
    assert await known(library) == {"kept"}
    await hear(library, heard(2, "mistaken", seen=await library.learner.clock()))
    assert await known(library) == {"kept", "mistaken"}


async def test_a_lack_of_memory_deletes_no_vectors(database_url, monkeypatch):
    async def fail(*_):
        raise MemoryError

    async with open_library(database_url) as library:
        await train(
            library,
            "c",
            "\n".join(" ".join(f"w{(row + at) % 200}" for at in range(12)) for row in range(2000)),
        )
        await library.vectors.train(key_of("c"), Recipe(epochs=1))
    async with open_library(database_url) as library:
        voice = voice_of(library, Selection.of(key_of("c")))
        await voice.stats()
        with monkeypatch.context() as patch, pytest.raises(MemoryError):
            patch.setattr(blobs, "_load", fail)
            await voice.similar("w1")
        assert await voice.similar("w1")


async def test_an_opt_out_outwaits_a_long_write_and_a_long_read(tmp_path, monkeypatch):
    monkeypatch.setattr("engine.store.engines.LOCK_SECONDS", 0.05)
    monkeypatch.setattr("engine.store.database._LOG_SECONDS", 0.1)
    async with open_library(f"sqlite:///{tmp_path}/a.db") as library:
        await hear(library, heard(1, "regretted"))
        with (
            closing(sqlite3.connect(tmp_path / "a.db")) as writer,
            closing(sqlite3.connect(tmp_path / "a.db")) as reader,
        ):
            reader.execute("BEGIN")
            reader.execute("SELECT * FROM texts").fetchall()
            writer.execute("BEGIN IMMEDIATE")
            opting = asyncio.create_task(library.forget.opt_out(1))
            await asyncio.sleep(0.3)
            writer.rollback()
            assert await opting == 1 and library.forget.lingering
        await library.forget.scrub()
        assert not library.forget.lingering and b"regretted" not in stored_bytes(tmp_path)


async def test_the_log_of_erasures_is_pruned_and_tombstones_stay(library):
    await hear(library, *(heard(number, f"word{number}", author=number) for number in range(1, 5)))
    await hear(library, DeleteEvent(CHANNEL, 1))
    await library.forget.messages([KEY], Criteria(author=2))
    await library.prepare(KEY)
    assert [(row.key, row.final) for row in await library.database.rows(select(tables.erasures))] == [
        (1, True)
    ]
    assert await known(library) == {"word3", "word4"}


async def test_many_short_lines_meet_the_limit_before_their_bytes_do(library):
    library.limits = Limits(chain_mb=1)
    with pytest.raises(UserError, match="MARKOV_MAX_CHAIN_MB"):
        await train(library, "c", "ab\n" * 100_000)


async def test_a_grown_log_adds_only_its_new_part_and_nothing_that_was_forgotten(library):
    lines = [f"[2024-03-15 21:3{number}] <p{number}> word{number} here\n" for number in range(6)]
    await train(library, "c", "".join(lines[:4]), format="auto")
    await library.forget.messages([key_of("c")], Criteria(speaker="p1"))
    (file,) = await train(library, "c", "".join(lines), "renamed.log", "auto")
    assert file.messages == 2
    assert await known(library, "c") == {"here", "word0", "word2", "word3", "word4", "word5"}


def test_a_missing_certificate_file_is_named():
    with pytest.raises(StoreError, match="sslrootcert"):
        make_engine(f"postgresql://u@127.0.0.1/x?sslmode=verify-full&sslrootcert={Path('nosuch.pem')}")
