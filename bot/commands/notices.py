"""What the commands that start learning require, and whom they tell."""

from contextlib import suppress

import discord

from bot.commands.context import Context
from bot.services import audience
from bot.services.failures import NotAllowed
from bot.services.voices import Kind, name_of, sources_of
from engine.errors import UserError
from engine.keys import ChainKey


def require_open_place(ctx: Context) -> None:
    if audience.is_private_thread(ctx.channel):
        raise UserError("I never learn from a private thread. Run that in the channel itself.")


def require_reading(ctx: Context) -> None:
    require_open_place(ctx)
    if not ctx.services.settings.read_messages:
        raise UserError("Whoever runs me has switched off learning from messages. Files still work.")
    if not ctx.bot.get_guild(ctx.server):
        raise UserError("Only my commands are installed here, so I hear no message. Invite my bot user too.")


async def tell_parent(ctx: Context, notice: str) -> None:
    """A command in a thread covers the whole channel, whose members may not see the thread."""
    if ctx.managed.id != ctx.channel.id and isinstance(ctx.managed, discord.TextChannel):
        with suppress(discord.Forbidden):
            await ctx.managed.send(notice)


def voice_notes(ctx: Context) -> list[str]:
    """Why what is learned in this channel may not be heard in it."""
    sources, notes = sources_of(ctx.preferences.use), []
    if not any(each.kind in (Kind.HERE, Kind.SERVER) for each in sources):
        notes.append(f"I still speak from {name_of(sources)} here. `{ctx.typed} use here` changes that.")
    if ctx.preferences.has_read and (
        hidden := audience.Audience(ctx.managed.guild).hidden_history(ctx.managed)
    ):
        notes.append(f"This channel's messages are silent here, because {hidden}.")
    return notes


def learning_notice(typed: str, where: str) -> str:
    return (
        f"**I am learning from {where}**, to make up sentences like them. A message that you edit or "
        "delete is "
        f"forgotten.\n`{typed} optout` erases yours and keeps them out; `{typed} privacy` says what I keep."
    )


def named_chain(ctx: Context, name: str) -> ChainKey:
    """The key of one of the server's own chains, for a change to it, which other channels may hear."""
    author = ctx.author
    if not (
        ctx.manages_server
        or (isinstance(author, discord.Member) and author.guild_permissions.manage_channels)
    ):
        raise NotAllowed("You need Manage Channels in the whole server, to change one of its named chains.")
    if (key := ChainKey.named(name, ctx.server)).name == "server":
        raise UserError("“server” means all of the channels. Choose another name.")
    return key
