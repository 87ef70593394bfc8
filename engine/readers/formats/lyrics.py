"""Reads lyrics with section tags or LRC's times, one sentence a line."""

import re

from engine.readers.chunks import LINE_BREAKS, clean_chunks
from engine.readers.document import Batches, Reading
from engine.readers.formats.lines import line_messages
from engine.readers.textfile import TextFile

_SECTIONS = (
    r"(?:pre-?|post-?)?(?:chorus|verse|bridge|intro|outro|hook|refrain|interlude|instrumental|couplet|coro"
    r"|estribillo|verso|strophe|strofa|ritornello|refrão|припев|куплет)"
)
_SECTION = re.compile(
    rf"^ *(?:[\[({{]{_SECTIONS}\b[^\n\])}}]{{0,80}}[\])}}]:?|{_SECTIONS}(?: \d+)?(?: ?x\d)?:?) *$",
    re.MULTILINE | re.IGNORECASE,
)
_TIME = r"\d{1,3}:\d\d(?:[.:]\d{1,3})?"
_TIMED = re.compile(r"^\[\d{1,3}:\d\d(?:\.\d{1,3}|:\d\d(?=\]\S))?\](?! +\S+(?: \S+)?: | ?<\D)", re.MULTILINE)
_NOT_SUNG = re.compile(
    rf"\[[^\[\]\n]{{0,120}}\]|<{_TIME}>| ?\((?:[x×] ?\d|\d ?[x×])\)"
    r"|^\d+ Contributors?.*|^You might also like|\d*Embed$",  # what Genius adds
    re.MULTILINE,
)


def matches(file: TextFile) -> bool:
    head = file.head[:20_000]
    count = sum(map(bool, head.split("\n")))
    tags = _SECTION.findall(head)
    tagged = len(tags) > 1 or any(tag.lstrip()[0] == "[" for tag in tags)
    return (tagged and len(tags) * 40 >= count and len(head) < 90 * count) or len(
        _TIMED.findall(head)
    ) * 2 > count


def read(file: TextFile, reading: Reading) -> Batches:
    for chunk in clean_chunks(file.blocks, LINE_BREAKS, reading):
        yield line_messages(sung(chunk))


def sung(text: str) -> str:
    """Lyrics without their tags and times."""
    return _NOT_SUNG.sub("", _SECTION.sub("", text))
