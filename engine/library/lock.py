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

    @asynccontextmanager
    async def exclusive(self) -> AsyncIterator[None]:
        async with self._gate:
            await self._idle.wait()
            yield

    async def acquire_shared(self) -> None:
        async with self._gate:
            self.keep_shared()

    def keep_shared(self) -> None:
        """Within `exclusive`, become a reader once that ends."""
        self._readers += 1
        self._idle.clear()

    def release_shared(self) -> None:
        self._readers -= 1
        if not self._readers:
            self._idle.set()
