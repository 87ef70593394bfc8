"""Turns a message into what the engine learns: live, edited or from history alike."""

import re

import discord
from discord.abc import GuildChannel

from bot.internals import Post
from bot.services import audience
from bot.services.preferences import PreferenceBook
from bot.services.prefixes import Prefixes
from config.settings import Settings
from engine.library import Library, MessageEvent
from engine.text.chat import clean_chat, is_command

_ROLE_OR_CHANNEL = re.compile(r"<(?:@&|#)(\d{1,19})>")


class Intake:
    def __init__(
        self, library: Library, settings: Settings, preferences: PreferenceBook, prefixes: Prefixes
    ) -> None:
        self._library, self._settings, self._preferences, self._prefixes = (
            library,
            settings,
            preferences,
            prefixes,
        )
        self.submit = library.learner.submit

    def learns(self, home: GuildChannel, message: int) -> bool:
        """Whether live learning covers a message of this channel."""
        return self._settings.read_messages and 0 < self._preferences.of(home).learning_since < message

    def is_command(self, home: GuildChannel | None, content: str) -> bool:
        """Whether it is a command, to this bot or evidently to another."""
        prefixes = self._prefixes
        return is_command(content, prefixes.of(home)) or prefixes.command_in(home, content) is not None

    def event(self, home: GuildChannel, post: Post, only_known: bool = False) -> MessageEvent:
        """The event for a post that `is_speech`, in the home channel or a public thread of it."""
        text = ""
        if self._settings.read_messages and not self.is_command(home, post.content):
            names = _names(home.guild, post) if "<" in post.content else None
            text = clean_chat(post.content, names, self._library.limits.token_length)
        return MessageEvent(
            chain=home.id,
            guild=home.guild.id,
            channel=post.channel,
            id=post.id,
            author=post.author,
            time=((post.id >> 22) + discord.utils.DISCORD_EPOCH) // 1000,
            text=text,
            revision=round(post.edited.timestamp() * 1000) if post.edited else 0,
            only_known=only_known,
        )


def _names(guild: discord.Guild, post: Post) -> dict[int, str]:
    names = dict(post.mentions)
    for number in map(int, _ROLE_OR_CHANNEL.findall(post.content)):
        if role := guild.get_role(number):
            names[number] = role.name
        elif (channel := guild.get_channel(number)) and audience.is_public(channel):
            names[number] = channel.name
    return names
