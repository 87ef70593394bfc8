"""Builds an index in a thread, while the caller goes on storing or fetching its messages."""

import asyncio
from typing import Any

from engine.arrays import Arrays
from engine.chain.batch import Batch
from engine.chain.builder import Builder


class Indexer:
    def __init__(self) -> None:
        self._builder = Builder()
        self._adding: asyncio.Future[None] | None = None

    async def add(self, columns: list[Any]) -> None:
        """Waits only for the batch before this one."""
        await self._added()
        self._adding = asyncio.ensure_future(asyncio.to_thread(self._builder.add, Batch(*columns)))

    async def finish(self) -> Arrays:
        await self._added()
        return await asyncio.to_thread(self._builder.finish)

    async def _added(self) -> None:
        if self._adding:
            await self._adding
