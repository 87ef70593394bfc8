import asyncio
import sqlite3
from contextlib import closing

import pytest
from alembic.autogenerate import compare_metadata
from alembic.migration import MigrationContext
from sqlalchemy import select, text, update

from engine.chain.builder import Builder
from engine.errors import NoChainError, StoreError, UserError
from engine.keys import ChainKey
from engine.library import Upload
from engine.library.library import open_library
from engine.limits import Limits
from engine.options import Request
from engine.readers import read_path
from engine.selection import Selection
from engine.store import backup, engines, tables
from engine.store.migrate import open_database
from engine.vectors.recipe import Recipe
from tests.corpora import babble, topical
from tests.library.helpers import CHANNEL, GUILD, KEY, hear, heard, known, stored_bytes, train, voice_of
from tests.library.test_erasure import export

SECRET = "a long and random key"


async def test_the_migrations_make_todays_schema(library):
    def differences(connection):
        context = MigrationContext.configure(connection, opts={"version_table": "ravenry_version"})
        return compare_metadata(context, tables.metadata)

    async with library.database.reading() as reader:
        assert await reader.connection.run_sync(differences) == []


async def test_a_newer_database_is_refused_untouched(tmp_path):
    url = f"sqlite:///{tmp_path}/a.db"
    async with open_library(url) as library, library.database.writing() as transaction:
        await transaction.run(text("UPDATE ravenry_version SET version_num = '9999'"))
    before = stored_bytes(tmp_path)
    with pytest.raises(StoreError, match="newer release"):
        await open_database(url, None)
    assert stored_bytes(tmp_path) == before


async def test_several_processes_migrate_train_and_learn_at_once_without_doubling(database_url):
    async def process():
        async with open_library(database_url) as library:
            await train(library, CHANNEL, "from a file")
            await hear(library, *(heard(number, f"live {number}") for number in range(1, 51)))
            return (await voice_of(library, Selection.of(KEY)).stats()).counts.messages

    assert await asyncio.gather(*(process() for _ in range(4))) == [51] * 4


async def test_training_is_all_or_nothing(library, tmp_path):
    (tmp_path / "good.txt").write_text("Good words here.")
    (tmp_path / "cut.json").write_text(export((1, "half", 1), (2, "way", 1))[:-30])
    with pytest.raises(UserError, match=r"cut\.json"):
        await library.train(
            Upload(ChainKey("c")),
            (d for name in ("good.txt", "cut.json") for d in read_path(tmp_path / name)),
        )
    assert await library.chains() == []


async def test_a_message_counts_once_however_it_arrives(library):
    await hear(library, heard(1, "first"), heard(1, "first"))
    await train(
        library, CHANNEL, export((1, "first", 1), (2, "second", 1), (2, "second", 1)), "e.json", "auto"
    )
    await train(library, CHANNEL, '[{"message": "second"}]', "no-ids.json", "auto")
    await hear(library, heard(2, "second"))
    assert (await voice_of(library, Selection.of(KEY)).stats()).counts.sentences == 2


async def test_limits_refuse_and_change_nothing(database_url):
    big = "\n".join(babble(12_000, longest=40))
    async with open_library(database_url, limits=Limits(chain_mb=1, server_mb=1)) as library:
        await train(library, 1, big, guild=GUILD)
        with pytest.raises(UserError, match="MARKOV_MAX_CHAIN_MB"):
            await train(library, 1, "more\n" + big, guild=GUILD)
        with pytest.raises(UserError, match="MARKOV_MAX_SERVER_MB"):
            await train(library, 2, big, guild=GUILD)
        await hear(library, *(heard(number, "word " * 800) for number in range(1, 200)))
        assert "MARKOV_MAX_SERVER_MB" in library.learner.refusals[CHANNEL]
        assert {listed.key: listed.messages for listed in await library.chains()}["#1"] == 12_000


async def test_chains_leave_memory_past_the_budget_and_come_back(database_url):
    async with open_library(database_url, memory_mb=1) as library:
        for key in range(1, 9):
            await train(library, key, "\n".join([*babble(3000), f"own{key}"]))
        assert library.memory.nbytes <= 1 << 20
        assert ChainKey.of_channel(1) not in library.memory.loaded()
        assert await voice_of(library, Selection.of(ChainKey.of_channel(1))).complete("own") == ["own1"]


async def test_a_snapshot_spares_retraining_and_a_damaged_one_is_rebuilt(library, database_url, monkeypatch):
    await train(library, "c", "alpha beta")
    async with open_library(database_url) as restarted:
        with monkeypatch.context() as patch:
            patch.delattr(Builder, "add")
            assert await known(restarted, "c") == {"alpha", "beta"}
    async with library.database.writing() as transaction:
        part = tables.blobs.c.part == 1
        data = (await transaction.first(select(tables.blobs.c.data).where(part)))[0]
        await transaction.run(update(tables.blobs).where(part).values(data=data.replace(b"alpha", b"aleph")))
    async with open_library(database_url) as restarted:
        assert await known(restarted, "c") == {"alpha", "beta"}


async def test_a_locked_database_delays_learning_but_not_replies(tmp_path, monkeypatch):
    monkeypatch.setattr(engines, "LOCK_SECONDS", 0.05)
    async with open_library(f"sqlite:///{tmp_path}/a.db") as library:
        await hear(library, heard(1, "before"))
        with closing(sqlite3.connect(tmp_path / "a.db")) as other:
            other.execute("BEGIN IMMEDIATE")
            with pytest.raises(StoreError, match="busy"):
                await hear(library, heard(2, "during"))
            assert await known(library) == {"before", "during"}
        await library.learner.flush()
        assert (await library.chains())[0].messages == 2


async def test_a_full_disk_is_named_and_loses_nothing(tmp_path):
    async with open_library(f"sqlite:///{tmp_path}/a.db") as library:
        await train(library, "c", "kept")
        await library.database.rows(text("PRAGMA max_page_count=60"))
        with pytest.raises(StoreError, match="disk is full"):
            await train(library, "c", "\n".join(babble(30_000)))
        assert await known(library, "c") == {"kept"}


async def test_dropped_postgres_connections_are_replaced(library):
    if library.database.is_sqlite:
        pytest.skip("SQLite has no server")
    await hear(library, heard(1, "before"))
    assert await known(library) == {"before"}
    with pytest.raises(StoreError, match="cannot be reached"):
        query = "SELECT pg_terminate_backend(pid) FROM pg_stat_activity WHERE datname = current_database()"
        await library.database.rows(text(query))
    await hear(library, heard(2, "after"))
    assert await known(library) == {"before", "after"}


async def fill(library):
    await train(library, "book", "\n".join(["zqprivate " * 9, *topical(1200)]), "zqname.txt")
    await library.vectors.train(ChainKey("book"), Recipe(dimensions=16, epochs=1))
    await hear(library, heard(1, "zqone", 1), heard(2, "zqtwo", 2), heard(3, "zqthree", 3))
    await library.forget.opt_out(3)


async def assert_whole(library):
    assert await known(library) == {"zqone", "zqtwo"}
    voice = voice_of(library, Selection.of(ChainKey("book")))
    assert (await voice.stats()).files == ["zqname.txt"]
    assert len(await voice.similar("zqprivate")) == 8
    assert (await library.forget.choices_of(3)).opted_out == {3}


async def test_encryption_in_place(database_url, tmp_path):
    async with open_library(database_url) as running:
        await fill(running)
        with pytest.raises(StoreError, match="markov encrypt"):
            await open_database(database_url, SECRET)
        database = await open_database(database_url, SECRET, plain_too=True)
        assert await backup.encrypt(database)
        await database.close()
        with pytest.raises(StoreError, match="is encrypted"):
            await train(running, "book", "zqplain")
    for marker in (b"zqprivate", b"zqone", b"zqname"):
        assert marker not in stored_bytes(tmp_path)
    for key, message in ((None, "Set MARKOV_ENCRYPTION_KEY"), (SECRET + "!", "another key")):
        with pytest.raises(StoreError, match=message):
            await open_database(database_url, key)
    async with open_library(database_url, SECRET) as library:
        await assert_whole(library)
        for (body,) in await library.database.rows(select(tables.texts.c.body)):
            assert b"zqprivate" not in body


@pytest.mark.parametrize("key", [None, SECRET])
async def test_a_backup_moves_everything_between_databases(database_url, tmp_path, key):
    first, second = tmp_path / "first.backup", tmp_path / "second?.backup"
    async with open_library(f"sqlite:///{tmp_path}/origin.db", key) as origin:
        await fill(origin)
        await backup.back_up(origin.database, first)
        with pytest.raises(UserError, match="exists"):
            await backup.back_up(origin.database, first)
    async with open_library(database_url, key) as moved:
        await backup.restore(moved.database, first, replace=False)
        await assert_whole(moved)
        await backup.back_up(moved.database, second)
    assert (b"zqprivate" in second.read_bytes()) == (key is None)
    async with open_library(f"sqlite:///{tmp_path}/last.db", key) as last:
        await backup.restore(last.database, second, replace=False)
        await assert_whole(last)


async def test_restoring_asks_first_keeps_opt_outs_and_reaches_a_running_bot(library, tmp_path):
    await hear(library, heard(1, "kept", 1), heard(2, "private", 2))
    await backup.back_up(library.database, tmp_path / "b")
    await hear(library, heard(3, "later", 1), heard(4, "elsewhere", chain=501))
    await library.forget.opt_out(2)
    assert await known(library) == {"kept", "later"}
    with pytest.raises(UserError, match="--replace"):
        await backup.restore(library.database, tmp_path / "b", replace=False)
    await backup.restore(library.database, tmp_path / "b", replace=True)
    await hear(library, heard(5, "new", 1), heard(6, "again", 2))
    assert await known(library) == {"kept", "new"}
    with pytest.raises(NoChainError):
        await voice_of(library, Selection.of(ChainKey.of_channel(501))).say(Request())
