"""A job's one message, edited as it goes."""

import asyncio
from collections.abc import Awaitable, Callable
from contextlib import suppress

import discord

from bot import markdown
from bot.services import failures
from bot.services.jobs import Jobs

_EVERY = 3  # seconds between edits


class Progress:
    def __init__(self, client: discord.Client, jobs: Jobs, channel: int, message: int) -> None:
        self._jobs = jobs
        self._message = client.get_partial_messageable(channel).get_partial_message(message)
        self._reachable = True

    async def follow(self, work: Awaitable[str], status: Callable[[], str], cancelled: str) -> None:
        """Shows `status` while the work runs, and then its result or what went wrong."""
        ticker = asyncio.create_task(self._tick(status))
        try:
            outcome = await work
        except asyncio.CancelledError:
            if self._jobs.stopping:
                raise
            outcome = cancelled
        except Exception as error:
            outcome = failures.explain(error, self._message.channel.id)
        finally:
            ticker.cancel()
        await self.show(outcome)

    async def show(self, text: str) -> None:
        if not self._reachable:
            return
        with suppress(*failures.NETWORK_ERRORS):
            try:
                await self._message.edit(content=markdown.fit(text))
            except discord.NotFound, discord.Forbidden:
                self._reachable = False

    async def _tick(self, status: Callable[[], str]) -> None:
        shown = ""
        while True:
            await asyncio.sleep(_EVERY)
            if shown != (shown := status()):
                await self.show(shown)
