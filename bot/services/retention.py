"""Takes out what may no longer be kept: chat past its age, and closed channels in a server's vectors."""

import time

import discord

from bot.services.coverage import Coverage
from bot.services.preferences import PreferenceBook
from engine.library import Library


class Retention:
    def __init__(
        self, client: discord.Client, library: Library, preferences: PreferenceBook, coverage: Coverage
    ) -> None:
        self._client, self._library, self._preferences, self._coverage = (
            client,
            library,
            preferences,
            coverage,
        )

    async def expire(self, server: int | None = None) -> None:
        """Erase the chat that is older than its `keep`: in one server, or in all."""
        for chain in await self._library.chains(server):
            channel = self._client.get_channel(chain.key.channel)
            if isinstance(channel, discord.abc.GuildChannel):
                keep = self._preferences.of(channel).keep
            else:
                keep = self._preferences.of_server(chain.server).keep if chain.key.name else 0
            if keep:
                await self._library.forget.expired(chain.key, int(time.time()) - keep)

    async def confine_vectors(self, guild: discord.Guild) -> None:
        open_ids = frozenset(channel.id for channel in self._coverage.open_channels(guild))
        await self._library.vectors.confine(guild.id, open_ids)
