"""The unit of text that is read, stored and erased."""

from enum import IntEnum
from typing import NamedTuple


class Kind(IntEnum):
    """How a message's text is cut into sentences. The numbers are stored."""

    PROSE = 0  # a paragraph, cut at its sentence ends and line breaks
    LINE = 1  # each line is one sentence, and repeats count
    CHAT = 2  # each line is one sentence, and repeats of a message are capped


class Message(NamedTuple):
    text: str
    kind: Kind = Kind.CHAT
    id: int = 0  # Discord's message id, or 0
    author: int = 0  # Discord's user id, or 0
    time: int = 0  # Unix seconds, or 0
    speaker: str = ""  # the name that a file gives to whoever says it
    # The Discord id of the message or the member that it answers; -n for the nth message before it in its
    # file.
    reply_to: int = 0
