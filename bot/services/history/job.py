"""`train history`: a job that keeps its place in the database, and so outlives the process."""

import asyncio
import logging
import time
from contextlib import aclosing, suppress
from dataclasses import asdict, dataclass

import discord
from discord.abc import GuildChannel

from bot.services.history.pages import HistoryReader, Scan, is_deleted, public_threads
from bot.services.jobs import Job, Jobs, persistently
from bot.services.prefixes import Prefixes
from bot.services.progress import Progress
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
    limit: int | None
    read: int = 0
    thread: int = 0  # being read; 0 for the channel itself, which comes first
    before: int = 0  # the oldest message read there


def reading_notice(typed: str, state: str) -> str:
    return (
        f"{state}\n-# I am learning from this channel's past messages. `{typed} optout` keeps yours out; "
        f"`{typed} train cancel` stops me."
    )


@dataclass
class HistoryJobs:
    """Begins and resumes the jobs, and holds what they share."""

    client: discord.Client
    library: Library
    prefixes: Prefixes
    jobs: Jobs
    reader: HistoryReader

    def __post_init__(self) -> None:
        self._resuming = asyncio.Lock()  # or a start with many servers would take every connection

    async def run(self, home: GuildChannel, bookmark: Bookmark) -> None:
        job = HistoryJob(self, home, bookmark)
        await self.library.channels.begin_job(job.record)
        await job.run()

    async def resume(self, guild: discord.Guild) -> None:
        async with self._resuming:
            for job in await self.library.channels.jobs_of(guild.id):
                home = guild.get_channel(job.channel)
                if home and Job.HISTORY not in self.jobs.running(home.id):
                    log.info("Resuming the history of channel %d.", home.id)
                    self.jobs.start(
                        home.id, Job.HISTORY, HistoryJob(self, home, Bookmark(**job.fields)).run()
                    )


class HistoryJob:
    def __init__(self, shared: HistoryJobs, home: GuildChannel, bookmark: Bookmark) -> None:
        self._shared = shared
        self._home = home
        self._bookmark = bookmark
        self._state = "Waiting for this server's other channels to be read…"
        self._saved = bookmark.read, time.monotonic()

    @property
    def record(self) -> Record:
        return Record(self._home.id, self._home.guild.id, asdict(self._bookmark))

    async def run(self) -> None:
        shared, bookmark = self._shared, self._bookmark
        await Progress(shared.client, shared.jobs, bookmark.report_channel, bookmark.report_message).follow(
            self._work(),
            lambda: reading_notice(shared.prefixes.typed(self._home), self._state),
            cancelled="Stopped reading history.",
        )

    async def _work(self) -> str:
        library = self._shared.library
        try:
            async with library.limiter.turn(Job.HISTORY, self._home.guild.id, _AT_ONCE):
                await persistently(self._read)
                self._state = f"Read {counted(self._bookmark.read, 'message')}. Indexing…"
                await library.prepare(ChainKey.of_channel(self._home.id))
        finally:
            if not self._shared.jobs.stopping:
                with suppress(StoreError):  # then it resumes at the next start
                    await library.channels.end_job(self._home.id)
        state = await library.summary(ChainKey.of_channel(self._home.id))
        return (
            f"Done: I read {counted(self._bookmark.read, 'message')}, and this channel's chain now holds "
            f"{state.messages if state else 0:,}.\n-# Bots, commands and members who opted out are left out. "
            f"`{self._shared.prefixes.typed(self._home)} optout` erases yours."
        )

    async def _read(self) -> None:
        shared, home, bookmark = self._shared, self._home, self._bookmark
        shared.reader.require_access(home)
        self._state = "Reading history…"
        newest, asked = await shared.library.learner.begin_history(home.id, home.guild.id)
        scan = Scan(home, newest, asked)
        # A forum has no messages of its own.
        if not bookmark.thread and hasattr(home, "history"):
            await self._read_place(scan, home.id)
        threads = await public_threads(home)
        for thread in threads:
            if not bookmark.thread or thread < bookmark.thread:
                bookmark.thread, bookmark.before = thread, 0
            if thread == bookmark.thread:
                await self._read_place(scan, thread)
        await self._save()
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
                self._state = f"Reading history: {counted(bookmark.read, 'message')} so far…"
                read, when = self._saved
                if bookmark.read - read >= _SAVE_MESSAGES or time.monotonic() - when > _SAVE_SECONDS:
                    await self._save()

    async def _save(self) -> None:
        library = self._shared.library
        await library.learner.flush()
        if refusal := library.learner.refusals.get(self._home.id):
            raise UserError(f"I stopped reading history. {refusal}")
        if not await library.channels.advance_job(self.record):
            raise UserError("Another copy of the bot has finished or stopped reading this history.")
        self._saved = self._bookmark.read, time.monotonic()
