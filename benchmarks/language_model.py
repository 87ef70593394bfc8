"""Kneser-Ney perplexity beside KenLM, whose `lmplz` and `query` must be on the PATH."""

import asyncio
import json
import re
import subprocess
import tempfile
from itertools import count
from pathlib import Path

from benchmarks.common import data_folder, duration, header, markov, messages_of, row, timed
from engine.keys import DEFAULT
from engine.library.library import open_library
from engine.selection import Selection


def kenlm(data, folder, k):
    arpa = folder / "model.arpa"
    estimate = [
        "lmplz",
        "-o",
        str(k + 1),
        "-S",
        "300M",
        "-T",
        folder,
        "--text",
        data / "train.txt",
        "--arpa",
        arpa,
    ]
    subprocess.run(estimate, check=True, capture_output=True)
    with (data / "test.txt").open() as text:
        said = subprocess.run(["query", "-v", "summary", arpa], stdin=text, check=True, capture_output=True)
    return float(re.search(rb"Perplexity including OOVs:\s+(\S+)", said.stdout)[1])


async def in_process(data, database, k):
    """All that the command does once Python has imported its libraries."""
    async with open_library(f"sqlite:///{database}") as library:
        return await library.voice(Selection.of(DEFAULT)).perplexity(
            messages_of(data / "test.txt", "lines"), k
        )


def main():
    data, numbers = data_folder(__doc__) / "lm", count()
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        training, _ = timed(
            lambda: markov(folder / f"{next(numbers)}.db", "train", data / "train.txt", "--format", "lines")
        )
        print(f"`markov train`, once for every k: {duration(training)}")
        header("k", "perplexity", "KenLM's", "KenLM", "`markov perplexity`", "with `train`", "less start-up")
        for k in (1, 2, 4):
            command = "perplexity", data / "test.txt", "-k", k, "--format", "lines", "--json"
            ours, printed = timed(lambda command=command: markov(folder / "0.db", *command), 5)
            inside, _ = timed(lambda k=k: asyncio.run(in_process(data, folder / "0.db", k)), 5)
            theirs, reference = timed(lambda k=k: kenlm(data, folder, k), 5)
            times = (f"{duration(each)} ({theirs / each:.1f}x)" for each in (ours, ours + training, inside))
            row(k, f"{json.loads(printed)['perplexity']:.2f}", f"{reference:.2f}", duration(theirs), *times)


if __name__ == "__main__":
    main()
