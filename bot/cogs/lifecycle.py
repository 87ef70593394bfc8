"""Follows servers, channels and threads as they come and go."""

import logging
from functools import partial

import discord
from discord.abc import GuildChannel
from discord.ext import commands

from bot import internals
from bot.services.departures import Departures
from bot.services.history.catch_up import CatchUp
from bot.services.history.job import HistoryJobs, job_key
from bot.services.history.pages import is_deleted
from bot.services.jobs import Jobs, persistently
from bot.services.preferences import PreferenceBook
from bot.services.retention import Retention
from engine.keys import ChainKey
from engine.library import Library

log = logging.getLogger(__name__)


class Lifecycle(commands.Cog):
    def __init__(
        self,
        client: discord.Client,
        library: Library,
        preferences: PreferenceBook,
        jobs: Jobs,
        catch_up: CatchUp,
        history: HistoryJobs,
        retention: Retention,
        departures: Departures,
    ) -> None:
        self._client, self._library, self._preferences = client, library, preferences
        self._jobs, self._catch_up, self._history = jobs, catch_up, history
        self._retention, self._departures = retention, departures
        self._foreign: set[int] = set()  # channels that exist, though not in this process's servers
        self._seen: dict[int, discord.Guild] = {}

    @commands.Cog.listener()
    async def on_shard_connect(self, shard: int) -> None:
        """Allow for the events that a new session has missed: perhaps a server's removal."""
        for guild in self._client.guilds:
            if guild.shard_id == shard:
                self._catch_up.lose_track(guild.id)
                # A session replaces the object of each server that it lists, and keeps the others.
                if self._seen.get(guild.id) is guild:
                    internals.remove_guild(self._client, guild.id)
                self._seen[guild.id] = guild

    @commands.Cog.listener("on_guild_join")
    @commands.Cog.listener()
    async def on_guild_available(self, guild: discord.Guild) -> None:
        self._seen[guild.id] = guild
        self._catch_up.start(guild)
        known = self._preferences.channels_of(guild.id)
        if self._client.intents.message_content and any(self._preferences[each].has_read for each in known):
            await persistently(partial(self._retention.confine_vectors, guild))
            await persistently(partial(self._history.resume, guild))
        for channel in known:
            if not guild.get_channel(channel) and await persistently(
                partial(is_deleted, self._client, channel)
            ):
                await self._erase(channel)

    @commands.Cog.listener()
    async def on_guild_unavailable(self, guild: discord.Guild) -> None:
        self._catch_up.lose_track(guild.id)

    @commands.Cog.listener()
    async def on_guild_remove(self, guild: discord.Guild) -> None:
        """Stop the server's jobs. Its data stays for a week, in case it invites the bot back."""
        self._seen.pop(guild.id, None)
        self._catch_up.lose_track(guild.id)
        for key in (job_key(guild), *(channel.id for channel in guild.channels)):
            await self._jobs.cancel(key)
        await persistently(partial(self._claim_chains, guild))

    async def _claim_chains(self, guild: discord.Guild) -> None:
        """The trainer does not know which server a channel is in, and this is the last chance to see."""
        for channel in guild.channels:
            if await self._library.summary(ChainKey.of_channel(channel.id)):
                await self._preferences.change(channel)

    @commands.Cog.listener()
    async def on_ready(self) -> None:
        await persistently(self.settle_unclaimed)

    async def settle_unclaimed(self) -> None:
        """Give each chain from `markov train --channel` its server, or erase it if its channel is gone."""
        await self._client.wait_until_ready()
        for channel in [each.key.channel for each in await self._library.chains(0) if each.key.channel]:
            if isinstance(found := self._client.get_channel(channel), GuildChannel):
                await self._preferences.change(found)
                await self._library.channels.claim({channel: found.guild.id})
            elif channel not in self._foreign:
                self._foreign.add(channel)
                if await is_deleted(self._client, channel):
                    await self._erase(channel)

    @commands.Cog.listener()
    async def on_interaction(self, interaction: discord.Interaction) -> None:
        if (
            interaction.guild_id
            and self._client.is_ready()
            and not self._client.get_guild(interaction.guild_id)
        ):
            await persistently(partial(self._departures.note_command, interaction.guild_id))

    @commands.Cog.listener()
    async def on_guild_channel_create(self, channel: GuildChannel) -> None:
        self._catch_up.start_fresh(channel.id)

    @commands.Cog.listener("on_guild_role_update")
    @commands.Cog.listener("on_guild_channel_update")
    async def on_permissions_change(self, _: object, changed: GuildChannel | discord.Role) -> None:
        await persistently(partial(self._retention.confine_vectors, changed.guild))

    @commands.Cog.listener()
    async def on_guild_channel_delete(self, channel: GuildChannel) -> None:
        if await self._has_chain(channel.id) or self._preferences[channel.id].guild:
            await self._erase(channel.id)

    @commands.Cog.listener()
    async def on_raw_thread_delete(self, event: discord.RawThreadDeleteEvent) -> None:
        if self._preferences[event.parent_id].has_read:
            await persistently(
                partial(self._library.forget.thread, ChainKey.of_channel(event.parent_id), event.thread_id)
            )

    async def _has_chain(self, channel: int) -> bool:
        return await persistently(partial(self._library.summary, ChainKey.of_channel(channel))) is not None

    async def _erase(self, channel: int) -> None:
        self._preferences.drop(channel)
        await self._jobs.cancel(channel)
        await persistently(partial(self._library.forget.channel, channel))
        log.info("Erased channel %d, which was deleted.", channel)
