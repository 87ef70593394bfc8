"""Turns files, folders, archives and streams into messages."""

from collections.abc import Iterator
from pathlib import Path
from typing import BinaryIO

from engine.limits import Limits
from engine.readers.document import Document
from engine.readers.formats import FORMATS
lazy from engine.readers.walk import Walk

__all__ = ["FORMATS", "Document", "read_path", "read_stream"]

_DEFAULT_LIMITS = Limits()


def read_path(path: Path, format: str = "auto", limits: Limits = _DEFAULT_LIMITS) -> Iterator[Document]:
    """The documents in a file or folder. Exhaust each one's messages before taking the next.

    Raises UserError, possibly after some messages, if the input cannot be read whole.
    """
    return Walk(format, limits).path(path)


def read_stream(
    stream: BinaryIO, name: str, format: str = "auto", limits: Limits = _DEFAULT_LIMITS
) -> Iterator[Document]:
    """Like `read_path`, for an open stream. It need not be seekable, and stays open."""
    return Walk(format, limits).stream(stream, name)
