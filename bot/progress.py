"""A job's one message, edited as it goes. It is an ordinary message, as an interaction's expires."""

import asyncio
from collections.abc import Awaitable, Callable
from contextlib import suppress
from typing import TYPE_CHECKING

import discord

from bot import failures, markdown
from bot.context import Context
from engine.errors import UserError

if TYPE_CHECKING:
    from bot.client import Ravenry

_EVERY = 3  # seconds between edits


class Progress:
    def __init__(self, bot: Ravenry, channel: int, message: int) -> None:
        self._bot = bot
        self.channel = channel
        self.message = message
        self._reachable = True

    @classmethod
    async def post(cls, ctx: Context, text: str) -> Progress:
        message = None
        if ctx.interaction and ctx.can_post:
            await ctx.answer("Started. The next message shows how it goes.", private=True)
            message = await ctx.channel.send(text, suppress_embeds=True)
        elif ctx.can_post:
            message = await ctx.answer(text)
        if message is None:
            raise UserError("I need the Send Messages permission here, to show how that goes.")
        return cls(ctx.bot, ctx.channel.id, message.id)

    async def follow(self, work: Awaitable[str], status: Callable[[], str], cancelled: str) -> None:
        """Shows `status` while the work runs, and then its result or what went wrong."""
        ticker = asyncio.create_task(self._tick(status))
        try:
            outcome = await work
        except asyncio.CancelledError:
            if self._bot.jobs.stopping:
                raise
            outcome = cancelled
        except Exception as error:
            outcome = failures.explain(error, self.channel)
        finally:
            ticker.cancel()
        await self.show(outcome)

    async def show(self, text: str) -> None:
        if not self._reachable:
            return
        message = self._bot.get_partial_messageable(self.channel).get_partial_message(self.message)
        with suppress(*failures.NETWORK_ERRORS):
            try:
                await message.edit(content=markdown.fit(text))
            except discord.NotFound, discord.Forbidden:
                self._reachable = False

    async def _tick(self, status: Callable[[], str]) -> None:
        shown = ""
        while True:
            await asyncio.sleep(_EVERY)
            if shown != (shown := status()):
                await self.show(shown)
