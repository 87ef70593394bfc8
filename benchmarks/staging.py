"""What the benchmarks of the real bot process share: stocked channels and paced traffic."""

import asyncio
import random
import time
from itertools import count

from benchmarks.common import duration, messages_of, percentile
from engine.keys import ChainKey
from engine.library.library import open_library
from engine.messages import Message
from engine.readers import Document
from engine.store import chains, channels

_ids = count(1 << 40)


class Chatter:
    """Real chat, and as much more as is needed: the first half of one message with the second of another."""

    def __init__(self, data):
        self.real = [message.text for message in messages_of(data / "chat")]
        self._words = [text.split() for text in self.real]
        self.rng = random.Random(1)

    def __call__(self):
        first, second = self.rng.choices(self._words, k=2)
        return " ".join(first[: (len(first) + 1) // 2] + second[len(second) // 2 :])

    def messages(self, authors):
        return (Message(self(), id=next(_ids), author=author, time=1) for author in authors)


async def stock(library, channel, messages):
    """Trains a channel's chain, and lifts its cooldown."""
    await library.train(
        ChainKey.of_channel(channel.id), [Document("stock", "json", iter(messages))], channel.guild.id, True
    )
    record = channels.Record(channel.id, channel.guild.id, {"cooldown": 0})
    await library.channels.change_settings([record])


async def stored_messages(url):
    async with open_library(url) as library:
        return sum(chain.messages for chain in await chains.listing(library.database))


async def paced(rate, act, until):
    """Starts `act` at a steady rate, whether or not earlier ones have ended, and returns their results."""
    started, tasks = time.perf_counter(), []
    while not until():
        while len(tasks) < rate * (time.perf_counter() - started):
            tasks.append(asyncio.create_task(act()))
        await asyncio.sleep(0.001)
    return await asyncio.gather(*tasks)


def after(seconds):
    end = time.perf_counter() + seconds
    return lambda: time.perf_counter() > end


def spread(latencies):
    """The median, the 99th percentile and the worst."""
    return [duration(percentile(latencies, share)) for share in (0.5, 0.99, 1)]
