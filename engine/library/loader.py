"""Loads an index: from a snapshot, from messages, or from several chains together."""

import asyncio
import logging
from collections import Counter
from importlib import resources

from engine.chain.chain import Chain
from engine.keys import ChainKey
from engine.library.indexer import Indexer
from engine.library.limiter import RequestLimiter
from engine.library.loaded import Loaded, Member
from engine.library.replay import replay
from engine.messages import Kind, Message
from engine.store import blobs, changes
from engine.store.chains import ChainState
from engine.store.database import Database

log = logging.getLogger(__name__)

_SMALL = 500_000  # bytes of text, whose snapshot is read in a millisecond or two


def sample() -> Loaded:
    text = resources.files("engine").joinpath("sample.txt").read_text(encoding="utf-8")
    return Loaded(Chain.of(Message(paragraph, Kind.PROSE) for paragraph in text.split("\n\n")), {})


class Loader:
    def __init__(self, database: Database, limiter: RequestLimiter) -> None:
        self._database, self._limiter = database, limiter
        # Few at a time, as each needs much memory; and small ones never behind large ones.
        self._builders = {small: asyncio.Semaphore(2) for small in (False, True)}
        self.replay_cost: dict[ChainKey, float] = Counter()  # type: ignore[assignment]  # of loads, in rebuilds

    async def load(self, key: ChainKey, states: list[ChainState]) -> Loaded:
        """The index of one chain or, under a server's key, of several."""
        if not key.server and (loaded := await self._restore(states[0])):
            return loaded
        small, indexer = sum(state.size for state in states) < _SMALL, Indexer()
        async with self._limiter.turn(small, states[0].guild_id or 0), self._builders[small]:
            for slot, state in enumerate(states):
                if key.server and (part := await self._restore(state)):
                    await indexer.merge(part.chain, slot)
                    continue
                self.replay_cost[state.key] += 1
                async for page in changes.added(self._database, state):
                    await indexer.add(await asyncio.to_thread(page.columns, self._database.cipher), slot)
            arrays = await indexer.finish()
        members = {state.key: Member(state, slot) for slot, state in enumerate(states)}
        chain = await asyncio.to_thread(Chain, arrays)
        return Loaded(chain, members) if key.server else Loaded(chain, members, arrays, states[0].version)

    async def _restore(self, state: ChainState) -> Loaded | None:
        """From the snapshot, unless there is none that is whole and recent enough."""
        if not state.snapshot:
            return None
        small = state.size < _SMALL
        arrays = await blobs.load(self._database, state.id, blobs.INDEX, state.snapshot, small)
        if arrays is None:
            log.info("The snapshot of chain %s is unusable; rebuilding it from its messages.", state.name)
            return None
        if state.messages - len(arrays["keys"]) >= max(20_000, state.messages // 4):
            return None
        member = Member(state._replace(version=state.snapshot, messages=len(arrays["keys"])))
        chain = Chain(arrays) if small else await asyncio.to_thread(Chain, arrays)
        del arrays
        if not await replay(self._database, chain, member, state.snapshot, state):
            return None
        self.replay_cost[state.key] += chain.drift / (5000 + chain.size / 12)
        return Loaded(chain, {state.key: member}, built_version=state.snapshot)
