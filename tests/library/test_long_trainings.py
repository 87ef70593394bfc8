"""A training is stored in steps, between which others may write; and is still all or nothing."""

import asyncio
import threading
from contextlib import asynccontextmanager

import pytest

from engine.errors import UserError
from engine.library import Maintenance, Upload, open_library, precedence
from engine.messages import Message
from engine.options import Criteria
from engine.readers import Document
from engine.selection import Selection
from engine.store import files, staging
from tests.corpora import babble
from tests.killing import census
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


@pytest.fixture
async def halfway(library, monkeypatch):
    """Starts training 300 messages by two authors, and stops after the first step until it is resumed."""
    step, steps, stopped, resumed = staging.step, [], asyncio.Event(), asyncio.Event()

    class Pausing:
        def __init__(self, *arguments):
            self.inner = step(*arguments)

        async def __aenter__(self):
            steps.append(self)
            if len(steps) == 2:
                stopped.set()
                await resumed.wait()
            return await self.inner.__aenter__()

        async def __aexit__(self, *error):
            return await self.inner.__aexit__(*error)

    async def resume():
        resumed.set()
        return await training

    await hear(library, heard(1, "earlier"))
    assert await known(library) == {"earlier"}
    monkeypatch.setattr(files.staging, "step", Pausing)
    lines = (Message(f"{('even', 'odd')[at % 2]} {at}", author=20 + at % 2) for at in range(300))
    training = asyncio.create_task(library.train(Upload(KEY, GUILD), [Document("a", "json", lines)]))
    await stopped.wait()
    yield resume
    training.cancel()
    await asyncio.wait([training])


async def test_others_write_meanwhile_and_see_nothing_of_it(library, halfway, database_url):
    async with open_library(database_url) as other:
        await train(other, "elsewhere", "small file")
        await hear(other, heard(2, "later"))
        await other.prepare(KEY)
        assert await known(library) == await known(other) == {"earlier", "later"}
        await halfway()
        assert "odd" in await known(other) and "odd" in await known(library)
    assert await census(database_url, CHANNEL) == {"earlier": 1, "later": 1, "even": 150, "odd": 150}


async def test_a_copy_that_followed_an_edit_meanwhile_still_gets_all_of_it(library, halfway, database_url):
    async with open_library(database_url) as other:
        await hear(other, heard(1, "edited", revision=1))
        assert await known(other) == {"edited"}
        await halfway()
        assert (await voice_of(other, Selection.of(KEY)).counts()).messages == 301


async def test_an_opt_out_reaches_it_at_once(library, halfway, database_url, tmp_path):
    await library.forget.opt_out(21)
    assert b"odd " not in stored_bytes(tmp_path)
    await halfway()
    assert await census(database_url, CHANNEL) == {"earlier": 1, "even": 150}


async def test_erasing_the_chain_ends_it(library, halfway):
    await library.forget.everything([KEY])
    with pytest.raises(UserError, match="nothing was added"):
        await halfway()
    assert await library.chains() == []


@pytest.mark.parametrize("by", ["a chore", "another training"])
async def test_what_a_dead_training_left_is_discarded(
    library, halfway, database_url, tmp_path, monkeypatch, by
):
    monkeypatch.setattr(staging, "_PATIENCE", 2)
    if by == "another training":
        await train(library, CHANNEL, "second")
    await Maintenance(library).scrub()
    assert b"even " not in stored_bytes(tmp_path)
    with pytest.raises(UserError, match="nothing was added"):
        await halfway()
    assert (await census(database_url, CHANNEL)).keys() - {"second"} == {"earlier"}


async def test_postgres_locks_by_chain(library):
    if library.database.is_sqlite:
        pytest.skip("SQLite has one writer")
    async with library.database.writing(["held"]):
        await asyncio.wait_for(train(library, "free", "some words"), 10)
        waiting = [
            asyncio.create_task(each) for each in (train(library, "held", "x"), library.forget.opt_out(1))
        ]
        assert not (await asyncio.wait(waiting, timeout=0.3))[0]
    await asyncio.gather(*waiting)


async def test_forgetting_it_leaves_no_trace_though_others_wrote_between_its_steps(
    library, tmp_path, monkeypatch
):
    step, numbers = staging.step, iter(range(1, 10**6))

    @asynccontextmanager
    async def crowded(*arguments):
        await hear(library, *(heard(next(numbers), "live " * size) for size in range(1, 40)))
        async with step(*arguments) as transaction:
            yield transaction

    monkeypatch.setattr(files.staging, "step", crowded)
    await train(library, CHANNEL, "\n".join(f"zqx {line}" for line in babble(20_000, 500)))
    await library.forget.messages([KEY], Criteria(file="file.txt"))
    assert b"zqx" not in stored_bytes(tmp_path)


async def test_a_long_training_pauses_for_a_short_one(library, monkeypatch):
    monkeypatch.setattr(precedence, "_LONGEST_PAUSE", 60)
    now, taken, reading = [0.0], [], threading.Event()
    monkeypatch.setattr(precedence, "monotonic", lambda: now[0])

    def endless():
        for at in range(20_000):
            if at == 1:
                now[0] = 1.0
                assert reading.wait(30)
            taken.append(at)
            yield Message(f"line {at}")

    def few():
        reading.set()
        yield Message("short")

    long = asyncio.create_task(library.train(Upload(KEY, GUILD), [Document("a", "json", endless())]))
    while not now[0]:
        await asyncio.sleep(0.01)
    await library.train(Upload(key_of("short")), [Document("b", "json", few())])
    assert len(taken) == 100
    assert (await long)[0].messages == 20_000
