"""Draws pictures in a child process, which takes matplotlib's memory with it when it ends."""

import asyncio
import json
import os
import subprocess
import sys
from pathlib import Path
from typing import Any, NamedTuple
from weakref import WeakKeyDictionary

import numpy as np

from engine.errors import UserError

_TIMEOUT_SECONDS = 120
_NO_FONT = "this host has no font for {} script. Whoever runs it can install one, such as fonts-noto-cjk."


class Picture(NamedTuple):
    png: bytes
    warning: str  # if some labels are unreadable


# One child at a time, so that a burst of requests cannot exhaust a small host's memory.
_limiter: WeakKeyDictionary[asyncio.AbstractEventLoop, asyncio.Lock] = WeakKeyDictionary()


async def draw_map(words: list[str], matrix: np.ndarray, highlight: list[str]) -> Picture:
    """A PNG of the words, with similar ones close together. `matrix` has a row for each word."""
    if len(words) != len(matrix):
        raise ValueError(f"{len(words)} words need as many rows, not {len(matrix)}")
    return await _draw("map", words=words, matrix=matrix.tolist(), highlight=highlight)


async def draw_graph(centre: str, edges: list[tuple[str, str, float]]) -> Picture:
    """A PNG of what comes before and after a word. An edge is (word, follower, probability)."""
    return await _draw("graph", centre=centre, edges=[(a, b, float(chance)) for a, b, chance in edges])


async def _draw(picture: str, **arguments: Any) -> Picture:
    async with _limiter.setdefault(asyncio.get_running_loop(), asyncio.Lock()):
        share, _, png = (await _run_child(picture, json.dumps(arguments).encode())).partition(b"\n")
    if float(share) > 0.5:
        raise UserError("The picture would be unreadable: " + _NO_FONT.format("its"))
    return Picture(png, "Some words show as �: " + _NO_FONT.format("their") if float(share) else "")


async def _run_child(picture: str, request: bytes) -> bytes:
    # The child imports this copy of the package, whatever the working directory holds (-P).
    paths = [str(Path(__file__).resolve().parents[2]), os.environ.get("PYTHONPATH", "")]
    environment = {
        **os.environ,
        "PYTHONPATH": os.pathsep.join(filter(None, paths)),
        "OPENBLAS_NUM_THREADS": "1",
    }
    command = [sys.executable, "-P", "-m", "engine.plots.child", picture]
    pipe = subprocess.PIPE
    # asyncio's own subprocesses fail on the Windows event loop that some database drivers need.
    child = subprocess.Popen(command, stdin=pipe, stdout=pipe, stderr=pipe, env=environment)
    try:
        png, errors = await asyncio.to_thread(child.communicate, request, _TIMEOUT_SECONDS)
    finally:
        child.kill()
        await asyncio.to_thread(child.wait)
    if child.returncode:
        raise RuntimeError(f"Drawing ended with status {child.returncode}: {errors.decode(errors='replace')}")
    return png
