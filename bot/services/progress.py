"""A job's one message, edited as it goes."""

import asyncio
from collections.abc import Awaitable, Callable
from contextlib import suppress
from datetime import timedelta

import discord

from bot import markdown
from bot.gate import Gate
from bot.services import failures
from bot.services.jobs import Jobs

_EVERY, _RARELY = 3, 300  # seconds between edits
_OLD = timedelta(minutes=55)  # Discord allows few edits of a message that is over an hour old
_LAST_EDIT = 10  # seconds


class Progress:
    def __init__(self, client: discord.Client, jobs: Jobs, gate: Gate, channel: int, message: int) -> None:
        self._jobs, self._gate = jobs, gate
        self._channel = client.get_partial_messageable(channel)
        self._message = self._channel.get_partial_message(message)

    async def follow(self, work: Awaitable[str], status: Callable[[], str], cancelled: str) -> None:
        """Show `status` while the work runs, and then its result or what went wrong."""
        ticker = asyncio.create_task(self._tick(status))
        try:
            outcome = await work
        except asyncio.CancelledError:
            if self._jobs.stopping:
                raise
            outcome = cancelled
        except Exception as error:
            outcome = failures.explain(error, self._channel.id, self._gate)
        finally:
            ticker.cancel()
        await self._finish(markdown.fit(outcome))

    @property
    def _is_old(self) -> bool:
        return discord.utils.utcnow() - self._message.created_at > _OLD

    async def _finish(self, text: str) -> None:
        with suppress(*failures.NETWORK_ERRORS):
            try:
                async with asyncio.timeout(_LAST_EDIT):
                    await self._message.edit(content=text)
            except failures.NETWORK_ERRORS as error:
                if not isinstance(error, discord.Forbidden | discord.NotFound):
                    await self._channel.send(text, suppress_embeds=True)

    async def _tick(self, status: Callable[[], str]) -> None:
        shown, pause = "", _EVERY
        while True:
            await asyncio.sleep(pause)
            if shown != (shown := status()):
                try:
                    await self._message.edit(content=markdown.fit(shown))
                except discord.NotFound, discord.Forbidden:
                    return
                except failures.NETWORK_ERRORS:
                    shown = ""
            pause = _RARELY if self._is_old else _EVERY
