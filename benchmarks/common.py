"""What the benchmarks share: their argument, corpora, timing and table rows."""

import argparse
import gc
import os
import statistics
import subprocess
import sys
import time
from pathlib import Path

from engine.readers import read_path


def parser_of(description):
    parser = argparse.ArgumentParser(description=description)
    parser.add_argument("data", type=Path, help="the folder that holds novels/, chat/, lm/ and wiki100m.zip")
    return parser


def data_folder(description):
    return parser_of(description).parse_args().data.resolve()


def messages_of(path, format="auto"):
    return [message for document in read_path(path, format) for message in document.messages]


def timed(work, runs=3):
    """The median seconds of several runs, and the last result."""
    seconds, result = [], None
    for _ in range(runs):
        result = None
        gc.collect()
        started = time.perf_counter()
        result = work()
        seconds.append(time.perf_counter() - started)
    return statistics.median(seconds), result


def each(work, items):
    """The mean seconds of one call."""
    return timed(lambda: [work(item) for item in items], 1)[0] / len(items)


def python(*arguments, database=None):
    """Runs a whole Python process, with bytecode cached as in any installation, and returns its output."""
    env = {name: value for name, value in os.environ.items() if name != "PYTHONDONTWRITEBYTECODE"}
    env |= {"DATABASE_URL": f"sqlite:///{database}"} if database else {}
    done = subprocess.run([sys.executable, *map(str, arguments)], env=env, capture_output=True, text=True)
    if done.returncode:
        raise RuntimeError(done.stderr)
    return done.stdout


def markov(database, *arguments):
    return python("-m", "trainer", *arguments, database=database)


def duration(seconds):
    unit, scale = ("s", 1) if seconds >= 1 else ("ms", 1e3) if seconds >= 1e-3 else ("µs", 1e6)
    return f"{seconds * scale:.3g} {unit}" if seconds * scale < 999 else f"{seconds * scale:.0f} {unit}"


def percentile(values, share):
    return sorted(values)[min(len(values) - 1, int(share * len(values)))]


def row(*cells):
    print("| " + " | ".join(map(str, cells)) + " |", flush=True)


def header(*cells):
    print()
    row(*cells)
    row(*["---"] * len(cells))


def ratio(theirs, ours):
    return f"{theirs / ours:,.1f}x" if theirs < 100 * ours else f"{theirs / ours:,.0f}x"


def versus(what, ours, theirs, show=duration):
    row(what, show(ours), show(theirs), ratio(theirs, ours))


def raced(*works, runs=5):
    """The median seconds of each, run in turns, so that a slow spell of the machine hits all alike."""
    rounds = [[timed(work, 1)[0] for work in works] for _ in range(runs)]
    return [statistics.median(column) for column in zip(*rounds, strict=True)]
