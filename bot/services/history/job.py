"""`train history`: a job that keeps its place in the database, and so outlives the process."""

import asyncio
import logging
import math
import time
from contextlib import aclosing, suppress
from dataclasses import asdict, dataclass, field
from functools import partial

import discord
from discord.abc import GuildChannel

from bot.gate import Gate
from bot.markdown import channel_list
from bot.services.audience import home_of
from bot.services.coverage import Coverage
from bot.services.history.pages import HistoryReader, NoAccessError, Scan, is_deleted, public_threads
from bot.services.jobs import Job, Jobs, persistently
from bot.services.preferences import PreferenceBook, Scope
from bot.services.prefixes import Prefixes
from bot.services.progress import Progress
from engine.chain.bans import bans_of
from engine.errors import StoreError, UserError
from engine.keys import ChainKey
from engine.library import Library, Record
from engine.reports import counted

log = logging.getLogger(__name__)

_AT_ONCE = 2  # channels of one server
# The place is saved after this many messages or seconds. Saving waits for the store, which bounds the queue.
_SAVE_MESSAGES, _SAVE_SECONDS = 4000, 5


@dataclass
class Bookmark:
    report_channel: int
    report_message: int
    limit: int | None  # for each channel
    read: int = 0  # in the channel that is being read
    thread: int = 0  # being read; 0 for the channel itself, which comes first
    before: int = 0  # the oldest message read there
    asked: int = 0  # see `MessageEvent`
    channels: list[int] = field(default_factory=list)  # of a whole server's job
    done: int = 0  # of those
    total: int = 0  # messages read in those


def job_key(scope: Scope) -> int:
    """An old server's first channel has the server's own id."""
    return -scope.id if isinstance(scope, discord.Guild) else scope.id


def reading_notice(typed: str, scope: Scope, state: str) -> str:
    whose = "the open channels'" if isinstance(scope, discord.Guild) else "this channel's"
    return (
        f"{state}\n-# I am learning from {whose} past messages. `{typed} optout` keeps yours out; "
        f"`{typed} train cancel` stops me."
    )


@dataclass
class HistoryJobs:
    """Begins and resumes the jobs, and holds what they share."""

    client: discord.Client
    library: Library
    preferences: PreferenceBook
    prefixes: Prefixes
    coverage: Coverage
    jobs: Jobs
    reader: HistoryReader

    def __post_init__(self) -> None:
        self._resuming = asyncio.Lock()  # or a start with many servers would take every connection

    async def run(self, scope: Scope, bookmark: Bookmark) -> None:
        job = HistoryJob(self, scope, bookmark)
        await self.library.channels.begin_job(job.record)
        await job.run()

    async def resume(self, guild: discord.Guild) -> None:
        async with self._resuming:
            for job in await self.library.channels.jobs_of(guild.id):
                scope = guild if job.channel < 0 else guild.get_channel(job.channel)
                if scope and Job.HISTORY not in self.jobs.running(job.channel):
                    log.info("Resuming the history of %d.", scope.id)
                    self.jobs.start(
                        job.channel, Job.HISTORY, HistoryJob(self, scope, Bookmark(**job.fields)).run()
                    )

    async def cancel(self, scope: Scope) -> list[Job]:
        """Stop every job of a channel, or a server's own, for good."""
        stopped = await self.jobs.cancel(job_key(scope))
        await self.library.channels.end_job(job_key(scope))
        return stopped


class HistoryJob:
    def __init__(self, shared: HistoryJobs, scope: Scope, bookmark: Bookmark) -> None:
        self._shared, self._scope, self._bookmark = shared, scope, bookmark
        self._guild = scope.id if isinstance(scope, discord.Guild) else scope.guild.id
        self._typed = shared.prefixes.typed(home_of(shared.client.get_channel(bookmark.report_channel)))
        self._state = "Waiting for this server's other channels to be read…"
        self._saved = bookmark.read, time.monotonic()
        self._began: tuple[float, float] | None = None  # when, and how far along

    @property
    def record(self) -> Record:
        return Record(job_key(self._scope), self._guild, asdict(self._bookmark))

    async def run(self) -> None:
        shared, bookmark = self._shared, self._bookmark
        gate = Gate(bans_of(shared.preferences.of(self._scope).ban_list))
        await Progress(
            shared.client, shared.jobs, gate, bookmark.report_channel, bookmark.report_message
        ).follow(
            self._work(),
            lambda: reading_notice(self._typed, self._scope, self._state),
            "Stopped reading history.",
        )

    async def _work(self) -> str:
        library, scope, bookmark = self._shared.library, self._scope, self._bookmark
        try:
            async with library.limiter.turn(Job.HISTORY, self._guild, _AT_ONCE):
                if isinstance(scope, discord.Guild):
                    outcome = await self._read_server()
                else:
                    await self._read_channel(scope)
                    state = await library.summary(ChainKey.of_channel(scope.id))
                    held = state.messages if state else 0
                    outcome = (
                        f"I read {counted(bookmark.read, 'message')}, and this channel's chain now holds "
                        f"{held:,}."
                    )
        finally:
            if not self._shared.jobs.stopping:
                with suppress(StoreError):  # then it resumes at the next start
                    await library.channels.end_job(job_key(scope))
        return (
            f"Done: {outcome}\n-# Bots, commands and members who opted out are left out. "
            f"`{self._typed} optout` erases yours."
        )

    async def _read_server(self) -> str:
        shared, bookmark = self._shared, self._bookmark
        for channel in bookmark.channels[bookmark.done :]:
            # A new session replaces the cached objects, and a channel may have been closed meanwhile.
            guild = shared.client.get_guild(self._guild)
            if guild and (home := guild.get_channel(channel)) and shared.coverage.is_covered(home):
                with suppress(NoAccessError, discord.Forbidden):
                    await self._read_channel(home)
            bookmark.total, bookmark.done = bookmark.total + bookmark.read, bookmark.done + 1
            bookmark.read = bookmark.thread = bookmark.before = 0
            await persistently(self._save)
        outcome = f"I read {counted(bookmark.total, 'message')} in {counted(bookmark.done, 'channel')}."
        if guild := shared.client.get_guild(self._guild):
            left_out = shared.coverage.survey(guild, shared.preferences.of(guild).everyone).left_out.values()
            covered = filter(None, map(guild.get_channel, bookmark.channels))
            outcome += f"\n-# Covered: {channel_list(covered, 35)}"
            outcome += f"\n-# Left out: {channel_list(each for group in left_out for each in group)}"
        return outcome

    async def _read_channel(self, home: GuildChannel) -> None:
        await persistently(partial(self._read, home))
        await self._shared.library.prepare(ChainKey.of_channel(home.id))

    async def _read(self, home: GuildChannel) -> None:
        shared, bookmark = self._shared, self._bookmark
        shared.reader.require_access(home)
        newest, now = await shared.library.learner.begin_history(home.id, home.guild.id)
        bookmark.asked = bookmark.asked or now
        scan = Scan(home, newest, bookmark.asked)
        # A forum has no messages of its own.
        if not bookmark.thread and hasattr(home, "history"):
            await self._read_place(scan, home.id)
        threads = await public_threads(home)
        for thread in threads:
            if not bookmark.thread or thread < bookmark.thread:
                bookmark.thread, bookmark.before = thread, 0
            if thread == bookmark.thread:
                await self._read_place(scan, thread)
        await self._save(home.id)
        for thread in await shared.library.channels.threads_read(home.id) - set(threads):
            if await is_deleted(shared.client, thread):
                await shared.library.forget.thread(ChainKey.of_channel(home.id), thread)

    async def _read_place(self, scan: Scan, place: int) -> None:
        bookmark = self._bookmark
        left = None if bookmark.limit is None else bookmark.limit - bookmark.read
        if left == 0:
            return
        async with aclosing(self._shared.reader.pages(scan, place, bookmark.before, left)) as pages:
            async for ids in pages:
                bookmark.read, bookmark.before = bookmark.read + len(ids), ids[-1]
                self._state = self._status(scan.home)
                read, when = self._saved
                if bookmark.read - read >= _SAVE_MESSAGES or time.monotonic() - when > _SAVE_SECONDS:
                    await self._save(scan.home.id)

    def _status(self, home: GuildChannel) -> str:
        """The time left supposes that channels are alike in size, and each as busy all its life."""
        bookmark, count = self._bookmark, len(self._bookmark.channels) or 1
        now = discord.utils.time_snowflake(discord.utils.utcnow())
        within = 1.0 if bookmark.thread else (now - bookmark.before) / max(1, now - home.id)
        done = (bookmark.done + min(1.0, max(within, bookmark.read / (bookmark.limit or math.inf)))) / count
        since, first = self._began = self._began or (time.monotonic(), done)
        status = f"Reading history: {counted(bookmark.total + bookmark.read, 'message')} so far"
        if count > 1:
            status += f", in channel {bookmark.done + 1} of {count}"
        if first < done < 1:
            minutes = math.ceil((time.monotonic() - since) * (1 - done) / (done - first) / 60)
            status += f"; about {counted(minutes, 'minute')} left"
        return status + "…"

    async def _save(self, channel: int = 0) -> None:
        library = self._shared.library
        await library.learner.flush()
        if refusal := library.learner.refusals.get(channel):
            raise UserError(f"I stopped reading history. {refusal}")
        if not await library.channels.advance_job(self.record):
            raise UserError("Another copy of the bot has finished or stopped reading this history.")
        self._saved = self._bookmark.read, time.monotonic()
