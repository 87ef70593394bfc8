"""Starts the bot, keeps it running and stops it."""

import asyncio
import logging
import re
from collections.abc import Awaitable, Callable
from contextlib import suppress
from functools import partial

import aiohttp
import discord

from bot import internals, runtime
from bot.client import Ravenry
from bot.metrics import serve_metrics
from config.errors import SettingsError
from config.settings import Settings
from engine.errors import StoreError, UserError
from engine.library import Maintenance, compile_all, is_compiled, load_kernels, open_library
from engine.limits import Limits

log = logging.getLogger(__name__)

_PORTAL = "https://discord.com/developers/applications"
_BAD_TOKEN = f"Discord refused DISCORD_TOKEN; copy a new one from your application's Bot page at {_PORTAL}."
_NO_INTENT = (
    f"Switch on Message Content Intent on your application's Bot page at {_PORTAL}, "
    "or set MARKOV_READ_MESSAGES=false to run on slash commands alone. A bot with 10,000 users keeps "
    "the intent only by passing Discord's review, which it must apply for there."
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
    if problem := settings.storage_problem:
        raise SettingsError(problem)
    limits = Limits(**runtime.limits_for(runtime.host_megabytes()) | settings.limits)
    async with open_library(
        settings.database_url, settings.encryption_key, limits, settings.memory_mb, settings.disk_mb
    ) as library:
        bot = Ravenry(settings, library)
        try:
            async with serve_metrics(bot, library, settings.metrics):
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
        for key in await bot.library.unshared_chat():
            log.warning("The chat in chain %s is silent until you run: markov share %s --server ID", key, key)
        if is_compiled():
            await _compile(bot)
        else:  # it takes a while, in which commands are told so
            bot.compiled.clear()
            bot.jobs.spawn(_compile(bot))
        _start_chores(bot)
        await bot.connect()
    except discord.LoginFailure:
        raise SettingsError(_BAD_TOKEN) from None
    except discord.PrivilegedIntentsRequired:
        raise SettingsError(_NO_INTENT) from None
    except discord.ConnectionClosed as error:
        other = f"Discord closed the connection with code {error.code}; start the bot again."
        raise UserError(_CLOSE_CODES.get(error.code, other)) from None
    except aiohttp.ClientSSLError:
        raise UserError(
            "The secure connection to Discord failed, as its certificate could not be verified; check this "
            "host's "
            "clock, its CA certificates (SSL_CERT_FILE) and any proxy."
        ) from None
    except discord.HTTPException, discord.GatewayNotFound, aiohttp.ClientError, TimeoutError:
        raise UserError("Discord cannot be reached; check the network and start the bot again.") from None


async def _compile(bot: Ravenry) -> None:
    try:
        if not is_compiled():
            await compile_all(at_once=runtime.host_megabytes() >= 1000)
        await asyncio.to_thread(load_kernels)
    except Exception:
        log.exception("Compiling ahead failed, so each command compiles what it needs.")
    bot.compiled.set()
    runtime.after_start()
    bot.jobs.repeat(
        partial(runtime.hold_memory, bot.library, runtime.own_memory() - bot.library.memory.nbytes), 1
    )
    log.info("The engine is ready.")
    bot.jobs.spawn(_preload(bot))


async def _preload(bot: Ravenry) -> None:
    with suppress(StoreError):
        await bot.library.preload(bot.serves)
    await bot.wait_until_ready()
    runtime.after_start()


def _start_chores(bot: Ravenry) -> None:
    chores: list[tuple[Callable[[], Awaitable[object]], float]] = [
        *Maintenance(bot.library).chores(),
        (partial(internals.lift_abandoned_limit, bot), 1),
        (bot.lifecycle.settle_unclaimed, 60),
        (bot.retention.expire, 600),
        (bot.departures.check, 60),
        (bot.catch_up.save, 60),
        (bot.preferences.load, 60),
    ]
    for chore, pause in chores:
        bot.jobs.repeat(chore, pause)
