"""What readers produce, and how they fail."""

from collections import Counter
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field

from engine.messages import Message

# Readers hand over lists, so that a message does not pay for each generator it passes through.
Batches = Iterator[list[Message]]


@dataclass
class Document:
    """One source as a user thinks of it: a book, an export, a data package."""

    name: str
    format: str
    messages: Iterator[Message]
    skipped: Counter[str] = field(default_factory=Counter)  # complete once `messages` is exhausted
    fingerprint: Callable[[], bytes] | None = None  # of its bytes; call it when `messages` is exhausted


@dataclass
class Reading:
    """What a reader is told about one document, and what it reports back."""

    token_length: int
    format: str = ""
    skipped: Counter[str] = field(default_factory=Counter)
    owner: int = 0  # the Discord user who wrote every message, as in a data package
    text_field: str = ""  # the column or key that the user says holds the text
    speakers: dict[str, str] = field(default_factory=dict)  # the name that is kept, by the name in the file
    names: dict[str, str] = field(default_factory=dict)  # by id, where an archive lists them; "" is its owner


class FileError(Exception):
    """A file cannot be read whole. The message continues a sentence that starts with its name."""


class NotTextError(FileError):
    """A file holds no training text: an error if the user named it, skipped inside a container."""

    def __init__(self, cause: str, reason: str) -> None:
        super().__init__(cause)
        self.reason = reason
