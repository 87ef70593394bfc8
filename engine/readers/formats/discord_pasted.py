"""Reads text that was copied out of Discord's client: a line with a name and a time, then the message."""

import re
from collections.abc import Iterator

from engine.readers import chat
from engine.readers.chunks import chunks, lines
from engine.readers.document import Batches, Reading
from engine.readers.textfile import TextFile
from engine.readers.times import CLOCK, DATE, STAMP, Clock
from engine.text.chat import drop_controls

_WHEN = rf"{STAMP}|[^\d\n]{{0,24}}{CLOCK}[^\d\n]{{0,12}}|{DATE}"
_HEADER = re.compile(
    rf"(\S[^\n—]{{0,79}}?) ?— ?({_WHEN}) *$"
    rf"|(\S.{{0,39}}?) ?((?:Today|Yesterday|Last \w+day) at {CLOCK}(?: [AP]M)?|(?<! )\d\d/\d\d/\d{{4}}) *$"
).match
# Badges and role icons break a header into several lines.
_BROKEN_HEADER = re.compile(r"(?:\n+(APP|BOT|OP))?(?:\n+Role icon[^\n]*)?,? *\n+ ?(?=— )")
_BADGES = re.compile(r"(?: \[\w{1,4}\]| ?Role icon.*| OP|[, ])+$")
_BOT = re.compile(r" ?(?:APP|BOT)$")
_FURNITURE = re.compile(
    r"^(?:Image|Forwarded|NEW|Attachment file type: .*|[\d.]+ [KM]B|:\w+:\n\d+"
    rf"|{DATE}|\[?{CLOCK}(?: [AP]M)?\]?"
    rf"|Click to see attachment|\w+day, .*\d{{4}}.*{CLOCK}.*) *$|^\[{CLOCK}(?: [AP]M)?\] ?| ?\(edited\)$",
    re.MULTILINE,
)


def matches(file: TextFile) -> bool:
    first = [line for line in _joined(file.start[:8000]).split("\n")[:100] if line.strip()]
    headers = [bool(_HEADER(line)) for line in first if len(line) < 120]
    short = sum(map(len, first)) < 1000 * sum(headers)  # a diary has dated headings too
    return any(headers[:4]) and sum(headers) >= max(2, len(first) / 10) and short and not all(headers)


def read(file: TextFile, reading: Reading) -> Batches:
    transcript = chat.Transcript(reading)
    clock = Clock(found[2] or found[4] for found in map(_HEADER, _joined(file.head).split("\n")) if found)
    blocks: Iterator[str] = map(_joined, chunks(map(drop_controls, file.blocks), ["M\n", "\n"]))
    for header, rest in chat.entries(lines(blocks), _HEADER):
        name = _BADGES.sub("", header[1] or header[3])
        if _BOT.search(name):
            transcript.skip(chat.BOTS)
        else:
            transcript.add(_FURNITURE.sub("", rest).strip(), name, clock.seconds(header[2] or header[4]))
            yield transcript.take()


def _joined(text: str) -> str:
    return (
        _BROKEN_HEADER.sub(lambda found: f" {found[1]} " if found[1] else " ", text) if "— " in text else text
    )
