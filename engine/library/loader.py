"""Brings a chain up to the store's version: from memory, from its snapshot, or from its messages."""

import asyncio
import logging
from typing import Any

from engine.chain.batch import Batch
from engine.chain.chain import Chain
from engine.library.indexer import Indexer
from engine.library.loaded import Loaded
from engine.store import blobs, chains
from engine.store.database import Database

log = logging.getLogger(__name__)

INLINE = 100  # messages that are quicker to apply on the event loop than to hand to a thread
_SMALL = 500_000  # bytes of text, whose snapshot is read in a millisecond or two


def is_small(state: Any) -> bool:
    return bool(state.size < _SMALL)


def can_follow(loaded: Loaded, state: Any) -> bool:
    """Whether replaying the changes is both right and quicker than loading again."""
    same = (loaded.state.id, loaded.state.epoch) == (state.id, state.epoch)
    return bool(same and state.size - loaded.state.size < max(1 << 20, state.size // 4))


async def restore(database: Database, state: Any) -> Loaded | None:
    """From the snapshot, unless there is none that is whole and recent enough."""
    if not state.snapshot:
        return None
    arrays = await blobs.load(database, state.id, blobs.INDEX, state.snapshot, is_small(state))
    if arrays is None:
        log.warning("The snapshot of chain %s is unusable; rebuilding it from its messages.", state.name)
        return None
    if state.messages - len(arrays["keys"]) >= max(20_000, state.messages // 4):
        return None
    loaded = Loaded(Chain(arrays), state, built_version=state.snapshot)
    del arrays
    await replay(database, loaded, state.snapshot, state)
    return loaded


async def build(database: Database, state: Any) -> Loaded:
    """From the messages alone."""
    indexer = Indexer()
    async for columns in chains.added(database, state.id, 0, state.version):
        await indexer.add(columns)
    arrays = await indexer.finish()
    return Loaded(Chain(arrays), state, arrays, state.version)


async def replay(database: Database, loaded: Loaded, version: int, state: Any) -> None:
    """Applies what was stored after `version`."""
    chain = loaded.chain
    if state.erased > version:
        loaded.withdraw()
        keys = await chains.erased_keys(database, state.id, version, state.version)
        _ = chain.remove(keys) if len(keys) < INLINE else await asyncio.to_thread(chain.remove, keys)
    if state.version > version:
        few = state.messages - loaded.state.messages < 5 * INLINE
        async for columns in chains.added(database, state.id, version, state.version, few):
            batch = loaded.unseen(Batch(*columns))
            if sum(map(len, batch.texts)) >= 100 * INLINE:
                await asyncio.to_thread(chain.add, batch)
            elif batch.keys:
                chain.add(batch)
    loaded.state = state
