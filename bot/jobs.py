"""Work that outlasts a reply, shared fairly between servers."""

import asyncio
import logging
from collections.abc import Awaitable, Callable, Coroutine
from typing import Any, Literal, TypeVar
from weakref import WeakValueDictionary

import aiohttp
import discord

from engine.errors import StoreError

log = logging.getLogger(__name__)

Kind = Literal["files", "history", "vectors", "picture"]
Result = TypeVar("Result")

_AT_ONCE: dict[Kind, int] = {"files": 1, "history": 2, "vectors": 1, "picture": 1}  # in one server
_PASSING = StoreError, discord.DiscordServerError, aiohttp.ClientError, ConnectionError, TimeoutError


class Jobs:
    def __init__(self) -> None:
        self.stopping = False  # tells a job that the process is ending, from being cancelled by someone
        self.uploads = asyncio.Semaphore(2)  # in all servers, as each is held in memory
        self._tasks: set[asyncio.Task[Any]] = set()
        self._named: dict[tuple[int, Kind], asyncio.Task[Any]] = {}
        self._limiter: WeakValueDictionary[tuple[int, Kind], asyncio.Semaphore] = WeakValueDictionary()

    def turn(self, guild: int, kind: Kind) -> asyncio.Semaphore:
        """A server's surplus waits here, and so never ahead of another server's."""
        return self._limiter.setdefault((guild, kind), asyncio.Semaphore(_AT_ONCE[kind]))

    def spawn(self, work: Coroutine[Any, Any, Result]) -> asyncio.Task[Result]:
        task = asyncio.create_task(work)
        self._tasks.add(task)
        task.add_done_callback(self._tasks.discard)
        return task

    def start(self, channel: int, kind: Kind, work: Coroutine[Any, Any, None]) -> asyncio.Task[None]:
        """A channel's job, which `cancel` reaches. The caller has seen that none of its kind is `running`."""
        task = self._named[channel, kind] = self.spawn(work)
        task.add_done_callback(lambda _: self._named.pop((channel, kind)))
        return task

    def running(self, channel: int) -> list[Kind]:
        return [kind for kind in _AT_ONCE if (channel, kind) in self._named]

    async def cancel(self, channel: int) -> list[Kind]:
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
            cause = error if isinstance(error, StoreError) else "Discord is not answering."
            log.warning("%s Trying again in %d s.", cause, pause)
        await asyncio.sleep(pause)
        pause = min(2 * pause, 60)
