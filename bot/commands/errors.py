"""The one place where a command's failure becomes a reply."""

import logging
from contextlib import suppress

import discord
from discord import app_commands

from bot.commands.context import Context
from bot.services.failures import NETWORK_ERRORS, NotAllowed, Silenced, TooSoon, explain
from engine.errors import NoVectorsError, UnknownWordError

log = logging.getLogger(__name__)


async def report(ctx: Context, error: Exception) -> None:
    await ctx.stop_working()
    while hasattr(error, "original"):
        error = error.original
    if isinstance(error, Silenced) and not ctx.interaction:
        return
    if isinstance(error, NotAllowed):
        try:
            ctx.cool_down(apart=True)  # or refusals could flood the channel
        except TooSoon as haste:
            error = haste
    if isinstance(error, TooSoon) and error.told and not ctx.interaction:
        return
    with suppress(*NETWORK_ERRORS):
        await ctx.answer(explain(error, ctx.channel.id, ctx.gate) + _remedy(ctx, error), private=True)


def _remedy(ctx: Context, error: Exception) -> str:
    if isinstance(error, NoVectorsError):
        return f" Someone with Manage Channels can run `{ctx.typed} train vectors`."
    # A mistyped command is taken for a word to start from.
    guessed = (
        isinstance(error, UnknownWordError) and not ctx.invoked_with and ctx.services.menu.nearest(error.word)
    )
    return f" For the command, type `{ctx.typed} {guessed}`." if guessed else ""


async def report_stale_command(interaction: discord.Interaction, error: app_commands.AppCommandError) -> None:
    """Hybrid commands report their own errors, which leaves those that match no command of this release."""
    log.warning("A slash command could not be run: %s.", type(error).__name__)
    if interaction.type is discord.InteractionType.application_command:
        with suppress(discord.InteractionResponded, *NETWORK_ERRORS):
            await interaction.response.send_message(
                "That command has changed. Reload Discord and try again.", ephemeral=True
            )
