"""Finds the mentions in and around each quotation that bear on who speaks it, and to whom."""

from collections.abc import Iterator
from enum import IntEnum, auto

import numpy as np

from engine.characters.book import Book
from engine.characters.lexicon import Word
from engine.characters.mentions import Mentions
from engine.characters.quotations import Quotations
from engine.text.tokens import LOWER, TERMINAL, WORD


class Cue(IntEnum):
    """Where a mention stands to a quotation."""

    TAG = 0  # "Yes," said Emma. Emma said, "Yes."
    LEAD_FIRST = auto()  # the first subject of a sentence that runs into it
    LEAD_LAST = auto()
    BEFORE = auto()  # the subject of the sentence before it in its paragraph
    AFTER = auto()
    OPENER = auto()  # the first subject of its paragraph
    ABOVE = auto()  # the last subject in a paragraph of narration before it
    ABOVE_FIRST = auto()
    BELOW = auto()  # the first in one after it
    OBJECT = auto()  # said Emma to Harriet
    VOCATIVE = auto()  # "Yes, Harriet."
    SPOKEN_OF = auto()


Links = tuple[np.ndarray, np.ndarray]  # quotations, and a mention for each


def find_cues(book: Book, quotations: Quotations, mentions: Mentions) -> dict[Cue, Links]:
    found = dict(_in_narration(book, quotations, mentions))
    cues = {cue: (np.flatnonzero(chosen >= 0), chosen[chosen >= 0]) for cue, chosen in found.items()}
    spoken = np.flatnonzero(mentions.quoted)
    starts, ends = mentions.starts[spoken], mentions.ends[spoken]
    for _ in range(2):  # my dear Harriet
        starts = starts - book.is_a(Word.ENDEARING, starts - 1)
    called = ~book.has(WORD, starts - 1) & ~book.has(WORD, ends)
    called &= ~book.is_a(Word.POSSESSIVE, ends - 1) & ~book.is_a(Word.ARTICLE, starts)
    holders = np.searchsorted(quotations.starts, mentions.starts[spoken], "right") - 1
    return cues | {
        Cue.VOCATIVE: (holders[called], spoken[called]),
        Cue.SPOKEN_OF: (holders[~called], spoken[~called]),
    }


class _Search:
    """Finds the first or last of some mentions in each of many ranges, or -1."""

    def __init__(self, mentions: Mentions, among: np.ndarray) -> None:
        self._numbers = np.append(np.flatnonzero(among[:-1]), -1)
        self._starts = mentions.starts[self._numbers]

    def first(self, lows: np.ndarray, highs: np.ndarray) -> np.ndarray:
        return self._checked(np.searchsorted(self._starts[:-1], lows), lows, highs)

    def last(self, lows: np.ndarray, highs: np.ndarray) -> np.ndarray:
        return self._checked(np.searchsorted(self._starts[:-1], highs) - 1, lows, highs)

    def _checked(self, places: np.ndarray, lows: np.ndarray, highs: np.ndarray) -> np.ndarray:
        return np.where(
            (lows <= self._starts[places]) & (self._starts[places] < highs), self._numbers[places], -1
        )


def _in_narration(book: Book, quotations: Quotations, mentions: Mentions) -> Iterator[tuple[Cue, np.ndarray]]:
    """For each cue, each quotation's mention or -1."""
    starts, ends, _ = quotations
    anyone, subjects = _Search(mentions, ~mentions.quoted), _Search(mentions, mentions.subject)
    paragraphs = book.paragraph_at(starts)
    top, bottom = book.paragraphs[paragraphs], book.paragraphs[paragraphs + 1]
    previous, following = np.append(0, ends[:-1]), np.append(starts[1:], book.paragraphs[-1])

    # The sentence after it.
    first = book.next_word(ends)
    limit = np.minimum(np.minimum(following, bottom), book.sentences[book.sentence_at(first) + 1])
    nearest = anyone.first(ends, limit)
    at, after = mentions.starts[nearest], mentions.ends[nearest]
    between = book.words_between(ends, at)
    runs_on = book.has(LOWER, first) | book.is_a(Word.PAUSE, ends - 1) | book.is_a(Word.PAUSE, ends + 1)
    says = book.is_a(Word.SAYS, after) | (book.is_a(Word.SAYS, after + 1) & book.has(WORD, after))
    direct = (between == 0) & (says | book.is_a(Word.SAYS, at) | runs_on)
    verb = book.is_a(Word.SAYS, first) | (book.has(LOWER, first) & ~book.is_a(Word.GRAMMAR, first))
    governed = book.is_a(Word.PREPOSITION, at - 1) & ~book.is_a(Word.GOES_ON, at - 2)
    governed &= (between != 2) | book.is_a(Word.SAYS, first)  # put in, broke in
    inverted = verb & (between > 0) & (between <= 3) & ~governed & book.has(WORD, at - 1)
    tag = np.where((direct | inverted) & ~book.is_a(Word.POSSESSIVE, after - 1), nearest, -1)
    # A tag between two quotations that ends its own sentence, or none, is the first one's.
    joined = (previous > top) & (book.sentence_at(book.next_word(previous)) >= book.sentence_at(starts))

    # The sentence before it, which may end the paragraph above.
    last = np.minimum(book.next_word(starts, -1), starts)
    opening = np.maximum(book.sentences[book.sentence_at(last)], previous)
    leads = (last >= previous) & ~book.has(TERMINAL, last + 1) & ~book.has(TERMINAL, last + 2)
    leads &= ~np.append(False, joined[1:] & (tag[:-1] >= 0)) & ((last > top) | ~book.has(WORD, top - 1))
    closest = subjects.last(opening, starts)
    at, after = mentions.starts[closest], mentions.ends[closest]
    introduces = book.is_a(Word.SAYS, after) | book.is_a(Word.SAYS, after + 1) | book.is_a(Word.SAYS, at - 1)
    tag = np.where((tag < 0) & leads & introduces, closest, tag)
    yield Cue.TAG, tag

    untagged, beside = tag < 0, last > np.maximum(top, previous)
    narrated = ~beside & (previous <= top)
    above = np.maximum(book.paragraphs[np.maximum(paragraphs - 1, 0)], previous)
    below = np.minimum(book.paragraphs[np.minimum(paragraphs + 2, len(book.paragraphs) - 1)], following)
    alone = book.paragraph_at(previous - 1) < paragraphs - 1
    for cue, chosen, applies in [
        (Cue.LEAD_FIRST, subjects.first(opening, starts), leads),
        (Cue.LEAD_LAST, closest, leads),
        (Cue.BEFORE, subjects.first(opening, starts), beside & ~leads),
        (Cue.AFTER, subjects.first(ends, limit), untagged),
        (Cue.OPENER, subjects.first(top, starts), previous <= top),
        (Cue.ABOVE, subjects.first(opening, starts), narrated & alone & ~leads),
        (Cue.ABOVE_FIRST, subjects.first(above, top), narrated & alone),
        (Cue.BELOW, subjects.first(bottom, below), following > bottom),
    ]:
        yield cue, np.where(applies & untagged, chosen, -1)
    objects = _Search(mentions, ~mentions.quoted & book.is_a(Word.PREPOSITION, mentions.starts - 1))
    yield (
        Cue.OBJECT,
        np.where(leads, objects.last(opening, starts), np.where(untagged, -1, objects.first(ends, limit))),
    )
