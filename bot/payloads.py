"""Turns Discord's JSON for a message into what the engine learns: live, edited or from history alike."""

import re
from collections.abc import Mapping
from datetime import datetime
from typing import TYPE_CHECKING, Any

import discord
from discord.abc import GuildChannel

from bot import audience
from bot.prefix import command_in
from engine.library import MessageEvent
from engine.text.chat import clean_chat, is_command

if TYPE_CHECKING:
    from bot.client import Ravenry

Payload = Mapping[str, Any]

_SPEECH = discord.MessageType.default.value, discord.MessageType.reply.value
_ROLE_OR_CHANNEL = re.compile(r"<(?:@&|#)(\d{1,19})>")


def is_speech(data: Payload) -> bool:
    """Whether a person wrote it, and not a bot, a webhook or Discord."""
    author = data["author"]
    return data["type"] in _SPEECH and not (
        author.get("bot") or author.get("system") or data.get("webhook_id")
    )


def heard(bot: Ravenry, home: GuildChannel, data: Payload, only_known: bool = False) -> MessageEvent:
    """Of a message that `is_speech`, in the home channel or a public thread of it."""
    content, prefix, message = data["content"], bot.prefix_in(home.id), int(data["id"])
    if is_command(content, prefix) or command_in(bot, home.id, content) is not None:
        text = ""
    else:
        names = _names(home.guild, data) if "<" in content else None
        text = clean_chat(content, names, bot.library.limits.token_length)
    edited = data.get("edited_timestamp")
    return MessageEvent(
        chain=home.id,
        guild=home.guild.id,
        channel=int(data["channel_id"]),
        id=message,
        author=int(data["author"]["id"]),
        time=((message >> 22) + discord.utils.DISCORD_EPOCH) // 1000,
        text=text,
        revision=round(datetime.fromisoformat(edited).timestamp() * 1000) if edited else 0,
        only_known=only_known,
    )


def _names(guild: discord.Guild, data: Payload) -> dict[int, str]:
    # Not nicknames: history lacks them, and a message must read the same from either source.
    names = {int(user["id"]): user.get("global_name") or user["username"] for user in data["mentions"]}
    for number in map(int, _ROLE_OR_CHANNEL.findall(data["content"])):
        if role := guild.get_role(number):
            names[number] = role.name
        elif (channel := guild.get_channel(number)) and audience.is_public(channel):
            names[number] = channel.name
    return names
