"""Reads DiscordChatExporter's TXT."""

import re

from engine.messages import Message
from engine.readers import chat
from engine.readers.chunks import lines
from engine.readers.document import Batches, FileError, Reading
from engine.readers.textfile import TextFile
from engine.readers.times import STAMP, Clock
from engine.text.chat import drop_controls

_START = re.compile(rf"\[({STAMP})\] (\S.{{0,80}})")
_PREAMBLE = re.compile(r"^={20,}\s+Guild: .*\s+Channel: ", re.MULTILINE)
_FOOTER = re.compile(r"Exported [\d,.\s'’]+ message\(s\)")
_EXTRAS = re.compile(
    r"^(?:\{(?:Attachments|Embed|Reactions|Stickers|Forwarded Message)\}|={62}) *$", re.MULTILINE
)


def matches(file: TextFile) -> bool:
    head = file.start
    if _PREAMBLE.search(head, 0, 2000):
        return True
    # Without its preamble, as when someone has cut a part out.
    first = [block.partition("\n") for block in head.split("\n\n\n", 20)[:20]]
    starts = [bool(_START.fullmatch(line) and ":" not in line.partition("]")[2]) for line, _, _ in first]
    return starts[0] and bool(first[0][2]) and sum(starts) * 2 > len(starts)


def read(file: TextFile, reading: Reading) -> Batches:
    head, blocks = file.head, map(drop_controls, file.blocks)
    clock = Clock(start[1] for start in map(_START.match, head.split("\n")) if start)
    rest = ""
    for start, rest in chat.entries(lines(blocks), _START):
        batch: list[Message] = []
        text = _EXTRAS.split(rest, maxsplit=1)[0].strip()
        if chat.is_notice(text):
            reading.skipped[chat.SYSTEM] += 1
        else:
            chat.keep(batch, reading, text, time=clock.seconds(start[1]))
        yield batch
    if rest and _PREAMBLE.search(head, 0, 2000) and not _FOOTER.search(rest):
        raise FileError(
            "is truncated: it lacks the closing “Exported … message(s)”. Export it again, "
            "or delete its header to use the part that is there."
        )
