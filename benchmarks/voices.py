"""What a server's voice, a blend, a member, bans and replies cost, on 2M messages."""

import asyncio
import random
import statistics
import tempfile
import time

from benchmarks.common import data_folder, duration, header, row
from benchmarks.staging import Chatter
from engine.chain.bans import BanList
from engine.keys import ChainKey
from engine.library import Upload, load_kernels, open_library
from engine.options import Request
from engine.readers import Document, read_path
from engine.selection import Part, Scope, Selection

MESSAGES, CHANNELS, SERVER = 2_000_000, 50, 1


async def times(voice, question, items=range(300)):
    """Of the first call, and the median of the rest."""
    seconds = []
    for item in items:
        started = time.perf_counter()
        await voice.ask(lambda own, item=item: question(own, item))
        seconds.append(time.perf_counter() - started)
    return seconds[0], statistics.median(seconds[1:])


def say(voice, _):
    return voice.say(Request())


async def compare(library, data):
    chatter, one, books = Chatter(data), ChainKey("one"), ChainKey("books")
    messages, size = list(chatter.stretch(MESSAGES)), MESSAGES // CHANNELS
    keys = [ChainKey.of_channel(number) for number in range(1, CHANNELS + 1)]
    await library.train(Upload(one, verified=True), [Document("all", "json", iter(messages))])
    await library.train(Upload(books), read_path(data / "novels"))
    for at, key in enumerate(keys):
        await library.train(
            Upload(key, SERVER), [Document("part", "json", iter(messages[at * size :][:size]))]
        )
    words = sorted({word for text in chatter.texts[:50_000] for word in text.split() if word.isalpha()})
    bans, prompts = (
        BanList(frozenset(random.Random(1).sample(words, 1000)), slurs=True),
        chatter.texts[::1000],
    )
    whole, usual = Selection.of(one), BanList(slurs=True)
    server, most = (Selection((Part(tuple(map(Scope, heard)), SERVER),)) for heard in (keys, keys[5:]))
    cases = {
        "a sentence from one chain": (whole, usual, say),
        "the same with 1,000 bans": (whole, bans, say),
        "`@member`": (whole.narrowed(messages[0].author), usual, say),
        "`predict`": (whole, usual, lambda voice, _: voice.predict("of the")),
        "a reply": (whole, usual, lambda voice, at: voice.replies(prompts[at % len(prompts)], Request())),
        "a sentence from 50 channels": (server, usual, say),
        "from 45 of them": (most, usual, say),
        "a sentence from the novels": (Selection.of(books), usual, say),
        "from the novels and the chat, blended": (
            Selection((Part((Scope(books),)), *whole.parts)),
            usual,
            say,
        ),
    }
    header("request", "first", "median", "its index in memory")
    for name, (selection, banned, question) in cases.items():
        spent = await times(library.voice(selection, bans=banned), question)
        row(name, *map(duration, spent), f"{library.memory.loaded()[selection.key].nbytes / 1e6:.0f} MB")


async def main():
    data = data_folder(__doc__)
    load_kernels()
    with tempfile.TemporaryDirectory() as folder:
        async with open_library(f"sqlite:///{folder}/a.db", memory_mb=2000) as library:
            await compare(library, data)


if __name__ == "__main__":
    asyncio.run(main())
