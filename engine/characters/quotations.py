"""Finds the stretches of a book that somebody speaks."""

from collections.abc import Iterator
from itertools import groupby
from typing import NamedTuple

import numpy as np

from engine.characters.book import Book
from engine.characters.lexicon import Word
from engine.text.tokens import GLUE_LEFT, GLUE_RIGHT, LOWER, TERMINAL, UPPER, WORD

# Each way of quoting: its opening marks and its closing marks. The tokeniser straightens most curly ones.
_STYLES = [('"', '"'), ("'", "'"), ("«", "»"), ("»", "«"), ("„", '"“'), ("“", "”"), ("「", "」")]
_MARKS = frozenset("".join(opener + closers for opener, closers in _STYLES))
_LONGEST_TAG = 5  # words before the verb of a tag that no mark sets apart

Span = tuple[int, int, bool]


class Quotations(NamedTuple):
    """By quotation, in order. None crosses a paragraph's end, and their own marks lie outside them."""

    starts: np.ndarray
    ends: np.ndarray
    unclosed: np.ndarray  # the speech goes on in the next paragraph


def find_quotations(book: Book) -> Quotations:
    """In the one style that the book uses most, as the others then mark titles and quotes within quotes."""
    marks = {number: word for number, word in enumerate(book.words) if _is_mark(word)}
    positions = np.flatnonzero(np.isin(book.tokens, list(marks)))
    opening = positions[~book.has(GLUE_LEFT, positions) | (book.tokens[positions - 1] == 0)]
    opening = opening[~book.has(WORD, opening - 1) | book.has(UPPER, opening + 1)]
    counts = np.bincount(book.tokens[opening], minlength=len(book.words))
    uses = [sum(counts[number] for number, word in marks.items() if opener in word) for opener, _ in _STYLES]
    dashed = np.flatnonzero(book.is_a(Word.DASH, book.paragraphs[:-1] + 1))
    if len(dashed) > max(uses) / 2:
        spans = [span for paragraph in dashed.tolist() for span in _dashed(book, paragraph)]
    else:
        opener, closers = _STYLES[int(np.argmax(uses))]
        own = [number for number, word in marks.items() if set(word) & set(opener + closers)]
        spans = list(_marked(book, positions[np.isin(book.tokens[positions], own)], opener, closers))
    starts, ends, unclosed = np.array(spans, np.int64).reshape(-1, 3).T
    kept = _is_speech(book, starts, ends)
    return Quotations(starts[kept], ends[kept], unclosed[kept] != 0)


def _is_mark(word: str) -> bool:
    return len(word) < 6 and not _MARKS.isdisjoint(word) and not any(map(str.isalnum, word))


def _marked(book: Book, positions: np.ndarray, opener: str, closers: str) -> Iterator[Span]:
    texts = [book.words[token] for token in book.tokens[positions].tolist()]
    if opener == closers:
        opens = ~book.has(GLUE_LEFT, positions) | (book.tokens[positions - 1] == 0)
    else:
        opens = np.array([opener in text for text in texts], bool)
    # An apostrophe, as in "o' mine", is a closing mark that touches a word and has another after it.
    doubtful = ~opens & book.has(WORD, positions - 1) & np.append(~opens[1:], False) & (opener == "'")
    paragraphs = book.paragraph_at(positions)
    entries = np.column_stack((paragraphs, positions, opens))[~doubtful].tolist()
    for paragraph, group in groupby(entries, lambda entry: entry[0]):
        start, first = 0, True
        for _, position, opening in group:
            if start and not opening:
                yield start, position, False
                start = 0
            elif opening and not start:
                start = position + 1
            elif opening and opener == '"':  # a closing mark with a space before it
                yield start, position, False
                start = 0
            elif first and not book.flags[position - 1] & WORD:  # the opening mark is missing, or in "'Tis"
                yield book.paragraphs[paragraph] + 1, position, False
            first = False
        if start:
            yield start, book.paragraphs[paragraph + 1], True


def _dashed(book: Book, paragraph: int) -> Iterator[Span]:
    """Speech starts at the paragraph's dash, and each dash beside a mark then stops or resumes it."""
    start, end = book.paragraphs[paragraph] + 2, book.paragraphs[paragraph + 1]
    for at in (start + np.flatnonzero(book.classes[start:end] & Word.DASH)).tolist():
        touches = book.flags[at] & (GLUE_LEFT | GLUE_RIGHT) in (GLUE_LEFT, GLUE_RIGHT)  # as in Spanish
        if touches or not book.flags[at - 1] & WORD:
            if start:
                yield start, at, False
            start = 0 if start else at + 1
    if start:
        yield start, end, False


def _is_speech(book: Book, starts: np.ndarray, ends: np.ndarray) -> np.ndarray:
    """Leaves out words that are only set in quotes, within a sentence of the narrator's."""
    embedded = book.has(WORD, starts - 2) & ~book.is_a(Word.SAYS, starts - 2)
    unpunctuated = book.has(WORD, ends - 1) & ~book.is_a(Word.PAUSE, ends + 1) & ~book.has(TERMINAL, ends + 1)
    words = book.words_between(starts, ends)
    phrase = embedded & (book.has(LOWER, starts) | (words < 4) | unpunctuated) & (words < 8)
    return (words > 0) & ~phrase
