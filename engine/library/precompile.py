"""Compiles every kernel that a command needs, so that no user waits for it."""

import asyncio
import sys
from contextlib import suppress

import numpy as np

from engine.chain import analysis
from engine.chain.batch import Batch
from engine.chain.chain import Chain
from engine.chain.generator import Generator
from engine.chain.model import Mixture
from engine.chain.rows import Filter
from engine.errors import UnknownWordError
from engine.messages import Kind, Message
from engine.options import Request
from engine.vectors.recipe import Recipe


def exercise() -> None:
    chain = Chain.of(Message(f"the raven {word} the queen {word}", author=1) for word in "abcdefghijkl" * 2)
    added = chain.add(Batch([1], [1], [Kind.CHAT], [b"the raven spoke"]))
    chain.remove([1])
    chain.set_present(added, True)
    chain.remove([-1])
    view, speaker = chain.view(), Generator()
    for request in (Request(), Request("raven", k=1), Request("queen", about=True, greedy=True)):
        speaker.say(view, request)
    speaker.say(chain.view(Filter(author=1)), Request("the"))
    with suppress(UnknownWordError):
        speaker.say(view, Request("ravn"))
    Mixture([view], [1]).score("the raven", 2)
    analysis.shape(view, 1)
    analysis.stretches([view], "the raven a")
    Chain(chain.rebuilder()())


def _exercise_vectors() -> None:
    from engine.vectors.word2vec import train

    tokens = np.arange(20_000, dtype=np.int32) % 100
    train(tokens, ["", *map(str, range(1, 100))], Recipe(epochs=1, threads=1))


async def precompile() -> None:
    """Compiles in a child process, which keeps the compiler's memory out of this one, then loads."""
    child = await asyncio.create_subprocess_exec(sys.executable, "-m", __name__)
    try:
        await child.wait()
    finally:
        if child.returncode is None:
            child.kill()
    await asyncio.to_thread(exercise)


if __name__ == "__main__":
    exercise()
    _exercise_vectors()
