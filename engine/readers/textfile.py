"""A text file as the readers get it: its name, its start, and a stream of all of it."""

import re
from collections.abc import Iterator
from pathlib import PurePosixPath

from engine.readers.chunks import peek
from engine.readers.decoding import decode
from engine.readers.document import NotTextError
from engine.readers.signatures import binary_file
from engine.text.chat import drop_controls

_CONTROL = re.compile(r"[\0-\x08\x0e-\x19\x1c-\x1f]")


class TextFile:
    def __init__(self, name: str, data: Iterator[bytes]) -> None:
        self.name = name
        self.suffix = PurePosixPath(name.lower().removesuffix(".gz")).suffix
        self.raw_head, self.blocks = peek(decode(data))
        if not self.raw_head:
            raise NotTextError("is empty. Choose a file with text in it.", "an empty file")
        if len(_CONTROL.findall(self.raw_head, 0, 4096)) > max(4, len(self.raw_head[:4096]) / 20):
            raise binary_file()
        self.head = drop_controls(self.raw_head)
        self.start = self.head.strip()
