"""Makes up for downtime, of which Discord replays nothing."""

import asyncio
import logging
from contextlib import aclosing
from functools import partial

import discord
from discord.abc import GuildChannel

from bot.services.audience import chat_channels
from bot.services.coverage import Coverage
from bot.services.history.pages import HistoryReader, Scan, public_threads
from bot.services.jobs import Jobs, persistently
from bot.services.preferences import PreferenceBook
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
        client: discord.Client,
        library: Library,
        coverage: Coverage,
        preferences: PreferenceBook,
        jobs: Jobs,
        reader: HistoryReader,
    ) -> None:
        self._learner, self._coverage, self._preferences = library.learner, coverage, preferences
        self._client, self._jobs, self._reader = client, jobs, reader
        self._heard: dict[int, int] = {}  # for each channel without a gap, its newest message
        self._tasks: dict[int, asyncio.Task[None]] = {}
        self._requests = asyncio.Semaphore(2)  # leaves most of Discord's rate limit to replies

    def note(self, channel: int, message: int) -> None:
        if channel in self._heard:
            self._heard[channel] = message

    def start_fresh(self, channel: int) -> None:
        """Learning has just been switched on, so nothing is missing."""
        self._heard.setdefault(channel, 0)

    def lose_track(self, guild: int) -> None:
        if task := self._tasks.pop(guild, None):
            task.cancel()
        for channel in self._preferences.channels_of(guild):
            self._heard.pop(channel, None)

    def start(self, guild: discord.Guild) -> None:
        self.lose_track(guild.id)
        read = [
            each
            for each in chat_channels(guild)
            if self._preferences.of(each).has_read or self._coverage.since(each)
        ]
        if read and self._client.intents.message_content:
            self._tasks[guild.id] = self._jobs.spawn(self._catch_up(read))

    async def save(self) -> None:
        """Store the marks, and read again wherever the learner has lost a message."""
        heard = dict(self._heard)
        await self._learner.flush()
        gaps, self._learner.gaps = self._learner.gaps, set()
        for guild in {self._preferences[channel].guild for channel in gaps}:
            if found := self._client.get_guild(guild):
                self.start(found)
        await self._preferences.mark_heard({channel: heard[channel] for channel in heard.keys() - gaps})

    async def _catch_up(self, channels: list[GuildChannel]) -> None:
        for home in channels:
            try:
                async with self._requests:
                    if not self._preferences.of(home).has_read:
                        await persistently(partial(self._preferences.change, home, has_read=True))
                    self._heard[home.id] = await persistently(partial(self._read, home))
            except UserError, discord.HTTPException:
                log.warning("Channel %d cannot catch up: the bot needs Read Message History there.", home.id)

    async def _read(self, home: GuildChannel) -> int:
        """Returns the id up to which nothing is missing now."""
        self._reader.require_access(home)
        stored, _ = await self._learner.begin_history(home.id, home.guild.id)
        newest = stored
        chosen = self._preferences.of(home)
        since = self._coverage.since(home)
        mark = max(chosen.heard_until, since) if since else newest
        places = [home.id] if hasattr(home, "history") else []
        # Without learning, what is newer than the chain is of no use.
        start = 0 if since else newest + 1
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
