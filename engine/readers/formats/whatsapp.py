"""Reads WhatsApp's “Export chat”."""

import re

from engine.messages import Message
from engine.readers import chat
from engine.readers.chunks import lines, peek
from engine.readers.document import Batches, Reading
from engine.readers.textfile import TextFile
from engine.readers.times import STAMP, Clock
from engine.text.chat import drop_controls

_START = re.compile(
    r"[\s\u200e]*+"
    rf"(?:\[({STAMP}|\d{{1,2}}:\d\d(?: [AP]M)?, [\d/.]{{6,10}})\]|({STAMP}) [-–]) (.*)"
)
_SPEAKER = re.compile(r"([^:\"“]{1,80}):(?!//)\s?(.*)", re.DOTALL)
_GROUP_CHANGE = re.compile(r" (?:changed|created) (?:the |this )?(?:group|subject)")
_PLACEHOLDER = re.compile(
    r"<[^<>\n]{1,60}>|null|This message was deleted\.?|You deleted this message\.?|Waiting for this message"
    r"|Missed (?:voice|video) call|(?:image|video|audio|sticker|GIF|document|Contact card) omitted"
    r"|(?:live )?location(?: shared|: \S+)|POLL:\n.*|Messages and calls are end-to-end encrypted\..*",
    re.DOTALL,
)
_ATTACHMENT = re.compile(
    r"\A[^\n]{1,200}\.\w{2,4} \([^()\n]{5,30}\)$|<attached: [^<>]*>|\u200e<[^<>]*>|<This message was edited>",
    re.MULTILINE,
)


def matches(file: TextFile) -> bool:
    first = [line for line in file.start.split("\n", 200)[:200] if line.strip()]
    starts = [_START.match(line) for line in first]
    spoken = sum(bool(start and _SPEAKER.match(start[3])) for start in starts)
    # A diary or a novel may quote a few such lines; an export starts with them.
    return spoken > 0 and (bool(starts[0]) or (any(starts[:5]) and spoken * 3 >= len(first)))


def read(file: TextFile, reading: Reading) -> Batches:
    # The left-to-right mark is the one invisible character that means something here.
    head, blocks = peek("\u200e".join(map(drop_controls, block.split("\u200e"))) for block in file.blocks)
    clock = Clock(start[1] or start[2] for start in map(_START.match, head.split("\n")) if start)
    for start, rest in chat.entries(lines(blocks), _START):
        batch: list[Message] = []
        spoken = _SPEAKER.match(f"{start[3]}\n{rest}" if rest else start[3]) if ":" in start[3] else None
        if not spoken or _GROUP_CHANGE.search(spoken[1]):
            reading.skipped[chat.SYSTEM] += 1
        # iPhones put a left-to-right mark before the text that the app wrote, in every language.
        elif spoken[2].startswith("\u200e") or _PLACEHOLDER.fullmatch(spoken[2].strip()):
            reading.skipped["media and notices"] += 1
        else:
            text = _ATTACHMENT.sub("", spoken[2])
            if "\u200e" in text:
                text = re.sub(r"\u200e\w+ omitted", "", text)
            chat.keep(batch, reading, text, time=clock.seconds(start[1] or start[2]))
        yield batch
