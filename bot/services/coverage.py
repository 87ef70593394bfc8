"""Which channels are learned from."""

from typing import NamedTuple

import discord
from discord.abc import GuildChannel

from bot.services.audience import Audience, can_read, chat_channels, is_age_restricted
from bot.services.preferences import PreferenceBook
from config.settings import Settings


class Survey(NamedTuple):
    covered: list[GuildChannel]
    left_out: dict[str, list[GuildChannel]]  # by the reason


class Coverage:
    def __init__(self, settings: Settings, preferences: PreferenceBook) -> None:
        self._settings, self._preferences = settings, preferences

    def since(self, home: GuildChannel) -> int:
        """The message after which live learning covers a channel, or 0.

        Its own switch wins over its server's.
        """
        chosen = self._preferences.of(home)
        if not (chosen.learning_since and self._settings.read_messages):
            return 0
        own = "learning_since" in self._preferences.own(home)
        return chosen.learning_since if own or Audience(home.guild).is_open(home, chosen.everyone) else 0

    def is_covered(self, channel: GuildChannel) -> bool:
        return not self.exclusion(channel, Audience(channel.guild), self._preferences.of(channel).everyone)

    def open_channels(self, guild: discord.Guild) -> list[GuildChannel]:
        audience, role = Audience(guild), self._preferences.of(guild).everyone
        return [channel for channel in chat_channels(guild) if audience.is_open(channel, role)]

    def survey(self, guild: discord.Guild, role: int) -> Survey:
        """What `all` means now, if this role counts as everyone."""
        audience, found = Audience(guild), Survey([], {})
        for channel in chat_channels(guild):
            if reason := self.exclusion(channel, audience, role):
                found.left_out.setdefault(reason, []).append(channel)
            else:
                found.covered.append(channel)
        return found

    def exclusion(self, channel: GuildChannel, audience: Audience, role: int) -> str | None:
        """Why `all` leaves a channel out, if it does."""
        if is_age_restricted(channel):
            return "age-restricted"
        if not audience.is_public(channel, role):
            return "not open to everyone"
        if self._preferences.own(channel).get("learning_since") == 0:
            return "learning was switched off there"
        if not can_read(channel, channel.guild.me):
            return "I need View Channel and Read Message History, and Connect for voice"
        return None
