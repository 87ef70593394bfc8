"""Reads a channel's or thread's messages, and brings the chain into line with them."""

import asyncio
from collections.abc import AsyncGenerator, Callable, Sequence
from contextlib import suppress
from datetime import datetime
from typing import TYPE_CHECKING, Any

import discord
from discord.abc import GuildChannel

from bot import audience, payloads
from bot.payloads import Payload
from engine.errors import UserError
from engine.library import DeleteEvent

if TYPE_CHECKING:
    from bot.client import Ravenry

PAGE = 100
_UNKNOWN_CHANNEL, _UNKNOWN_MESSAGE = 10003, 10008


def require_history(bot: Ravenry, home: GuildChannel) -> None:
    """Without the permission Discord shows an empty channel, and no error."""
    # A new session replaces the cached objects, and the old ones learn of no change.
    guild = bot.get_guild(home.guild.id)
    current = (guild and guild.get_channel(home.id)) or home
    if not audience.can_read(current, current.guild.me):
        raise UserError(
            "I need the View Channel and Read Message History permissions in this channel, "
            "and Connect if it is a voice channel."
        )


async def is_deleted(bot: Ravenry, channel: int) -> bool:
    """Only Discord's own word counts: a channel may also be missing because it is hidden."""
    try:
        with suppress(discord.Forbidden):
            await bot.http.get_channel(channel)
    except discord.NotFound as error:
        return error.code == _UNKNOWN_CHANNEL
    return False


async def public_threads(bot: Ravenry, home: GuildChannel, active_since: int = 0) -> list[int]:
    """A channel's public threads or a forum's posts, archived ones too, newest first."""
    if not isinstance(home, discord.TextChannel | discord.ForumChannel):
        return []
    latest = {thread.id: thread.last_message_id or 0 for thread in home.threads if not thread.is_private()}
    before = None
    while True:
        listing = await bot.http.get_public_archived_threads(home.id, before=before, limit=PAGE)
        threads = listing["threads"]
        latest |= {int(thread["id"]): int(thread.get("last_message_id") or 0) for thread in threads}
        if not (threads and listing["has_more"]):
            break
        before = threads[-1]["thread_metadata"]["archive_timestamp"]
        if discord.utils.time_snowflake(datetime.fromisoformat(before)) < active_since:
            break
    return sorted((thread for thread, last in latest.items() if last >= active_since), reverse=True)


class Scan:
    """One pass over a channel and its threads. `wanted` says, by id, which messages may be added."""

    def __init__(
        self, bot: Ravenry, home: GuildChannel, newest: int, wanted: Callable[[int], bool], asked: int = 0
    ) -> None:
        self._bot = bot
        self._home = home
        self._newest = newest  # in the chain before any page is read; a later one may be in no page
        self._wanted = wanted
        self._asked = asked  # see `MessageEvent`

    async def pages(self, place: int, before: int = 0, most: int | None = None) -> AsyncGenerator[list[int]]:
        """Goes back in time, and yields each page's ids once its messages are with the learner."""
        size = PAGE if most is None else min(PAGE, most)
        coming = asyncio.create_task(self._fetch(place, before, size))
        try:
            while (page := await coming) is not None:
                ids = [int(data["id"]) for data in page]
                oldest = ids[-1] if len(ids) == size else 0
                if most is not None:
                    most -= len(ids)
                    size = min(PAGE, most)
                if more := bool(oldest and size):
                    coming = asyncio.create_task(self._fetch(place, oldest, size))
                self._learn(page)
                await self._drop_missing(
                    place, ids, oldest, before - 1 if before else max([self._newest, *ids])
                )
                if ids:
                    yield ids
                if not more:
                    return
                before = oldest
        finally:
            if not coming.cancel() and not coming.cancelled():
                coming.exception()  # nobody needs that page now, nor its failure

    async def _fetch(self, place: int, before: int, size: int) -> Sequence[Any] | None:
        """None if the place has been deleted."""
        require_history(self._bot, self._home)
        try:
            # Raw JSON: building discord.py's objects would take longer than learning them.
            page = await self._bot.http.logs_from(place, size, before=before or None)
        except discord.NotFound:
            return None
        require_history(self._bot, self._home)
        return page

    def _learn(self, page: Sequence[Payload]) -> None:
        for data in filter(payloads.is_speech, page):
            only_known = not self._wanted(int(data["id"]))
            lesson = payloads.heard(self._bot, self._home, data, only_known)
            self._bot.library.learner.submit(lesson._replace(asked=self._asked))

    async def _drop_missing(self, place: int, ids: list[int], first: int, last: int) -> None:
        learner = self._bot.library.learner
        missing = await learner.known_ids(place, first, last) - set(ids)
        # A deletion is final, and an empty page may be a permission that was withdrawn this instant.
        if missing and (ids or await self._is_gone(place, max(missing))):
            for message in missing:
                learner.submit(DeleteEvent(self._home.id, message))

    async def _is_gone(self, place: int, message: int) -> bool:
        try:
            await self._bot.http.get_message(place, message)
        except discord.NotFound as error:
            return error.code == _UNKNOWN_MESSAGE
        return False
