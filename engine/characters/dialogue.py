"""A novel's dialogue, by speaker, as text that stands by itself."""

from typing import NamedTuple

import numpy as np

from engine.arrays import spans
from engine.chain.render import OUT_BYTES, as_text
from engine.chain.view import View
from engine.characters.attribution import attribute
from engine.characters.book import Book
from engine.characters.people import NOBODY
from engine.text.tokens import LOWER, TERMINAL, WORD
from engine.text.vocabulary import Vocabulary

_VOLUME = 1_000_000  # tokens that are attributed at once
_PAUSES = ",;:—–- ，、"


class Dialogue(NamedTuple):
    names: list[list[str]]  # by person
    spans: np.ndarray  # a row a quotation: where it starts and ends in the chain, its person, and its words

    @property
    def nbytes(self) -> int:
        return self.spans.nbytes + 200 * len(self.names)


def dialogues_of(view: View, rows: np.ndarray) -> list[Dialogue]:
    """Of one file's rows; several if it is very long."""
    starts, ends = view.rows.starts[rows], view.rows.starts[rows + 1]
    volumes = np.flatnonzero(np.diff(np.cumsum(ends - starts) // _VOLUME)) + 1
    found = []
    for first, last in zip(np.split(starts, volumes), np.split(ends, volumes), strict=True):
        positions = spans(first, last)
        tokens = view.index.tokens[positions]
        if np.count_nonzero(view.index.flags[tokens] & TERMINAL):  # or it is no story
            book = Book(view.vocabulary, tokens, last - first)
            names, (opening, closing, _), speakers = attribute(book)
            columns = (
                positions[opening],
                positions[closing - 1] + 1,
                speakers,
                book.words_between(opening, closing),
            )
            found.append(Dialogue(names, np.column_stack(columns).astype(np.int32)))
    return found


def speeches(vocabulary: Vocabulary, tokens: np.ndarray, quotations: np.ndarray) -> list[str]:
    """Rows of `Dialogue.spans` as sentences: joined across a tag, and closed where a tag closed them."""
    said: list[str] = []
    out, last = np.empty(OUT_BYTES, np.uint8), (-1, NOBODY)
    for start, end, person, _ in quotations.tolist():
        own = tokens[start:end][tokens[start:end] != 0]
        text = as_text(vocabulary, own, out).strip()
        flags = vocabulary.flags[own]
        unfinished = bool(said) and said[-1][-1] in _PAUSES
        if unfinished and last[1] == person and last[0] > 0 and tokens[last[0] : start].all():
            said[-1] += " " + text
        elif text and not flags[flags & WORD != 0][0] & LOWER:
            said.append(text)
        last = end, person
    return [
        text.rstrip(_PAUSES) + ("。" if text[-1] in "，、" else ".") if text[-1] in _PAUSES else text
        for text in said
    ]
