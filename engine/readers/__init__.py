"""Turns files, folders, archives and streams into messages."""

import re
from collections.abc import Iterator
from pathlib import Path
from typing import BinaryIO

from engine.errors import UserError
from engine.limits import Limits
from engine.readers.document import Document, FileError
from engine.readers.formats import FORMATS
lazy from engine.readers.signatures import refuse_foreign_bytes
lazy from engine.readers.textfile import TextFile
lazy from engine.readers.walk import Walk
lazy from engine.text.chat import drop_controls

__all__ = ["FORMATS", "Document", "read_list", "read_path", "read_stream"]

_DEFAULT_LIMITS = Limits()


def read_path(
    path: Path, format: str = "auto", limits: Limits = _DEFAULT_LIMITS, field: str = ""
) -> Iterator[Document]:
    """The documents in a file or folder. Exhaust each one's messages before taking the next.

    Raises UserError, possibly after some messages, if the input cannot be read whole.
    """
    return Walk(format, limits, field).path(path)


def read_stream(
    stream: BinaryIO, name: str, format: str = "auto", limits: Limits = _DEFAULT_LIMITS, field: str = ""
) -> Iterator[Document]:
    """Like `read_path`, for an open stream. It need not be seekable, and stays open."""
    return Walk(format, limits, field).stream(stream, name)


def read_list(data: bytes, name: str) -> list[str]:
    """The entries of a short list: on lines of their own, or between commas, semicolons or tabs."""
    try:
        refuse_foreign_bytes(data)
        text = "".join(TextFile(name, iter([data])).blocks)
    except FileError as error:
        raise UserError(f"{name} {error}") from None
    lines = (
        line
        for line in map(str.strip, map(drop_controls, text.replace("\t", ",").split("\n")))
        if not line.startswith("# ")
    )
    return [entry for line in lines for part in re.split("[,;]", line) if (entry := part.strip(' "[]'))]
