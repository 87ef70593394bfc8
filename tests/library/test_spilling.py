"""Chains that leave memory for a file go on as they were."""

import asyncio
import random
import shutil
import sys
import threading
from pathlib import Path

import pytest

from engine.keys import ChainKey
from engine.library import Maintenance, cache, library, maintenance, open_library, spill, usage
from engine.library.loader import Loader
from engine.options import Criteria, Request
from engine.selection import Selection
from engine.store.events import DeleteEvent
from tests.corpora import babble
from tests.library.helpers import hear, heard, key_of, known, train, voice_of

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="only Linux spills")

CHANNELS = range(1, 7)


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.setattr(library, "spill_folder", lambda database: tmp_path)
    monkeypatch.setattr(spill, "_LEFT_FREE", 0)
    return tmp_path


def spill_files(folder):
    """The addresses of the process's mappings of nameless files there."""
    lines = Path("/proc/self/maps").read_text().splitlines()
    return [line.split()[0] for line in lines if str(folder) in line and line.endswith("(deleted)")]


def spilled_bytes(folder):
    with open("/proc/self/mem", "rb", buffering=0) as memory:
        spans = ([int(end, 16) for end in span.split("-")] for span in spill_files(folder))
        return b"".join(memory.seek(start) and memory.read(end - start) for start, end in spans)


async def settled(library):
    while library.memory._spilling:
        await asyncio.wait(library.memory._spilling.values())
    return {key for key, loaded in library.memory.loaded().items() if loaded.spilled}


async def crowd(library):
    """Trains and uses about twice the chains that fit in 4 MB. Returns those that are spilled."""
    for channel in CHANNELS:
        await train(library, channel, "\n".join(babble(12_000, seed=channel)))
    for channel in CHANNELS:
        await known(library, channel)
        await settled(library)
    return await settled(library)


@pytest.fixture
async def crowded(database_url):
    async with open_library(database_url, memory_mb=4, disk_mb=100) as library:
        assert key_of(1) in await crowd(library)
        yield library


async def test_a_spilled_chain_is_not_loaded_again(crowded, folder, monkeypatch):
    monkeypatch.delattr(Loader, "restore")
    for channel in CHANNELS:
        assert "w3" in await known(crowded, channel)
    assert crowded.memory.nbytes < 4 << 20 < crowded.memory.on_disk
    assert spill_files(folder)
    assert all(".db" in path.name for path in folder.iterdir())


async def test_it_learns_and_forgets_as_one_in_memory_does(crowded, database_url):
    rng, held = random.Random(1), []
    async with open_library(database_url) as plain:
        for number in range(1, 120):
            channel = rng.choice(CHANNELS)
            if held and rng.random() < 0.3:
                await hear(crowded, DeleteEvent(*held.pop(rng.randrange(len(held)))))
            else:
                text = " ".join(babble(200, words=3000, seed=number))
                await hear(crowded, heard(number, text, chain=channel, author=number % 3 + 1))
                held.append((channel, number))
            voices = [voice_of(each, Selection.of(key_of(channel))) for each in (crowded, plain)]
            ours, theirs = [(await each.counts(), await each.complete("w1")) for each in voices]
            assert ours == theirs
            assert await voices[0].say(Request())
            assert await voices[0].replies("w1 w2", Request())
        assert await settled(crowded)


async def test_erased_text_leaves_the_file(crowded, folder, monkeypatch):
    await hear(crowded, heard(1, "zqerased", chain=1, author=5))
    assert "zqerased" in await known(crowded, 1)
    assert b"zqerased" in spilled_bytes(folder)
    await hear(crowded, DeleteEvent(1, 1))
    assert "zqerased" not in await known(crowded, 1)
    monkeypatch.setattr(maintenance, "_SPILLED_ERASED", 0)
    await Maintenance(crowded).rebuild_indexes()
    await settled(crowded)
    assert b"zqerased" not in spilled_bytes(folder)


async def test_a_member_is_forgotten_in_a_spilled_chain(crowded):
    await hear(crowded, heard(1, "zqmine", chain=1, author=5))
    assert "zqmine" in await known(crowded, 1)
    await crowded.forget.messages([key_of(1)], Criteria(author=5))
    assert "zqmine" not in await known(crowded, 1)


async def test_the_files_of_unused_chains_go(crowded, folder, monkeypatch):
    later = usage.monotonic() + 1800
    monkeypatch.setattr(usage, "monotonic", lambda: later)
    crowded.memory.fit_into(0)
    assert not spill_files(folder)


async def test_a_long_idle_chain_is_read_off_the_event_loop(crowded, monkeypatch):
    fetch, threads, later = spill.Spilled.fetch, [], cache.monotonic() + 60
    monkeypatch.setattr(
        spill.Spilled, "fetch", lambda own: threads.append(fetch(own) or threading.get_ident())
    )
    monkeypatch.setattr(cache, "monotonic", lambda: later)
    for _ in range(2):
        assert "w3" in await known(crowded, 1)
    assert len(threads) == 1 and threads != [threading.get_ident()]


async def test_an_encrypted_database_spills_nothing(database_url, folder):
    async with open_library(database_url, "k" * 20, memory_mb=4, disk_mb=100) as library:
        assert not await crowd(library)
        assert not spill_files(folder)
        assert library.memory.nbytes <= 4 << 20


async def test_the_disk_budget_holds(database_url):
    async with open_library(database_url, memory_mb=4, disk_mb=3) as library:
        assert await crowd(library)
        assert library.memory.on_disk <= 3 << 20


async def test_a_nearly_full_disk_is_left_alone(database_url, folder, monkeypatch):
    monkeypatch.setattr(spill, "_LEFT_FREE", 2 * shutil.disk_usage(folder).total)
    async with open_library(database_url, memory_mb=4, disk_mb=100) as library:
        assert not await crowd(library)
        assert "w3" in await known(library, 1)


@pytest.mark.skipif(
    " /dev/shm tmpfs" not in Path("/proc/mounts").read_text() if sys.platform == "linux" else True,
    reason="needs a tmpfs",
)
def test_a_file_system_in_memory_is_no_place_to_spill():
    assert spill.spill_folder(Path("/dev/shm/bot.db")) is None


async def test_a_start_loads_the_chains_of_its_own_servers(database_url):
    async with open_library(database_url) as library:
        for channel in (1, 2):
            await train(library, channel, "some text", guild=channel)
        await train(library, "book", "other text")
    async with open_library(database_url) as restarted:
        await restarted.preload(lambda server: server == 2)
        assert restarted.memory.loaded().keys() == {key_of(2), ChainKey("book")}
