"""What a channel's managers choose."""

import re
from contextlib import suppress
from typing import TYPE_CHECKING, Any, Literal

import discord
from discord import app_commands
from discord.ext import commands

from bot import audience, markdown
from bot.choosing import key_of, name_of
from bot.cogs.training import borrowing_notes, require_reading, tell_parent
from bot.context import Context
from bot.cooldowns import BURST, BURST_SECONDS
from bot.declaring import Choices, command, k_choices, offer
from engine.chain.bans import normal_phrase
from engine.errors import StoreError, UserError
from engine.keys import ChainKey
from engine.options import bare, parse_k, parse_number

if TYPE_CHECKING:
    from bot.client import Ravenry

Source = discord.TextChannel | discord.ForumChannel | discord.VoiceChannel | discord.StageChannel

_MOST_BANS, _LONGEST_BAN = 200, 100
_LONGEST_COOLDOWN = 3600


async def _installed(bot: Ravenry) -> list[str]:
    return [chain.key for chain in await bot.library.chains() if chain.key.is_installed]


async def _complete_chain(interaction: discord.Interaction[Any], typed: str) -> Choices:
    with suppress(StoreError):
        return offer(
            [name for name in ("here", *await _installed(interaction.client)) if typed.lower() in name]
        )
    return []


class Configuring(commands.Cog):
    @command("on | off", manage=True, switch="Whether to learn")
    async def learn(self, ctx: Context, switch: Literal["on", "off"]) -> None:
        """Learn from new messages in this channel, or stop.

        Covers its public threads too. Off until someone switches it on, which posts a notice for members.
        """
        bot, home, wanted = ctx.bot, ctx.managed, bare(switch)
        if wanted not in ("on", "off"):
            raise UserError(f"Type {ctx.typed} learn on, or {ctx.typed} learn off.")
        if wanted == "off":
            await bot.preferences.change(home, learning_since=0)
            await ctx.answer(f"Learning is off. What I have learned stays until `{ctx.typed} forget all`.")
            return
        require_reading(ctx)
        if not home.permissions_for(home.guild.me).view_channel:
            raise UserError("I need the View Channel permission here, to see new messages.")
        if not (ctx.interaction or ctx.can_post):
            raise UserError("I need the Send Messages permission here, to tell members.")
        if not ctx.preferences.learning_since:
            # Makes the chain, so that a delete is remembered even if it comes before its message.
            await bot.library.learner.begin_history(home.id, home.guild.id)
            await bot.preferences.change(home, learning_since=ctx.message.id, has_read=True)
            bot.catch_up.start_fresh(home.id)
        notice = (
            f"**I am learning from new messages in {home.mention}** and its public threads, to make up "
            "sentences like them. A message that you edit or delete is forgotten.\n"
            f"`{ctx.typed} optout` erases yours and keeps them out; `{ctx.typed} privacy` says what I keep."
        )
        await ctx.answer(markdown.with_notes([notice], borrowing_notes(ctx)))
        await tell_parent(ctx, notice)

    @command(
        "NAME | #channel | here",
        manage=True,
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
        key = _borrow(ctx, channel) if channel else await _find(ctx, name)
        await ctx.bot.preferences.change(home, use=None if key == home.id else key)
        await ctx.answer(f"I now speak from {name_of(key_of(key), home)}.")

    @command("[PHRASE]", manage=True, personal=True, phrase="What never to say; without it, I list the bans")
    async def ban(self, ctx: Context, phrase: str = "") -> None:
        """Never say a word or phrase here, whenever it was learned."""
        if re.search(r"\w, ", phrase):
            raise UserError("Ban one word or phrase at a time, and leave out a phrase's commas.")
        bans, phrase = ctx.preferences.bans, normal_phrase(phrase)
        if not phrase:
            hidden = ", ".join(f"||{markdown.plain(ban)}||" for ban in bans)
            await ctx.answer(f"Banned here: {hidden}" if bans else "Nothing is banned here.")
            return
        if len(phrase) > _LONGEST_BAN:
            raise UserError(f"A banned phrase can have at most {_LONGEST_BAN} characters.")
        if len(bans) >= _MOST_BANS and phrase not in bans:
            raise UserError(f"A channel can ban at most {_MOST_BANS} phrases. Unban one first.")
        await ctx.bot.preferences.revise_bans(ctx.managed, lambda old: old | {phrase})
        await ctx.answer("Banned. I will not say that here, in any letter case.")

    @command("PHRASE", manage=True, personal=True, phrase="What to allow again")
    async def unban(self, ctx: Context, phrase: str) -> None:
        """Allow a banned word or phrase again."""
        phrase = normal_phrase(phrase)
        if phrase not in ctx.preferences.bans:
            raise UserError(f"That is not banned here. {ctx.typed} ban lists what is.")
        await ctx.bot.preferences.revise_bans(ctx.managed, lambda old: old - {phrase})
        await ctx.answer("Unbanned.")

    @command(
        manage=True,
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
            await ctx.bot.preferences.change(ctx.managed, **changes)
        await ctx.answer(_describe(ctx, "Saved. Settings" if changes else "Settings"))


def _borrow(ctx: Context, source: discord.abc.GuildChannel) -> int:
    if isinstance(source, discord.CategoryChannel):
        raise UserError("A category has no chain. Pick one of its channels.")
    if objection := audience.objection(source, ctx.managed):
        raise UserError(f"I cannot speak from that channel here, because {objection}.")
    return source.id


async def _find(ctx: Context, name: str) -> int | str:
    if bare(name) == "here":
        return ctx.managed.id
    installed = await _installed(ctx.bot)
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
        f"`prefix={ctx.bot.prefix_in(home.id)}`",
    ]
    learning, chain = "on" if chosen.learning_since else "off", name_of(key_of(chosen.use or home.id), home)
    summary = f"Learning is {learning}; I use {chain}; banned phrases: {len(chosen.bans)}."
    return markdown.with_notes(lines, [summary])
