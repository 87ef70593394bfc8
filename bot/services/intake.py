"""Turns a message into what the engine learns: live, edited or from history alike."""

import re
import time

import discord
from discord.abc import GuildChannel

from bot.internals import Post
from bot.services.audience import Audience
from bot.services.coverage import Coverage
from bot.services.preferences import PreferenceBook
from bot.services.prefixes import Prefixes
from config.settings import Settings
from engine.library import Library, MessageEvent
from engine.text.chat import clean_chat
from engine.text.commands import is_command
from engine.text.links import GIF_LINK

_ROLE_OR_CHANNEL = re.compile(r"<(?:@&|#)(\d{1,19})>")


class Intake:
    def __init__(
        self,
        library: Library,
        settings: Settings,
        preferences: PreferenceBook,
        prefixes: Prefixes,
        coverage: Coverage,
    ) -> None:
        self._library, self._settings, self._preferences = library, settings, preferences
        self._prefixes, self.coverage = prefixes, coverage
        self.submit = library.learner.submit

    def learns(self, home: GuildChannel, message: int) -> bool:
        """Whether live learning covers a message of this channel."""
        return 0 < self.coverage.since(home) < message

    def is_command(self, home: GuildChannel | None, content: str) -> bool:
        """Whether it is a command, to this bot or evidently to another."""
        prefixes = self._prefixes
        return is_command(content, prefixes.of(home)) or prefixes.command_in(home, content) is not None

    def event(self, home: GuildChannel, post: Post, only_known: bool = False) -> MessageEvent:
        """The event for a post that `is_speech`, in the home channel or a public thread of it."""
        chosen, text = self._preferences.of(home), ""
        sent = ((post.id >> 22) + discord.utils.DISCORD_EPOCH) // 1000
        unwanted = post.author in chosen.blocked or bool(chosen.keep and sent < time.time() - chosen.keep)
        # What is stored already stays as it is, unless it was edited.
        if (
            self._settings.read_messages
            and not self.is_command(home, post.content)
            and not (unwanted and post.edited)
        ):
            names = _names(home.guild, post) if "<" in post.content else None
            text = clean_chat(post.content, names, self._library.limits.token_length)
            if (
                chosen.gifs
                and "https://" in post.content
                and (gif := GIF_LINK.search(clean_chat(post.content, keep_gifs=True)))
            ):
                text = f"{text}\n{gif[0]}".lstrip()
        return MessageEvent(
            chain=home.id,
            guild=home.guild.id,
            channel=post.channel,
            id=post.id,
            author=post.author,
            time=sent,
            text=text,
            revision=round(post.edited.timestamp() * 1000) if post.edited else 0,
            only_known=only_known or unwanted,
            reply_to=post.reply_to or next(iter(dict(post.mentions)), 0),
        )


def _names(guild: discord.Guild, post: Post) -> dict[int, str]:
    names = dict(post.mentions)
    for number in map(int, _ROLE_OR_CHANNEL.findall(post.content)):
        if role := guild.get_role(number):
            names[number] = role.name
        elif (channel := guild.get_channel(number)) and Audience(guild).is_public(channel):
            names[number] = channel.name
    return names
