"""What all chat exports share: which messages count as speech, and what their ids mean."""

import re
from collections.abc import Iterator
from itertools import chain

from engine.messages import Kind, Message
from engine.readers.chunks import LONGEST, passages
from engine.readers.document import FileError, Reading
from engine.text.chat import clean_chat
from engine.text.commands import is_command

BOTS = "from bots"
SYSTEM = "system messages"
COMMANDS = "commands"
NO_TEXT = "without text"

_LONGEST_ENTRY = 1 << 20
LARGEST_ID = 2**63 - 1
_FIRST_SNOWFLAKE = 10**16  # lower than any id that Discord has given out
_ROUNDED = re.compile(r"\d(?:[.,]\d+)?[eE]\+?1[6-9]")
# What DiscordChatExporter writes for system messages, in the formats that do not mark them.
_NOTICE = re.compile(
    r"(?:Pinned a message|Joined the server|Started a thread|Left the group|Changed the channel (?:icon|name)"
    r"|(?:Added|Removed) (?:a recipient|.{1,40} (?:to|from) the group)"
    r"|Started a call that lasted [\d,]+ minutes)\.|Changed the channel name: .+"
)


def keep(
    batch: list[Message], reading: Reading, text: str, id: int = 0, author: int = 0, time: int = 0
) -> None:
    """Adds a member's message to the batch, cleaned, or counts why not."""
    if is_command(text):
        reading.skipped[COMMANDS] += 1
    elif len(text) > LONGEST:
        # Longer than Discord allows, so the id is no message's; and parts could not share it.
        parts = passages(clean_chat(text, None, reading.token_length))
        batch += [Message(part, Kind.CHAT, 0, author, time) for part in parts]
        reading.skipped.update([] if parts else [NO_TEXT])
    elif text := clean_chat(text, None, reading.token_length):
        batch.append(Message(text, Kind.CHAT, id, author, time))
    else:
        reading.skipped[NO_TEXT] += 1


def entries(lines: Iterator[str], pattern: re.Pattern[str]) -> Iterator[tuple[re.Match[str], str]]:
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


def is_notice(text: str) -> bool:
    return _NOTICE.fullmatch(text) is not None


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
