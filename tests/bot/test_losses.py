"""What must not be lost, against the real process."""

import asyncio
import sys

import aiohttp
import pytest
from aiohttp.test_utils import unused_port

from bot.services import departures, outbox
from engine.library import Record
from tests.bot.test_process import eventually, refusal
from tests.standin import BotProcess

pytestmark = pytest.mark.skipif(sys.platform == "win32", reason="the stand-in's process needs POSIX signals")


async def test_short_pages_and_rate_limits_cost_no_history(discord, channel):
    async def read_history():
        started = await discord.ask(channel, "!markov train history", author=discord.admin)
        return (
            await discord.wait_for(lambda each: each.text.startswith("Done"), since=started, timeout=90)
        ).text

    discord.add_history(channel, [f"old message {number}" for number in range(450)])
    port = unused_port()
    async with BotProcess(discord, env={"MARKOV_METRICS": str(port)}, ready_text="Ready"):
        assert "holds 450" in await read_history()
        discord.world.page_size = 60
        discord.fail("GET /channels/*/messages", 429, times=6)
        assert "holds 450" in await read_history()

        async with aiohttp.ClientSession(f"http://127.0.0.1:{port}") as session:
            assert (await session.get("/health")).status == 200
            metrics = await (await session.get("/metrics")).text()
        assert "ravenry_servers 1\n" in metrics and str(channel.guild.id) not in metrics


@pytest.mark.parametrize("host", ["RAILWAY_ENVIRONMENT_NAME", "FLY_APP_NAME"])
async def test_sqlite_is_refused_on_a_disk_that_is_wiped(discord, host):
    assert "mounted volume" in await refusal(discord, env={host: "x"})


async def test_another_applications_database_loses_no_server(server, monkeypatch, caplog):
    store = server.library.channels
    await store.bind(server.bot.application_id + 1)
    await store.change_settings([Record(1, 2 << 22, {})])
    await server.bot.preferences.change_servers([2 << 22], joined=True)
    monkeypatch.setattr(departures, "GRACE", 0)
    await server.bot.departures.check()
    assert 2 << 22 in await store.known_guilds() and "markov bind" in caplog.text
    await store.bind(server.bot.application_id)
    await server.bot.departures.check()
    assert 2 << 22 not in await store.known_guilds()


async def test_a_jump_of_the_clock_does_not_skip_the_week(server, monkeypatch):
    await server.train()
    await server.bot.departures.check()
    server.env.backend.remove_guild(server.guild.id)
    await server.env.settle()
    await server.bot.departures.check()
    monkeypatch.setattr(departures.time, "time", lambda: 4e9)
    await server.bot.departures.check()
    assert await server.knows("raven")


async def test_messages_that_overflowed_the_queue_are_read_again(server, monkeypatch, caplog):
    await server.prefix("learn", "on")
    with monkeypatch.context() as patch:
        patch.setattr("engine.library.learner.MAX_WAITING", 0)
        await server.alice.send(server.channel, "dropped words")
    caplog.clear()
    await server.alice.send(server.channel, "later words")
    await server.bot.catch_up.save()
    await eventually(lambda: server.knows("dropped"))


async def test_a_reply_that_waited_too_long_is_dropped(monkeypatch):
    monkeypatch.setattr(outbox, "LONGEST_WAIT", 0.05)
    box, now = outbox.Outbox(), outbox.time.monotonic()

    async def send():
        async with box.turn(1, now) as in_time:
            await asyncio.sleep(0.1 * in_time)
            return in_time

    assert await asyncio.gather(send(), send(), send()) == [True, False, False]
