"""Keeps chains in memory, in step with the store and within a budget."""

import asyncio
from collections.abc import AsyncIterator, Awaitable, Iterator
from contextlib import asynccontextmanager, contextmanager
from dataclasses import dataclass, field
from importlib import resources
from typing import Any

from sqlalchemy import update

from engine.arrays import Arrays
from engine.chain.chain import Chain
from engine.errors import NoChainError
from engine.keys import SAMPLE, ChainKey
from engine.library import loader
from engine.library.learner import Learner
from engine.library.limiter import RequestLimiter
from engine.library.loaded import Loaded
from engine.library.loader import INLINE
from engine.library.usage import Usage
from engine.messages import Kind, Message
from engine.store import blobs, chains, events, tables
from engine.store.database import Database


@dataclass(eq=False)
class _Slot:
    lock: asyncio.Lock = field(default_factory=asyncio.Lock)
    loaded: Loaded | None = None
    users: int = 0
    nbytes: int = 0


class ChainCache:
    def __init__(self, database: Database, learner: Learner, budget: int) -> None:
        self._database = database
        self._learner = learner
        self._granted = budget
        self._crowding = self._rebuilding = 0  # bytes of it that are in other use
        self._slots: dict[ChainKey, _Slot] = {}
        self._usage = Usage()
        # Few at a time, as each needs much memory; and small ones never behind large ones.
        self._builders = {small: asyncio.Semaphore(2) for small in (False, True)}
        self._limiter = RequestLimiter()
        self._giant = self._latest = _Slot()
        self.nbytes = 0
        self.replay_cost: dict[ChainKey, float] = {}  # what loads have spent on replaying, in rebuilds

    @property
    def _budget(self) -> int:
        most = self._granted // 4
        return self._granted - min(self._crowding, most) - min(self._rebuilding, most)

    def fit_into(self, nbytes: int) -> None:
        """Takes what the process has grown by in all. Chains make way for the part that is not theirs."""
        self._crowding = max(0, nbytes - self.nbytes)
        self._evict()

    def loaded(self) -> dict[ChainKey, Loaded]:
        return {key: slot.loaded for key, slot in self._slots.items() if slot.loaded}

    @asynccontextmanager
    async def _holding(self, key: ChainKey) -> AsyncIterator[_Slot]:
        slot = self._slots.setdefault(key, _Slot())
        slot.users += 1
        try:
            async with slot.lock:
                try:
                    yield slot
                except asyncio.CancelledError:
                    slot.loaded = None  # a thread may still be working on it
                    raise
        finally:
            slot.users -= 1
            self._account(key, slot)

    def _account(self, key: ChainKey, slot: _Slot) -> None:
        nbytes = slot.loaded.nbytes if slot.loaded else 0
        self.nbytes += nbytes - slot.nbytes
        slot.nbytes = nbytes
        if not slot.loaded and not slot.users:
            del self._slots[key]
        if nbytes > self._budget * 3 // 4:
            self._giant = slot
        elif slot is self._giant:
            self._giant = _Slot()
        self._latest = slot
        self._evict()

    def _evict(self) -> None:
        if self.nbytes <= self._budget:
            return
        # A chain that nearly fills the budget by itself stays, beside a quarter's worth of others. It would
        # otherwise be reloaded after every command in another channel.
        excess, leaving = self.nbytes - max(self._budget, self._giant.nbytes + self._budget // 4), []
        for key in sorted(self._slots, key=self._worth):
            if excess <= 0:
                break
            slot = self._slots[key]
            if not slot.users and slot not in (self._latest, self._giant):
                leaving.append(key)
                excess -= slot.nbytes
        for key in leaving:
            self.nbytes -= self._slots.pop(key).nbytes

    @contextmanager
    def room_to_rebuild(self, key: ChainKey) -> Iterator[int]:
        """Counts a rebuild's working memory against the budget, and yields the chain's own bytes."""
        slot = self._slots.get(key)
        held = slot.nbytes if slot else 0
        self._rebuilding, self._latest = 3 * held, slot or self._latest
        try:
            self._evict()
            yield held
        finally:
            self._rebuilding = 0

    def _worth(self, key: ChainKey) -> tuple[bool, float]:
        loaded = self._slots[key].loaded
        return bool(loaded and loaded.unsaved), self._usage.of(key)

    async def drop(self, key: ChainKey) -> None:
        async with self._holding(key) as slot:
            slot.loaded = None

    async def adopt(self, key: ChainKey, state: Any, arrays: Awaitable[Arrays]) -> None:
        """Takes an index of the chain as it was in `state`. Whoever needs it meanwhile waits."""
        async with self._holding(key) as slot:
            built = await arrays
            slot.loaded = Loaded(Chain(built), state, built, state.version)

    @asynccontextmanager
    async def open(self, key: ChainKey, settled: bool = False) -> AsyncIterator[Loaded]:
        """The chain for one's own use, with every change that any process has stored or this one has heard.

        Unless `settled`, what is heard but not yet stored is laid over it, so no reply waits for a write.
        """
        if not settled:
            self._usage.note(key)
        elif self._learner.waiting(key):
            await self._learner.flush()
        async with self._holding(key) as slot:
            if key == SAMPLE:
                slot.loaded = slot.loaded or Loaded(await asyncio.to_thread(_sample), None)
                yield slot.loaded
                return
            waiting = [] if settled else self._learner.waiting(key)
            state = await chains.state_of(self._database, key)
            first = not (state and state.size) and any(
                isinstance(each, events.MessageEvent) and not each.only_known for each in waiting
            )
            if first or len(waiting) > 20 * INLINE:
                await self._learner.flush()
                waiting, state = [], await chains.state_of(self._database, key)
            plan = events.Plan()
            if waiting and state:
                async with self._database.fast_read(len(waiting) < INLINE) as reader:
                    plan = await events.plan(reader, waiting, {key: state})
                # Read last: what the plan found already stored must be in the chain.
                state = await chains.state_of(self._database, key)
            loaded, slot.loaded = slot.loaded, None
            if state is None or not state.size:
                raise NoChainError("There is no text to speak from yet.")
            if loaded and loader.can_follow(loaded, state):
                await loader.replay(self._database, loaded, loaded.state.version, state)
            else:
                loaded = None  # frees it first
                loaded = await self._load(key, state)
            slot.loaded = loaded
            with loaded.showing(plan):
                if not loaded.chain.view().size:
                    raise NoChainError("There is no text to speak from yet.")
                yield loaded

    async def _load(self, key: ChainKey, state: Any) -> Loaded:
        if loaded := await loader.restore(self._database, state):
            share = loaded.chain.drift / (5000 + loaded.chain.size / 12)
        else:
            small = loader.is_small(state)
            async with self._limiter.turn(small, state.guild_id or 0), self._builders[small]:
                loaded, share = await loader.build(self._database, state), 1
        self.replay_cost[key] = self.replay_cost.get(key, 0) + share
        return loaded

    async def save_builds(self) -> None:
        """Stores the indexes that were built from messages, so that their chains can leave memory."""
        for key in [key for key, loaded in self.loaded().items() if loaded.unsaved]:
            async with self._holding(key) as slot:
                if not (slot.loaded and (arrays := slot.loaded.unsaved)):
                    continue
                state, version, slot.loaded.unsaved = slot.loaded.state, slot.loaded.built_version, None
            await self._save(state, version, arrays)
            self.replay_cost.pop(key, None)

    async def rebuild(self, key: ChainKey) -> None:
        """Folds a chain's changes into its index, and stores that. The chain stays in use meanwhile."""
        async with self.open(key, settled=True) as old:
            state, arrays = old.state, old.unsaved
            current = old.built_version == state.version and not old.chain.drift
            job = None if current and (arrays or state.snapshot == state.version) else old.chain.rebuilder()
            old.unsaved = None
            self.replay_cost.pop(key, None)
        if job:
            arrays = await asyncio.to_thread(job)
            async with self._holding(key) as slot:
                if slot.loaded is old:
                    slot.loaded = Loaded(Chain(arrays), state, None, state.version, vectors=old.vectors)
            del job, old
        if arrays:
            await self._save(state, state.version, arrays)

    async def _save(self, state: Any, version: int, arrays: Arrays) -> None:
        table = tables.chains
        async with self._database.writing() as transaction:
            # Not if it holds text whose erasure was confirmed, nor over a newer one, nor after a restore.
            safe = (table.c.scrubbed <= version) & (table.c.snapshot <= version)
            claim = update(table).where(table.c.id == state.id, safe).values(snapshot=version)
            if transaction.epoch == state.epoch and await transaction.run(claim):
                await blobs.save(transaction, state.id, blobs.INDEX, version, arrays)


def _sample() -> Chain:
    text = resources.files("engine").joinpath("sample.txt").read_text(encoding="utf-8")
    return Chain.of(Message(paragraph, Kind.PROSE) for paragraph in text.split("\n\n"))
