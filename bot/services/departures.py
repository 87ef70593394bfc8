"""Erases a server a week after it removes the bot."""

import logging
import time

import discord

from bot.services.preferences import PreferenceBook
from engine.library import Library

log = logging.getLogger(__name__)

GRACE = 7 * 24 * 3600  # for which a server that removed the bot can invite it back and find everything


class Departures:
    def __init__(
        self, client: discord.AutoShardedClient, library: Library, preferences: PreferenceBook
    ) -> None:
        self._client, self._library, self._preferences = client, library, preferences

    async def check(self) -> None:
        """Compare the servers in the database with Discord's list, which includes those in an outage."""
        client, store = self._client, self._library.channels
        await client.wait_until_ready()
        now, known, departed = int(time.time()), await store.known_guilds(), await store.all_departures()
        # Only a connected shard of this process knows where the bot is.
        shards = {number for number, shard in client.shards.items() if not shard.is_closed()}
        own = {
            guild for guild in known | departed.keys() if (guild >> 22) % (client.shard_count or 1) in shards
        }
        absent = {guild for guild in own if client.get_guild(guild) is None}
        left, returned = absent - departed.keys(), (own - absent) & departed.keys()
        if left or returned:
            await store.change_departures(dict.fromkeys(left, now), returned)
        for guild in left:
            log.info("Server %d has removed the bot. Its data is erased in a week.", guild)
        for guild in absent:
            if now - departed.get(guild, now) >= GRACE and client.get_guild(guild) is None:
                for channel in self._preferences.channels_of(guild):
                    self._preferences.drop(channel)
                await self._library.forget.server(guild)
                log.info("Erased server %d, which removed the bot a week ago.", guild)
