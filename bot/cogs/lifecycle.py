"""Follows servers, channels and threads as they come and go."""

import asyncio
import logging
from functools import partial
from typing import TYPE_CHECKING, Any

import discord
from discord.abc import GuildChannel
from discord.ext import commands

from bot.history.job import Bookmark, HistoryJob
from bot.history.pages import is_deleted
from bot.jobs import persistently
from engine.keys import ChainKey

if TYPE_CHECKING:
    from bot.client import Ravenry

log = logging.getLogger(__name__)


class Lifecycle(commands.Cog):
    def __init__(self, bot: Ravenry) -> None:
        self._bot = bot
        self._resuming = asyncio.Lock()

    async def cog_load(self) -> None:
        parsers = self._bot._connection.parsers
        parse_ready = parsers["READY"]

        def begin_session(data: Any) -> None:
            """A new session, unlike a resumed one, has missed events: perhaps a server's removal."""
            listed = {int(guild["id"]) for guild in data["guilds"]}
            for guild in self._bot.guilds:
                if guild.shard_id == data["shard"][0]:
                    self._bot.catch_up.lose_track(guild.id)
                    if guild.id not in listed:  # discord.py would keep it for ever
                        parsers["GUILD_DELETE"]({"id": guild.id})
            parse_ready(data)

        parsers["READY"] = begin_session

    @commands.Cog.listener("on_guild_join")
    @commands.Cog.listener()
    async def on_guild_available(self, guild: discord.Guild) -> None:
        bot = self._bot
        bot.catch_up.start(guild)
        known = bot.preferences.channels_of(guild.id)
        if bot.settings.read_messages and any(bot.preferences[channel].has_read for channel in known):
            await persistently(partial(self._resume_history, guild))
        for channel in known:
            if guild.get_channel(channel) is None and await persistently(partial(is_deleted, bot, channel)):
                await self._erase(channel)

    async def _resume_history(self, guild: discord.Guild) -> None:
        bot = self._bot
        async with self._resuming:  # or a start with many servers would take every connection
            for job in await bot.library.channels.jobs_of(guild.id):
                home = guild.get_channel(job.channel)
                if home and "history" not in bot.jobs.running(home.id):
                    log.info("Resuming the history of channel %d.", home.id)
                    bot.jobs.start(home.id, "history", HistoryJob(bot, home, Bookmark(**job.fields)).run())

    @commands.Cog.listener()
    async def on_guild_unavailable(self, guild: discord.Guild) -> None:
        self._bot.catch_up.lose_track(guild.id)

    @commands.Cog.listener()
    async def on_guild_remove(self, guild: discord.Guild) -> None:
        """`housekeeping` erases it a week later."""
        self._bot.catch_up.lose_track(guild.id)
        for channel in guild.channels:
            await self._bot.jobs.cancel(channel.id)
        await persistently(partial(self._claim_chains, guild))

    async def _claim_chains(self, guild: discord.Guild) -> None:
        """The trainer does not know which server a channel is in, and this is the last chance to see."""
        for channel in guild.channels:
            if await self._bot.library.summary(ChainKey.of_channel(channel.id)):
                await self._bot.preferences.change(channel)

    @commands.Cog.listener()
    async def on_guild_channel_delete(self, channel: GuildChannel) -> None:
        if await self._has_chain(channel.id) or self._bot.preferences[channel.id].guild:
            await self._erase(channel.id)

    @commands.Cog.listener()
    async def on_raw_thread_delete(self, event: discord.RawThreadDeleteEvent) -> None:
        if self._bot.preferences[event.parent_id].has_read:
            await persistently(
                partial(
                    self._bot.library.forget.thread, ChainKey.of_channel(event.parent_id), event.thread_id
                )
            )

    async def _has_chain(self, channel: int) -> bool:
        return (
            await persistently(partial(self._bot.library.summary, ChainKey.of_channel(channel))) is not None
        )

    async def _erase(self, channel: int) -> None:
        self._bot.preferences.drop(channel)
        await self._bot.jobs.cancel(channel)
        await persistently(partial(self._bot.library.forget.channel, channel))
        log.info("Erased channel %d, which was deleted.", channel)
