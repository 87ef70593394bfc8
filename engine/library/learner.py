"""Queues what the bot hears, and writes it to the store many events at a time."""

import asyncio
import logging
from collections import deque
from contextlib import suppress
from itertools import islice

from engine.errors import StoreError
from engine.keys import ChainKey
from engine.limits import Limits
from engine.store import chains, events
from engine.store.database import Database
from engine.store.events import Event, MessageEvent

log = logging.getLogger(__name__)

_BATCH = 2000
_LINGER = 0.25  # seconds for which events gather before a write
_RETRY = 2.0
MAX_WAITING = 200_000


class Learner:
    def __init__(self, database: Database, limits: Limits) -> None:
        self._database = database
        self._limits = limits
        self._queue: deque[Event] = deque()
        self._by_chain: dict[int, deque[Event]] = {}
        self._written = 0
        self._writing = asyncio.Lock()
        self._worker: asyncio.Task[None] | None = None
        self._overflowing = False
        self.refusals: dict[int, str] = {}  # why a chain is taking no more text

    def submit(self, event: Event) -> None:
        """Takes effect at once for every query, and reaches the store within moments."""
        if len(self._queue) >= MAX_WAITING and isinstance(event, MessageEvent) and not event.revision:
            if not self._overflowing:
                log.error(
                    "%d messages wait for the database; new ones are not learned until it is back.",
                    MAX_WAITING,
                )
            self._overflowing = True
            return
        self._queue.append(event)
        self._by_chain.setdefault(event.chain, deque()).append(event)
        if self._worker is None or self._worker.done():
            self._worker = asyncio.create_task(self._work())

    def waiting(self, key: ChainKey) -> list[Event]:
        return list(self._by_chain.get(key.channel, ()))

    async def flush(self) -> None:
        """Returns when all that was submitted is stored. After a StoreError, it is still queued."""
        goal = self._written + len(self._queue)
        while self._written < goal:
            async with self._writing:
                if self._written < goal:
                    await self._write()

    async def _write(self) -> None:
        batch = list(islice(self._queue, _BATCH))
        try:
            async with self._database.writing() as transaction:
                refusals = await events.record(transaction, batch, self._limits)
        except StoreError:
            raise
        except Exception:
            # Trying again would stop all learning for good. Catching up or `train history` makes it whole.
            log.exception("%d events could not be stored.", len(batch))
            refusals = {}
        for chain in refusals.keys() - self.refusals.keys():
            log.warning("Channel %d is not learning: %s", chain, refusals[chain])
        for event in batch:
            self._queue.popleft()
            self._by_chain[event.chain].popleft()
            if not self._by_chain[event.chain]:
                del self._by_chain[event.chain]
            self.refusals.pop(event.chain, None)
        self.refusals |= refusals
        self._written += len(batch)
        self._overflowing = False

    async def _work(self) -> None:
        failing = False
        while self._queue:
            await asyncio.sleep(_RETRY if failing else _LINGER)
            try:
                await self.flush()
                failing = False
            except StoreError as error:
                if not failing:
                    log.error("%s Messages are kept until it is back.", error)
                failing = True

    async def begin_history(self, chain: int, guild: int) -> tuple[int, int]:
        """Call before reading history, so that deletions meanwhile are remembered.

        Returns the id of the chain's newest message, or 0; and a tick for `MessageEvent.asked`.
        """
        async with self._database.writing() as transaction:
            key = ChainKey.of_channel(chain)
            return (await chains.ensure(transaction, {key: guild}))[key].newest, transaction.clock

    async def known_ids(self, channel: int, first: int, last: int) -> set[int]:
        """What is stored from a channel or thread between two ids, to compare with what history shows."""
        return await events.known_ids(self._database, channel, first, last)

    async def close(self) -> None:
        try:
            await self.flush()
        finally:
            if self._worker:
                self._worker.cancel()
                with suppress(asyncio.CancelledError):
                    await self._worker
