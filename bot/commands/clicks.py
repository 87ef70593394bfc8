"""Runs a click on a button or a menu as a command, with the same checks and the same errors."""

from collections.abc import Awaitable, Callable
from contextlib import suppress
from typing import Any

import discord

from bot.commands import errors
from bot.commands.checks import admit
from bot.commands.context import Context
from bot.services.failures import NETWORK_ERRORS


async def run_click(
    interaction: discord.Interaction[Any],
    command: str,
    work: Callable[[Context], Awaitable[None]],
    message: discord.Message | None = None,
    private: bool = False,
) -> None:
    """`command` is the typed name of the one whose rules apply. `message` is the one that was clicked."""
    ctx: Context = interaction.client.click_context(interaction, message or interaction.message)
    ctx.command, ctx.private = ctx.services.menu.commands[command], private
    try:
        await admit(ctx)
        await work(ctx)
    except Exception as error:
        await errors.report(ctx, error)
    finally:
        await ctx.stop_working()


class AskersView(discord.ui.View):
    """Components that only the member who asked may use, until they time out."""

    def __init__(self, ctx: Context, timeout: float, farewell: str | None) -> None:
        super().__init__(timeout=timeout)
        self._asker, self._farewell = ctx.author.id, farewell
        self.message: discord.Message | None = None

    async def interaction_check(self, interaction: discord.Interaction) -> bool:
        if interaction.user.id != self._asker:
            await interaction.response.send_message("Only the member who asked can answer.", ephemeral=True)
        return interaction.user.id == self._asker

    async def close(self, ctx: Context, text: str) -> None:
        """Answer a click by replacing the components with a text."""
        assert ctx.interaction
        self.stop()
        await ctx.stop_working()
        await ctx.interaction.response.edit_message(content=text, view=None)

    async def on_timeout(self) -> None:
        if self.message:
            with suppress(*NETWORK_ERRORS):
                await self.message.edit(content=self._farewell or self.message.content, view=None)
