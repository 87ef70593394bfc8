"""Trains, stores and prunes a chain's word vectors."""

import asyncio
import dataclasses
import json
import logging
import threading
from collections.abc import Callable
from typing import Any

import numpy as np
from sqlalchemy import case, update

from engine.chain.view import View
from engine.errors import NoChainError, UserError
from engine.keys import ChainKey
from engine.library.cache import ChainCache
from engine.library.loaded import Loaded
from engine.store import blobs
from engine.store.chains import state_of
from engine.store.database import Database
from engine.store.tables import chains
from engine.text.tokens import LEXICAL
from engine.vectors.model import Vectors
from engine.vectors.recipe import Recipe

log = logging.getLogger(__name__)


async def load_vectors(database: Database, loaded: Loaded) -> Vectors | None:
    state = loaded.state
    if not (state and state.vectors):
        loaded.vectors = None
    elif not loaded.vectors or loaded.vectors[0] != state.vectors:
        arrays = await blobs.load(database, state.id, blobs.VECTORS, state.vectors)
        loaded.vectors = (
            (state.vectors, await asyncio.to_thread(Vectors.from_arrays, arrays)) if arrays else None
        )
        if not arrays:
            log.warning("The vectors of chain %s are unusable, and will be retrained.", state.name)
            await _store(database, state, None, chains.c.vectors == state.vectors)
    return loaded.vectors[1] if loaded.vectors else None


def labels_of(view: View) -> list[str]:
    """Each token's folded word, or "" if it is no word or does not occur."""
    words = view.vocabulary
    wanted = (words.flags[: len(words)] & LEXICAL != 0) & (view.counts > 0)
    return words.strings.take(np.where(wanted, words.folds[: len(words)], 0))


async def train_vectors(
    database: Database,
    cache: ChainCache,
    key: ChainKey,
    recipe: Recipe,
    progress: Callable[[float], None] | None,
) -> Vectors:
    """`progress` is called from another thread. Cancelling the task stops the training."""
    from engine.vectors.word2vec import train

    for _ in range(3):
        async with cache.open(key, settled=True) as loaded:
            state, chain = loaded.state, loaded.chain
            tokens = await asyncio.to_thread(chain.view().running_text)
            labels = await asyncio.to_thread(labels_of, chain.view())
        if state is None:
            raise UserError("The built-in sample is too small for word vectors. Train a chain first.")
        del loaded, chain
        stop = threading.Event()
        try:
            vectors = await asyncio.to_thread(train, tokens, labels, recipe, progress, stop)
        finally:
            stop.set()
        if await _store(database, state, vectors, chains.c.forgotten <= state.version, recipe):
            return vectors
    raise UserError("Text kept being erased while the vectors trained. Try again.")


async def _store(
    database: Database, state: Any, vectors: Vectors | None, condition: Any, recipe: Recipe | None = None
) -> bool:
    async with database.writing() as transaction:
        stamp = transaction.tick() if vectors else 0
        # Words deleted since `state` may be among them, so the next scrub must look again.
        behind = case((chains.c.scrubbed > state.version, state.version), else_=chains.c.scrubbed)
        values = {"vectors": stamp, "scrubbed": behind}
        values |= {"recipe": json.dumps(dataclasses.asdict(recipe))} if recipe else {}
        claim = update(chains).where(chains.c.id == state.id, condition).values(values)
        if transaction.epoch != state.epoch or not await transaction.run(claim):
            return False
        await blobs.save(transaction, state.id, blobs.VECTORS, stamp, vectors.to_arrays() if vectors else {})
    return True


async def prune_vectors(database: Database, cache: ChainCache, key: ChainKey) -> None:
    """Drops the words that no longer occur."""
    try:
        async with cache.open(key, settled=True) as loaded:
            state, vectors = loaded.state, await load_vectors(database, loaded)
            occurring = set(await asyncio.to_thread(labels_of, loaded.chain.view()))
    except NoChainError:
        if state := await state_of(database, key):
            await _store(database, state, None, chains.c.size == 0)
        return
    if vectors and not occurring.issuperset(vectors.words):
        rows = [row for row, word in enumerate(vectors.words) if word in occurring]
        kept = Vectors([vectors.words[row] for row in rows], vectors.matrix[rows]) if rows else None
        await _store(database, state, kept, chains.c.vectors == state.vectors)
