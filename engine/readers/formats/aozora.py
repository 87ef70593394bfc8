"""Reads Aozora Bunko's text files, without their ruby readings and editors' notes."""

import re
from collections.abc import Iterator

from engine.readers.chunks import LINE_BREAKS, clean_chunks
from engine.readers.document import Batches, Reading
from engine.readers.formats.prose import HEADINGS, book_messages
from engine.readers.textfile import TextFile

_READING = re.compile(r"(?<=[\u3005-\u3007\u3400-\u9fff］])《[ぁ-ヿ・／＼″ ]{1,40}》")
_MARKUP = re.compile(r"※?［＃(?:[^［］\n]|［[^［］\n]*］)*］|《[^《》\n]{1,60}》|｜")
_RULE = "-" * 20


def matches(file: TextFile) -> bool:
    return "［＃" in file.head or ("《" in file.head and bool(_READING.search(file.head)))


def read(file: TextFile, reading: Reading) -> Batches:
    return book_messages(_paragraphs(file, reading), reading)


def _paragraphs(file: TextFile, reading: Reading) -> Iterator[list[str]]:
    """Without the title and the key to the markup, which end at a second rule, or the colophon."""
    rules = 2 * (sum(line.startswith(_RULE) for line in file.head.split("\n", 40)[:40]) > 1)
    for chunk in clean_chunks(file.blocks, LINE_BREAKS, reading):
        kept = []
        for line in chunk.split("\n"):
            if line.startswith("底本："):
                rules = 2  # which only another book, joined to this one, has
            if rules or "見出し］" in line:
                rules -= line.startswith(_RULE)
                reading.skipped[HEADINGS] += bool(line)
            elif line := _MARKUP.sub("", line).strip():
                kept.append(line)
        yield kept
