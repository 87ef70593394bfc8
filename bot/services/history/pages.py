"""Reads a channel's or thread's messages, and brings the chain into line with them."""

import asyncio
from collections.abc import AsyncGenerator
from contextlib import suppress
from typing import NamedTuple

import discord
from discord.abc import GuildChannel

from bot import internals
from bot.internals import Post
from bot.services import audience
from bot.services.intake import Intake
from bot.services.transcript import linked
from engine.errors import UserError
from engine.library import DeleteEvent, Library

PAGE = 100
_UNKNOWN_CHANNEL, _UNKNOWN_MESSAGE = 10003, 10008


class NoAccessError(UserError):
    """The bot may not read a channel."""


class Scan(NamedTuple):
    """One pass over a channel and its threads."""

    home: GuildChannel
    newest: int  # in the chain before any page is read; a later one may be in no page
    asked: int = 0  # see `MessageEvent`; without it, only what live learning covers is added


class _Page(NamedTuple):
    posts: list[Post]
    requested: int  # the tick before


async def is_deleted(client: discord.Client, channel: int) -> bool:
    """Ask Discord, as a channel may also be missing because it is hidden."""
    try:
        with suppress(discord.Forbidden):
            await client.fetch_channel(channel)
    except discord.NotFound as error:
        return error.code == _UNKNOWN_CHANNEL
    return False


async def public_threads(home: GuildChannel, active_since: int = 0) -> list[int]:
    """A channel's public threads or a forum's posts, archived ones too, newest first."""
    if not isinstance(home, discord.TextChannel | discord.ForumChannel):
        return []
    threads = [thread for thread in home.threads if not thread.is_private()]
    async for thread in home.archived_threads(limit=None):
        if discord.utils.time_snowflake(thread.archive_timestamp) < active_since:
            break
        threads.append(thread)
    return sorted({each.id for each in threads if (each.last_message_id or 0) >= active_since}, reverse=True)


class HistoryReader:
    def __init__(self, client: discord.Client, library: Library, intake: Intake) -> None:
        self._client, self._learner, self._intake = client, library.learner, intake

    def require_access(self, home: GuildChannel) -> None:
        """Refuse a channel that the bot may not read, which Discord would show as empty."""
        # A new session replaces the cached objects, and the old ones learn of no change.
        guild = self._client.get_guild(home.guild.id)
        current = (guild and guild.get_channel(home.id)) or home
        if not audience.can_read(current, current.guild.me):
            raise NoAccessError(
                "I need the View Channel and Read Message History permissions in this channel, "
                "and Connect if it is a voice channel."
            )

    async def pages(
        self, scan: Scan, place: int, before: int = 0, most: int | None = None
    ) -> AsyncGenerator[list[int]]:
        """Go back in time, and yield each page's ids once its messages are with the learner."""
        size = PAGE if most is None else min(PAGE, most)
        coming = asyncio.create_task(self._fetch(scan, place, before, size))
        try:
            # Only an empty page ends the history: nothing promises that a short one does.
            while (page := await coming) is not None:
                ids = [post.id for post in page.posts]
                if most is not None:
                    most -= len(ids)
                    size = min(PAGE, most)
                if more := bool(ids and size):
                    coming = asyncio.create_task(self._fetch(scan, place, ids[-1], size))
                self._learn(scan, page)
                await self._drop_missing(scan, place, ids, before - 1 if before else max([scan.newest, *ids]))
                if ids:
                    yield ids
                if not more:
                    return
                before = ids[-1]
        finally:
            if not coming.cancel() and not coming.cancelled():
                coming.exception()  # nobody needs that page now, nor its failure

    async def _fetch(self, scan: Scan, place: int, before: int, size: int) -> _Page | None:
        """A page, or None if the place has been deleted."""
        self.require_access(scan.home)
        requested = await self._learner.clock()
        try:
            posts = await internals.history_page(self._client, place, size, before)
        except discord.NotFound:
            return None
        self.require_access(scan.home)
        return _Page(posts, requested)

    def _learn(self, scan: Scan, page: _Page) -> None:
        posts, since = [post for post in page.posts if post.is_speech], self._intake.coverage.since(scan.home)
        for at, post in enumerate(posts):
            only_known = not (scan.asked or 0 < since < post.id)
            event = self._intake.event(scan.home, linked(post, posts[at + 1 : at + 9]), only_known)
            self._learner.submit(event._replace(asked=scan.asked, seen=page.requested))

    async def _drop_missing(self, scan: Scan, place: int, ids: list[int], last: int) -> None:
        """Erase what is stored, but absent from the range that a page covers."""
        missing = await self._learner.known_ids(scan.home.id, place, ids[-1] if ids else 0, last) - set(ids)
        # An empty page may be a permission that was withdrawn this instant.
        ends = {min(missing), max(missing)} if missing and not ids else ()
        if all([await self._is_gone(place, message) for message in ends]):
            for message in missing:
                self._learner.submit(DeleteEvent(scan.home.id, message))

    async def _is_gone(self, place: int, message: int) -> bool:
        try:
            await self._client.get_partial_messageable(place).fetch_message(message)
        except discord.NotFound as error:
            return error.code == _UNKNOWN_MESSAGE
        return False
