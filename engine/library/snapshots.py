"""Rebuilds indexes that have fallen behind, and stores them."""

import asyncio
import dataclasses
from collections.abc import Awaitable
from itertools import batched

from engine.arrays import Arrays
from engine.chain.chain import Chain
from engine.keys import ChainKey
from engine.library.cache import ChainCache
from engine.library.loaded import Loaded, Member
from engine.library.loader import Loader
from engine.library.memory import MemoryBudget
from engine.store import blobs, chains, erasure, tables
from engine.store.chains import ChainState
from engine.store.database import Database

_PARTS = 4


class Snapshots:
    def __init__(self, database: Database, cache: ChainCache, loader: Loader, memory: MemoryBudget) -> None:
        self._database, self._cache, self._loader, self._memory = database, cache, loader, memory

    async def adopt(self, state: ChainState, arrays: Awaitable[Arrays]) -> None:
        """Take an index of the chain as it was in `state`. Whoever needs it meanwhile waits."""
        with self._memory.using(state.key) as entry:
            async with entry.lock.exclusive():
                built = await arrays
                entry.loaded = Loaded(Chain(built), {state.key: Member(state)}, built, state.version)

    async def save_builds(self) -> None:
        """Store the indexes that were built from messages, so that their chains can leave memory."""
        for key in [key for key, loaded in self._memory.loaded().items() if loaded.unsaved]:
            with self._memory.using(key) as entry:
                if (loaded := entry.loaded) and (arrays := loaded.unsaved):
                    loaded.unsaved = None
                    await self._save(loaded.members[key].state, loaded.built_version, arrays)
                    self._loader.replay_cost.pop(key, None)

    async def rebuild(self, key: ChainKey, prune: bool = False) -> None:
        """Fold a chain's changes into its index, and store that. The chain stays in use meanwhile.

        With `prune`, its log of erasures goes at once, and copies in other processes may have to load again.
        """
        asked = held.asked if (held := self._memory.loaded().get(key)) else frozenset()
        del held
        async with self._cache.open(key, settled=True, members=asked) as old:
            members = {name: Member(member.state, member.slot) for name, member in old.members.items()}
            state, arrays, old.unsaved = next(iter(members.values())).state, old.unsaved, None
            current = old.built_version == state.version and not old.chain.drift
            job = None if current and (arrays or state.snapshot == state.version) else old.chain.rebuilder()
            self._loader.replay_cost.pop(key, None)
        if job:
            arrays = await asyncio.to_thread(job)
            fresh = Loaded(await asyncio.to_thread(Chain, arrays), members, None, state.version)
            with self._memory.using(key) as entry:
                async with entry.lock.exclusive():
                    if entry.loaded is old:
                        entry.loaded = dataclasses.replace(fresh, vectors=old.vectors, asked=old.asked)
            del job, old, fresh
        if arrays and not key.server:  # a server's index is put together from those of its channels
            await self._save(state, state.version, arrays, prune)

    async def _save(self, state: ChainState, version: int, arrays: Arrays, prune: bool = False) -> None:
        row = tables.chains.c
        # Not if it holds text whose erasure was confirmed, nor over a newer one, nor after a restore.
        safe = row.scrubbed <= version, row.snapshot <= version, row.horizon <= version
        # A few parts at a time, so that no other write waits long. An erasure in between drops them all.
        for parts in batched(blobs.parts_of(blobs.INDEX, version, arrays), _PARTS, strict=False):
            async with self._database.writing([state.key]) as transaction:
                begun = () if parts[0][0] == 1 else (row.snapshot == version,)
                if transaction.epoch != state.epoch or not await chains.change(
                    transaction, state.id, *safe, *begun, snapshot=version
                ):
                    return
                await blobs.save(transaction, state.id, blobs.INDEX, parts)
                if prune and parts[-1][0] == 0:
                    await erasure.prune_log(transaction, state.id, version)
