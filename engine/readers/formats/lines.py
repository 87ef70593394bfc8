"""Reads one message a line, and endless lines of words such as text8."""

from engine.messages import Kind, Message
from engine.readers.chunks import LINE_BREAKS, LONGEST, clean_chunks, has_sentences, passages
from engine.readers.document import Batches, Reading
from engine.readers.textfile import TextFile


def matches(file: TextFile) -> bool:
    return True


def read(file: TextFile, reading: Reading) -> Batches:
    for chunk in clean_chunks(file.blocks, LINE_BREAKS, reading):
        yield line_messages(chunk)


def line_messages(text: str) -> list[Message]:
    batch = []
    for line in text.split("\n"):
        if len(line) > LONGEST:
            batch += cut_up(line)
        elif line := line.strip():
            batch.append(Message(line, Kind.LINE))
    return batch


def is_endless(head: str) -> bool:
    return len(head) > LONGEST and "\n" not in head.strip()


def cut_up(text: str) -> list[Message]:
    """The messages in a text too long to be one."""
    kind = Kind.PROSE if has_sentences(text) else Kind.LINE
    return [Message(passage, kind) for passage in passages(text)]
