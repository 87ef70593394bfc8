"""Queues what the bot hears, and writes it to the store many events at a time."""

import asyncio
import logging
from collections import deque
from collections.abc import Iterable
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
_LINGER = 0.5  # seconds for which events gather before a write
_RETRY = 2.0
MAX_WAITING = 200_000


class Learner:
    def __init__(self, database: Database, limits: Limits) -> None:
        self._database = database
        self._limits = limits
        self._queue: deque[Event] = deque()
        self._by_chain: dict[ChainKey, deque[Event]] = {}
        self._written = 0
        self._writing = asyncio.Lock()
        self._worker: asyncio.Task[None] | None = None
        self.gaps: set[int] = set()  # channels that have lost a message; whoever reads it again clears this
        self.refusals: dict[int, str] = {}  # why a chain is taking no more text

    def submit(self, event: Event) -> None:
        """Take effect at once for every query, and reach the store within moments."""
        if len(self._queue) >= MAX_WAITING and isinstance(event, MessageEvent) and not event.revision:
            if not self.gaps:
                log.error(
                    "%d messages wait for the database; later ones are read again when it is back.",
                    MAX_WAITING,
                )
            self.gaps.add(event.chain)
            return
        self._queue.append(event)
        self._by_chain.setdefault(event.key, deque()).append(event)
        if self._worker is None or self._worker.done():
            self._worker = asyncio.create_task(self._work())

    @property
    def backlog(self) -> int:
        return len(self._queue)

    def waiting(self, keys: Iterable[ChainKey]) -> list[Event]:
        return [event for key in keys for event in self._by_chain.get(key, ())]

    async def flush(self) -> None:
        """Returns when all that was submitted is stored. After a StoreError, it is still queued."""
        goal = self._written + len(self._queue)
        while self._written < goal:
            async with self._writing:
                if self._written < goal:
                    await self._write()

    async def _write(self) -> None:
        batch = list(islice(self._queue, _BATCH))
        while (refusals := await self._attempt(batch)) is None:
            if len(batch) > 1:  # look for the event that is at fault, and store those before it
                del batch[len(batch) // 2 :]
            elif (refusals := await self._attempt(batch)) is not None:
                break
            elif isinstance(lost := batch[0], MessageEvent):
                # Its earlier text still goes, and catching up brings it again.
                refusals = await self._attempt([lost._replace(text="", only_known=True)]) or {}
                self.gaps.add(lost.chain)
                break
            else:
                raise StoreError("A deletion could not be stored.")
        for chain in refusals.keys() - self.refusals.keys():
            log.warning("Channel %d is not learning: %s", chain, refusals[chain])
        for event in batch:
            self._queue.popleft()
            self._by_chain[key := event.key].popleft()
            if not self._by_chain[key]:
                del self._by_chain[key]
            self.refusals.pop(event.chain, None)
        self.refusals |= refusals
        self._written += len(batch)

    async def _attempt(self, batch: list[Event]) -> dict[int, str] | None:
        """Store the events and return the refusals; or None after a failure that is not the database's."""
        try:
            async with self._database.writing({event.key for event in batch}, 2 * len(batch)) as transaction:
                return await events.record(transaction, batch, self._limits)
        except StoreError:
            raise
        except Exception:
            log.exception("%d events could not be stored at once.", len(batch))
            return None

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
        async with self._database.writing([key := ChainKey.of_channel(chain)]) as transaction:
            return (await chains.ensure(transaction, {key: guild}))[key].newest, transaction.clock

    async def clock(self) -> int:
        """Call before requesting a page of history, for `MessageEvent.seen`."""
        return await chains.clock(self._database)

    async def known_ids(self, chain: int, channel: int, first: int, last: int) -> set[int]:
        """What is stored from a chain's channel or thread between two ids, to compare with history."""
        return await events.known_ids(self._database, ChainKey.of_channel(chain), channel, first, last)

    async def close(self) -> None:
        try:
            await self.flush()
        finally:
            if self._worker:
                self._worker.cancel()
                with suppress(asyncio.CancelledError):
                    await self._worker
