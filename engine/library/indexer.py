"""Builds an index in a thread, while the caller goes on storing or fetching its messages."""

import asyncio
from collections.abc import Callable
from typing import Any

from engine.arrays import Arrays
from engine.chain.batch import Batch
from engine.chain.builder import Builder
from engine.chain.chain import Chain


class Indexer:
    """Each call waits only for the one before it."""

    def __init__(self) -> None:
        self._builder = Builder()
        self._working: asyncio.Future[None] | None = None

    async def add(self, columns: list[Any], slot: int = 0) -> None:
        await self._start(lambda: self._builder.add(Batch(*columns), slot))

    async def merge(self, chain: Chain, slot: int) -> None:
        await self._start(lambda: self._builder.merge(*chain.contents(), slot))

    async def finish(self) -> Arrays:
        if self._working:
            await self._working
        return await asyncio.to_thread(self._builder.finish)

    async def _start(self, job: Callable[[], None]) -> None:
        if self._working:
            await self._working
        self._working = asyncio.ensure_future(asyncio.to_thread(job))
