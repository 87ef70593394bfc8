"""What all chat exports share: which messages count as speech, who says them, and what their ids mean."""

import re
from collections.abc import Callable, Iterator, Mapping
from itertools import chain

from engine.messages import Kind, Message
from engine.readers.chunks import LONGEST, passages
from engine.readers.document import FileError, NotTextError, Reading
from engine.text.chat import clean_chat, drop_controls
from engine.text.commands import is_command
from engine.text.secrets import drop_secrets

BOTS = "from bots"
SYSTEM = "system messages"
COMMANDS = "commands"
NO_TEXT = "without text"
PRIVATE = "private conversations"

_LONGEST_ENTRY = 1 << 20
_LONGEST_NAME = 80
_REMEMBERED = 20_000  # speakers and message ids, for reply links
_RECENT = 50  # messages within which addressing someone answers them
LARGEST_ID = 2**63 - 1
_FIRST_SNOWFLAKE = 10**16  # lower than any id that Discord has given out
_ROUNDED = re.compile(r"\d(?:[.,]\d+)?[eE]\+?1[6-9]")
_ADDRESS = re.compile(r"@([^\s:,]{1,40})|([^\s:,]{1,40})[:,] ").match
_make = tuple.__new__  # spares a named tuple's Python constructor


class Transcript:
    """Collects one conversation's messages: cleaned, with their speakers and what they answer."""

    def __init__(self, reading: Reading) -> None:
        self.reading, self._speakers = reading, reading.speakers
        self._batch: list[Message] = []
        self._count = 0
        self._last: dict[str, int] = {}  # each speaker's latest message
        self._keyed: dict[object, int] = {}

    def take(self) -> list[Message]:
        taken, self._batch = self._batch, []
        return taken

    def skip(self, reason: str) -> None:
        self.reading.skipped[reason] += 1

    def knows(self, speaker: str) -> bool:
        return speaker in self._speakers

    def add(
        self,
        text: str,
        speaker: str = "",
        time: int = 0,
        id: int = 0,
        author: int = 0,
        reply_to: int = 0,
        names: Mapping[int, str] | None = None,
    ) -> None:
        """Keep a member's message, or count why not. The ids are Discord's."""
        if is_command(text):
            return self.skip(COMMANDS)
        if not (cleaned := clean_chat(text, names, self.reading.token_length)):
            return self.skip(NO_TEXT)
        if not reply_to and (address := _ADDRESS(text)):
            reply_to = self.link_to_speaker(address[1] or address[2])
        name = speaker and (self._speakers.get(speaker) or speaker_name(speaker, self.reading))
        if len(cleaned) > LONGEST:
            # Longer than Discord allows, so the id is no message's; and parts could not share it.
            parts = [Message(part, Kind.CHAT, 0, author, time, name) for part in passages(cleaned)]
            self._batch += parts
            self._count += len(parts)
        else:
            self._batch.append(_make(Message, (cleaned, Kind.CHAT, id, author, time, name, reply_to)))
            self._count += 1
        self._last[speaker] = id or -self._count
        return None

    def link_to_speaker(self, speaker: str) -> int:
        """The `reply_to` of a next message that answers this speaker's latest, or 0."""
        latest = self._last.get(speaker, 0)
        if latest >= 0:
            return latest
        return -latest - self._count - 1 if self._count + latest < _RECENT else 0

    def add_keyed(self, text: str, speaker: str, time: int, key: object, parent: object) -> None:
        """Like `add`, for a service that has its own ids."""
        before, answered = self._count, self._keyed.get(parent)
        self.add(text, speaker, time, reply_to=answered - before - 1 if answered else 0)
        if self._count > before and key:
            if len(self._keyed) >= _REMEMBERED:
                self._keyed = dict(list(self._keyed.items())[_REMEMBERED // 2 :])
            self._keyed[key] = self._count


def speaker_name(written: str, reading: Reading) -> str:
    """A name without secrets. Someone who is known only by a phone number or address gets a number."""
    if written not in reading.speakers:
        plain = " ".join(drop_controls(written[:200]).encode(errors="ignore").decode().split())
        name = drop_secrets(plain.lstrip("~ "))[:_LONGEST_NAME].strip()
        reading.speakers[written] = name or (plain and f"Someone {len(reading.speakers) + 1}")
    return reading.speakers[written]


def entries(
    lines: Iterator[str], start_of: Callable[[str], re.Match[str] | None]
) -> Iterator[tuple[re.Match[str], str]]:
    """Each line that starts a message, with the lines that follow it."""
    start = None
    rest: list[str] = []
    size = 0
    for line in chain(lines, [None]):
        found = None if line is None else start_of(line)
        if found or line is None:
            if start:
                yield start, "\n".join(rest)
            start, rest, size = found, [], 0
        elif start:
            rest.append(line)
            size += len(line) + 1
            if size > _LONGEST_ENTRY:
                raise FileError("stops being a chat part of the way through. Choose another format.")


def private_export() -> NotTextError:
    return NotTextError(
        "is an export of a direct message or a private thread, which are never learned.",
        "a private conversation",
    )


def discord_id(value: object) -> int:
    """An id from a file that is known to come from Discord, or 0."""
    digits = str(value).strip().lstrip("'=").strip('"').removesuffix(".0")
    if digits.isascii() and digits.isdigit():
        return int(digits) if len(digits) < 20 and int(digits) <= LARGEST_ID else 0
    if _ROUNDED.fullmatch(digits):
        # With the wrong author, a message would escape its author's opt-out.
        raise FileError(
            f"has ids that a spreadsheet has rounded, such as {digits[:30]}. "
            "Use the original export, or empty that column."
        )
    return 0


def snowflake(value: object) -> int:
    """An id from a file of unknown origin if it has the size of Discord's, or 0."""
    number = discord_id(value)
    return number if number >= _FIRST_SNOWFLAKE else 0
