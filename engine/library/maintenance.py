"""What a long-running process does in the background."""

import asyncio
import json
import logging
import time

from sqlalchemy import select, update

from engine.errors import LogInUseError, NoChainError, StoreError, UserError
from engine.keys import ChainKey
from engine.library.library import Library
from engine.library.loaded import Loaded
from engine.store.tables import chains
from engine.vectors.recipe import Recipe

log = logging.getLogger(__name__)

_PAUSE, _LONGEST_PAUSE = 0.1, 2.0  # seconds after a rebuild: for each MB of the chain, and at most
_RETRAIN_LEASE = 3600


async def scrub(library: Library) -> None:
    """Call about once a minute: takes what was deleted out of the database's bytes, and frees space."""
    try:
        await library.forget.scrub()
    except LogInUseError:
        log.info("Another program is reading the database, so its log is emptied later.")
    await library.database.reclaim()


async def rebuild_indexes(library: Library) -> None:
    """Call about once a minute: rebuilds those that have fallen behind."""
    snapshots = dict(map(tuple, await library.database.rows(select(chains.c.id, chains.c.snapshot))))
    cache = library.cache
    due = [key for key, loaded in cache.loaded().items() if _needs_rebuild(loaded, snapshots)]
    # A chain that keeps leaving memory pays at each return for what its snapshot lacks.
    due += [key for key, replay_cost in cache.replay_cost.items() if replay_cost >= 1]
    for key in dict.fromkeys(due):
        with cache.room_to_rebuild(key) as nbytes:
            try:
                await cache.rebuild(key)
            except NoChainError:
                cache.replay_cost.pop(key, None)
            # Or hundreds of rebuilds would crowd out replies. Meanwhile the freed memory leaves the process.
            await asyncio.sleep(min(_LONGEST_PAUSE, _PAUSE * max(1, nbytes >> 20)))


def _needs_rebuild(loaded: Loaded, snapshots: dict[int, int]) -> bool:
    if loaded.state is None:
        return False
    chain = loaded.chain
    if chain.drift > max(10_000, chain.size // 16):
        return True
    # Every deletion costs a chain its snapshot, so a large one waits longer for the next.
    return not snapshots.get(loaded.state.id) and time.monotonic() - loaded.built_at > chain.size / 20_000


async def retrain_vectors(library: Library) -> None:
    """Call about once a minute: retrains the vectors that an erasure discarded."""
    now = int(time.time())
    due = chains.c.recipe.is_not(None) & (chains.c.vectors == 0) & (chains.c.retrain_after < now)
    for state in await library.database.rows(select(chains).where(due)):
        own = update(chains).where(chains.c.id == state.id)
        async with library.database.writing() as transaction:
            if not await transaction.run(
                own.where(due).values(retrain_after=int(time.time()) + _RETRAIN_LEASE)
            ):
                continue
        try:
            await library.train_vectors(ChainKey(state.name), Recipe(**json.loads(state.recipe)))
        except StoreError:
            raise
        except UserError as error:
            log.info("The vectors of chain %s were not retrained: %s", state.name, error)
            async with library.database.writing() as transaction:
                await transaction.run(own.values(recipe=None))
