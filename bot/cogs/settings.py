"""What a channel's managers choose."""

import re
from contextlib import suppress
from typing import Any

import discord
from discord import app_commands
from discord.ext import commands

from bot import markdown
from bot.commands.command import Choices, Trait, command, k_choices, offer
from bot.commands.context import Context
from bot.commands.cooldowns import BURST, BURST_SECONDS
from bot.services import audience
from bot.services.voices import key_of, name_of
from engine.errors import StoreError, UserError
from engine.keys import ChainKey
from engine.library import Library
from engine.options import bare, parse_k, parse_number

Source = discord.TextChannel | discord.ForumChannel | discord.VoiceChannel | discord.StageChannel

_LONGEST_COOLDOWN = 3600


class ChannelSettings(commands.Cog):
    def __init__(self, library: Library) -> None:
        self._library = library

    async def _installed(self) -> list[str]:
        return [chain.key for chain in await self._library.chains() if chain.key.is_installed]

    async def _complete_chain(self, _: discord.Interaction, typed: str) -> Choices:
        with suppress(StoreError):
            return offer([name for name in ("here", *await self._installed()) if typed.lower() in name])
        return []

    @command(
        "NAME | #channel | here",
        Trait.MANAGE,
        name="An installed chain, or “here” for this channel's own",
        channel="Another channel of this server",
    )
    @app_commands.autocomplete(name=_complete_chain)
    async def use(self, ctx: Context, name: str = "", *, channel: Source | None = None) -> None:
        """Speak from an installed chain, another channel's, or this one's own.

        Another channel must be open to everyone or have the same viewing permissions as this one, and not be
        age-restricted unless both are. Training and forgetting here never change a borrowed chain.
        """
        home = ctx.managed
        if name and channel:
            raise UserError("Give a name or a channel, not both.")
        key = _borrow(ctx, channel) if channel else _find(ctx, name, await self._installed())
        await ctx.services.preferences.change(home, use=None if key == home.id else key)
        await ctx.answer(f"I now speak from {name_of(key_of(key), home)}.")

    @command(
        "",
        Trait.MANAGE,
        k="The usual words of context, or auto",
        alpha="The usual creativity, from 0 to 1",
        chance="The percentage of messages that I answer unprompted, such as 0.5",
        cooldown="Seconds between one member's commands: 0 for none, auto to allow short bursts",
        imitation="Whether members may be imitated",
        prefix="What typed commands start with here",
    )
    @k_choices
    async def settings(
        self,
        ctx: Context,
        *,
        k: str | None = None,
        alpha: app_commands.Range[float, 0, 1] | None = None,
        chance: app_commands.Range[float, 0, 100] | None = None,
        cooldown: str | None = None,
        imitation: bool | None = None,
        prefix: str | None = None,
    ) -> None:
        """Show or change this channel's settings."""
        given = dict(k=k, alpha=alpha, chance=chance, cooldown=cooldown, imitation=imitation, prefix=prefix)  # noqa: C408
        changes = {name: _setting(name, value) for name, value in given.items() if value is not None}
        if changes:
            await ctx.services.preferences.change(ctx.managed, **changes)
        await ctx.answer(_describe(ctx, "Saved. Settings" if changes else "Settings"))


def _borrow(ctx: Context, source: discord.abc.GuildChannel) -> int:
    if isinstance(source, discord.CategoryChannel):
        raise UserError("A category has no chain. Pick one of its channels.")
    if objection := audience.objection(source, ctx.managed):
        raise UserError(f"I cannot speak from that channel here, because {objection}.")
    return source.id


def _find(ctx: Context, name: str, installed: list[str]) -> int | str:
    if bare(name) == "here":
        return ctx.managed.id
    if name and not name.startswith("#") and ChainKey.named(name) in installed:
        return ChainKey.named(name)
    choices = ", ".join(["here", "a #channel picked from Discord's list", *markdown.abridged(installed, 20)])
    problem = f"No chain named “{name[:40]}” is installed" if name else "Say what to speak from"
    raise UserError(f"{problem}. The choices are: {choices}.")


def _setting(name: str, value: Any) -> Any:
    if name == "k":
        return parse_k(value)
    if name == "cooldown":
        seconds = bare(value).removesuffix("s")
        return None if seconds == "auto" else parse_number(name, seconds, float, 0.0, _LONGEST_COOLDOWN)
    if name == "prefix" and not re.fullmatch(r"[^\s`<@\\/][^\s`<@\\]{0,19}", value):
        raise UserError(
            "prefix must be 1 to 20 characters, with no space, `, <, @ or \\, and not start with /."
        )
    return value


def _describe(ctx: Context, title: str) -> str:
    chosen, home = ctx.preferences, ctx.managed
    cooldown = (
        f"`cooldown=auto` {BURST} commands a member in {BURST_SECONDS} seconds"
        if chosen.cooldown is None
        else f"`cooldown={chosen.cooldown:g}` seconds between a member's commands"
    )
    lines = [
        f"**{title} for {home.mention}:**",
        f"`k={chosen.k or 'auto'}` words of context",
        f"`alpha={chosen.alpha:g}` creativity",
        f"`chance={chosen.chance:g}` percent of messages answered unprompted",
        cooldown,
        f"`imitation={'yes' if chosen.imitation else 'no'}` speaking like a member",
        f"`prefix={ctx.services.prefixes.of(home)}`",
    ]
    learning, chain = "on" if chosen.learning_since else "off", name_of(key_of(chosen.use or home.id), home)
    summary = f"Learning is {learning}; I use {chain}; banned phrases: {len(chosen.bans)}."
    return markdown.with_notes(lines, [summary])
