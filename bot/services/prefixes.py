"""Tells commands from other messages, by each channel's prefix."""

import re
from functools import lru_cache

import discord
from discord.abc import GuildChannel

from bot.services.preferences import PreferenceBook
from config.settings import Settings
from engine.text.commands import prefix_pattern

_RIGHTS = re.compile(
    r"(?:opt[ -]?(?:out|in)|opt[ -]?out imitation|privacy|mydata|help)[.,;!]*", re.IGNORECASE
)


class Prefixes:
    def __init__(self, client: discord.Client, settings: Settings, preferences: PreferenceBook) -> None:
        self._client, self._settings, self._preferences = client, settings, preferences

    def of(self, home: GuildChannel | None) -> str:
        return self._preferences.of(home).prefix or self._settings.prefix

    def typed(self, home: GuildChannel | None) -> str:
        """What a command starts with there, for replies that name one."""
        return self.of(home) if self._settings.read_messages else "/markov"

    def command_in(self, home: GuildChannel | None, content: str) -> str | None:
        """What follows the prefix in a command, or None if the message is none."""
        own_id = self._client.user.id if self._client.user else 0
        if found := _pattern(self.of(home), own_id).match(content):
            return content[found.end() :].lstrip(",:").strip()
        # A member's rights are within reach without knowing the channel's prefix.
        # Typing the bot's name often completes to its role.
        role = home.guild.self_role if home and content.startswith("<@&") else None
        for prefix in (
            self._settings.prefix,
            f"<@{own_id}>",
            f"<@!{own_id}>",
            *([role.mention] if role else []),
        ):
            found = _pattern(prefix, own_id).match(content)
            if found and _RIGHTS.fullmatch(text := content[found.end() :].lstrip(",:").strip()):
                return text
        return None


@lru_cache(maxsize=1024)
def _pattern(prefix: str, bot_id: int) -> re.Pattern[str]:
    # A mention may come first, which lets the bot read a command without the message-content intent.
    return re.compile(rf"(?:<@!?{bot_id}>\s*|<@&\d+>\s*)?{prefix_pattern(prefix)}", re.IGNORECASE)
