"""Cuts streamed text into pieces of a workable size, at the most natural place."""

from collections.abc import Iterable, Iterator, Sequence
from itertools import chain

from engine.readers.document import Reading
from engine.text.chat import drop_controls, drop_long_runs

LONGEST = 16_000  # characters in a message
_PASSAGE = 6_000  # about 1,000 words
_CHUNK = 1 << 17
_HEAD = 1 << 16

_SENTENCE_ENDS = (". ", "。", "．", ".” ", '." ', "! ", "? ", "！", "？", "। ", "؟ ")
_IN_LINE = (*_SENTENCE_ENDS, " ", "，", "、")
LINE_BREAKS = ("\n", *_IN_LINE)
PARAGRAPH_BREAKS = ("\n\n", ".\n", "。\n", "．\n", *LINE_BREAKS)


def peek(blocks: Iterator[str]) -> tuple[str, Iterator[str]]:
    """The start of a text, and all its blocks again."""
    taken, size = [], 0
    for block in blocks:
        taken.append(block)
        size += len(block)
        if size >= _HEAD:
            break
    return "".join(taken)[:_HEAD], chain(taken, blocks)


def chunks(blocks: Iterable[str], breaks: Sequence[str], size: int = _CHUNK) -> Iterator[str]:
    """Pieces of at most `size` characters, each ending at the first of `breaks` that it holds.

    The cuts depend on the text alone, not on its blocks, so every encoding gives the same pieces.
    """
    text = ""
    for block in blocks:
        text += block
        start = 0
        while len(text) - start > size:
            end = start + size
            for mark in breaks:
                # Ruling out one character is many times faster than ruling out two.
                if text.rfind(mark[0], start, end) >= 0 and (found := text.rfind(mark, start, end)) >= 0:
                    end = found + len(mark)
                    break
            yield text[start:end]
            start = end
        text = text[start:]
    if text:
        yield text


def clean_chunks(blocks: Iterable[str], breaks: Sequence[str], reading: Reading) -> Iterator[str]:
    """Chunks without control characters and overlong tokens."""
    for chunk in chunks(map(drop_controls, blocks), breaks):
        if not chunk.isspace():
            yield without_long_runs(chunk, reading)


def without_long_runs(text: str, reading: Reading) -> str:
    kept = drop_long_runs(text, reading.token_length)
    if len(kept) < len(text):
        reason = f"runs of over {reading.token_length} characters without a space (MARKOV_MAX_TOKEN_LENGTH)"
        reading.skipped[reason] += max(1, len(text.split()) - len(kept.split()))
    return kept


def lines(blocks: Iterable[str]) -> Iterator[str]:
    """Each line without its line feed. An enormous one comes in several pieces."""
    for chunk in chunks(blocks, LINE_BREAKS):
        yield from chunk.removesuffix("\n").split("\n")


def has_sentences(text: str) -> bool:
    return any(mark[0] in text and mark in text for mark in _SENTENCE_ENDS)


def passages(text: str) -> list[str]:
    """An overlong text in parts that end with a sentence, or failing that with a word."""
    breaks = LINE_BREAKS if has_sentences(text) else ("\n", " ", "，", "、")
    return [part for piece in chunks([text], breaks, _PASSAGE) if (part := piece.strip())]
