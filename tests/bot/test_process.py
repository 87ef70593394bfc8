"""The real process, against the stand-in for Discord. A start takes seconds, so each test tells a story."""

import asyncio
import math
import sqlite3
import sys
from contextlib import closing

import pytest

from engine.library.library import open_library
from tests.bot.server import BOOK
from tests.standin import BotExited, BotProcess, StandIn
from tests.standin.process import PROJECT
from tests.standin.world import TOKEN

pytestmark = pytest.mark.skipif(sys.platform == "win32", reason="the stand-in's process needs POSIX signals")


async def eventually(check):
    async with asyncio.timeout(60):
        while not await check():
            await asyncio.sleep(0.05)


def holds(ask, count):
    async def check():
        return f"\n{count:,} message" in await ask("stats")

    return check


async def test_a_life_with_a_restart(discord, channel, ask, database_url, tmp_path):
    async with BotProcess(discord, database_url=database_url, ready_text="Ready") as bot:
        assert "oauth2/authorize" in bot.log and "Registered the slash commands" in bot.log
        await ask("settings cooldown=0")
        assert "built-in sample" in await ask("")

        (tmp_path / "book.txt").write_bytes(BOOK)
        trainer = await asyncio.create_subprocess_exec(
            *(sys.executable, "-m", "trainer", "train", "book.txt"),
            cwd=tmp_path,
            env={"DATABASE_URL": database_url, "PYTHONPATH": str(PROJECT)},
        )
        assert await trainer.wait() == 0
        assert "raven" in await ask("the raven k=3")

        await ask("learn on")
        discord.fail("POST /channels/*/messages", 429)
        await discord.say(channel, "zebras like quiet mornings")
        assert (await ask("zebras")).startswith("zebras like")

        discord.fail("POST /channels/*/messages", 403)
        assert "Discord refused me" in await ask("zebras")

        discord.drop_connections()
        await discord.say(channel, "owls like loud nights")
        assert (await ask("owls", timeout=60)).startswith("owls like")

        await ask("train", attachments={"five.txt": b"This sentence has five words"})
        assert (await bot.terminate())[0] == 0
        assert not any(secret in bot.log for secret in (TOKEN, "zebras", "Traceback"))

        await bot.start()
        assert "Registered" not in bot.log
        assert (await ask("This k=1")).startswith("This sentence")
        assert (await ask("zebras")).startswith("zebras like")


async def test_catching_up_after_a_crash_and_after_a_lost_session(discord, channel, ask, database_url):
    doomed, thread = discord.add_channel(channel.guild), discord.add_thread(channel)
    leaving = discord.add_channel(discord.add_guild())
    discord.add_history(channel, ["before learning"])
    async with BotProcess(discord, database_url=database_url) as bot:
        await ask("settings cooldown=0")
        await ask("learn on")
        await ask("train", at=doomed, attachments={"book.txt": BOOK})
        await ask("learn on", at=leaving)
        edited, deleted = await discord.say(channel, "first draft"), await discord.say(channel, "a regret")
        await ask("optin")  # waits for the store
        await bot.kill()

        discord.add_history(channel, [f"missed number {number}" for number in range(450)])
        discord.add_history(thread, ["threaded words"])
        await discord.edit(channel, edited.id, "second version")
        await discord.delete(channel, deleted.id)
        discord.remove_channel(doomed)
        discord.remove_guild(leaving.guild)
        await bot.start()
        await eventually(holds(ask, 452))
        for word in ("before", "draft", "regret"):
            assert "don't know" in await ask(word)
        assert (await ask("second")).startswith("second version")
        await bot.wait_for_log(f"Erased channel {doomed.id}")
        await bot.wait_for_log(f"Server {leaving.guild.id} has removed the bot")

        discord.drop_connections(resumable=False)
        await discord.say(channel, "unheard words")
        await bot.wait_until_ready()
        await eventually(holds(ask, 453))


async def test_history_resumes_after_a_stop_and_then_reconciles(discord, channel, ask, database_url):
    archived, doomed = (discord.add_thread(channel, archived=True) for _ in range(2))
    emptied = discord.add_thread(channel)
    discord.add_history(channel, [f"old message {number}" for number in range(4500)])
    for thread, text in ((archived, "archived words"), (doomed, "doomed words"), (emptied, "lonely words")):
        discord.add_history(thread, [text])
    held = discord.fail(f"GET /channels/{channel.id}/threads/*", 429, times=10**6, retry_after=0.1)
    async with BotProcess(discord, database_url=database_url) as bot:
        await ask("settings cooldown=0")
        await ask("train history")
        await eventually(lambda: asyncio.sleep(0, held.remaining < 10**6))
        assert (await bot.terminate())[0] == 0

        held.remaining = 0
        await bot.start()
        done = await discord.wait_for(lambda message: message.text.startswith("Done"))
        assert "read 4,507 messages" in done.text and "holds 4,503" in done.text

        (first, *_), (second, *_) = channel.history.page(2, after=0)
        channel.history.delete(first)
        channel.history.edit(second, "rewritten")
        emptied.history.delete(emptied.history.page(1)[0][0])
        del discord.world.channels[doomed.id]
        channel.guild.channels.remove(doomed)
        again = await discord.ask(channel, "!markov train history", author=discord.admin)
        done = await discord.wait_for(lambda message: message.text.startswith("Done"), since=again)
        assert "holds 4,500" in done.text
        assert (await ask("rewritten")).startswith("rewritten")

        discord.fail("GET /channels/*/messages", 403, times=math.inf)
        again = await discord.ask(channel, "!markov train history", author=discord.admin)
        assert "Read Message History" in (await discord.wait_for(lambda each: each.edited, since=again)).text


async def refusal(discord, **options):
    with pytest.raises(BotExited) as stopped:
        async with BotProcess(discord, **options):
            pass
    assert stopped.value.code == 1
    (sentence,) = [line for line in stopped.value.log.splitlines() if " INFO " not in line]
    return sentence


@pytest.mark.parametrize(
    ("options", "expected"),
    [
        ({"token": ""}, "Set DISCORD_TOKEN"),
        ({"token": "wrong.token"}, "Discord refused DISCORD_TOKEN"),
        ({"env": {"MARKOV_MEMORY_MB": "lots"}}, "MARKOV_MEMORY_MB"),
        ({"env": {"MARKOV_SHARDS": "2-3", "MARKOV_SHARD_COUNT": "3"}}, "MARKOV_SHARDS"),
        ({"env": {"DYNO": "worker.1"}}, "add PostgreSQL"),
    ],
)
async def test_a_bad_setting_gets_one_sentence(discord, options, expected):
    assert expected in await refusal(discord, **options)


async def test_a_missing_intent_gets_one_sentence():
    async with StandIn(content_intent=False) as discord:
        assert "Message Content Intent" in await refusal(discord)


async def test_a_wrong_key_or_a_newer_database_gets_one_sentence(discord, tmp_path):
    url = f"sqlite:///{tmp_path}/bot.db"
    async with open_library(url, "the right key, long enough"):
        pass
    wrong = {"MARKOV_ENCRYPTION_KEY": "another key, long enough"}
    assert "another key" in await refusal(discord, database_url=url, env=wrong)
    with closing(sqlite3.connect(tmp_path / "bot.db")) as database, database:
        database.execute("UPDATE ravenry_version SET version_num = '9999'")
    assert "newer release" in await refusal(discord, database_url=url)


async def test_it_goes_on_answering_after_cancelling_a_request_that_met_the_global_limit(
    discord, channel, ask
):
    held = discord.fail(f"GET /channels/{channel.id}/*", 429, retry_after=600)
    held.is_global = True
    async with BotProcess(discord):
        await ask("train history")
        await eventually(lambda: asyncio.sleep(0, not held.remaining))
        await asyncio.sleep(0.2)
        await ask("train cancel")
        assert "sample" in await ask("")
