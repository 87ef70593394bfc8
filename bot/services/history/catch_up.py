"""Makes up for downtime, of which Discord replays nothing."""

import asyncio
import logging
from contextlib import aclosing
from functools import partial

import discord
from discord.abc import GuildChannel

from bot.services.history.pages import HistoryReader, Scan, public_threads
from bot.services.jobs import Jobs, persistently
from bot.services.preferences import PreferenceBook
from config.settings import Settings
from engine.errors import UserError
from engine.library import Library

log = logging.getLogger(__name__)

# Edits and deletes are looked for this far behind the last message heard: whichever ends first.
_RECENT_MESSAGES = 200
_RECENT_SPAN = 24 * 3600 * 1000 << 22  # a day, in ids


class CatchUp:
    """A channel's `heard_until` moves only while it has no gap, so a crash never hides one."""

    def __init__(
        self,
        library: Library,
        settings: Settings,
        preferences: PreferenceBook,
        jobs: Jobs,
        reader: HistoryReader,
    ) -> None:
        self._learner, self._settings, self._preferences = library.learner, settings, preferences
        self._jobs, self._reader = jobs, reader
        self._heard: dict[int, int] = {}  # for each channel without a gap, its newest message
        self._tasks: dict[int, asyncio.Task[None]] = {}
        self._requests = asyncio.Semaphore(2)  # leaves most of Discord's rate limit to replies

    def note(self, channel: int, message: int) -> None:
        if channel in self._heard:
            self._heard[channel] = message

    def start_fresh(self, channel: int) -> None:
        """Learning has just been switched on, so nothing is missing."""
        self._heard[channel] = 0

    def lose_track(self, guild: int) -> None:
        if task := self._tasks.pop(guild, None):
            task.cancel()
        for channel in self._preferences.channels_of(guild):
            self._heard.pop(channel, None)

    def start(self, guild: discord.Guild) -> None:
        self.lose_track(guild.id)
        preferences = self._preferences
        read = [channel for channel in preferences.channels_of(guild.id) if preferences[channel].has_read]
        if read and self._settings.read_messages:
            self._tasks[guild.id] = self._jobs.spawn(self._catch_up(guild, read))

    async def save(self) -> None:
        heard = dict(self._heard)
        await self._learner.flush()
        await self._preferences.mark_heard(heard)

    async def _catch_up(self, guild: discord.Guild, channels: list[int]) -> None:
        for home in filter(None, map(guild.get_channel, channels)):
            try:
                async with self._requests:
                    self._heard[home.id] = await persistently(partial(self._read, home))
            except UserError, discord.HTTPException:
                log.warning("Channel %d cannot catch up: the bot needs Read Message History there.", home.id)

    async def _read(self, home: GuildChannel) -> int:
        """Returns the id up to which nothing is missing now."""
        self._reader.require_access(home)
        stored, _ = await self._learner.begin_history(home.id, home.guild.id)
        newest = stored
        chosen = self._preferences.of(home)
        mark = max(chosen.heard_until, chosen.learning_since) if chosen.learning_since else newest
        places = [home.id] if hasattr(home, "history") else []
        # Without learning, what is newer than the chain is of no use.
        start = 0 if chosen.learning_since else newest + 1
        for place in places + await public_threads(home, mark - _RECENT_SPAN):
            behind = 0
            async with aclosing(self._reader.pages(Scan(home, stored), place, start)) as pages:
                async for ids in pages:
                    newest = max(newest, ids[0])
                    behind += sum(message <= mark for message in ids)
                    await self._learner.flush()
                    if behind >= _RECENT_MESSAGES or ids[-1] < mark - _RECENT_SPAN:
                        break
        return newest
