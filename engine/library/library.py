"""The library of chains, which each front end opens once."""

import asyncio
import threading
from collections.abc import AsyncIterator, Callable, Iterable
from contextlib import asynccontextmanager, suppress
from itertools import islice
from typing import TYPE_CHECKING

from engine.errors import CancelledError, NoChainError, StoreError
from engine.keys import ChainKey
from engine.library.cache import ChainCache
from engine.library.eraser import Eraser
from engine.library.indexer import Indexer
from engine.library.learner import Learner
from engine.library.limiter import RequestLimiter
from engine.library.vectors import train_vectors
from engine.library.voice import AsyncVoice
from engine.limits import Limits
from engine.selection import Selection
from engine.store import chains, files
from engine.store.channels import ChannelStore
from engine.store.database import Database
from engine.store.files import Block, File
from engine.store.migrate import open_database
from engine.vectors.model import Vectors
from engine.vectors.recipe import Recipe

if TYPE_CHECKING:
    from engine.readers import Document


class Library:
    """Speak and ask through `voice`; learn through `learner`; erase through `forget`."""

    def __init__(self, database: Database, limits: Limits, memory_mb: int) -> None:
        self.database = database
        self.limits = limits
        self.learner = Learner(database, limits)
        self.cache = ChainCache(database, self.learner, memory_mb << 20)
        self.forget = Eraser(database, self.learner, self.cache)
        self.channels = ChannelStore(database)
        self.limiter = RequestLimiter()
        self._training_vectors = asyncio.Lock()  # one training uses all the cores that it should

    async def close(self) -> None:
        try:
            await self.learner.close()
        finally:
            await self.database.close()

    def voice(self, *choices: Selection, bans: Iterable[str] = (), listener: int | None = None) -> AsyncVoice:
        """The first choice that holds text. `listener` is the asking server; None is the operator."""
        return AsyncVoice(self.database, self.cache, self.limiter, choices, bans, listener)

    async def summary(self, key: ChainKey) -> chains.Listing | None:
        """A chain's size, even if it is empty; None if it does not exist."""
        state = await chains.state_of(self.database, key)
        return state and chains.Listing(key, state.messages, state.size, state.vectors > 0)

    async def chains(self) -> list[chains.Listing]:
        return await chains.listing(self.database)

    async def train(
        self,
        key: ChainKey,
        documents: Iterable[Document],
        guild: int | None = None,
        verified: bool = False,
        progress: Callable[[str], None] = lambda stage: None,
    ) -> list[File]:
        """Adds all the documents or none, and reports on each. They are read in a thread.

        `verified` vouches for their authors, who then feed `@member`. `progress` is called from any thread.
        """
        stop = threading.Event()
        try:
            read = await asyncio.to_thread(_read, documents, self.limits, progress, stop)
        finally:
            stop.set()
        progress("Storing")
        async with self.database.writing() as transaction:
            # A new chain is indexed as it is stored, which spares reading it back.
            before = await chains.state_in(transaction, key)
            indexer = None if before and before.size else Indexer()
            await files.record(
                transaction, key, guild, read, verified, self.limits, indexer.add if indexer else None
            )
            state = await chains.state_in(transaction, key)
            progress("Indexing")  # from here on, cancelling may not undo it
        if indexer and state.size:
            await self.cache.adopt(key, state, indexer.finish())
        await self.prepare(key)
        return read

    async def prepare(self, key: ChainKey) -> None:
        """Builds and stores a chain's index now, so that no command has to wait for it."""
        # The text is safe by now, and whoever needs the index next builds it.
        with suppress(NoChainError, StoreError):
            await self.cache.rebuild(key)

    async def train_vectors(
        self, key: ChainKey, recipe: Recipe, progress: Callable[[float], None] | None = None
    ) -> Vectors:
        """`progress` gets the fraction done, from another thread. Cancel the task to stop."""
        async with self._training_vectors:
            return await train_vectors(self.database, self.cache, key, recipe, progress)


@asynccontextmanager
async def open_library(
    url: str, key: str | None = None, limits: Limits | None = None, memory_mb: int = 200
) -> AsyncIterator[Library]:
    library = Library(await open_database(url, key), limits or Limits(), memory_mb)
    try:
        yield library
    finally:
        await library.close()


def _read(
    documents: Iterable[Document], limits: Limits, progress: Callable[[str], None], stop: threading.Event
) -> list[File]:
    read, size = [], 0
    for document in documents:
        file, count = File(document.name, document.format, document.skipped), 0
        height = 100
        while listed := list(islice(document.messages, height)):
            file.blocks.append(Block(listed))
            size += len(file.blocks[-1].data)
            count += len(listed)
            height = max(50, min(4096, len(listed) * (1 << 20) // (len(file.blocks[-1].data) + 1)))
            limits.check_chain(size)
            if stop.is_set():
                raise CancelledError("Training was cancelled.")
            progress(f"Reading {document.name}: {count:,} messages")
        read.append(file)
    return read
