"""Rebuilds indexes that have fallen behind, and stores them."""

import asyncio
import dataclasses
from collections.abc import Awaitable, Callable
from functools import partial
from itertools import batched
from pathlib import Path

import numpy as np

from engine.arrays import Arrays
from engine.chain.batch import SLOT_SHIFT
from engine.chain.chain import Chain
from engine.keys import ChainKey
from engine.library.background import in_background
from engine.library.cache import ChainCache
from engine.library.loaded import Loaded
from engine.library.loader import Loader
from engine.library.memory import MemoryBudget
from engine.library.spill import spill
from engine.store import blobs, chains, erasure
from engine.store.blobs import Holding
from engine.store.chains import ChainState
from engine.store.database import Database, Transaction

_PARTS = 4


class Snapshots:
    def __init__(self, database: Database, cache: ChainCache, loader: Loader, memory: MemoryBudget) -> None:
        self._database, self._cache, self._loader, self._memory = database, cache, loader, memory

    async def adopt(self, state: ChainState, arrays: Awaitable[Arrays]) -> None:
        """Take an index of the chain as it was in `state`. Whoever needs it meanwhile waits."""
        with self._memory.using(state.key) as entry:
            async with entry.lock.exclusive():
                built = await arrays
                entry.loaded = Loaded.of(Chain(built), [state], built)

    async def save_builds(self) -> None:
        """Store the indexes that were built from messages, so that their chains can leave memory."""
        for key in [key for key, loaded in self._memory.loaded().items() if loaded.unsaved]:
            with self._memory.using(key) as entry:
                if (loaded := entry.loaded) and (arrays := loaded.unsaved):
                    loaded.unsaved = None
                    await self._save(key, loaded.built, arrays)
                    self._loader.replay_cost.pop(key, None)

    async def rebuild(self, key: ChainKey, prune: bool = False, upkeep: bool = False) -> None:
        """Fold a chain's changes into its index, and store that. The chain stays in use meanwhile.

        With `prune`, its log of erasures goes at once, and copies in other processes may have to load again.
        As `upkeep`, for which nobody waits, it gives way to all other work.
        """
        async with self._cache.open(key, settled=True) as old:
            states, arrays, old.unsaved = [member.state for member in old.members.values()], old.unsaved, None
            current = not old.chain.drift and [each.version for each in old.built] == [
                each.version for each in states
            ]
            stored = not key.server and states[0].snapshot == states[0].version
            job = None if current and (arrays or stored) else old.chain.rebuilder()
        if job:
            with self._memory.using(key) as entry:  # evicting it would free nothing
                renew = partial(_renewed, job, states, self._memory.folder() if old.spilled else None)
                arrays, fresh = await (in_background(renew) if upkeep else asyncio.to_thread(renew))
                async with entry.lock.exclusive():
                    if entry.loaded is old:
                        entry.loaded = dataclasses.replace(fresh, vectors=old.vectors, asked=old.asked)
            del job, renew, old, fresh
        if arrays:
            await self._save(key, states, arrays, prune)
        self._loader.replay_cost.pop(key, None)

    async def _save(
        self, key: ChainKey, states: list[ChainState], arrays: Arrays, prune: bool = False
    ) -> None:
        newest = np.zeros(len(states), np.int64)
        np.maximum.at(newest, arrays["groups"] >> SLOT_SHIFT, arrays["keys"])
        holdings = [
            Holding(state.id, state.name, state.version, state.messages, state.size, int(highest))
            for state, highest in zip(states, newest, strict=True)
        ]
        stamp = states[0].version
        if key.server:  # versions alone would not tell two sets of channels apart
            async with self._database.writing([key]) as transaction:
                stamp = transaction.tick()
        # A few parts at a time, so that no other write waits long. An erasure in between drops them all.
        for parts in batched(blobs.parts_of(blobs.INDEX, stamp, arrays, holdings), _PARTS, strict=False):
            async with self._database.writing([key]) as transaction:
                if not await _may_store(transaction, key, states):
                    return
                row = (await chains.ensure(transaction, {key: key.server or None}))[key]
                if row.snapshot > stamp or (parts[0][0] != 1 and row.snapshot != stamp):
                    return
                await chains.change(transaction, row.id, snapshot=stamp)
                await blobs.save(transaction, row.id, blobs.INDEX, parts)
                if prune and parts[-1][0] == 0:
                    await erasure.prune_log(transaction, row.id, stamp)


def _renewed(
    job: Callable[[], Arrays], states: list[ChainState], folder: Path | None
) -> tuple[Arrays, Loaded]:
    """With a folder, it is spilled before anyone has to wait for that."""
    arrays = Chain.padded(job()) if folder else job()
    fresh = Loaded.of(Chain(arrays), states)
    if folder and (moved := spill(fresh.chain, folder)):
        fresh.chain, fresh.spilled = moved
    return arrays, fresh


async def _may_store(transaction: Transaction, key: ChainKey, states: list[ChainState]) -> bool:
    """Not if it holds text whose erasure was confirmed or would miss it, nor after a restore."""
    rows = await chains.named(transaction, [state.key for state in states])
    for then in states:
        now = rows.get(then.key)
        if not now or (now.id, now.epoch) != (then.id, then.epoch):
            return False
        if max(now.scrubbed, now.horizon) > then.version or key.server not in (0, now.guild_id):
            return False
    return True
