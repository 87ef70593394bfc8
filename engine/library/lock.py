"""A lock that readers share."""

import asyncio
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager


class SharedLock:
    """First come, first served: a waiting writer holds back later readers."""

    def __init__(self) -> None:
        self._gate = asyncio.Lock()
        self._readers = 0
        self._idle = asyncio.Event()
        self._idle.set()

    def turn(self) -> asyncio.Lock:
        """Hold this to decide whether to read or to write. Earlier readers go on meanwhile."""
        return self._gate

    async def readers_gone(self) -> None:
        await self._idle.wait()

    @asynccontextmanager
    async def exclusive(self) -> AsyncIterator[None]:
        async with self.turn():
            await self.readers_gone()
            yield

    def keep_shared(self) -> None:
        """Within a turn, become a reader."""
        self._readers += 1
        self._idle.clear()

    def release_shared(self) -> None:
        self._readers -= 1
        if not self._readers:
            self._idle.set()
