"""Kernels check no index, so a stray one reads other memory. Here they are compiled with the checks."""

import os
import random
import subprocess
import sys
from contextlib import suppress
from pathlib import Path

from engine.chain.batch import Batch
from engine.chain.chain import Chain
from engine.errors import UserError
from engine.messages import Kind, Message
from engine.options import Request
from engine.voice import Text, Voice
from tests.corpora import babble


def speak_near_the_edges(seed):
    """In a tiny chain, most sentences touch the first or the last token."""
    rng = random.Random(seed)
    texts = [babble(rng.randint(1, 12), rng.randint(3, 12), 2 * seed + side, 14) for side in (0, 1)]
    one, other = (
        Chain.of(Message(text, author=1 + at % 4, time=at) for at, text in enumerate(own)) for own in texts
    )
    if seed % 3 == 0:
        one.add(Batch([1], [1], [Kind.CHAT], [b"w1 w0, w2 w0?"]))
        one.remove([-1])
    for voice in (Voice([Text(one)]), Voice([Text(one), Text(other)])):
        for words in range(5):
            start, length = " ".join(rng.choices(["w0", "w1", "w2"], k=words)), rng.choice([None, (15, 30)])
            with suppress(UserError):
                voice.say(Request(start, bool(words), length=length), 2, seed)
                voice.say(Request(start, k=rng.choice([None, 1, 3])), 1, seed)
                voice.replies(start, Request(), seed=seed)


def test_no_kernel_reads_past_an_array(tmp_path):
    env = os.environ | {"NUMBA_BOUNDSCHECK": "1", "NUMBA_CACHE_DIR": str(tmp_path)}
    subprocess.run([sys.executable, "-m", __name__], env=env, cwd=Path(__file__).parents[2], check=True)


if __name__ == "__main__":
    for number in range(150):
        speak_near_the_edges(number)
