import logging

import pytest
import simcord

from bot.client import Ravenry
from config.settings import Settings
from engine.library import load_kernels
from tests.bot.server import Server
from tests.standin import StandIn


@pytest.fixture(scope="session", autouse=True)
def compiled():
    load_kernels()


@pytest.fixture
def overrides():
    """Settings for the bot; a test overrides them by parametrising this."""
    return {}


@pytest.fixture
async def server(library, overrides, caplog):
    """A real bot and a real database, in a simulated server with one channel and no cooldown."""
    bot = Ravenry(Settings(**overrides), library)
    env = simcord.Env(bot, shard_count=bot.shard_count or 1, settle_timeout=120)
    await env.start()
    try:
        made = Server(env)
        await made.open()
        yield made
    finally:
        await bot.jobs.stop()
        await env.shutdown()
    # simcord counts a member's slip as an error too, so bugs are looked for in the log.
    errors = [record for record in caplog.get_records("call") if record.levelno >= logging.ERROR]
    assert not errors


@pytest.fixture(params=["prefix", "slash"])
def do(request, server):
    """Runs a command each way that it can be typed, and returns the answer's text."""
    return getattr(server, request.param)


@pytest.fixture
async def discord():
    async with StandIn() as standin:
        yield standin
        assert standin.unknown == []


@pytest.fixture
def channel(discord):
    return discord.add_channel(discord.add_guild())


@pytest.fixture
def ask(discord, channel):
    async def ask(text, at=channel, **extras):
        return (await discord.ask(at, f"!markov {text}", author=discord.admin, **extras)).text

    return ask
