"""Shares the engine fairly between servers, and refuses requests that would only lengthen a queue."""

import asyncio
from collections import Counter
from collections.abc import Callable, Hashable, Iterator
from contextlib import contextmanager
from time import thread_time
from typing import TypeVar
from weakref import WeakValueDictionary

from engine.errors import UserError

MOST_WAITING, MOST_OF_ONE = 1000, 100  # requests: in all, and of one server
_MANY = 4
_LONG = 0.02  # seconds of processor time
_REST = 3  # times as long as the job took, up to a second

Result = TypeVar("Result")


class RequestLimiter:
    def __init__(self) -> None:
        self._locks: WeakValueDictionary[Hashable, asyncio.Lock] = WeakValueDictionary()
        self._waiting: Counter[int] = Counter()
        self._total = 0

    def at(self, place: Hashable, server: int) -> asyncio.Lock:
        """A server's surplus waits here, and so never ahead of another server's request."""
        return self._locks.setdefault((place, server), asyncio.Lock())

    async def in_thread(self, server: int, job: Callable[[], Result]) -> Result:
        """A server gets one thread. While it has many requests waiting, that rests after each long job."""
        lock, spent = self.at(None, server), 0.0

        def timed() -> Result:
            nonlocal spent
            started = thread_time()
            try:
                return job()
            finally:
                spent = thread_time() - started

        await lock.acquire()
        try:
            return await asyncio.to_thread(timed)
        finally:
            if spent > _LONG and self._waiting[server] > _MANY:
                asyncio.get_running_loop().call_later(min(_REST * spent, 1), lock.release)
            else:
                lock.release()

    @contextmanager
    def admitted(self, server: int) -> Iterator[None]:
        # A server's first request is always taken, so that no others can shut it out.
        if self._waiting[server] >= (1 if self._total >= MOST_WAITING else MOST_OF_ONE):
            raise UserError("Too many requests are waiting for me. Try again in a moment.")
        self._total += 1
        self._waiting[server] += 1
        try:
            yield
        finally:
            self._total -= 1
            self._waiting[server] -= 1
            if not self._waiting[server]:
                del self._waiting[server]
