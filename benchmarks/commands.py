"""Every command, through the real bot and the command line, on chains of 2,000, 2M and 20M tokens."""

import asyncio
import statistics
import tempfile
from itertools import islice
from pathlib import Path

from benchmarks.common import data_folder, duration, header, markov, messages_of, row, timed
from benchmarks.staging import stock
from engine.keys import ChainKey
from engine.library.library import open_library
from engine.vectors.recipe import Recipe
from tests.standin import BotProcess, StandIn

SIZES = "2,000", "2M", "20M"
IN_DISCORD = (
    *("", "k=3", "the", "about king", "n=10", "words=200", "k=8", "greedy=yes", "alpha=0.2", "kinng"),
    *("sources", "predict of the", "score it was the first time", "stats", "stats k=2", "similar king"),
    *("analogy he his she", "graph king", "map", "help", "privacy", "settings", "ban zebra", "k=2"),
    *("speakers", "as=Elizabeth", "scene Elizabeth Darcy", "invent"),
)
IN_A_TERMINAL = (
    *(
        "--help",
        "chains",
        "say",
        "say --about king",
        "reply where is the king?",
        "speakers",
        "invent",
        "stats",
        "predict of the",
        "score it was the first time",
    ),
    *("vectors similar king", "graph king -o FILE", "vectors map -o FILE", "vectors export -o FILE"),
    "matrix -k 2 -o FILE",
)


def corpora(data):
    novels = messages_of(data / "novels")
    return list(islice(novels, 45)), novels, messages_of(data / "wiki100m.zip") + messages_of(data / "chat")


async def through_the_bot(discord, places):
    header("`!markov …`: first, then median", *SIZES)
    for command in IN_DISCORD:
        cells = []
        for channel in places:
            first, *rest = [
                (await discord.ask(channel, f"!markov {command}", author=discord.admin, timeout=120)).latency
                for _ in range(3 if command.startswith(("graph", "map")) else 8)
            ]
            cells.append(f"{duration(first)}, {duration(statistics.median(rest))}")
        row(f"`{command}`" if command else "nothing, which first loads the chain", *cells)


def in_a_terminal(folder, places):
    header("`markov …`, whole process", *SIZES)
    for command in IN_A_TERMINAL:
        cells = []
        for channel in places:
            words = command.replace("FILE", str(folder / "out")).split()
            words += [] if command in ("--help", "chains") else ["--channel", channel.id]
            too_small = channel is places[0] and command.startswith("vectors")
            cells.append("" if too_small else duration(timed(lambda w=words: markov(folder / "a.db", *w))[0]))
        row(f"`{command.removesuffix(' -o FILE')}`", *cells)


async def main():
    data = data_folder(__doc__)
    with tempfile.TemporaryDirectory() as folder:
        async with StandIn() as discord:
            url, places = (
                f"sqlite:///{folder}/a.db",
                [discord.add_channel(discord.add_guild()) for _ in SIZES],
            )
            async with open_library(url) as library:
                for channel, messages in zip(places, corpora(data), strict=True):
                    await stock(library, channel, messages)
                    if channel is not places[0]:
                        await library.vectors.train(ChainKey.of_channel(channel.id), Recipe(epochs=1))
            room = {"MARKOV_MEMORY_MB": "600"}
            async with BotProcess(discord, database_url=url, ready_text="Ready", env=room):
                await through_the_bot(discord, places)
        in_a_terminal(Path(folder), places)


if __name__ == "__main__":
    asyncio.run(main())
