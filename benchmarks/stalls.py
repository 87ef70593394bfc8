"""How long another server waits while one does something heavy, through the real bot process."""

import asyncio
import gc
import statistics
import tempfile
import time

from benchmarks.common import duration, header, parser_of, row
from benchmarks.staging import Chatter, is_sentence, paced, spread, stock
from engine.keys import DEFAULT
from engine.library import Upload, open_library
from engine.readers import read_path
from engine.vectors.recipe import Recipe
from tests.standin import BotProcess, StandIn


class Trial:
    def __init__(self, discord, data):
        self.discord, self.data, self.chatter = discord, data, Chatter(data)
        self.busy, self.old, self.idle, self.other, self.small = (
            discord.add_channel(discord.add_guild()) for _ in range(5)
        )
        self.files = 0

    async def prepare(self, url):
        """`idle` and `other` both speak from the shared chain."""
        async with open_library(url) as library:
            await library.train(Upload(DEFAULT), read_path(self.data / "novels"))
            await library.vectors.train(DEFAULT, Recipe(epochs=1))
            await stock(library, self.busy, self.chatter.stretch(20_000), learning_since=1)
            for channel in (self.idle, self.other):
                await stock(library, channel, [])
        self.discord.add_history(self.old, self.chatter.texts[:100_000])

    async def ask(self, channel, text, **extras):
        extras = {"author": self.discord.admin, "timeout": 600} | extras
        return await self.discord.ask(channel, f"!markov {text}", **extras)

    async def speak(self, channel, text=""):
        reply = await self.ask(channel, text)
        assert is_sentence(reply), reply.text
        return reply.latency

    async def train(self, channel, name, content):
        reply = await self.ask(channel, "train", attachments={name: content})
        assert ": read as " in reply.text, reply.text
        return reply.latency

    async def small_training(self):
        self.files += 1
        text = "\n".join(f"{self.files} {line}" for line in self.chatter.texts[:500])
        return await self.train(self.small, "small.txt", text.encode())

    async def large_training(self, name):
        await self.train(self.busy, "chat.json.gz", (self.data / "chat" / f"{name}.json.gz").read_bytes())

    async def purge(self):
        said = []
        for number in range(300):
            said.append(await self.discord.say(self.busy, f"{number} {'ha ho ' * 330}"))
            await asyncio.sleep(0.01)
        await self.speak(self.busy)
        await self.discord.bulk_delete(self.busy, [message.id for message in said])
        await self.speak(self.busy)

    async def heavy_requests(self):
        for _ in range(5):
            await self.speak(self.idle, "about lord words=250 n=10 k=12")

    async def history(self):
        posted = await self.ask(self.old, "train history")
        await self.discord.wait_for(
            lambda each: each.id == posted.id and each.text.startswith("Done"), timeout=900
        )

    async def beside(self, name, work):
        started, task = time.perf_counter(), asyncio.create_task(work)
        waits = await paced(40, lambda: self.speak(self.other), task.done)
        row(name, duration(time.perf_counter() - started), *spread(waits))
        task.result()

    async def run(self):
        await self.speak(self.other)
        header("work", "takes", "another server's median", "99th percentile", "worst")
        await self.beside("nothing", asyncio.sleep(5))
        await self.beside("300 long repetitive messages in 3 s, then purged", self.purge())
        await self.beside(
            "`about lord words=250 n=10 k=12` five times, on the same chain", self.heavy_requests()
        )
        await self.beside("`train history`, 100,000 messages", self.history())
        await self.beside("`train`, 88,000 messages", self.large_training("game"))
        alone, crowded = [await self.small_training() for _ in range(9)], []
        large = asyncio.create_task(self.large_training("ubuntu"))
        while not large.done():
            crowded.append(await self.small_training())
        large.result()
        header("a training of 500 lines", "median", "worst")
        for name, seconds in (("alone", alone), ("beside one of 220,000 messages", crowded)):
            row(name, duration(statistics.median(seconds)), duration(max(seconds)))


async def main():
    parser = parser_of(__doc__)
    parser.add_argument("--database", help="an empty PostgreSQL database's URL, in place of SQLite")
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder:
        async with StandIn() as discord:
            url, trial = options.database or f"sqlite:///{folder}/bot.db", Trial(discord, options.data)
            await trial.prepare(url)
            gc.disable()  # the stand-in's own pauses are not the bot's
            async with BotProcess(discord, database_url=url, ready_text="Ready") as bot:
                await bot.until_idle()
                await trial.run()


if __name__ == "__main__":
    asyncio.run(main())
