"""What keeps a busy process from doing the same work again, and one server from holding up the rest."""

import asyncio
import itertools
import mmap
import threading
from contextlib import ExitStack

import pytest
from sqlalchemy import func, select

from engine.chain.builder import Builder
from engine.chain.view import View
from engine.errors import UserError
from engine.keys import ChainKey
from engine.library import limiter, usage
from engine.library.library import open_library
from engine.library.maintenance import Maintenance
from engine.limits import Limits
from engine.options import Request
from engine.selection import Selection
from engine.store import chains, tables
from engine.store.events import DeleteEvent
from tests.corpora import babble
from tests.library.helpers import (
    CHANNEL,
    GUILD,
    KEY,
    hear,
    heard,
    key_of,
    known,
    stored_bytes,
    train,
    voice_of,
)


async def stock(library, keys):
    for key in keys:
        await train(library, key, "\n".join(babble(3000)))


async def test_a_message_is_applied_once_however_often_it_is_seen_before_it_is_stored(library):
    await hear(library, heard(1, "first"))
    library.learner.submit(heard(2, "second"))
    for _ in range(3):
        assert await known(library) == {"first", "second"}
    await library.learner.flush()
    assert await known(library) == {"first", "second"}
    assert library.memory.loaded()[KEY].chain.rows.count == 2


async def test_a_message_that_was_shown_but_never_stored_is_taken_back(library, database_url):
    await hear(library, heard(1, "first"))
    async with open_library(database_url) as other, library.learner._writing:
        library.learner.submit(heard(2, "secret", author=2))
        library.learner.submit(heard(3, "third"))
        assert await known(library) == {"first", "secret", "third"}
        await other.forget.opt_out(2)
        await hear(other, heard(4, "elsewhere"))
        assert await known(library) == {"first", "third", "elsewhere"}
    await library.prepare(KEY)
    async with open_library(database_url) as restarted:
        assert await known(restarted) == {"first", "third", "elsewhere"}


async def test_a_busy_chain_outlasts_passing_ones_until_its_use_fades(database_url, monkeypatch):
    async with open_library(database_url, memory_mb=1) as library:
        await stock(library, range(1, 9))
        for key in [1] * 5 + [*range(2, 9)]:
            await known(library, key)
        assert ChainKey.of_channel(1) in library.memory.loaded()
        assert ChainKey.of_channel(2) not in library.memory.loaded()
        later = usage.monotonic() + 600
        monkeypatch.setattr(usage, "monotonic", lambda: later)
        for key in range(2, 9):
            await known(library, key)
        assert ChainKey.of_channel(1) not in library.memory.loaded()


async def test_chains_make_way_for_other_growth_by_a_quarter_at_most(database_url):
    async with open_library(database_url, memory_mb=4) as library:
        memory = library.memory
        await stock(library, range(1, 16))
        assert memory.nbytes > 3.4 * 2**20
        memory.fit_into(memory.nbytes + 2**19)
        assert 3 * 2**20 < memory.nbytes <= 3.5 * 2**20
        memory.fit_into(2**30)
        assert 2.5 * 2**20 < memory.nbytes <= 3 * 2**20


async def test_a_chain_that_keeps_returning_gets_a_newer_snapshot(library):
    await hear(library, heard(1, "first"))
    await library.prepare(KEY)
    await hear(library, *(heard(number, f"message number {number}") for number in range(2, 500)))

    async def behind_after(returns):
        for _ in range(returns):
            await known(library)
            library.memory.release(KEY)
        await Maintenance(library).rebuild_indexes()
        state = await chains.state_of(library.database, KEY)
        return state.snapshot < state.version

    assert await behind_after(1)
    assert not await behind_after(3)


async def test_only_a_message_that_is_in_the_snapshot_costs_it(library, tmp_path):
    await hear(library, heard(10, "zqold"), heard(11, "kept"))
    await library.prepare(KEY)
    await hear(library, heard(12, "zqnew"))
    await hear(library, DeleteEvent(CHANNEL, 12))
    await Maintenance(library).scrub()
    assert (await chains.state_of(library.database, KEY)).snapshot
    assert b"zqnew" not in stored_bytes(tmp_path)
    await hear(library, heard(13, "zqlater"))
    await hear(library, DeleteEvent(CHANNEL, 13), heard(10, "edited", revision=1))
    await Maintenance(library).scrub()
    assert not (await chains.state_of(library.database, KEY)).snapshot
    assert b"zq" not in stored_bytes(tmp_path)


async def test_an_index_that_a_command_had_to_build_is_stored(library, database_url, monkeypatch):
    await hear(library, heard(1, "first"))
    await known(library)
    await hear(library, heard(2, "second"))
    await known(library)
    await library.snapshots.save_builds()
    monkeypatch.delattr(Builder, "add")
    async with open_library(database_url) as restarted:
        assert await known(restarted) == {"first", "second"}


async def test_an_index_that_is_not_stored_yet_counts_against_the_budget(library):
    await hear(library, *(heard(number, text) for number, text in enumerate(babble(6000, words=900), 1)))
    await known(library)
    unsaved, before = library.memory.loaded()[KEY].unsaved, library.memory.nbytes
    await library.snapshots.save_builds()
    copied = hasattr(mmap, "MAP_POPULATE")
    assert before - library.memory.nbytes >= copied * sum(array.nbytes for array in unsaved.values())


async def test_a_full_chain_sheds_the_messages_that_it_refused(database_url):
    async with open_library(database_url, limits=Limits(chain_mb=1)) as library:
        await train(library, CHANNEL, "\n".join(babble(15_000, longest=40)))
        library.learner.submit(heard(1, "\n".join(["refused", *babble(10_000, seed=1)])))
        assert "refused" in await known(library)
        await library.learner.flush()
        await Maintenance(library).rebuild_indexes()
        assert library.memory.loaded()[KEY].chain.vocabulary.strings.find("refused") == -1


async def test_a_servers_builds_do_not_queue_ahead_of_anothers(library):
    await hear(library, *(heard(key, "text", chain=key) for key in range(1, 21)))
    await hear(library, heard(21, "text", chain=21)._replace(guild=GUILD + 1))
    ended = []

    async def build(key):
        await known(library, key)
        ended.append(key)

    await asyncio.gather(*map(build, range(1, 22)))
    assert ended.index(21) < 10


async def test_postgres_does_not_compress_snapshots(library):
    if library.database.is_sqlite:
        pytest.skip("SQLite never does")
    await train(library, "c", "the same line\n" * 5000)
    data = tables.blobs.c.data
    sizes = await library.database.rows(select(func.pg_column_size(data), func.length(data)))
    assert sizes
    assert all(stored >= length for stored, length in sizes)


class Gate:
    """Holds the threads of completions that start with "slow", and notes the order in which all begin."""

    def __init__(self, monkeypatch):
        self.opened, self.begun = threading.Event(), []

        def completions(view, prefix, bans):
            self.begun.append(prefix)
            if prefix.startswith("slow"):
                assert self.opened.wait(30)
            return [prefix]

        monkeypatch.setattr(View, "completions", completions)

    async def reached(self):
        async with asyncio.timeout(30):
            while not self.begun:
                await asyncio.sleep(0.01)


def ask(library, key, server, prefix):
    return asyncio.create_task(voice_of(library, Selection.of(key_of(key)), listener=server).complete(prefix))


async def test_a_server_gets_one_thread_until_its_jobs_prove_short(library, monkeypatch):
    await stock(library, range(1, 6))
    gate = Gate(monkeypatch)
    heavy = [ask(library, key, 1, "slow") for key in range(1, 5)]
    await gate.reached()
    assert await ask(library, 5, 2, "quick") == ["quick"]
    assert gate.begun == ["slow", "quick"]
    gate.opened.set()
    assert await asyncio.gather(*heavy) == [["slow"]] * 4


@pytest.mark.parametrize(("waiting", "rests"), [(1, False), (10, True)])
async def test_a_server_with_many_requests_rests_after_a_long_job(monkeypatch, waiting, rests):
    monkeypatch.setattr(limiter, "thread_time", itertools.count().__next__)
    queue = limiter.RequestLimiter()
    with ExitStack() as stack:
        for _ in range(waiting):
            stack.enter_context(queue.admitted(1))
        assert await queue.in_thread(1, lambda: "first") == "first"
        assert queue.turn(None, 1).locked() == rests
        assert await queue.in_thread(1, lambda: "second") == "second"


async def test_a_slow_reader_of_a_shared_chain_holds_up_no_other_server(library, monkeypatch):
    await stock(library, ["shared"])
    gate = Gate(monkeypatch)
    slow = [ask(library, "shared", 1, "slow") for _ in range(4)]
    await gate.reached()
    assert await ask(library, "shared", 2, "quick") == ["quick"]
    gate.opened.set()
    await asyncio.gather(*slow)


async def test_requests_past_the_limits_are_refused_until_the_queue_shortens(library, monkeypatch):
    await stock(library, [1, 2])
    gate = Gate(monkeypatch)
    waiting = [ask(library, 1, 1, "slow") for _ in range(limiter.MOST_OF_ONE)]
    with pytest.raises(UserError, match="Too many requests"):
        await ask(library, 2, 1, "quick")
    assert await ask(library, 2, 2, "quick") == ["quick"]
    with ExitStack() as others:
        for server in range(10, 10 + limiter.MOST_WAITING - len(waiting)):
            others.enter_context(library.limiter.admitted(server))
        with pytest.raises(UserError, match="Too many requests"):
            await ask(library, 2, 10, "quick")
        assert await ask(library, 2, 2, "quick") == ["quick"]
    gate.opened.set()
    await asyncio.gather(*waiting)
    assert await ask(library, 2, 1, "quick") == ["quick"]


async def test_a_server_with_short_jobs_gets_several_threads():
    queue, together = limiter.RequestLimiter(), threading.Barrier(3, timeout=30)
    with queue.admitted(1):
        await queue.in_thread(1, lambda: None)
        assert {*await asyncio.gather(*(queue.in_thread(1, together.wait) for _ in range(3)))} == {0, 1, 2}


async def test_no_more_sentences_are_written_than_can_be_shown(library):
    await stock(library, [1])
    voice = voice_of(library, Selection.of(key_of(1)))
    whole, cut = [(await voice.say(Request(length=(200, 200), **room)))[0] for room in ({}, {"room": 100})]
    assert len(whole.text.split()) == 200
    assert 100 < len(cut.text) < 250
