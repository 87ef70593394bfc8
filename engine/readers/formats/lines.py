"""Reads one message a line, and endless lines of words such as text8."""

from engine.messages import Kind, Message
from engine.readers.chunks import LINE_BREAKS, LONGEST, clean_chunks, has_sentences, passages
from engine.readers.document import Batches, Reading
from engine.readers.textfile import TextFile


def matches(file: TextFile) -> bool:
    return True


def read(file: TextFile, reading: Reading) -> Batches:
    for chunk in clean_chunks(file.blocks, LINE_BREAKS, reading):
        batch = []
        for line in chunk.split("\n"):
            if len(line) > LONGEST:
                batch += cut_up(line)
            elif line := line.strip():
                batch.append(Message(line, Kind.LINE))
        yield batch


def is_endless(head: str) -> bool:
    return len(head) > LONGEST and "\n" not in head.strip()


def cut_up(text: str) -> list[Message]:
    """The messages in a text too long to be one."""
    kind = Kind.PROSE if has_sentences(text) else Kind.LINE
    return [Message(passage, kind) for passage in passages(text)]
