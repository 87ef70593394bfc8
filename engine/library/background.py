"""A thread for upkeep, which gets only the processor time that replies leave over."""

import asyncio
import os
import sys
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress


def _lower_priority() -> None:
    if sys.platform == "linux":  # elsewhere, it would be the whole process's
        with suppress(OSError):
            os.nice(15)


_UPKEEP = ThreadPoolExecutor(1, "upkeep", _lower_priority)


async def in_background[Result](job: Callable[[], Result]) -> Result:
    return await asyncio.get_running_loop().run_in_executor(_UPKEEP, job)
