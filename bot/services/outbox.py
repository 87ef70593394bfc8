"""Keeps replies from queueing without end behind a channel's send limit."""

import asyncio
import time
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from weakref import WeakValueDictionary

from discord.ext import commands

LONGEST_WAIT = 15.0  # seconds


class Outbox:
    """Hands discord.py one message a channel at a time, as its own queue has no bound."""

    def __init__(self) -> None:
        self._typing = commands.Cooldown(2, 1)
        self._locks: WeakValueDictionary[int, asyncio.Lock] = WeakValueDictionary()

    def may_show_typing(self) -> bool:
        """Seldom, as it counts against Discord's limit on all requests, which late answers need most."""
        return not self._typing.update_rate_limit()

    @asynccontextmanager
    async def turn(self, channel: int, asked: float) -> AsyncIterator[bool]:
        """Yield whether a reply that was `asked` for at a monotonic time is still worth sending."""
        lock = self._locks.setdefault(channel, asyncio.Lock())
        queued = lock.locked()
        async with lock:
            yield not queued or time.monotonic() - asked < LONGEST_WAIT
