"""Loads an index: from a snapshot, from messages, or from several chains together."""

import asyncio
import logging
from collections import Counter
from importlib import resources

from engine.chain.chain import Chain
from engine.keys import ChainKey
from engine.library.indexer import Indexer
from engine.library.limiter import RequestLimiter
from engine.library.loaded import Loaded
from engine.library.replay import follow
from engine.messages import Kind, Message
from engine.store import blobs, changes
from engine.store.chains import ChainState
from engine.store.database import Database

log = logging.getLogger(__name__)

_SMALL = 500_000  # bytes of text, whose snapshot is read in a millisecond or two
_QUICK = 8_000_000  # and whose arrays become a chain as quickly


def sample() -> Loaded:
    text = resources.files("engine").joinpath("sample.txt").read_text(encoding="utf-8")
    return Loaded.of(Chain.of(Message(paragraph, Kind.PROSE) for paragraph in text.split("\n\n")), [])


class Loader:
    def __init__(self, database: Database, limiter: RequestLimiter) -> None:
        self._database, self._limiter = database, limiter
        # Few at a time, as each needs much memory; and small ones never behind large ones.
        self._builders = {small: asyncio.Semaphore(2) for small in (False, True)}
        self.replay_cost: dict[ChainKey, float] = Counter()  # type: ignore[assignment]  # of loads, in rebuilds

    async def build(self, key: ChainKey, states: list[ChainState]) -> Loaded:
        """The index of one chain or, under a server's key, of several."""
        small, indexer = sum(state.size for state in states) < _SMALL, Indexer()
        async with self._limiter.turn(small, states[0].guild_id or 0), self._builders[small]:
            for slot, state in enumerate(states):
                part = await self.restore(state) if key.server else None
                if part and await follow(self._database, part, {state.key: state}):
                    await indexer.merge(part.chain, slot)
                    continue
                async for page in changes.added(self._database, state):
                    await indexer.add(await asyncio.to_thread(page.columns, self._database.cipher), slot)
            arrays = await indexer.finish()
        self.replay_cost[key] += 1
        return Loaded.of(await asyncio.to_thread(Chain, arrays), states, arrays)

    async def restore(self, row: ChainState) -> Loaded | None:
        """A chain's or a server's snapshot as it was stored, if it has one that is whole."""
        if not row.snapshot:
            return None
        small = not row.key.server and row.size < _SMALL
        blob = await blobs.load(self._database, row.id, blobs.INDEX, row.snapshot, Chain.allocate, small)
        if not blob:
            log.info("The snapshot of chain %s is unusable; rebuilding it from its messages.", row.name)
            return None
        states = [
            row._replace(
                id=held.chain, name=held.name, version=held.version, messages=held.messages, size=held.size
            )
            for held in blob.holdings
        ]
        quick = sum(state.size for state in states) < _QUICK
        return Loaded.of(Chain(blob.arrays) if quick else await asyncio.to_thread(Chain, blob.arrays), states)
