"""Unicode patterns for short strings."""

from collections.abc import Callable
from functools import partial
from typing import Any

import regex


def brief(pattern: str, method: str) -> Callable[..., Any]:
    """A method of a compiled pattern. It keeps the GIL, as getting that back takes longer than a match."""
    return partial(getattr(regex.compile(pattern), method), concurrent=False)
