"""Reads DiscordChatExporter's TXT."""

import re

from engine.readers import chat, exporter
from engine.readers.chunks import lines
from engine.readers.document import Batches, FileError, Reading
from engine.readers.textfile import TextFile
from engine.readers.times import STAMP, Clock
from engine.text.chat import drop_controls

_START = re.compile(rf"\[({STAMP})\] (\S.{{0,80}}?)(?:#\d{{4}})?(?: \(pinned\))? *$")
_PREAMBLE = re.compile(r"^={20,}\s+Guild: .*\s+Channel: ", re.MULTILINE)
_COUNTED = re.compile(r"^Messages: \d", re.MULTILINE)  # by old versions, which write no footer
_FOOTER = re.compile(r"Exported [\d,.\s'’٬]+ message\(s\)")
_EXTRAS = re.compile(
    r"^(?:\{(?:Attachments|Embed|Reactions|Stickers|Forwarded Message)\}|={62}) *$", re.MULTILINE
)


def matches(file: TextFile) -> bool:
    head = file.start
    if _PREAMBLE.search(head, 0, 2000):
        return True
    # Without its preamble, as when someone has cut a part out.
    first = [block.strip().partition("\n") for block in head.split("\n\n", 20)[:20]]
    starts = [_START.match(line) for line, _, _ in first]
    stamped = list(filter(None, map(_START.match, head.split("\n", 100)[:100])))
    spoken = sum(bool(re.search("[:<]", each[2])) for each in stamped)  # as WhatsApp and logs have it
    return (
        bool(starts[0] and first[0][2])
        and spoken * 4 < len(stamped)
        and sum(map(bool, starts)) * 2 > len(starts)
    )


def read(file: TextFile, reading: Reading) -> Batches:
    head, blocks = file.head, map(drop_controls, file.blocks)
    if exporter.is_private(file.name, head):
        raise chat.private_export()
    clock = Clock(start[1] for start in map(_START.match, head.split("\n")) if start)
    rest, transcript = "", chat.Transcript(reading)
    for start, rest in chat.entries(lines(blocks), _START.match):
        text = _EXTRAS.split(rest, maxsplit=1)[0].strip()
        if exporter.is_notice(text):
            transcript.skip(chat.SYSTEM)
        else:
            transcript.add(exporter.name_unknown(text), start[2], clock.seconds(start[1]))
            yield transcript.take()
    has_footer = _PREAMBLE.search(head, 0, 2000) and not _COUNTED.search(head.partition("\n[")[0])
    if rest and has_footer and not _FOOTER.search(rest):
        raise FileError(
            "is truncated: it lacks the closing “Exported … message(s)”. Export it again, "
            "or delete its header to use the part that is there."
        )
