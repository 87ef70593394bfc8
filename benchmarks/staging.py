"""What the benchmarks of the real bot process share: stocked channels and paced traffic."""

import asyncio
import random
import re
import time
from itertools import count, cycle, islice

from benchmarks.common import duration, messages_of, percentile
from engine.keys import ChainKey
from engine.library import Record, Upload, open_library
from engine.messages import Message
from engine.readers import Document
from engine.text.commands import is_command

_ids = count(1 << 40)
_AFTER_A_MENTION = re.compile(r"(?i)\W*(help|privacy|opt|my ?data)").match


class Chatter:
    """Real chat, and as much more as is needed: the first half of one message with the second of another."""

    def __init__(self, data):
        self.real = messages_of(data / "chat")
        # A command is not learned, and would count as lost. After a mention, "help" is one.
        texts = (message.text for message in self.real)
        self.texts = [text for text in texts if not is_command(text) and not _AFTER_A_MENTION(text)]
        self.rng = random.Random(1)

    def __call__(self):
        first, second = (text.split() for text in self.rng.choices(self.texts, k=2))
        return " ".join(first[: (len(first) + 1) // 2] + second[len(second) // 2 :])

    def stretch(self, length):
        """Consecutive real messages under new ids. Past the whole of them, the texts are made up."""
        start = self.rng.randrange(max(1, len(self.real) - length))
        for at, real in enumerate(islice(cycle(self.real), start, start + length)):
            text = real.text if at < len(self.real) else self()
            yield Message(text, id=next(_ids), author=real.author, time=real.time)


async def stock(library, channel, messages, **settings):
    """Trains a channel's chain, and lifts its cooldown."""
    upload = Upload(ChainKey.of_channel(channel.id), channel.guild.id, verified=True)
    await library.train(upload, [Document("stock", "json", iter(messages))])
    await library.channels.change_settings([Record(channel.id, channel.guild.id, {"cooldown": 0} | settings)])


async def stored_messages(url):
    async with open_library(url) as library:
        return sum(chain.messages for chain in await library.chains())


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


def is_sentence(reply):
    """Only a commanded sentence has buttons, so any refusal or error lacks them."""
    return bool(reply.request.get("components"))
