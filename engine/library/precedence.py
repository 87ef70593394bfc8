"""Lets a short training pass a long one."""

import asyncio
from collections.abc import Iterator
from contextlib import contextmanager
from time import monotonic, sleep

_YOUNG = 0.5  # seconds for which a training goes first
_LONGEST_PAUSE, _POLL = 0.25, 0.005  # between two blocks, so that a stream of short ones cannot stop it


class Training:
    def __init__(self, running: set[Training]) -> None:
        self._running, self._began = running, monotonic()

    def _must_pause(self) -> bool:
        since = monotonic() - _YOUNG
        return self._began < since and any(other._began > since for other in tuple(self._running))

    def pause(self) -> None:
        """Call between two blocks of work, in a thread."""
        end = monotonic() + _LONGEST_PAUSE
        while self._must_pause() and monotonic() < end:
            sleep(_POLL)

    async def paused(self) -> None:
        """The same, on the event loop."""
        if self._must_pause():
            await asyncio.to_thread(self.pause)


class Precedence:
    def __init__(self) -> None:
        self._running: set[Training] = set()

    @contextmanager
    def training(self) -> Iterator[Training]:
        self._running.add(training := Training(self._running))
        try:
            yield training
        finally:
            self._running.remove(training)
