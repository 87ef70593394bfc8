"""Turns blocks of bytes into blocks of text."""

import codecs
import io
import re
import unicodedata
from collections.abc import Iterator
from itertools import chain

lazy import chardet

from engine.readers.document import FileError
from engine.readers.signatures import binary_file

# With DOS, Mac or Thai code pages on the list, English with one accent in it matches them.
_ENCODINGS = (
    *("utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "utf-32"),
    *("cp1250", "cp1251", "cp1252", "cp1253", "cp1254", "cp1255", "cp1256", "koi8-r"),
    *("gb18030", "big5hkscs", "cp932", "euc_jis_2004", "cp949"),
)
_NOT_PLAIN = re.compile(rb"[\0\x80-\xff]")
_SAMPLE = 1 << 14


def decode(blocks: Iterator[bytes]) -> Iterator[str]:
    """The text of a file, with every line end as a line feed and its accents composed."""
    line_ends = io.IncrementalNewlineDecoder(None, translate=True)
    held = ""  # a last word, whose accents may follow in the next block
    for text in _characters(blocks):
        text = held + line_ends.decode(text)
        cut = max(text.rfind(" ", -200), text.rfind("\n", -200), len(text) - 200, 0)
        held = text[cut:]
        yield unicodedata.normalize("NFC", text[:cut])
    yield unicodedata.normalize("NFC", held) + line_ends.decode("", final=True)


def _characters(blocks: Iterator[bytes]) -> Iterator[str]:
    # ASCII says nothing about the encoding, and much of it drowns what does, so the sample
    # starts at the first other byte.
    for block in blocks:
        if not block.isascii() or b"\0" in block:
            break
        yield block.decode("ascii")
    else:
        return
    block += next(blocks, b"")
    first = _NOT_PLAIN.search(block)
    start = max(0, first.start() - 16) // 4 * 4 if first else 0
    # chardet rules UTF-8 out for one stray byte, and the text would be misread instead of refused.
    encoding = "utf-8-sig" if _is_mostly_utf8(block) else _encoding(block[start : start + _SAMPLE + 1])

    decoder = codecs.getincrementaldecoder(encoding)()
    try:
        for each in chain([block], blocks):
            if not encoding.startswith("utf") and _is_mostly_utf8(each):
                raise UnicodeError
            yield decoder.decode(each)
    except UnicodeError:
        raise FileError(
            f"starts as {encoding.removesuffix('-sig')} text but does not stay so: it has a stray byte or "
            "mixes encodings. Save it again as UTF-8."
        ) from None
    try:
        yield decoder.decode(b"", final=True)
    except UnicodeError:
        raise FileError("is truncated: it ends in the middle of a character. Get a whole copy.") from None


def _is_mostly_utf8(block: bytes) -> bool:
    text = block.decode(errors="replace")
    invalid = text.count("\ufffd") - block.count("\ufffd".encode())
    return b"\0" not in block and len(text) - len(text.encode("ascii", "ignore")) >= max(1, 2 * invalid)


def _encoding(sample: bytes) -> str:
    found = chardet.detect(sample, max_bytes=_SAMPLE, include_encodings=_ENCODINGS, compat_names=False)
    if found["encoding"] is None:
        raise binary_file()
    return found["encoding"]
