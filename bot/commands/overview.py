"""Settings in words: each value and where it comes from, and how a server's channels stand."""

from typing import Any

import discord
from discord.abc import GuildChannel

from bot.commands.context import Context
from bot.commands.cooldowns import BURST, BURST_SECONDS
from bot.markdown import channel_list
from bot.services.audience import Audience, can_read, chat_channels
from bot.services.preferences import Scope
from bot.services.voices import name_of, sources_of
from engine.library import UNSET
from engine.options import format_duration

SETTINGS = {
    "k": "words of context",
    "alpha": "creativity",
    "chance": "percent of messages answered unprompted",
    "gap": "between unprompted messages",
    "cooldown": f"seconds between a member's commands; auto is {BURST} in {BURST_SECONDS} seconds",
    "imitation": "speaking like a member",
    "prefix": "",
    "talk": "",
    "users": "may use me",
    "keep": "for chat",
    "gifs": "",
    "slurs": "",
    "moderators": "",
    "log": "",
}
SERVER_ONLY = "slurs", "moderators", "log"
_OPTIONAL = {
    "attach_files": "Attach Files, for pictures",
    "add_reactions": "Add Reactions",
    "external_emojis": "Use External Emojis",
    "embed_links": "Embed Links, for GIFs",
}


def shown(name: str, value: Any, quiet: bool = False) -> str:
    """A setting as Markdown. If `quiet`, without what names a channel or is anyone's own text."""
    if value is UNSET:
        return f"`{name}` back"
    if quiet and name in ("log", "prefix"):
        return f"`{name}`"
    if name in ("users", "moderators", "log") and value:
        return f"`{name}=`<{'#' if name == 'log' else '@&'}{value}>"
    if name in ("gap", "keep") and value:
        value = format_duration(value)
    elif isinstance(value, bool):
        value = "yes" if value else "no"
    elif value is None or not (value or name == "cooldown"):
        value = {
            "k": "auto",
            "cooldown": "auto",
            "users": "everyone",
            "keep": "forever",
            "moderators": "none",
            "log": "none",
        }.get(name, 0)
    return f"`{name}={value:g}`" if isinstance(value, float) else f"`{name}={value}`"


def describe(ctx: Context, scope: Scope) -> tuple[list[str], list[str]]:
    """The lines and the notes of `settings`."""
    book, guild = ctx.services.preferences, ctx.managed.guild
    chosen, layers = (
        book.of(scope),
        {"server": book.own(guild), "channel": {} if scope is guild else book.own(scope)},
    )

    def origin(name: str) -> str:
        return next((layer for layer in ("channel", "server") if name in layers[layer]), "default")

    lines = [f"**Settings for {scope.mention if isinstance(scope, GuildChannel) else 'this server'}:**"]
    for name, meaning in SETTINGS.items():
        value = getattr(chosen, name) if name != "prefix" else chosen.prefix or ctx.services.settings.prefix
        lines.append(
            " ".join(filter(None, [shown(name, value), meaning * (scope is not guild), f"({origin(name)})"]))
        )
    bans = len(chosen.bans) + len(chosen.ban_prefixes)
    summary = f"I use {name_of(sources_of(chosen.use))} ({origin('use')}); banned phrases: {bans}."
    if isinstance(scope, discord.Guild):
        return [lines[0], " ".join(lines[1:])], [summary, *_channels(ctx, guild)]
    notes = [f"Learning is {'on' if ctx.services.coverage.since(scope) else 'off'}; {summary}"]
    if chosen.has_read and (hidden := Audience(guild).hidden_history(scope)):
        notes.append(f"This channel's messages are silent here, because {hidden}.")
    if lacking := [text for name, text in _OPTIONAL.items() if not getattr(ctx.granted, name)]:
        notes.append(f"I do without: {'; '.join(lacking)}.")
    return lines, notes


def _channels(ctx: Context, guild: discord.Guild) -> list[str]:
    book, audience = ctx.services.preferences, Audience(guild)
    channels = chat_channels(guild)
    seen = [each for each in channels if guild.me and each.permissions_for(guild.me).view_channel]
    learning = [each for each in channels if ctx.services.coverage.since(each)]
    willing = [each for each in seen if book.of(each).talk != "no"]
    speaking = [each for each in willing if each.permissions_for(guild.me).send_messages]
    problems = {
        "I lack View Channel or Read Message History": [
            each for each in learning if not can_read(each, guild.me)
        ],
        "I lack Send Messages": [each for each in willing if each not in speaking],
        "Members lack Read Message History, so it is silent": [
            each for each in learning if audience.objection(each, each)
        ],
    }
    notes = [f"Learning: {channel_list(learning)}", f"Speaking: {channel_list(speaking)}"]
    return notes + [f"{problem}: {channel_list(found, 5)}" for problem, found in problems.items() if found]
