"""Finds where a book refers to people: by name, by a description such as "the queen", or by a pronoun."""

from typing import NamedTuple

import numpy as np

from engine.characters.book import Book
from engine.characters.lexicon import Word
from engine.characters.quotations import Quotations
from engine.text.tokens import LOWER, UPPER, WORD

_LONGEST = 4  # tokens in a name


class Mentions(NamedTuple):
    """By mention, in order. The last is a sentinel past the text's end, so -1 also stands for none."""

    starts: np.ndarray
    ends: np.ndarray
    forms: np.ndarray  # a place in `texts`
    quoted: np.ndarray
    subject: np.ndarray  # it is in the narration, and seems to be the subject of its clause
    texts: list[str]


def find_mentions(book: Book, quotations: Quotations) -> Mentions:
    quoted = book.within(quotations.starts, quotations.ends)
    named = _name_tokens(book)
    described = _description_tokens(book, quotations) & ~quoted
    pronouns = np.flatnonzero((book.classes & Word.PRONOUN != 0) & ~quoted)
    runs = [_runs(book, named), _runs(book, described), (pronouns, pronouns + 1)]
    starts, ends = (np.concatenate(column) for column in zip(*runs, strict=True))
    order = np.argsort(starts, kind="stable")
    starts, ends = (
        np.append(starts[order], book.paragraphs[-1]),
        np.append(ends[order], book.paragraphs[-1] + 1),
    )

    codes = np.zeros(len(starts), np.int64)
    for offset in range(_LONGEST):
        codes = codes * 1_000_003 + np.where(starts + offset < ends, book.tokens[starts + offset], 0)
    _, examples, forms = np.unique(codes, return_index=True, return_inverse=True)
    spellings = [
        " ".join(book.words[token] for token in book.tokens[start:end].tolist()).removesuffix("'s")
        for start, end in zip(starts[examples].tolist(), ends[examples].tolist(), strict=True)
    ]
    spellings = [text[0].lower() + text[1:] if text.startswith("The ") else text for text in spellings]
    texts, numbers = np.unique(spellings, return_inverse=True)

    # "The Hatter" starts at its article.
    starts = starts - (book.is_a(Word.ARTICLE, starts - 1) & named[starts])
    opening = ~book.has(WORD, starts - 1) | book.is_a(Word.CONJUNCTION | Word.SAYS | Word.ADVERB, starts - 1)
    subject = (opening | book.is_a(Word.PRONOUN, starts)) & ~book.is_a(Word.POSSESSIVE, ends - 1)
    return Mentions(starts, ends, numbers[forms], quoted[starts], subject & ~quoted[starts], texts.tolist())


def _name_tokens(book: Book) -> np.ndarray:
    """By position, whether it is part of a name: a word that has its capital within sentences too."""
    capitals = np.flatnonzero((book.flags & UPPER != 0) & (book.classes & Word.GRAMMAR == 0))
    tokens = book.tokens[capitals]
    inner = book.has(WORD, capitals - 1) | book.is_a(Word.PAUSE, capitals - 1) & ~book.is_a(
        Word.DASH, capitals - 1
    )
    size = len(book.words)
    small = np.bincount(book.folds[book.tokens[book.flags & LOWER != 0]], minlength=size)[book.folds]
    evident = inner | (book.is_a(Word.SAYS, capitals + 1) & (small[tokens] == 0))
    proper = 8 * np.bincount(tokens[evident], minlength=size) > small
    shouted = np.array([len(word) > 2 and word.isupper() for word in book.words])
    titles = book.is_a(Word.TITLE, capitals) & book.has(UPPER, capitals + 1)
    named = np.zeros(len(book.tokens), bool)
    named[capitals] = (inner | proper[tokens] | titles) & ~shouted[tokens]
    particles = np.flatnonzero(book.classes & Word.PARTICLE)
    named[particles] |= named[particles - 1] & named[particles + 1]
    return named


def _description_tokens(book: Book, quotations: Quotations) -> np.ndarray:
    """By position, whether it is part of a phrase like "the old man", in words that tags use so."""
    determiner = Word.ARTICLE | Word.OWNER
    noun = (book.flags & LOWER != 0) & (book.classes & (Word.GRAMMAR | Word.ADVERB) == 0)
    first = book.next_word(quotations.ends)
    inverted = first[book.is_a(Word.SAYS, first) & book.is_a(determiner, first + 1)] + 2
    direct = first[book.is_a(determiner, first)] + 1
    direct = direct[book.is_a(Word.SAYS, direct + 1) | book.is_a(Word.SAYS, direct + 2)]
    known = np.zeros(len(book.words), bool)
    at = np.concatenate((inverted, direct))
    for _ in range(_LONGEST - 1):
        at = at[noun[at]]
        known[book.tokens[at]] = True
        at = at + 1
    described = np.zeros(len(book.tokens), bool)
    at = np.flatnonzero(book.classes & determiner)
    at = at[known[book.tokens[at + 1]]]
    for _ in range(_LONGEST):
        described[at] = True
        at = at[known[book.tokens[at + 1]]] + 1
    return described


def _runs(book: Book, marked: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Where each short run of marked tokens starts and ends. A possessive ends one; a title starts one."""
    at = np.flatnonzero(marked)
    title = book.is_a(Word.TITLE, at) & book.has(UPPER, at) & book.has(UPPER, at + 1)
    fresh = ~marked[at - 1] | book.is_a(Word.POSSESSIVE, at - 1) | title
    starts, ends = at[fresh], at[np.roll(fresh, -1)] + 1
    return starts[ends - starts <= _LONGEST], ends[ends - starts <= _LONGEST]
