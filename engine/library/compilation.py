"""Compiles every kernel that a command needs, so that no user waits for it."""

import asyncio
import sys
from contextlib import suppress
from pathlib import Path

import numba
import numpy as np

from engine.chain.batch import Batch
from engine.chain.chain import Chain
from engine.chain.rows import Filter
from engine.chain.sentences import is_copy, run_limit
from engine.errors import UnknownWordError
from engine.jit import cache_folder, source_stamp
from engine.library.loader import sample
from engine.messages import Kind, Message
from engine.options import Request
from engine.replies.prompts import Corpus, rarity
from engine.replies.scoring import recurrence
from engine.vectors.recipe import Recipe
from engine.voice import Text, Voice
lazy from engine.vectors.word2vec import train

_COMMAND = sys.executable, "-m", "engine.library.compilation"


def _chat() -> Chain:
    lines = (f"the raven {word} the queen" if word < "g" else "so it is" for word in "agbhcidjekfl" * 2)
    return Chain.of(Message(line, author=1 + at % 5, time=at) for at, line in enumerate(lines))


def exercise_speech() -> None:
    chain = _chat()
    added = chain.add(Batch([1], [1], [Kind.CHAT], [b"the raven spoke"]))
    chain.remove([1])
    chain.set_present(added, True)
    chain.remove([-1])
    voice = Voice([Text(chain)])
    for request in (Request(), Request("raven", k=1), Request("queen", about=True, greedy=True)):
        voice.say(request)
    Voice([Text(chain, Filter(author=1))]).say(Request("the"))
    with suppress(UnknownWordError):
        voice.say(Request("ravn"))
    voice.stretches("the raven a")
    Chain(chain.rebuilder()())
    Voice([Text(chain), Text(_chat())]).say(Request())


def exercise_the_rest() -> None:
    voice = Voice([Text(_chat())])
    for prompt in ("the raven a", "so it is"):
        voice.replies(prompt, Request())
    is_copy(voice.view.index, np.ones(4, np.int32), run_limit(4))  # only a larger chat's replies get this far
    rarity(Corpus.of(voice.view), 1)
    recurrence(voice.view.index, np.ones(1, np.int32))
    voice.score("the raven", 2)
    voice.counts(1)
    story = Voice([Text(sample().chain)])
    story.speakers()
    story.invent()


def _marker() -> Path:
    """Exists once this release has been compiled."""
    return cache_folder() / f"compiled-{source_stamp(_COMMAND[-1])}-{numba.__version__}"


def is_compiled() -> bool:
    return _marker().exists()


async def compile_all(at_once: bool = True) -> None:
    """Compile in two child processes, which keep the compiler's memory out of this one."""
    children = []
    try:
        for half in ("speech", "rest"):
            children.append(await asyncio.create_subprocess_exec(*_COMMAND, half))
            if not at_once:
                await children[-1].wait()
        if not any([await child.wait() for child in children]):
            with suppress(OSError):
                _marker().touch()
    finally:
        for child in children:
            if child.returncode is None:
                child.kill()


def load_kernels() -> None:
    exercise_speech()
    exercise_the_rest()


if __name__ == "__main__":
    if sys.argv[1] == "speech":
        exercise_speech()
    else:
        train(
            np.arange(20_000, dtype=np.int32) % 100,
            ["", *map(str, range(1, 100))],
            Recipe(epochs=1, threads=1),
        ).similar("1")
        exercise_the_rest()
