"""What a channel speaks from."""

from contextlib import suppress

import discord
from discord import app_commands
from discord.ext import commands

from bot import markdown
from bot.commands.command import SCOPE, Choices, Group, Trait, command, offer, scope_choices
from bot.commands.context import Context
from bot.services.preferences import Use
from bot.services.voices import Kind, Source, Voices, name_of
from engine.errors import StoreError, UserError
from engine.library import Library
from engine.reports import counted

Channel = discord.TextChannel | discord.ForumChannel | discord.VoiceChannel | discord.StageChannel


class VoiceChoice(commands.Cog):
    def __init__(self, library: Library, voices: Voices) -> None:
        self._library, self._voices = library, voices

    async def _complete_chain(self, interaction: discord.Interaction, typed: str) -> Choices:
        with suppress(StoreError):
            names = await self._voices.named_chains(interaction.guild_id or 0)
            return offer(
                [name for name in ("here", "server", *names) if typed.lower() in name and "/" not in name]
            )
        return []

    @command(
        "NAME | #channel | here | server | a:3,b:1",
        Trait.MANAGE,
        name="A named chain, “here”, “server”, or several with weights",
        channel="Another channel of this server",
        scope=SCOPE,
    )
    @app_commands.autocomplete(name=_complete_chain)
    @scope_choices
    async def use(
        self, ctx: Context, name: str = "", *, channel: Channel | None = None, scope: str | None = None
    ) -> None:
        """Speak from a named chain, another channel, the whole server, or a blend.

        A channel hears only what everyone who can see it could read. Training and forgetting here never
        change
        a borrowed chain. `installed/NAME` is an installed chain whose name the server has taken.
        """
        target, name = ctx.scope(scope), name.removeprefix("from=")
        if name and channel:
            raise UserError("Give a name or a channel, not both.")
        if not (name or channel):
            raise UserError(
                "Say what to speak from. The choices are: here, server, a #channel or a chain's name."
            )
        sources = (
            [Source(Kind.CHANNEL, channel.id)] if channel else await self._voices.parse(name, ctx.server)
        )
        channels = [
            found
            for each in sources
            if each.kind is Kind.CHANNEL and (found := ctx.managed.guild.get_channel(each.which))
        ]
        if any(isinstance(each, discord.CategoryChannel) for each in channels):
            raise UserError("A category has no chain. Pick one of its channels.")
        await ctx.voice(choice=ctx.choose(sources))
        if isinstance(target, discord.Guild) and not set(channels) <= set(
            ctx.services.coverage.open_channels(target)
        ):
            raise UserError("The whole server can speak only from channels that are open to everyone.")
        sources = [
            each._replace(kind=Kind.HERE, which=None) if each.which == target.id else each for each in sources
        ]
        await ctx.services.preferences.change(target, use=_stored(sources))
        plain = name_of(
            [each._replace(which="{}") if each.kind is Kind.CHANNEL else each for each in sources]
        )
        ctx.audit(target, f"had me speak from {plain.replace('<#{}>', '{}')}", *channels)
        await ctx.answer(f"I now speak from {name_of(sources)}{_reach(ctx, target)}.")

    @command("", Trait.MANAGE, Group.SERVER)
    async def chains(self, ctx: Context) -> None:
        """List this server's named chains, and the installed ones."""
        listed = [each for each in await self._library.chains(ctx.server) if each.key.name]
        lines = [
            f"- `{ctx.gate.bare(each.key.name)}`: "
            + ("installed" if each.key.is_installed else counted(each.messages, "message"))
            for each in sorted(listed, key=lambda each: each.key.is_installed)
        ]
        note = f"`{ctx.typed} train name=NAME` makes one, and `{ctx.typed} forget all name=NAME` erases it."
        await ctx.answer(
            markdown.with_notes(markdown.abridged(lines, 55) or ["There are no named chains."], [note])
        )


def _stored(sources: list[Source]) -> Use:
    if len(sources) == 1 and sources[0].kind in (Kind.HERE, Kind.CHANNEL, Kind.CHAIN):
        return sources[0].which
    return [list(each) for each in sources]


def _reach(ctx: Context, target: object) -> str:
    if not isinstance(target, discord.Guild):
        return ""
    own = [each for each in target.channels if "use" in ctx.services.preferences.own(each)]
    others = (
        f".\n-# These keep their own choice, until `settings reset=use` there: {markdown.channel_list(own)}"
    )
    return ", and likewise in every channel" + others * bool(own)
