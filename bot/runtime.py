"""Fits the interpreter and the allocator to a small host that must answer quickly."""

import asyncio
import ctypes
import gc
import mmap
import os
import platform
import sys
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from pathlib import Path

from engine.library import Library
from engine.limits import Limits

_THREADS = 48  # so that a reply never waits for a thread behind training and loading
_SWITCH_INTERVAL = 0.0005  # seconds for which a busy thread may keep the event loop waiting
_YOUNG_OBJECTS = 8000  # between collections, so that most requests end before one has to look at them
_M_TRIM_THRESHOLD, _M_MMAP_THRESHOLD, _M_ARENA_MAX = -1, -3, -8  # from malloc.h
_CONTAINER_LIMITS = "/sys/fs/cgroup/memory.max", "/sys/fs/cgroup/memory/memory.limit_in_bytes"

_GLIBC = ctypes.CDLL(None) if platform.libc_ver()[0] == "glibc" else None


def host_megabytes() -> int:
    """The memory of the machine or its container; plenty, where that cannot be told."""
    if sys.platform != "linux":
        return 1 << 20
    sizes = [os.sysconf("SC_PHYS_PAGES") * os.sysconf("SC_PAGE_SIZE")]
    for path in _CONTAINER_LIMITS:
        with suppress(OSError, ValueError):
            sizes.append(int(Path(path).read_text()))
    return min(sizes) >> 20


def limits_for(megabytes: int) -> dict[str, int]:
    """Lower default limits where the usual ones would let one server use up all the memory."""
    # The process and other chains take about 280 MB, and indexing seven bytes for each byte of text.
    fitting = {"chain_mb": (megabytes - 280) // 7, "upload_mb": megabytes // 20}
    return {name: max(10, min(size, getattr(Limits, name))) for name, size in fitting.items()}


def before_start() -> None:
    sys.setswitchinterval(_SWITCH_INTERVAL)
    asyncio.get_running_loop().set_default_executor(ThreadPoolExecutor(_THREADS))
    if _GLIBC:
        # Left alone, each thread keeps a heap of its own, and freed arrays stay in them: 100 MB under load.
        _GLIBC.mallopt(_M_ARENA_MAX, 1)
        # Large arrays go back to the system when freed. Small ones are reused, which spares page faults.
        _GLIBC.mallopt(_M_MMAP_THRESHOLD, 2 << 20)
        _GLIBC.mallopt(_M_TRIM_THRESHOLD, 8 << 20)


def after_start() -> None:
    """Freeze start-up objects, so that full garbage collections skip them."""
    gc.collect()
    gc.freeze()
    gc.set_threshold(_YOUNG_OBJECTS, 2)


def own_memory() -> int:
    """Resident bytes less those of files, or 0 where the system does not say."""
    try:
        _, resident, of_files, *_ = map(int, Path("/proc/self/statm").read_text().split())
    except OSError:
        return 0
    return (resident - of_files) * mmap.PAGESIZE


async def hold_memory(library: Library, at_start: int) -> None:
    """Call about once a second: hands the heap's holes back, and has chains make way for other growth."""
    if _GLIBC:
        await asyncio.to_thread(_GLIBC.malloc_trim, 0)
    library.memory.fit_into(own_memory() - at_start)
