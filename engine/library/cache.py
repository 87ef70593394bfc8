"""Hands out chains in memory, in step with the store."""

import asyncio
import itertools
from collections.abc import AsyncIterator, Hashable
from contextlib import asynccontextmanager
from time import monotonic
from typing import NamedTuple

from engine.errors import NoChainError
from engine.keys import SAMPLE, ChainKey
from engine.library.learner import Learner
from engine.library.loaded import Loaded
from engine.library.loader import Loader, sample
from engine.library.memory import Entry, MemoryBudget
from engine.library.replay import follow
from engine.store import chains, events
from engine.store.chains import ChainState, Stamp
from engine.store.database import Database

_FEW_EVENTS, _MOST_EVENTS = 500, 2000  # planned on the event loop; and laid over a chain at all
# What a lenient reader may lack. Adding each message as it comes would cost more than the sentences do.
_LAG, _LAG_SHARE = 30, 500  # seconds; and one in so many bytes of the text
_IDLE = 15  # seconds

Keys = frozenset[ChainKey]
States = dict[ChainKey, ChainState]


class _Need(NamedTuple):
    """The arguments of `open`."""

    key: ChainKey
    members: Keys
    settled: bool
    lenient: bool


class ChainCache:
    def __init__(self, database: Database, learner: Learner, loader: Loader, memory: MemoryBudget) -> None:
        self._database, self._learner, self._loader, self._memory = database, learner, loader, memory
        self._moments = itertools.count(1)

    @asynccontextmanager
    async def open(
        self, key: ChainKey, settled: bool = False, members: Keys = frozenset(), lenient: bool = False
    ) -> AsyncIterator[Loaded]:
        """A chain to read, with every change that any process has stored or this one has heard.

        Unless `settled`, what is heard but not yet stored is laid over it, so no reply waits for a write.
        If `lenient`, it may lack a few of the latest messages, but never an erasure, an edit or a training.
        Under a server's key it holds the `members`, and perhaps other channels.
        """
        if not settled:
            self._memory.usage.note(key)
        elif self._learner.waiting(members or [key]):
            await self._learner.flush()
        need = _Need(key, members if key.server else frozenset([key]), settled, lenient)
        with self._memory.using(key) as entry:
            loaded = await self._share(entry, need)
            try:
                yield loaded
            finally:
                entry.lock.release_shared()

    async def _share(self, entry: Entry, need: _Need) -> Loaded:
        arrived = next(self._moments)
        async with entry.lock.turn():
            loaded = entry.loaded
            if need.key == SAMPLE:
                entry.loaded = loaded or await asyncio.to_thread(sample)
            # A look that began after the request came will do, so all in a queue share one.
            elif need.settled or not (
                loaded
                and loaded.checked > arrived
                and need.lenient >= loaded.leniently
                and need.members <= loaded.asked
            ):
                del loaded
                await self._refresh(entry, need)
            assert entry.loaded
            entry.lock.keep_shared()
            return entry.loaded

    async def _refresh(self, entry: Entry, need: _Need) -> None:
        """Within the entry's turn, bring it up to date. Only a change waits for its readers."""
        await _fetch_if_idle(entry.loaded)
        began = next(self._moments)
        if not (await self._is_current(entry.loaded, need) and entry.loaded):
            await entry.lock.readers_gone()
            began = next(self._moments)
            try:
                await self._update(entry, need)
            except BaseException:
                entry.loaded = None  # half-way, the index is not to be trusted
                raise
        assert entry.loaded
        entry.loaded.checked, entry.loaded.leniently = 0 if need.settled else began, need.lenient

    def _to_show(self, loaded: Loaded | None, need: _Need, keys: Keys) -> tuple[list[events.Event], int]:
        """The waiting events to lay over it, and how many more bytes of new messages it may lack."""
        waiting = [] if need.settled else self._learner.waiting(keys)
        if not (loaded and need.lenient and monotonic() < loaded.updated_at + _LAG):
            return waiting, -1
        slack = sum(own.state.size for key in need.members if (own := loaded.members.get(key))) // _LAG_SHARE
        shown, due = set(loaded.shown), []
        for event in waiting:
            if isinstance(event, events.MessageEvent) and event.is_new and event not in shown:
                slack -= len(event.text)
            else:
                due.append(event)
        return waiting if slack < 0 else due, slack

    async def _is_current(self, loaded: Loaded | None, need: _Need) -> bool:
        if not (loaded and (then := loaded.stamp) and need.members <= loaded.asked):
            return False
        due, slack = self._to_show(loaded, need, loaded.asked)
        if due != loaded.shown:
            return False
        state = None if need.key.server else await chains.state_of(self._database, need.key)
        if not (state or need.key.server):
            return False
        now = Stamp.of(state) if state else await chains.server_stamp(self._database, need.key.server)
        if now != then and not (now.history == then.history and now.size - then.size <= slack):
            return False
        if state:  # its vectors or its sharing may have changed
            own = (member := loaded.members[need.key]).state
            member.state = state._replace(version=own.version, size=own.size, messages=own.messages)
        return True

    async def _update(self, entry: Entry, need: _Need) -> None:
        key, wanted, settled, _ = need
        loaded = entry.loaded
        wanted |= loaded.asked if loaded else frozenset()
        for restoring in (False, True)[not loaded :]:
            if restoring:
                loaded = entry.loaded = None  # frees it first
                for member in wanted if key.server else ():
                    self._memory.release(member)
                if (row := await chains.state_of(self._database, key)) and row.snapshot:
                    async with self._memory.room_to_load(key, not settled) as count:
                        if loaded := await self._loader.restore(row):
                            count(loaded.nbytes)
                            wanted |= loaded.asked
            stamp = await chains.server_stamp(self._database, key.server) if key.server else None
            waiting, states, plan = await self._survey(wanted, self._to_show(loaded, need, wanted)[0])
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
        loaded.asked, loaded.stamp = wanted, stamp or Stamp.of(states[key])
        loaded.shown, loaded.updated_at = waiting, monotonic()
        entry.loaded = loaded

    async def _survey(
        self, keys: Keys, waiting: list[events.Event]
    ) -> tuple[list[events.Event], States, events.Plan]:
        """The events that wait, the chains' rows, and what the events will change in just those versions."""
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
        return await self._survey(keys, [])


async def _fetch_if_idle(loaded: Loaded | None) -> None:
    """The system may have dropped a spilled chain from its cache, and no disk must hold up the event loop."""
    if loaded:
        idle, loaded.opened_at = monotonic() - loaded.opened_at, monotonic()
        if loaded.spilled and idle > _IDLE:
            await asyncio.to_thread(loaded.spilled.fetch)


def _versions(states: States) -> Hashable:
    return frozenset((state.id, state.version, state.epoch) for state in states.values())
