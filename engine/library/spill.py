"""Moves a chain's arrays into a file that has no name, and maps them from there.

The chain goes on working as it is. Its pages belong to the system's file cache, which gives them up when
memory is short; and a request reads only those that it touches.
"""

import mmap
import os
import pickle
import shutil
import sys
import tempfile
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

import numpy as np

from engine.chain.chain import Chain
from engine.jit import cache_folder

_LINE = 64
_FETCHED = 64 << 20
_LEFT_FREE = 1 << 30  # bytes of the disk, for the database and everyone else


class Spilled(NamedTuple):
    mapping: mmap.mmap
    nbytes: int  # the chain's `memory` just afterwards

    def fetch(self) -> None:
        """Touch every page, without the GIL, unless that would read much more than a request does."""
        if len(self.mapping) < _FETCHED:
            np.frombuffer(self.mapping, np.uint8)[:: min(mmap.PAGESIZE, len(self.mapping) // 1024 + 1)].max()

    def release(self) -> None:
        """Take its pages out of the process. They come back when they are next touched."""
        self.mapping.madvise(mmap.MADV_DONTNEED)


def spill_folder(database: Path | None) -> Path | None:
    """The database file's, or else the cache; unless its file system lives in memory, and so frees none."""
    folder = database.parent if database else cache_folder()
    with suppress(OSError):
        if sys.platform == "linux":
            folder.mkdir(parents=True, exist_ok=True)
            number = folder.stat().st_dev
            device = f" {os.major(number)}:{os.minor(number)} "
            mounts = Path("/proc/self/mountinfo").read_text(errors="replace").splitlines()
            if not any(device in line and (" - tmpfs " in line or " - ramfs " in line) for line in mounts):
                return folder
    return None


def spill(chain: Chain, folder: Path) -> tuple[Chain, Spilled] | None:
    """A copy of a chain that nobody is using; or None if the disk will not take it."""
    buffers: list[pickle.PickleBuffer] = []
    skeleton, spans = pickle.dumps(chain, 5, buffer_callback=buffers.append), []
    try:
        if shutil.disk_usage(folder).free < _LEFT_FREE + chain.memory():
            return None
        with tempfile.TemporaryFile(dir=folder) as file:
            for buffer in buffers:
                spans.append(slice(start := file.tell(), start + file.write(buffer)))
                file.write(bytes(-file.tell() % _LINE))
            file.flush()
            mapping = mmap.mmap(file.fileno(), 0, trackfd=False)
    except OSError:
        return None
    copy: Chain = pickle.loads(skeleton, buffers=[memoryview(mapping)[span] for span in spans])
    return copy, Spilled(mapping, copy.memory())
