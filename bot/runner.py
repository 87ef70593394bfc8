"""Starts the bot, keeps it running and stops it."""

import asyncio
import logging
import re
from functools import partial

import aiohttp
import discord

from bot import runtime
from bot.client import Ravenry
from config.errors import SettingsError
from config.settings import Settings
from engine.errors import UserError
from engine.library import open_library, precompile
from engine.limits import Limits

log = logging.getLogger(__name__)

_PORTAL = "https://discord.com/developers/applications"
_BAD_TOKEN = f"Discord refused DISCORD_TOKEN; copy a new one from your application's Bot page at {_PORTAL}."
_NO_INTENT = (
    f"Switch on Message Content Intent on your application's Bot page at {_PORTAL}, "
    "or set MARKOV_READ_MESSAGES=false to run on slash commands alone."
)
_CLOSE_CODES = {
    4004: _BAD_TOKEN,
    4010: "Discord refused the shards; correct MARKOV_SHARDS and MARKOV_SHARD_COUNT.",
    4011: "Discord wants more shards; raise MARKOV_SHARD_COUNT, or remove it.",
}
_CLOSING = 1.0  # seconds; discord.py may take five after an invalidated session


async def serve(settings: Settings) -> None:
    """Runs until it is cancelled. A failure that the operator can mend is a SettingsError or a UserError."""
    token = _token(settings)
    if settings.would_lose_data:
        raise SettingsError(
            "This host wipes its disk, which would lose a SQLite database; "
            "add PostgreSQL and set DATABASE_URL to its address."
        )
    limits = Limits(**runtime.host_limits() | settings.limits)
    async with open_library(
        settings.database_url, settings.encryption_key, limits, settings.memory_mb
    ) as library:
        bot = Ravenry(settings, library)
        try:
            await _connect(bot, token)
        finally:
            stopping = asyncio.create_task(bot.jobs.stop()), asyncio.create_task(bot.close())
            await asyncio.wait(stopping, timeout=_CLOSING)


def _token(settings: Settings) -> str:
    token = settings.discord_token
    if not token:
        raise SettingsError(
            f"Set DISCORD_TOKEN in .env to the token on your application's Bot page at {_PORTAL}."
        )
    if not re.fullmatch(r"[!-~]+", token):
        raise SettingsError("DISCORD_TOKEN holds a space or a stray character; paste the token alone.")
    return token


async def _connect(bot: Ravenry, token: str) -> None:
    try:
        await bot.login(token)
        # Asked first, because a host that restarts a failing bot would use up its daily connections.
        flags = bot.application_flags
        granted = flags.gateway_message_content or flags.gateway_message_content_limited
        if bot.intents.message_content and not granted:
            raise SettingsError(_NO_INTENT)
        log.info("Invite the bot to a server: %s", bot.invite_link)
        log.info("Preparing the engine. The first start takes longest.")
        await precompile()
        runtime.after_start()
        _start_chores(bot)
        await bot.connect()
    except discord.LoginFailure:
        raise SettingsError(_BAD_TOKEN) from None
    except discord.PrivilegedIntentsRequired:
        raise SettingsError(_NO_INTENT) from None
    except discord.ConnectionClosed as error:
        other = f"Discord closed the connection with code {error.code}; start the bot again."
        raise UserError(_CLOSE_CODES.get(error.code, other)) from None
    except discord.HTTPException, discord.GatewayNotFound, aiohttp.ClientError, TimeoutError:
        raise UserError("Discord cannot be reached; check the network and start the bot again.") from None


def _start_chores(bot: Ravenry) -> None:
    for chore, pause in (
        *bot.library.chores(),
        (bot.departures.check, 60),
        (bot.catch_up.save, 60),
        (bot.preferences.load, 60),
        (partial(runtime.hold_memory, bot.library, runtime.own_memory()), 1),
    ):
        bot.jobs.repeat(chore, pause)
