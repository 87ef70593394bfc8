"""Hands out chains in memory, in step with the store."""

import asyncio
import itertools
from collections.abc import AsyncIterator, Hashable
from contextlib import asynccontextmanager

from engine.errors import NoChainError
from engine.keys import SAMPLE, ChainKey
from engine.library.learner import Learner
from engine.library.loaded import Loaded
from engine.library.loader import Loader, sample
from engine.library.memory import Entry, MemoryBudget
from engine.library.replay import follow
from engine.store import chains, events
from engine.store.chains import ChainState
from engine.store.database import Database

_FEW_EVENTS, _MOST_EVENTS = 100, 2000  # planned on the event loop; and laid over a chain at all

Keys = frozenset[ChainKey]
States = dict[ChainKey, ChainState]


class ChainCache:
    def __init__(self, database: Database, learner: Learner, loader: Loader, memory: MemoryBudget) -> None:
        self._database, self._learner, self._loader, self._memory = database, learner, loader, memory
        self._moments = itertools.count(1)

    @asynccontextmanager
    async def open(
        self, key: ChainKey, settled: bool = False, members: Keys = frozenset()
    ) -> AsyncIterator[Loaded]:
        """A chain to read, with every change that any process has stored or this one has heard.

        Unless `settled`, what is heard but not yet stored is laid over it, so no reply waits for a write.
        Under a server's key it holds the `members`, and perhaps other channels.
        """
        if not settled:
            self._memory.usage.note(key)
        elif self._learner.waiting(members or [key]):
            await self._learner.flush()
        wanted = members if key.server else frozenset([key])
        with self._memory.using(key) as entry:
            loaded = await self._share(entry, key, wanted, settled)
            try:
                yield loaded
            finally:
                entry.lock.release_shared()

    async def _share(self, entry: Entry, key: ChainKey, wanted: Keys, settled: bool) -> Loaded:
        arrived = next(self._moments)
        async with entry.lock.turn():
            if key == SAMPLE:
                entry.loaded = entry.loaded or await asyncio.to_thread(sample)
            # A look that began after the request came will do, so all in a queue share one.
            elif settled or not (
                entry.loaded and entry.loaded.checked > arrived and wanted <= entry.loaded.asked
            ):
                await self._refresh(entry, key, wanted, settled)
            assert entry.loaded
            entry.lock.keep_shared()
            return entry.loaded

    async def _refresh(self, entry: Entry, key: ChainKey, wanted: Keys, settled: bool) -> None:
        """Within the entry's turn, bring it up to date. Only a change waits for its readers."""
        began = next(self._moments)
        if not (await self._is_current(entry.loaded, key, wanted, settled) and entry.loaded):
            await entry.lock.readers_gone()
            began = next(self._moments)
            await self._update(entry, key, wanted, settled)
        assert entry.loaded
        entry.loaded.checked = 0 if settled else began

    async def _is_current(self, loaded: Loaded | None, key: ChainKey, wanted: Keys, settled: bool) -> bool:
        if not (loaded and loaded.stamp and wanted <= loaded.asked):
            return False
        if loaded.stamp[1] != ([] if settled else self._learner.waiting(loaded.asked)):
            return False
        if key.server:
            return loaded.stamp[0] == await chains.server_stamp(self._database, key.server)
        states = await chains.states_of(self._database, [key])
        if current := loaded.stamp[0] == _versions(states):
            loaded.members[key].state = states[key]  # its vectors or its sharing may have changed
        return current

    async def _update(self, entry: Entry, key: ChainKey, wanted: Keys, settled: bool) -> None:
        # If this fails half-way, the index is not to be trusted.
        loaded, entry.loaded = entry.loaded, None
        wanted |= loaded.asked if loaded else frozenset()
        for restoring in (False, True)[not loaded :]:
            if restoring:
                loaded = None  # frees it first
                for member in wanted if key.server else ():
                    self._memory.release(member)
                if (row := await chains.state_of(self._database, key)) and row.snapshot:
                    async with self._memory.room_to_load(key, not settled) as count:
                        if loaded := await self._loader.restore(row):
                            count(loaded.nbytes)
                            wanted |= loaded.asked
            stamp = await chains.server_stamp(self._database, key.server) if key.server else None
            waiting, states, plan = await self._survey(wanted, settled)
            if not any(state.size for state in states.values()):
                raise NoChainError("There is no text to speak from yet.")
            if loaded and await follow(self._database, loaded, states, plan):
                self._loader.replay_cost[key] += (
                    restoring * loaded.chain.drift / (5000 + loaded.chain.size / 12)
                )
                break
        else:
            loaded = None
            loaded = await self._loader.build(key, list(states.values()))
            await follow(self._database, loaded, states, plan)
        loaded.asked, loaded.stamp = wanted, (stamp or _versions(states), waiting)
        entry.loaded = loaded

    async def _survey(self, keys: Keys, settled: bool) -> tuple[list[events.Event], States, events.Plan]:
        """The events that wait, the chains' rows, and what the events will change in just those versions."""
        waiting = [] if settled else self._learner.waiting(keys)
        states = await chains.states_of(self._database, keys)
        if not waiting:
            return waiting, states, events.Plan()
        has_text = any(state.size for state in states.values())
        adding = {
            each.key for each in waiting if isinstance(each, events.MessageEvent) and not each.only_known
        }
        # A chain's first message makes its row.
        for _ in range(
            3 * (len(waiting) < _MOST_EVENTS and (not adding or (has_text and adding <= states.keys())))
        ):
            async with self._database.fast_read(len(waiting) < _FEW_EVENTS) as reader:
                plan = await events.plan(reader, waiting, states)
            before, states = states, await chains.states_of(self._database, keys)
            if _versions(before) == _versions(states):
                return waiting, states, plan
        await self._learner.flush()
        return await self._survey(keys, True)


def _versions(states: States) -> Hashable:
    return frozenset((state.id, state.version, state.epoch) for state in states.values())
