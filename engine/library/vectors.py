"""Trains, stores and prunes word vectors: a chain's, or those of some of a server's channels."""

import asyncio
import dataclasses
import json
import logging
import threading
from collections.abc import AsyncIterator, Callable
from contextlib import asynccontextmanager
from typing import Any

import numpy as np
from sqlalchemy import case

from engine.chain.view import View
from engine.errors import NoChainError, UserError
from engine.keys import SAMPLE, ChainKey
from engine.library.cache import ChainCache
from engine.library.filters import filter_for
from engine.library.loaded import Loaded
from engine.selection import Part, Scope
from engine.store import blobs, chains, erasure, tables
from engine.store.chains import ChainState
from engine.store.database import Database
from engine.vectors.model import Vectors
from engine.vectors.recipe import Recipe
lazy from engine.vectors.word2vec import train

log = logging.getLogger(__name__)

_ROW = tables.chains.c


def recipe_of(state: ChainState) -> tuple[Recipe, frozenset[int]]:
    """How its vectors were trained and, for a server's, on which channels."""
    fields = json.loads(state.recipe or "{}")
    channels = frozenset(fields.pop("channels", ()))
    return Recipe(**fields), channels


class VectorStore:
    def __init__(self, database: Database, cache: ChainCache) -> None:
        self._database, self._cache = database, cache
        self._training = asyncio.Lock()  # one training uses all the cores that it should

    async def load(self, loaded: Loaded, state: ChainState | None) -> Vectors | None:
        if not (state and state.vectors):
            loaded.vectors = None
        elif not loaded.vectors or loaded.vectors[0] != state.vectors:
            blob = await blobs.load(self._database, state.id, blobs.VECTORS, state.vectors)
            if not blob:
                log.warning("The vectors of chain %s are unusable, and will be retrained.", state.name)
                await self._store(state, None, _ROW.vectors == state.vectors)
                return None
            loaded.vectors = state.vectors, await asyncio.to_thread(Vectors.from_arrays, blob.arrays)
        return loaded.vectors[1] if loaded.vectors else None

    async def train(
        self,
        key: ChainKey,
        recipe: Recipe,
        progress: Callable[[float], None] | None = None,
        channels: frozenset[int] = frozenset(),
    ) -> Vectors:
        """Train on a chain or, under a server's key, on some of its `channels`. Cancel the task to stop.

        `progress` gets the fraction done, from another thread.
        """
        if key == SAMPLE:
            raise UserError("The built-in sample is too small for word vectors. Train a chain first.")
        fields = dataclasses.asdict(recipe) | ({"channels": sorted(channels)} if key.server else {})
        async with self._training:
            if key.server:
                async with self._database.writing() as transaction:
                    await chains.ensure(transaction, {key: key.server})
            for _ in range(3):
                began, state = await chains.clock(self._database), await chains.state_of(self._database, key)
                tokens, labels = await self._text(key, channels)
                stop = threading.Event()
                try:
                    vectors = await asyncio.to_thread(train, tokens, labels, recipe, progress, stop)
                finally:
                    stop.set()
                fresh = _ROW.forgotten <= began
                if state and await self._store(state, vectors, fresh, recipe=json.dumps(fields)):
                    return vectors
        raise UserError("Text kept being erased while the vectors trained. Try again.")

    async def confine(self, server: int, open_channels: frozenset[int]) -> None:
        """Drop a server's vectors if they hold a channel that is no longer open.

        They are retrained without it.
        """
        state = await chains.state_of(self._database, ChainKey.of_server(server))
        if state and state.recipe and not (channels := recipe_of(state)[1]) <= open_channels:
            fields = json.loads(state.recipe) | {"channels": sorted(channels & open_channels)}
            async with self._database.writing() as transaction:
                await erasure.drop_vectors(transaction, [state.id])
                await chains.change(transaction, state.id, recipe=json.dumps(fields))

    async def prune(self, state: ChainState) -> int:
        """Drop the words that no longer occur. Returns the stamp of the vectors that are now free of them."""
        unchanged = _ROW.vectors == state.vectors
        try:
            async with self._viewing(state.key, recipe_of(state)[1]) as (loaded, view):
                vectors, occurring = (
                    await self.load(loaded, state),
                    set(await asyncio.to_thread(view.word_labels)),
                )
        except NoChainError:
            vectors, occurring = None, set()
        if vectors and occurring.issuperset(vectors.words):
            return state.vectors
        return await self._store(state, vectors and vectors.only(occurring), unchanged) or 0

    async def _text(self, key: ChainKey, channels: frozenset[int]) -> tuple[np.ndarray, list[str]]:
        async with self._viewing(key, channels) as (_, view):
            return await asyncio.to_thread(lambda: (view.running_text(), view.word_labels()))

    @asynccontextmanager
    async def _viewing(self, key: ChainKey, channels: frozenset[int]) -> AsyncIterator[tuple[Loaded, View]]:
        keys = frozenset(map(ChainKey.of_channel, channels))
        part = Part(tuple(map(Scope, keys or [key])), key.server)
        async with self._cache.open(key, settled=True, members=keys) as loaded:
            only = await filter_for(self._database, loaded, part, None)
            yield loaded, await asyncio.to_thread(loaded.chain.view, only)

    async def _store(
        self, state: ChainState, vectors: Vectors | None, condition: Any, **values: str
    ) -> int | None:
        """Returns their stamp, or None if the condition no longer holds."""
        # Words deleted since `state` may be among them, so the next scrub must look again.
        behind = case((_ROW.scrubbed > state.erased, state.erased), else_=_ROW.scrubbed)
        async with self._database.writing([state.key]) as transaction:
            stamp = transaction.tick() if vectors else 0
            if transaction.epoch != state.epoch or not await chains.change(
                transaction, state.id, condition, vectors=stamp, scrubbed=behind, **values
            ):
                return None
            parts = blobs.parts_of(blobs.VECTORS, stamp, vectors.to_arrays() if vectors else {})
            await blobs.save(transaction, state.id, blobs.VECTORS, parts)
        return stamp
