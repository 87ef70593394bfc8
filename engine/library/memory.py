"""Decides which chains stay in memory."""

import asyncio
from collections.abc import AsyncIterator, Callable, Iterator
from contextlib import AsyncExitStack, asynccontextmanager, contextmanager
from dataclasses import dataclass, field

from engine.errors import OverloadError
from engine.keys import ChainKey
from engine.library.loaded import Loaded
from engine.library.lock import SharedLock
from engine.library.usage import Usage

_PATIENCE = 2  # seconds
_CROWD = 8


@dataclass(eq=False)
class Entry:
    lock: SharedLock = field(default_factory=SharedLock)
    loaded: Loaded | None = None
    users: int = 0
    nbytes: int = 0


class MemoryBudget:
    def __init__(self, nbytes: int) -> None:
        self._granted = nbytes
        self._crowding = self._rebuilding = 0  # bytes of it that are in other use
        self._entries: dict[ChainKey, Entry] = {}
        self._giant = self._latest = Entry()
        self._loading, self._queued, self._freed = asyncio.Semaphore(3), 0, asyncio.Event()
        self.usage = Usage()
        self.nbytes = 0

    @property
    def _budget(self) -> int:
        most = self._granted // 4
        return self._granted - min(self._crowding, most) - min(self._rebuilding, most)

    def fit_into(self, nbytes: int) -> None:
        """Take what the process has grown by in all. Chains make way for the part that is not theirs."""
        self._crowding = max(0, nbytes - self.nbytes)
        self._evict()

    def loaded(self) -> dict[ChainKey, Loaded]:
        return {key: entry.loaded for key, entry in self._entries.items() if entry.loaded}

    @contextmanager
    def using(self, key: ChainKey) -> Iterator[Entry]:
        """A chain's entry, which is not evicted meanwhile, and is measured afterwards."""
        entry = self._entries.setdefault(key, Entry())
        entry.users += 1
        try:
            yield entry
        except asyncio.CancelledError:
            entry.loaded = None  # a thread may still be working on it
            raise
        finally:
            entry.users -= 1
            self._measure(key, entry)

    def release(self, key: ChainKey) -> None:
        """Evict a chain now, unless it is in use."""
        if (entry := self._entries.get(key)) and not entry.users:
            entry.loaded = None
            self._measure(key, entry)

    @contextmanager
    def room_to_rebuild(self, key: ChainKey) -> Iterator[int]:
        """Count a rebuild's working memory against the budget, and yield the chain's own bytes."""
        entry = self._entries.get(key)
        held = entry.nbytes if entry else 0
        self._rebuilding, self._latest = 3 * held, entry or self._latest
        try:
            self._evict()
            yield held
        finally:
            self._rebuilding = 0

    def _measure(self, key: ChainKey, entry: Entry) -> None:
        nbytes = entry.loaded.nbytes if entry.loaded else 0
        self.nbytes += nbytes - entry.nbytes
        entry.nbytes = nbytes
        if not entry.loaded and not entry.users:
            del self._entries[key]
        if nbytes > self._budget * 3 // 4:
            self._giant = entry
        elif entry is self._giant:
            self._giant = Entry()
        if entry.loaded:
            self._latest = entry
        self._evict()

    @property
    def _room(self) -> int:
        # A chain that nearly fills the budget by itself stays, beside a quarter's worth of others. It would
        # otherwise be reloaded after every command in another channel.
        return max(self._budget, self._giant.nbytes + self._budget // 4)

    @property
    def _is_full(self) -> bool:
        """Of chains that cannot be evicted."""
        idle = 0 if self._latest.users else self._latest.nbytes
        return self.nbytes - idle > max(self._room, self._granted)

    @asynccontextmanager
    async def room_to_load(self, key: ChainKey, refusable: bool) -> AsyncIterator[Callable[[int], None]]:
        """Hold a load back while the chains in use fill the budget. Yields a way to count what it takes.

        A few loads go ahead after a while, as a blend may be waiting for itself. A crowd is refused.
        """

        def count(nbytes: int) -> None:
            entry = self._latest = self._entries[key]
            self.nbytes, entry.nbytes = self.nbytes + nbytes - entry.nbytes, nbytes
            self._evict()

        async with AsyncExitStack() as stack:
            self._queued += 1
            try:
                async with asyncio.timeout(_PATIENCE):
                    await stack.enter_async_context(self._loading)
                    while self._is_full:
                        self._freed.clear()
                        await self._freed.wait()
            except TimeoutError:
                if refusable and self._queued > _CROWD:
                    raise OverloadError from None
            finally:
                self._queued -= 1
            yield count

    def _evict(self) -> None:
        if self.nbytes > (room := self._room):
            idle = [key for key, entry in self._entries.items() if not entry.users]
            kept = [
                (self._worth(key), entry.nbytes)
                for key, entry in self._entries.items()
                if entry.users or entry is self._latest
            ]
            for key in sorted(idle, key=self._worth):
                # A chain that is only passing through must not push out a busier one, within reason.
                worth = self._worth(key)
                passing = sum(nbytes for own, nbytes in kept if own < worth)
                if self.nbytes - min(passing, self._granted // 4) <= room:
                    break
                if self._entries[key] not in (self._latest, self._giant):
                    self.nbytes -= self._entries.pop(key).nbytes
        self._freed.set()

    def _worth(self, key: ChainKey) -> tuple[bool, float]:
        loaded = self._entries[key].loaded
        return bool(loaded and loaded.unsaved), self.usage.of(key)
