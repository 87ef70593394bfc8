"""Kills the trainer and the bot at random moments, and checks what the database holds afterwards."""

import asyncio
import os
import random
import re
import subprocess
import sys
import time
from collections import Counter
from contextlib import suppress
from pathlib import Path

from engine.errors import NoChainError
from engine.keys import DEFAULT
from engine.library.library import open_library
from engine.store import changes
from tests.corpora import babble, sentences_of
from tests.library.helpers import key_of
from tests.standin import BotProcess, StandIn
from tests.standin.process import PROJECT

LINES = 20_000  # in a file, so that storing and indexing it take long enough to be hit


def marked_file(mark):
    return "\n".join(f"{mark} {line}" for line in babble(LINES, 500)).encode()


async def census(url, key):
    """How many lines start with each word. The index, however it was left, must agree with the messages."""
    async with open_library(url) as library:
        if library.database.is_sqlite:
            async with library.database.reading() as reader:
                assert (await reader.connection.exec_driver_sql("PRAGMA integrity_check")).scalar() == "ok"
        with suppress(NoChainError):
            async with library.cache.open(key_of(key)) as loaded:
                state, indexed = loaded.members[key_of(key)].state, Counter(sentences_of(loaded.chain))
            pages = changes.added(library.database, state)
            stored = Counter([text.decode() async for page in pages for text in page.bodies])
            assert stored == indexed and stored.total() == state.messages
            return Counter(text.split()[0] for text in stored.elements())
    return Counter()


class Ledger:
    """What each mark's count may be: either of two while an order is unconfirmed, and then one."""

    def __init__(self, url):
        self._url = url
        self.allowed = {}
        self._erased = set()

    def order(self, mark, count):
        self.allowed[mark] = self.allowed.get(mark, {0}) | {count}

    def confirm(self, mark, count):
        self.allowed[mark] = {count}
        if not count:
            self._erased.add(mark)

    def held(self, count):
        return [mark for mark, counts in self.allowed.items() if counts == {count}]

    def check_bytes(self):
        if self._url.startswith("sqlite"):
            file = Path(self._url.removeprefix("sqlite:///"))
            # In another process, as closing the file here would drop this one's SQLite locks on it.
            data = subprocess.run(["cat", file, f"{file}-wal"], capture_output=True).stdout
            assert data or not self._erased
            assert not self._erased & {mark.decode() for mark in re.findall(rb"zq\d+x", data)}

    async def audit(self, key):
        self.check_bytes()
        found = await census(self._url, key)
        for mark, counts in self.allowed.items():
            assert found[mark] in counts, (mark, found[mark], counts)
            self.allowed[mark] = {found[mark]}
        return found


async def kill_trainers(url, folder, kills, seed):
    rng, ledger, done, number = random.Random(seed), Ledger(url), 0, 10**6  # above a bot's marks
    env, usual = os.environ | {"DATABASE_URL": url, "PYTHONPATH": str(PROJECT)}, {}
    while done < kills:
        number += 1
        held = ledger.held(LINES)
        if len(held) > rng.randint(1, 4):
            mark, count = rng.choice(held), 0
            command = "forget", "--file", f"{mark}.txt"
        else:
            mark, count = f"zq{number}x", LINES
            (folder / f"{mark}.txt").write_bytes(marked_file(mark))
            command = "train", f"{mark}.txt", "--format", "lines"
        ledger.order(mark, count)
        started, quiet = time.monotonic(), asyncio.subprocess.DEVNULL
        process = await asyncio.create_subprocess_exec(
            sys.executable, "-m", "trainer", *command, cwd=folder, env=env, stdout=quiet, stderr=quiet
        )
        # The first third of a run is imports.
        patience = usual[count] * rng.uniform(0.3, 1.2) if count in usual else None
        with suppress(TimeoutError):
            await asyncio.wait_for(process.wait(), patience)
        with suppress(ProcessLookupError):
            process.kill()
        assert await process.wait() in (0, -9)
        if process.returncode:
            done += 1
        else:
            usual[count] = time.monotonic() - started
            ledger.confirm(mark, count)
        await ledger.audit(DEFAULT)


class Crowd:
    """A channel in which people talk, delete, opt out, upload and forget, all at once."""

    def __init__(self, discord, url, rng):
        self.discord, self.rng, self.ledger = discord, rng, Ledger(url)
        self.channel = discord.add_channel(discord.add_guild())
        self.standing = {}  # by mark, the messages that the channel shows and that the bot may learn
        self.deleted = set()
        self._number = 0

    def _mark(self):
        self._number += 1
        return f"zq{self._number}x"

    async def ask(self, text, author=None, **extras):
        author = author or self.discord.admin
        return await self.discord.ask(self.channel, f"!markov {text}", author=author, **extras)

    async def audit(self):
        found = await self.ledger.audit(self.channel.id)
        assert set(found.values()) <= {1, LINES}
        # A delete that the bot missed takes effect when it catches up.
        for mark in self.deleted:
            self.ledger.order(mark, 0)

    async def talk(self):
        while True:
            marks, guest = [self._mark() for _ in range(20)], self.discord.add_user("guest")
            for mark in marks:
                self.standing[mark] = await self.discord.say(self.channel, f"{mark} was said", author=guest)
            await self.ask("optin")  # answers once all that was heard is stored
            for mark in marks:
                self.ledger.confirm(mark, 1)
            leaving = self.rng.random() < 0.3
            for mark in marks if leaving else marks[:3]:
                self.ledger.order(mark, 0)
                message = self.standing.pop(mark)
                if not leaving:
                    self.deleted.add(mark)
                    await self.discord.delete(self.channel, message.id)
            if leaving:
                assert "opted out" in (await self.ask("optout", guest)).text
                for mark in marks:
                    self.ledger.confirm(mark, 0)

    async def upload(self):
        while True:
            if held := self.ledger.held(LINES)[1:]:
                self.ledger.order(held[0], 0)
                assert "Erased" in (await self.ask(f"forget file={held[0]}.txt")).text
                self.ledger.confirm(held[0], 0)
            mark = self._mark()
            self.ledger.order(mark, LINES)
            reply = await self.ask("train format=lines", attachments={f"{mark}.txt": marked_file(mark)})
            assert f"{LINES:,} messages" in reply.text
            self.ledger.confirm(mark, LINES)


async def kill_bots(url, kills, seed):
    rng = random.Random(seed)
    async with StandIn() as discord:
        crowd = Crowd(discord, url, rng)
        async with BotProcess(discord, database_url=url, ready_text="Ready") as bot:
            await crowd.ask("settings cooldown=0")
            await crowd.ask("learn on")
            for _ in range(kills):
                tasks = [asyncio.create_task(work) for work in (crowd.talk(), crowd.upload())]
                await asyncio.wait(tasks, timeout=rng.uniform(0.05, 3.5))
                await bot.kill()
                for task in tasks:
                    task.cancel()
                    with suppress(asyncio.CancelledError):
                        await task
                await crowd.audit()
                await bot.start()
            asked = await crowd.ask("train history")
            await discord.wait_for(lambda message: message.text.startswith("Done"), since=asked)
            found = await census(url, crowd.channel.id)
    assert crowd.standing and all(found[mark] == 1 for mark in crowd.standing)
    assert not any(found[mark] for mark in crowd.deleted)
