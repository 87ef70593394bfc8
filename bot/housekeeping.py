"""What the process does in the background, most of it once a minute."""

import asyncio
import logging
import time
from collections.abc import Awaitable, Callable
from functools import partial
from typing import TYPE_CHECKING

from bot import tuning
from engine.errors import StoreError
from engine.library import maintenance

if TYPE_CHECKING:
    from bot.client import Ravenry

log = logging.getLogger(__name__)

_FIRST, _EVERY, _OFTEN = 5, 60, 1  # seconds
GRACE = 7 * 24 * 3600  # for which a server that removed the bot can invite it back and find everything


def start(bot: Ravenry) -> None:
    """Each chore has a task of its own, so that a long one holds up no other."""
    for chore in (
        partial(maintenance.scrub, bot.library),
        partial(maintenance.rebuild_indexes, bot.library),
        partial(maintenance.retrain_vectors, bot.library),
        partial(erase_departed, bot),
        bot.catch_up.save,
        bot.preferences.load,
    ):
        bot.jobs.spawn(_repeat(bot, chore, _EVERY))
    cache = bot.library.cache
    for brief in (cache.save_builds, partial(tuning.hold_memory, cache, tuning.own_memory())):
        bot.jobs.spawn(_repeat(bot, brief, _OFTEN))


async def _repeat(bot: Ravenry, chore: Callable[[], Awaitable[None]], pause: float) -> None:
    await asyncio.sleep(_FIRST)
    while not bot.is_closed():
        try:
            await chore()
        except StoreError as error:
            log.warning("%s", error)
        except Exception:
            log.exception("A background chore failed, and will run again.")
        await asyncio.sleep(pause)


async def erase_departed(bot: Ravenry) -> None:
    """Compares the servers in the database with Discord's list, which includes those in an outage."""
    await bot.wait_until_ready()
    store, now = bot.library.channels, int(time.time())
    known, departed = await store.known_guilds(), await store.all_departures()
    # Only a connected shard of this process knows where the bot is.
    shards = {number for number, shard in bot.shards.items() if not shard.is_closed()}
    own = {guild for guild in known | departed.keys() if bot.shard_of(guild) in shards}
    absent = {guild for guild in own if bot.get_guild(guild) is None}
    left, returned = absent - departed.keys(), (own - absent) & departed.keys()
    if left or returned:
        await store.change_departures(dict.fromkeys(left, now), returned)
    for guild in left:
        log.info("Server %d has removed the bot. Its data is erased in a week.", guild)
    for guild in absent:
        if now - departed.get(guild, now) >= GRACE and bot.get_guild(guild) is None:
            for channel in bot.preferences.channels_of(guild):
                bot.preferences.drop(channel)
            await bot.library.forget.server(guild)
            log.info("Erased server %d, which removed the bot a week ago.", guild)
