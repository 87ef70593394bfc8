"""Decides which chains stay in memory, and which are spilled to disk."""

import asyncio
import math
from collections.abc import AsyncIterator, Callable, Iterator
from contextlib import AsyncExitStack, asynccontextmanager, contextmanager
from dataclasses import dataclass, field
from pathlib import Path

from engine.errors import OverloadError
from engine.keys import SAMPLE, ChainKey
from engine.library.loaded import Loaded
from engine.library.lock import SharedLock
from engine.library.spill import spill
from engine.library.usage import Usage

_PATIENCE = 2  # seconds
_CROWD = 8


@dataclass(eq=False)
class Entry:
    lock: SharedLock = field(default_factory=SharedLock)
    loaded: Loaded | None = None
    users: int = 0
    nbytes: int = 0  # in memory

    @property
    def on_disk(self) -> int:
        return self.loaded.spilled.nbytes if self.loaded and self.loaded.spilled else 0

    @property
    def is_spilled(self) -> bool:
        """And has gained so little since that spilling it again is not worth while."""
        return self.on_disk > 0 and self.nbytes < 64_000 + self.on_disk // 16

    def unmap(self) -> None:
        if self.loaded and self.loaded.spilled:
            self.loaded.spilled.release()
            if not self.users:
                self.loaded.chain.drop_counts()


class MemoryBudget:
    def __init__(
        self, nbytes: int, disk_bytes: int = 0, folder: Callable[[], Path | None] = lambda: None
    ) -> None:
        """`folder` says where chains may be spilled now, if anywhere."""
        self._granted, self._disk_bytes, self.folder = nbytes, disk_bytes, folder
        self._crowding = self._rebuilding = 0  # bytes of it that are in other use
        self._entries: dict[ChainKey, Entry] = {}
        self._spilled: dict[ChainKey, Entry] = {}  # the other entries, while they are not in use
        self._spilling: dict[Entry, asyncio.Task[None]] = {}
        self._giant = self._latest = Entry()
        self._busiest = SAMPLE, Entry()
        self._loading, self._queued, self._freed = asyncio.Semaphore(3), 0, asyncio.Event()
        self.usage = Usage()
        self.nbytes = self._residue = 0  # in all; and of that, what `_spilled` keep in memory

    @property
    def spills(self) -> bool:
        return bool(self._disk_bytes and self.folder())

    @property
    def _budget(self) -> int:
        most = self._granted // 4
        return self._granted - min(self._crowding, most) - min(self._rebuilding, most)

    def fit_into(self, nbytes: int) -> None:
        """Take what the process has grown by in all. Chains make way for the part that is not theirs."""
        self._crowding = max(0, nbytes - self.nbytes)
        spills = self.spills
        for key, entry in (self._entries | self._spilled).items():
            if entry.on_disk and (not spills or self.usage.of(key) == -math.inf):
                self.release(key)
        self._evict()

    def loaded(self) -> dict[ChainKey, Loaded]:
        return {key: entry.loaded for key, entry in (self._entries | self._spilled).items() if entry.loaded}

    @property
    def on_disk(self) -> int:
        return sum(entry.on_disk for entry in (*self._entries.values(), *self._spilled.values()))

    def has_room(self) -> bool:
        """Whether another chain would push none out for good."""
        return self.nbytes < self._granted // 2 or (self.spills and self.on_disk < self._disk_bytes * 3 // 4)

    @contextmanager
    def using(self, key: ChainKey) -> Iterator[Entry]:
        """A chain's entry, which is not evicted meanwhile, and is measured afterwards."""
        if not (entry := self._entries.get(key)):
            entry = self._entries[key] = self._take_spilled(key) if key in self._spilled else Entry()
        entry.users += 1
        try:
            yield entry
        except asyncio.CancelledError:
            entry.loaded = None  # a thread may still be working on it
            raise
        finally:
            entry.users -= 1
            self._measure(key, entry)

    def _take_spilled(self, key: ChainKey) -> Entry:
        self._residue -= self._spilled[key].nbytes
        return self._spilled.pop(key)

    def release(self, key: ChainKey) -> None:
        """Drop a chain now, unless it is in use."""
        with self.using(key) as entry:
            if entry.users == 1:
                entry.loaded = None

    @contextmanager
    def room_to_rebuild(self, key: ChainKey) -> Iterator[int]:
        """Count a rebuild's working memory against the budget, and yield the chain's own bytes."""
        entry = self._entries.get(key) or self._spilled.get(key)
        held = entry.nbytes + entry.on_disk if entry else 0
        self._rebuilding, self._latest = 3 * held, entry or self._latest
        try:
            self._evict()
            yield held
        finally:
            self._rebuilding = 0

    def _unmap(self, key: ChainKey, entry: Entry) -> None:
        """Take a spilled chain's pages out of the process, unless it is the busiest."""
        if not self._rebuilding and self.usage.of(key) >= self.usage.of(self._busiest[0]):
            former, self._busiest = self._busiest[1], (key, entry)
            if former is not entry:
                former.unmap()
        else:
            entry.unmap()

    def _measure(self, key: ChainKey, entry: Entry) -> None:
        if entry.loaded and entry.loaded.spilled:
            self._unmap(key, entry)
        nbytes = entry.loaded.nbytes if entry.loaded else 0
        self.nbytes += nbytes - entry.nbytes
        entry.nbytes = nbytes
        if not entry.loaded and not entry.users:
            del self._entries[key]
        elif entry.is_spilled and not entry.users:
            self._spilled[key] = self._entries.pop(key)
            self._residue += nbytes
        if nbytes > self._budget * 3 // 4:
            self._giant = entry
        elif entry is self._giant:
            self._giant = Entry()
        if entry.loaded:
            self._latest = entry
        self._evict()

    @property
    def _room(self) -> int:
        if self._spilled:  # which costs little speed, so most of the budget is left for their mapped pages
            return self._residue + self._giant.nbytes + self._granted // 16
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
        excess = self.nbytes - self._room - sum(entry.nbytes for entry in self._spilling)
        if excess > 0:
            idle = [key for key, entry in self._entries.items() if not entry.users]
            kept = [
                (self._worth(key), entry.nbytes)
                for key, entry in self._entries.items()
                if (entry.users or entry is self._latest) and entry not in self._spilling
            ]
            for key in sorted(idle, key=self._worth):
                # A chain that is only passing through must not push out a busier one, within reason.
                worth, entry = self._worth(key), self._entries[key]
                passing = sum(nbytes for own, nbytes in kept if own < worth)
                if excess <= min(passing, self._granted // 4):
                    break
                if entry not in (self._latest, self._giant):
                    excess -= self._move_out(key, entry)
        self._freed.set()

    def _worth(self, key: ChainKey) -> tuple[bool, float]:
        loaded = self._entries[key].loaded
        return bool(loaded and loaded.unsaved), self.usage.of(key)

    def _move_out(self, key: ChainKey, entry: Entry) -> int:
        """Spill an idle chain, or else drop it. Returns the bytes that this frees, now or in a moment."""
        folder = self.folder()
        if folder and entry.loaded and not entry.loaded.unsaved and self._make_room(key, entry.nbytes):
            entry.users += 1
            self._spilling[entry] = asyncio.create_task(self._spill(key, entry, folder))
        else:
            self.nbytes -= self._entries.pop(key).nbytes
        return entry.nbytes

    def _make_room(self, key: ChainKey, nbytes: int) -> bool:
        """Drop less used chains until it fits on disk, and what the spilled ones keep fits in memory."""
        if nbytes > self._disk_bytes or (usage := self.usage.of(key)) == -math.inf:
            return False
        disk = self._disk_bytes - self.on_disk - sum(entry.nbytes for entry in self._spilling) - nbytes
        memory = self._granted // 3 - self._residue
        for other in sorted(self._spilled, key=self.usage.of) if min(disk, memory) < 0 else ():
            if min(disk, memory) >= 0 or self.usage.of(other) > usage:
                break
            entry = self._take_spilled(other)
            disk, memory, self.nbytes = (
                disk + entry.on_disk,
                memory + entry.nbytes,
                self.nbytes - entry.nbytes,
            )
        return min(disk, memory) >= 0

    async def _spill(self, key: ChainKey, entry: Entry, folder: Path) -> None:
        try:
            async with entry.lock.exclusive():
                loaded, entry.loaded = entry.loaded, None
                if loaded and (moved := await asyncio.to_thread(spill, loaded.chain, folder)):
                    (loaded.chain, loaded.spilled), loaded.vectors, entry.loaded = moved, None, loaded
        finally:
            entry.users -= 1
            del self._spilling[entry]
            self._measure(key, entry)
