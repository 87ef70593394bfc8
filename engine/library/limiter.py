"""Shares the engine fairly between servers, and refuses requests that would only lengthen a queue."""

import asyncio
import threading
from collections import Counter, deque
from collections.abc import Callable, Hashable, Iterator
from contextlib import contextmanager
from time import monotonic, thread_time
from weakref import WeakValueDictionary

from engine.errors import OverloadError

MOST_WAITING, MOST_OF_ONE = 1000, 100  # requests: in all, and of one server
_MANY = 4
_SLOTS, _HELD = 2, 0.02  # threads at work; and seconds after which a job is not waited for
_THREADS = 3  # of one server
_BUSY = 150  # requests a second
_LONG, _VERY_LONG = 0.008, 0.05  # seconds of processor time
# Times as long as its job took, up to a second: the more, the busier the other servers are.
_LEAST_REST, _MOST_REST = 3, 20


class _Slots:
    """Lets few threads work at once. Each one more takes the GIL from the event loop, which all wait for."""

    def __init__(self) -> None:
        self._free, self._taken_at = threading.Semaphore(_SLOTS), 0.0

    @contextmanager
    def taken(self) -> Iterator[None]:
        """Goes ahead without one if long jobs hold them all."""
        while not (taken := self._free.acquire(timeout=_HELD)) and monotonic() < self._taken_at + _HELD:
            pass
        self._taken_at = monotonic() if taken else self._taken_at
        try:
            yield
        finally:
            if taken:
                self._free.release()


class RequestLimiter:
    def __init__(self) -> None:
        self._turns: WeakValueDictionary[Hashable, asyncio.Semaphore] = WeakValueDictionary()
        self._slots = _Slots()
        self._waiting: Counter[int] = Counter()
        self._latest: deque[tuple[float, int]] = deque(maxlen=_BUSY)  # requests' times and servers
        self._job_times: dict[int, float] = {}  # a moving average, while a server has requests waiting

    def turn(self, place: Hashable, server: int, at_once: int = 1) -> asyncio.Semaphore:
        """A server's places in a shared queue. Its surplus waits here, never ahead of another server."""
        return self._turns.setdefault((place, server), asyncio.Semaphore(at_once))

    async def in_thread[Result](self, server: int, job: Callable[[], Result]) -> Result:
        """Run a job in a thread. A server whose jobs are long has only one, which rests while many wait."""
        spent = 0.0

        def timed() -> Result:
            nonlocal spent
            with self._slots.taken():
                started = thread_time()
                try:
                    return job()
                finally:
                    spent = thread_time() - started

        async with self.turn("threads", server, _THREADS):
            if single := self._is_slow(server) and self.turn(None, server):
                await single.acquire()
            try:
                return await asyncio.to_thread(timed)
            finally:
                if server in self._waiting:
                    self._job_times[server] = 0.8 * self._job_times.get(server, _LONG) + 0.2 * spent
                if single and spent > _LONG and self._is_slow(server) and self._waiting[server] > _MANY:
                    asyncio.get_running_loop().call_later(self._rest(server, spent), single.release)
                elif single:
                    single.release()

    def _rest(self, server: int, spent: float) -> float:
        since = monotonic() - 1
        others = sum(time > since and own != server for time, own in self._latest)
        return min(1, spent * max(_LEAST_REST * (spent > _VERY_LONG), _MOST_REST * others / _BUSY))

    def _is_slow(self, server: int) -> bool:
        return self._job_times.get(server, _LONG) >= _LONG

    @contextmanager
    def admitted(self, server: int) -> Iterator[None]:
        """Count a request as waiting, or refuse it. A server's first is always taken."""
        if self._waiting[server] >= (1 if self._waiting.total() >= MOST_WAITING else MOST_OF_ONE):
            raise OverloadError
        self._waiting[server] += 1
        self._latest.append((monotonic(), server))
        try:
            yield
        finally:
            self._waiting[server] -= 1
            if not self._waiting[server]:
                del self._waiting[server]
                self._job_times.pop(server, None)
