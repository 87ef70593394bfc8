"""Shares the engine fairly between servers, and refuses requests that would only lengthen a queue."""

import asyncio
from collections import Counter
from collections.abc import Callable, Hashable, Iterator
from contextlib import contextmanager
from time import thread_time
from weakref import WeakValueDictionary

from engine.errors import OverloadError

MOST_WAITING, MOST_OF_ONE = 1000, 100  # requests: in all, and of one server
_MANY = 4
_LONG = 0.015  # seconds of processor time
_REST = 9  # times as long as the job took, up to a second


class RequestLimiter:
    def __init__(self) -> None:
        self._turns: WeakValueDictionary[Hashable, asyncio.Semaphore] = WeakValueDictionary()
        self._waiting: Counter[int] = Counter()

    def turn(self, place: Hashable, server: int, at_once: int = 1) -> asyncio.Semaphore:
        """A server's places in a shared queue. Its surplus waits here, never ahead of another server."""
        return self._turns.setdefault((place, server), asyncio.Semaphore(at_once))

    async def in_thread[Result](self, server: int, job: Callable[[], Result]) -> Result:
        """Run a job in the server's one thread, which rests after a long job while many requests wait."""
        turn, spent = self.turn(None, server), 0.0

        def timed() -> Result:
            nonlocal spent
            started = thread_time()
            try:
                return job()
            finally:
                spent = thread_time() - started

        await turn.acquire()
        try:
            return await asyncio.to_thread(timed)
        finally:
            if spent > _LONG and self._waiting[server] > _MANY:
                asyncio.get_running_loop().call_later(min(_REST * spent, 1), turn.release)
            else:
                turn.release()

    @contextmanager
    def admitted(self, server: int) -> Iterator[None]:
        """Count a request as waiting, or refuse it. A server's first is always taken."""
        if self._waiting[server] >= (1 if self._waiting.total() >= MOST_WAITING else MOST_OF_ONE):
            raise OverloadError
        self._waiting[server] += 1
        try:
            yield
        finally:
            self._waiting[server] -= 1
            if not self._waiting[server]:
                del self._waiting[server]
