"""Erases a server a week after it removes the bot."""

import logging
import time

import discord
from discord.ext import commands

from bot.services.preferences import PreferenceBook
from engine.library import Library

log = logging.getLogger(__name__)

GRACE = 7 * 24 * 3600  # for which a server that removed the bot can invite it back and find everything


class Departures:
    """The week is one of the bot's running time, so neither downtime nor a jump of the clock can skip it."""

    def __init__(self, bot: commands.AutoShardedBot, library: Library, preferences: PreferenceBook) -> None:
        self._bot, self._library, self._preferences = bot, library, preferences
        self._checked = time.monotonic()
        self._asked: dict[int, tuple[float, bool]] = {}
        self._warned = False

    async def check(self) -> None:
        """Compare the servers in the database with Discord's list, which includes those in an outage."""
        bot, store = self._bot, self._library.channels
        await bot.wait_until_ready()
        known, departed = await store.known_guilds(), await store.all_departures()
        # Only a connected shard of this process knows where the bot is.
        shards = {number for number, shard in bot.shards.items() if not shard.is_closed()}
        own = {guild for guild in known | departed.keys() if (guild >> 22) % (bot.shard_count or 1) in shards}
        present = {guild for guild in own if bot.get_guild(guild)}
        passed, self._checked = round(time.monotonic() - self._checked), time.monotonic()
        if not await self._is_own_database(len(present), len(own - departed.keys())):
            return
        newly = [guild for guild in present if not self._preferences.of_server(guild).joined]
        await self._preferences.change_servers(newly, joined=True)
        absent = {guild for guild in own - present if not await self._has_commands_alone(guild)}
        waited = {guild: departed[guild] + passed if guild in departed else 0 for guild in absent}
        if waited or (own & departed.keys()):
            await store.change_departures(waited, (own - absent) & departed.keys())
        for guild in absent - departed.keys():
            log.info("Server %d has removed the bot. Its data is erased in a week.", guild)
        for guild in absent:
            if waited[guild] >= GRACE and bot.get_guild(guild) is None:
                for channel in self._preferences.channels_of(guild):
                    self._preferences.drop(channel)
                await self._library.forget.server(guild)
                await self._preferences.load()
                log.info("Erased server %d, which removed the bot a week ago.", guild)

    async def claim_new_database(self) -> None:
        """Tie an empty database to this application, before any server can store something."""
        if not await self._library.channels.known_guilds():
            await self._is_own_database(0, 0)

    async def _is_own_database(self, present: int, expected: int) -> bool:
        """A database that belongs to no application yet goes to one whose bot is in most of its servers."""
        store, application = self._library.channels, self._bot.application_id or 0
        bound = await store.application()
        if not bound and (2 * present > expected or not expected):
            await store.bind(bound := application)
        if bound != application and not self._warned:
            self._warned = True
            log.warning(
                "The database seems to belong to another Discord application, so no server is erased for "
                "lacking this bot. Correct DISCORD_TOKEN, or move the database with: markov bind %d",
                application,
            )
        return bound == application

    async def _has_commands_alone(self, guild: int) -> bool:
        """Whether it has installed the commands without the bot's user, which the gateway never lists."""
        if self._preferences.of_server(guild).joined:
            return False
        if guild not in self._asked or time.monotonic() - self._asked[guild][0] > GRACE / 7:
            try:
                await self._bot.tree.fetch_commands(guild=discord.Object(guild))
                self._asked[guild] = time.monotonic(), True
            except discord.Forbidden, discord.NotFound:
                self._asked[guild] = time.monotonic(), False
        return self._asked[guild][1]

    async def note_command(self, guild: int) -> None:
        """A command has come from a server that the bot's user is not in."""
        self._asked[guild] = time.monotonic(), True
        if self._preferences.of_server(guild).joined:
            await self._preferences.change_servers([guild], joined=False)
