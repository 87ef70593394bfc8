"""Results go to standard output, and notes and progress to standard error."""

import re
import sys
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager

lazy from rich.console import Console
lazy from rich.text import Text

# Control characters and direction overrides would let a file's text or name drive the terminal.
_UNSAFE = re.compile("[\x00-\x08\x0a-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069]")


def _safe(text: str) -> str:
    return _UNSAFE.sub("\ufffd", text)


def result(text: str) -> None:
    print(_safe(text))


def note(text: str) -> None:
    print(_safe(text), file=sys.stderr)


@contextmanager
def status() -> Iterator[Callable[[str], None]]:
    """A line of progress that is rewritten on a terminal, and elsewhere printed every few seconds."""
    if sys.stderr.isatty():
        with Console(stderr=True).status("Starting") as spinner:
            yield lambda text: spinner.update(Text(_safe(text)))
        return
    shown = 0.0

    def show(text: str) -> None:
        nonlocal shown
        if time.monotonic() - shown > 3:
            shown = time.monotonic()
            note(text)

    yield show
