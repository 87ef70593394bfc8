"""The library of chains, which each front end opens once."""

import asyncio
import threading
import time
from collections.abc import AsyncIterator, Callable, Iterable
from contextlib import asynccontextmanager, suppress
from itertools import islice

from engine.chain.bans import BanList, bans_of
from engine.errors import CancelledError, NoChainError, OverloadError, StoreError, UserError
from engine.keys import ChainKey
from engine.library.cache import ChainCache
from engine.library.eraser import Eraser
from engine.library.indexer import Indexer
from engine.library.learner import Learner
from engine.library.limiter import RequestLimiter
from engine.library.loader import Loader
from engine.library.memory import MemoryBudget
from engine.library.precedence import Precedence, Training
from engine.library.snapshots import Snapshots
from engine.library.spill import spill_folder
from engine.library.vectors import VectorStore
from engine.library.voice import AsyncVoice, Backend, Listener
from engine.limits import Limits
from engine.readers.document import Document
from engine.selection import Selection
from engine.store import chains, files, sources
from engine.store.blocks import Block, File
from engine.store.channels import ChannelStore
from engine.store.database import Database
from engine.store.files import Upload
from engine.store.migrate import open_database

_NO_BANS = BanList()
_PRELOADING = 10  # seconds


class Library:
    """Speak and ask through `voice`; learn through `train` and `learner`; erase through `forget`."""

    def __init__(self, database: Database, limits: Limits, memory_mb: int, disk_mb: int = 0) -> None:
        self.database, self.limits = database, limits
        folder = spill_folder(database.file) if disk_mb else None
        # A spill file cannot be encrypted, and another process may encrypt the database at any time.
        self.memory = MemoryBudget(
            memory_mb << 20, disk_mb << 20, lambda: None if database.cipher.check else folder
        )
        self.limiter, self._precedence = RequestLimiter(), Precedence()
        self.learner, self.loader = Learner(database, limits), Loader(database, self.limiter)
        self.cache = ChainCache(database, self.learner, self.loader, self.memory)
        self.snapshots = Snapshots(database, self.cache, self.loader, self.memory)
        self.vectors = VectorStore(database, self.cache)
        self.forget = Eraser(database, self.learner, self.vectors, self.memory)
        self.channels = ChannelStore(database)
        self._backend = Backend(database, self.cache, self.limiter, self.vectors)

    async def close(self) -> None:
        try:
            await self.learner.close()
        finally:
            await self.database.close()

    def voice(
        self, *choices: Selection, bans: BanList = _NO_BANS, listener: Listener | None = None
    ) -> AsyncVoice:
        """The first choice that holds text. Without a `listener`, the operator is asking."""
        return AsyncVoice(self._backend, choices, bans_of(bans), listener)

    async def summary(self, key: ChainKey) -> chains.Listing | None:
        """A chain's size, even if it is empty; None if it does not exist."""
        state = await chains.state_of(self.database, key)
        return state and chains.Listing.of(state)

    async def chains(self, server: int | None = None) -> list[chains.Listing]:
        """The chains that hold text: all, or a server's and those that belong to none."""
        return await chains.listing(self.database, server)

    async def unshared_chat(self) -> list[ChainKey]:
        """The installed chains that hold chat which may speak in no server."""
        return await chains.unshared_chat(self.database)

    async def share(self, key: ChainKey, servers: Iterable[int] | None) -> None:
        """Say where an installed chain's chat may speak: in these servers or, with None, everywhere."""
        shared = chains.EVERYWHERE if servers is None else " ".join(map(str, sorted(set(servers))))
        async with self.database.writing([key]) as transaction:
            state = (await chains.named(transaction, [key])).get(key)
            if not (state and state.size):
                raise UserError(f"There is no chain named “{key}”. See `markov chains`.")
            await chains.change(transaction, state.id, shared=shared or None)

    async def written_by(self, author: int) -> list[sources.Kept]:
        await self.learner.flush()
        return [each async for page in sources.written_by(self.database, author) for each in page]

    async def train(
        self,
        upload: Upload,
        documents: Iterable[Document],
        progress: Callable[[str], None] = lambda stage: None,
    ) -> list[File]:
        """Add all the documents or none, and report on each. `progress` is called from any thread."""
        with self._precedence.training() as training:
            key, stop = upload.key, threading.Event()
            try:
                read = await asyncio.to_thread(_read, documents, self.limits, progress, stop, training)
            finally:
                stop.set()
            progress("Storing")
            indexer = Indexer()  # a new chain is indexed as it is stored, which spares reading it back
            # From "Indexing" on, cancelling may not undo it.
            hooks = files.Hooks(training.paused, indexer.add, lambda: progress("Indexing"))
            if new := await files.record(self.database, upload, read, self.limits, hooks):
                await self.snapshots.adopt(new, indexer.finish())
            if any(file.renewed for file in read):
                await self.forget.scrub()
            await self.prepare(key)
        return read

    async def prepare(self, key: ChainKey) -> None:
        """Build and store a chain's index now, so that no command has to wait for it."""
        # The text is safe by now, and whoever needs the index next builds it.
        with suppress(NoChainError, StoreError):
            merged = any(key in loaded.members for own, loaded in self.memory.loaded().items() if own.server)
            await self.snapshots.rebuild(key, prune=not merged)
            if merged:
                self.memory.release(key)

    async def preload(self, serves: Callable[[int], bool] = lambda server: True) -> None:
        """Load the stored indexes that changed last, for a few seconds, so that first commands need not."""
        async with self.database.reading() as reader:
            stored = [state for state in await chains.matching(reader) if state.snapshot]
        states = [state for state in stored if not state.guild_id or serves(state.guild_id)]
        merged, end = {state.key.server for state in states} - {0}, time.monotonic() + _PRELOADING
        for state in sorted(states, key=lambda state: -max(state.version, state.snapshot)):
            if time.monotonic() > end or not self.memory.has_room():
                return
            if not (state.key.channel and state.guild_id in merged):
                with suppress(NoChainError, OverloadError):
                    async with self.cache.open(state.key):
                        pass

    async def prepare_all(self) -> None:
        """Prepare each chain that has no stored index."""
        async with self.database.reading() as reader:
            states = await chains.matching(reader)
        for state in states:
            if state.size and not state.snapshot:
                await self.prepare(state.key)


@asynccontextmanager
async def open_library(
    url: str, key: str | None = None, limits: Limits | None = None, memory_mb: int = 200, disk_mb: int = 0
) -> AsyncIterator[Library]:
    library = Library(await open_database(url, key), limits or Limits(), memory_mb, disk_mb)
    try:
        yield library
    finally:
        await library.close()


def _read(
    documents: Iterable[Document],
    limits: Limits,
    progress: Callable[[str], None],
    stop: threading.Event,
    training: Training,
) -> list[File]:
    read, size, count, tokens = [], 0, 0, 0
    for document in documents:
        file, height = File(document.name, document.format, document.skipped), 100
        while listed := list(islice(document.messages, height)):
            file.blocks.append(block := Block(listed))
            file.length += len(listed)
            size, count, tokens = size + len(block.data), count + len(listed), tokens + block.tokens()
            height = max(50, min(4096, len(listed) * (1 << 20) // (len(block.data) + 1)))
            limits.check_chain(size, count, tokens)
            training.pause()
            if stop.is_set():
                raise CancelledError("Training was cancelled.")
            progress(f"Reading {document.name}: {file.length:,} messages")
        file.fingerprint = (
            document.fingerprint()
            if document.fingerprint
            else file.digests([file.length]).get(file.length, b"")
        )
        read.append(file)
    return read
