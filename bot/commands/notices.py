"""What the commands that start learning require, and whom they tell."""

from contextlib import suppress

import discord

from bot.commands.context import Context
from bot.services import audience
from bot.services.voices import key_of, name_of
from engine.errors import UserError


def require_open_place(ctx: Context) -> None:
    if audience.is_private_thread(ctx.channel):
        raise UserError("I never learn from a private thread. Run that in the channel itself.")


def require_reading(ctx: Context) -> None:
    require_open_place(ctx)
    if not ctx.services.settings.read_messages:
        raise UserError("Whoever runs me has switched off learning from messages. Files still work.")


async def tell_parent(ctx: Context, notice: str) -> None:
    """A command in a thread covers the whole channel, whose members may not see the thread."""
    if ctx.managed.id != ctx.channel.id and isinstance(ctx.managed, discord.TextChannel):
        with suppress(discord.Forbidden):
            await ctx.managed.send(notice)


def borrowing_notes(ctx: Context) -> list[str]:
    use = ctx.preferences.use
    if use is None:
        return []
    return [f"I still speak from {name_of(key_of(use), ctx.home)} here. `{ctx.typed} use here` changes that."]
