"""What a long-running process does in the background."""

import asyncio
import logging
import math
import time
from collections import deque
from collections.abc import Awaitable, Callable
from contextlib import suppress

from engine.errors import NoChainError, StoreError, UserError
from engine.keys import ChainKey
from engine.library.library import Library
from engine.library.loaded import Loaded
from engine.library.vectors import recipe_of
from engine.store import blobs, chains, erasure, staging, tables
from engine.store.chains import ChainState

log = logging.getLogger(__name__)

_PAUSE, _LONGEST_PAUSE = 3, 2.0  # after a rebuild: times as long as it took, and seconds at most
_RENEWING, _RENEWED = 40, 10 << 20  # seconds for which a scrub waits for that; and the most text, in bytes
_LONGEST_UNSTORED = 900  # seconds
_SPILLED_ERASED = 3600  # seconds for which a spill file may keep erased text
_RETRAIN_LEASE = 3600
_LOG_KEPT = 6  # runs of `prune_logs` for which idle copies of a chain can still follow its log
_ROW = tables.chains.c


class Maintenance:
    def __init__(self, library: Library) -> None:
        self._library = library
        self._rebuilding = asyncio.Lock()
        self._ticks: deque[int] = deque(maxlen=_LOG_KEPT)

    def chores(self) -> list[tuple[Callable[[], Awaitable[None]], float]]:
        """Each with the seconds between two runs."""
        minutely = self.scrub, self.rebuild_indexes, self.retrain_vectors
        return [
            *((chore, 60) for chore in minutely),
            (self._library.snapshots.save_builds, 1),
            (self.prune_logs, 600),
        ]

    async def scrub(self) -> None:
        """Take what was deleted, and what a killed training left, out of the database's bytes."""
        async with self._library.database.reading() as reader:
            unfinished = await chains.matching(reader, _ROW.staged > 0)
        for state in unfinished:
            await staging.discard_if_dead(self._library.database, state)
        due = await self._library.forget.unscrubbed()
        with suppress(TimeoutError, StoreError):  # the scrub must go ahead all the same
            async with asyncio.timeout(_RENEWING):
                await self._renew_stale(due)
        await self._library.forget.scrub(due)
        await self._library.database.reclaim()

    async def _renew_stale(self, due: list[ChainState]) -> None:
        """Replace the snapshots in use that a scrub would drop, so that no command has to build one."""
        database, memory = self._library.database, self._library.memory
        async with database.reading() as reader:
            stale = await erasure.stale_snapshots(reader, {state.id: state.erased for state in due})
            holdings = await blobs.holdings_of(reader, stale)
            rows = await chains.matching(reader, _ROW.id.in_(holdings))
        sizes = {row.key: sum(each.size for each in holdings[row.id]) for row in rows}
        staying = memory.loaded().keys() if memory.spills else ()  # they need none until a restart
        for key in sorted(sizes.keys() - staying, key=sizes.__getitem__):
            if sizes[key] < _RENEWED and memory.usage.of(key) > -math.inf:
                await self._rebuild(key)

    async def prune_logs(self) -> None:
        database = self._library.database
        self._ticks.append(await chains.clock(database))
        async with database.reading() as reader:
            due = await erasure.prunable(reader, self._ticks[0])
        for chain_id, version in due:
            async with database.writing() as transaction:
                await erasure.prune_log(transaction, chain_id, version)

    async def rebuild_indexes(self) -> None:
        """Rebuild those that have fallen behind."""
        library, memory, costs = self._library, self._library.memory, self._library.loader.replay_cost
        async with library.database.reading() as reader:
            stored = {state.key for state in await chains.matching(reader, _ROW.snapshot > 0)}
        due = [key for key, loaded in memory.loaded().items() if _needs_rebuild(key, loaded, stored)]
        # A chain that keeps leaving memory pays at each return for what its snapshot lacks.
        due += [key for key, cost in costs.items() if cost >= 1]
        for key in dict.fromkeys(due):
            loaded = memory.loaded().get(key)  # it may have been renewed meanwhile
            wanted = costs.get(key, 0) >= 1 or (loaded and _needs_rebuild(key, loaded, stored))
            del loaded
            if wanted:
                await self._rebuild(key)

    async def _rebuild(self, key: ChainKey) -> None:
        library, memory = self._library, self._library.memory
        async with self._rebuilding:
            with memory.room_to_rebuild(key) as nbytes:
                started = time.monotonic()
                try:
                    await library.snapshots.rebuild(key, upkeep=True)
                except NoChainError:
                    library.loader.replay_cost.pop(key, None)
                if not nbytes:
                    memory.release(key)
                # Or hundreds of rebuilds would crowd out replies. Meanwhile freed memory leaves the process.
                await asyncio.sleep(min(_LONGEST_PAUSE, _PAUSE * (time.monotonic() - started)))

    async def retrain_vectors(self) -> None:
        """Retrain the vectors that an erasure discarded."""
        database = self._library.database
        due = _ROW.recipe.is_not(None) & (_ROW.vectors == 0) & (_ROW.retrain_after < int(time.time()))
        async with database.reading() as reader:
            states = await chains.matching(reader, due)
        for state in states:
            async with database.writing() as transaction:
                if not await chains.change(
                    transaction, state.id, due, retrain_after=int(time.time()) + _RETRAIN_LEASE
                ):
                    continue
            try:
                recipe, channels = recipe_of(state)
                await self._library.vectors.train(state.key, recipe, channels=channels)
            except StoreError:
                raise
            except UserError as error:
                log.info("The vectors of chain %s were not retrained: %s", state.name, error)
                async with database.writing() as transaction:
                    await chains.change(transaction, state.id, recipe=None)


def _needs_rebuild(key: ChainKey, loaded: Loaded, stored: set[ChainKey]) -> bool:
    chain, age = loaded.chain, time.monotonic() - loaded.built_at
    if chain.drift > max(10_000, chain.size // 16):
        return True
    if loaded.spilled and age > _SPILLED_ERASED and chain.holds_erased:
        return True
    # A deletion may cost a chain its snapshot, so a large one waits longer for the next.
    return bool(loaded.members) and key not in stored and age > min(chain.size / 1000, _LONGEST_UNSTORED)
