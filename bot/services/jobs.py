"""Work that outlasts a reply: channels' jobs, and chores."""

import asyncio
import logging
from collections.abc import Awaitable, Callable, Coroutine
from enum import StrEnum, auto
from typing import Any

import aiohttp
import discord

from engine.errors import StoreError

log = logging.getLogger(__name__)

_FIRST_CHORE = 5  # seconds after the start
_PASSING = StoreError, discord.HTTPException, aiohttp.ClientError, ConnectionError, TimeoutError


class Job(StrEnum):
    FILES = auto()
    HISTORY = auto()
    VECTORS = auto()


class Jobs:
    def __init__(self) -> None:
        self.stopping = False  # tells a job that the process is ending, from being cancelled by someone
        self._tasks: set[asyncio.Task[Any]] = set()
        self._named: dict[tuple[int, Job], asyncio.Task[Any]] = {}

    def spawn[Result](self, work: Coroutine[Any, Any, Result]) -> asyncio.Task[Result]:
        task = asyncio.create_task(work)
        self._tasks.add(task)
        task.add_done_callback(self._tasks.discard)
        return task

    def repeat(self, chore: Callable[[], Awaitable[object]], pause: float) -> None:
        """Run a chore again and again, in a task of its own, so that a long one holds up no other."""

        async def run() -> None:
            await asyncio.sleep(_FIRST_CHORE)
            while True:
                try:
                    await chore()
                except StoreError as error:
                    log.warning("%s", error)
                except Exception:
                    log.exception("A background chore failed, and will run again.")
                await asyncio.sleep(pause)

        self.spawn(run())

    def start(self, channel: int, kind: Job, work: Coroutine[Any, Any, None]) -> asyncio.Task[None]:
        """A channel's job, which `cancel` reaches. The caller has seen that none of its kind is `running`."""
        task = self._named[channel, kind] = self.spawn(work)
        task.add_done_callback(lambda _: self._named.pop((channel, kind)))
        return task

    def running(self, channel: int) -> list[Job]:
        return [kind for kind in Job if (channel, kind) in self._named]

    async def cancel(self, channel: int) -> list[Job]:
        """Returns, once they have ended, which jobs there were."""
        kinds = self.running(channel)
        await _end([self._named[channel, kind] for kind in kinds])
        return kinds

    async def stop(self) -> None:
        self.stopping = True
        await _end(list(self._tasks))


async def _end(tasks: list[asyncio.Task[Any]]) -> None:
    for task in tasks:
        if not task.cancelling():
            task.cancel()
    if tasks:
        await asyncio.wait(tasks)


async def persistently[Result](attempt: Callable[[], Awaitable[Result]]) -> Result:
    """Repeats what an outage of the database or of Discord interrupts."""
    pause = 1
    while True:
        try:
            return await attempt()
        except _PASSING as error:
            # discord.py gives up on a request after five 429s.
            if isinstance(error, discord.HTTPException) and error.status < 500 and error.status != 429:
                raise
            cause = error if isinstance(error, StoreError) else "Discord is not answering."
            log.warning("%s Trying again in %d s.", cause, pause)
        await asyncio.sleep(pause)
        pause = min(2 * pause, 60)
