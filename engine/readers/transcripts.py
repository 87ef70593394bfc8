"""Reads chats saved as plain text: WhatsApp's exports and DiscordChatExporter's TXT."""

import re
from collections.abc import Iterator
from itertools import chain

from engine.messages import Message
from engine.readers import chat
from engine.readers.cutting import lines, peek
from engine.readers.document import Batches, FileError, Reading
from engine.readers.times import STAMP, Clock
from engine.text.chat import drop_controls

_BATCH = 500
_LONGEST_ENTRY = 1 << 20

_WHATSAPP = re.compile(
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

_DISCORD = re.compile(rf"\[({STAMP})\] (\S.{{0,80}})")
_DISCORD_PREAMBLE = re.compile(r"^={20,}\s+Guild: .*\s+Channel: ", re.MULTILINE)
_DISCORD_FOOTER = re.compile(r"Exported [\d,.\s'’]+ message\(s\)")
_DISCORD_EXTRAS = re.compile(
    r"^(?:\{(?:Attachments|Embed|Reactions|Stickers|Forwarded Message)\}|={62}) *$", re.MULTILINE
)


def is_whatsapp(head: str) -> bool:
    first = [line for line in head.split("\n", 200)[:200] if line.strip()]
    starts = [_WHATSAPP.match(line) for line in first]
    spoken = sum(bool(start and _SPEAKER.match(start[3])) for start in starts)
    # A diary or a novel may quote a few such lines; an export starts with them.
    return spoken > 0 and (bool(starts[0]) or (any(starts[:5]) and spoken * 3 >= len(first)))


def is_discord_txt(head: str) -> bool:
    if _DISCORD_PREAMBLE.search(head, 0, 2000):
        return True
    # Without its preamble, as when someone has cut a part out.
    first = [block.partition("\n") for block in head.split("\n\n\n", 20)[:20]]
    starts = [bool(_DISCORD.fullmatch(line) and ":" not in line.partition("]")[2]) for line, _, _ in first]
    return starts[0] and bool(first[0][2]) and sum(starts) * 2 > len(starts)


def read_whatsapp(blocks: Iterator[str], reading: Reading) -> Batches:
    # The left-to-right mark is the one invisible character that means something here.
    head, blocks = peek("\u200e".join(map(drop_controls, block.split("\u200e"))) for block in blocks)
    clock = Clock(start[1] or start[2] for start in map(_WHATSAPP.match, head.split("\n")) if start)
    batch: list[Message] = []
    for start, rest in _entries(lines(blocks), _WHATSAPP):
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
        if len(batch) >= _BATCH:
            yield batch
            batch = []
    yield batch


def read_discord_txt(blocks: Iterator[str], reading: Reading) -> Batches:
    head, blocks = peek(map(drop_controls, blocks))
    clock = Clock(start[1] for start in map(_DISCORD.match, head.split("\n")) if start)
    batch: list[Message] = []
    rest = ""
    for start, rest in _entries(lines(blocks), _DISCORD):
        text = _DISCORD_EXTRAS.split(rest, maxsplit=1)[0].strip()
        if chat.is_notice(text):
            reading.skipped[chat.SYSTEM] += 1
        else:
            chat.keep(batch, reading, text, time=clock.seconds(start[1]))
        if len(batch) >= _BATCH:
            yield batch
            batch = []
    if rest and _DISCORD_PREAMBLE.search(head, 0, 2000) and not _DISCORD_FOOTER.search(rest):
        raise FileError(
            "is truncated: it lacks the closing “Exported … message(s)”. Export it again, "
            "or delete its header to use the part that is there."
        )
    yield batch


def _entries(lines: Iterator[str], pattern: re.Pattern[str]) -> Iterator[tuple[re.Match[str], str]]:
    """Each line that starts a message, with the lines that follow it."""
    start = None
    rest: list[str] = []
    size = 0
    for line in chain(lines, [None]):
        found = None if line is None else pattern.match(line)
        if found or line is None:
            if start:
                yield start, "\n".join(rest)
            start, rest, size = found, [], 0
        elif start:
            rest.append(line)
            size += len(line) + 1
            if size > _LONGEST_ENTRY:
                raise FileError("stops being a chat part of the way through. Choose another format.")
