"""Gives each quotation of a novel its likeliest speaker, where one is likely enough."""

from enum import IntEnum
from typing import NamedTuple

import numpy as np

from engine.characters import weights
from engine.characters.book import Book
from engine.characters.lexicon import Word, classes_of
from engine.characters.mentions import Mentions, find_mentions
from engine.characters.people import NARRATOR, NOBODY, People, Reference, find_people
from engine.characters.quotations import Quotations, find_quotations
from engine.characters.tags import Cue, Links, find_cues
from engine.characters.turns import posteriors

_SURE = 0.7  # the chance from which a quotation is given to its likeliest speaker
_SURER = 0.8  # and so for a speech with no tag that is not short
_SHORT, _LONG = 40, 250  # words of a speech
_LEAD = 60  # tokens before a speech, in which it may be called a letter
_WINDOW, _OVERLAP = 64, 12  # quotations decided at once, and those seen on either side of them
_CANDIDATES = 12  # people in a window


class Gap(IntEnum):
    """What lies between a quotation and the one before."""

    SENTENCE = 0  # a tag at most
    PARAGRAPH = 1
    UNCLOSED = 2
    NEXT = 3  # a paragraph's end
    SHORT = 4  # paragraphs of narration
    LONG = 5
    SCENE = 6


class Evidence:
    """All that bears on who speaks each quotation, and to whom."""

    def __init__(
        self, book: Book, quotations: Quotations, mentions: Mentions, cues: dict[Cue, Links], people: People
    ) -> None:
        self.people = people
        kinds = np.repeat(list(cues), [len(links[0]) for links in cues.values()])
        quoted, mentioned = (np.concatenate(column) for column in zip(*cues.values(), strict=True))
        order = np.argsort(quoted, kind="stable")
        self.quoted, self.mentioned, self.kinds = quoted[order], mentioned[order], kinds[order]
        starts, ends, unclosed = quotations
        previous = np.append(0, ends[:-1])
        apart = np.diff(book.paragraph_at(starts), prepend=-9)
        words = book.words_between(previous, starts)
        self.gaps = np.select(
            [
                (apart == 0) & (book.sentence_at(starts) - book.sentence_at(previous) <= 1) & (words > 0),
                apart == 0,
                (apart == 1) & np.append(False, unclosed[:-1]),
                (apart == 1) & (words < 60),
                words < 60,
                words < 250,
            ],
            list(Gap)[:-1],
            Gap.SCENE,
        )
        tagged, tags = cues[Cue.TAG]
        verbs = np.zeros(len(starts), np.int32)
        verbs[tagged] = book.classes[mentions.starts[tags] - 1] | book.classes[mentions.ends[tags]]
        self.verbs = np.column_stack((verbs & Word.GOES_ON != 0, verbs & Word.ANSWERS != 0))
        self.roles = np.where(mentions.quoted, 4, mentions.subject.astype(int))
        self.roles[tags], self.roles[cues[Cue.VOCATIVE][1]] = 2, 3
        self.clock = np.cumsum(1 + words / 40)
        self.mention_clock = np.interp(mentions.starts, starts, self.clock)
        self.vague = book.is_a(Word.PRONOUN, mentions.starts)

    def decide(self) -> tuple[np.ndarray, np.ndarray, np.ndarray, np.ndarray]:
        """By quotation: its likeliest speaker, their chance, its likeliest listener and theirs."""
        count = len(self.gaps)
        moves = np.exp(weights.MOVES[self.gaps] + self.verbs @ weights.MOVES[len(Gap) :])
        speakers, listeners = np.zeros((2, count), np.int64)
        chances, heard = np.zeros((2, count))
        for first in range(0, count, _WINDOW):
            low, high = max(0, first - _OVERLAP), min(count, first + _WINDOW + _OVERLAP)
            candidates, presence = self._present(low, high)
            speaking, listening = self._weighed(low, high, candidates)
            pairs = posteriors(speaking, listening, presence, moves[low:high])[first - low :][:_WINDOW]
            own = slice(first, first + _WINDOW)
            for axis, who, chance in ((2, speakers, chances), (1, listeners, heard)):
                marginal = pairs.sum(axis)
                who[own], chance[own] = candidates[marginal.argmax(1)], marginal.max(1)
        return speakers, chances, listeners, heard

    def _present(self, low: int, high: int) -> tuple[np.ndarray, np.ndarray]:
        """The people who are named near some quotations, and each one's chance of joining in at each."""
        people, clock = self.people, self.clock[low:high]
        first, last = np.searchsorted(self.mention_clock, [clock[0] - 20, clock[-1] + 10])
        near = first + np.flatnonzero(people.references[first:last] == Reference.NAME)
        persons, weight = people.persons[near], np.exp(weights.PRESENCE)[self.roles[near]]
        totals = np.bincount(persons, weight + 5 * (self.roles[near] == 2), len(people.names))
        totals[NOBODY] = np.inf
        candidates = np.argsort(-totals, kind="stable")[: min(_CANDIDATES, np.count_nonzero(totals))]
        distances = clock[:, None] - self.mention_clock[near]
        fading = 1 / (1 + (np.where(distances < 0, weights.LATER, 1) * distances / weights.MEMORY) ** 2)
        presence = fading @ ((persons[:, None] == candidates) * weight[:, None]) + weights.ABSENT
        presence[:, 0] = weights.STRANGER
        return candidates, presence / presence.sum(1, keepdims=True)

    def _weighed(self, low: int, high: int, candidates: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """By quotation and candidate, the weight of the cues that they speak it, and that they hear it."""
        people = self.people
        own = slice(*np.searchsorted(self.quoted, [low, high]))
        kinds, mentioned, rows = self.kinds[own], self.mentioned[own], self.quoted[own] - low
        persons, references = people.persons[mentioned], people.references[mentioned]
        means = persons[:, None] == candidates
        means[:, 0] = (references == Reference.NAME) & ~means.any(1)
        means[:, 0] &= kinds == Cue.TAG
        excluded = people.pronouns[mentioned, None] * people.genders[candidates] < 0
        excluded |= (
            (candidates == NARRATOR)
            & (persons != NARRATOR)[:, None]
            & (references != Reference.NAME)[:, None]
        )
        speaks = means * weights.CUES[kinds, references, None] + excluded * weights.CUES[kinds, 4, None]
        speaks[:, 0] += (kinds == Cue.TAG) * (persons == NOBODY) * ~self.vague[mentioned] * weights.DESCRIBED
        hears = means * (weights.CUES[kinds, 3] * np.where(references == Reference.NAME, 1, 0.5))[:, None]
        totals = np.zeros((2, high - low, len(candidates)))
        np.add.at(totals[0], rows, speaks)
        np.add.at(totals[1], rows, hears)
        totals[1].clip(-3, 6, totals[1])
        speaking, listening = np.exp(totals.clip(-7, 12))
        return speaking, listening


class Attribution(NamedTuple):
    names: list[list[str]]  # by person: the name to show, and then the others
    quotations: Quotations
    speakers: np.ndarray  # by quotation: its person, or NOBODY


def attribute(book: Book) -> Attribution:
    quotations = find_quotations(book)
    if not len(quotations.starts):
        return Attribution([[]], quotations, quotations.starts)
    mentions = find_mentions(book, quotations)
    cues = find_cues(book, quotations, mentions)
    people = find_people(book, quotations, mentions, cues)
    evidence = Evidence(book, quotations, mentions, cues, people)
    _adopt_vocatives(mentions, cues[Cue.VOCATIVE], people, *evidence.decide()[2:])
    speakers, chances, _, _ = evidence.decide()
    tagged, tags = cues[Cue.TAG]
    named = np.zeros(len(speakers), bool)
    named[tagged] = (people.persons[tags] == speakers[tagged]) & (people.references[tags] == Reference.NAME)
    return Attribution(
        people.names, quotations, np.where(_trusted(book, quotations, chances, named), speakers, NOBODY)
    )


def _trusted(book: Book, quotations: Quotations, chances: np.ndarray, named: np.ndarray) -> np.ndarray:
    """Which quotations to keep.

    A long speech with no tag is often a letter or a tale, and costly to get wrong.
    """
    starts, ends, unclosed = quotations
    goes_on = np.append(False, unclosed[:-1] | (np.diff(book.paragraph_at(starts)) == 0))
    speeches, firsts = np.cumsum(~goes_on) - 1, starts[~goes_on]
    words = np.bincount(speeches, book.words_between(starts, ends))
    paragraphs = np.bincount(speeches, unclosed)
    reading = np.append(0, np.cumsum(book.classes & Word.WRITING != 0))
    lead = np.maximum(firsts - _LEAD, np.append(0, ends[:-1])[~goes_on] - _LEAD // 4).clip(0)
    written = (reading[firsts] > reading[lead]) & ((words > _SHORT) | (paragraphs > 0))
    doubtful = written | (words > _LONG) | (paragraphs > 1)
    # A tag deep in a tale may belong to the dialogue that it reports.
    early = book.paragraph_at(starts) - book.paragraph_at(firsts)[speeches] < 1
    has_tag = np.bincount(speeches, named & early) > 0
    least = np.where(has_tag | (words < _SHORT), _SURE, _SURER)
    return np.asarray((chances >= least[speeches]) & (has_tag | ~doubtful)[speeches])


def _adopt_vocatives(
    mentions: Mentions, vocatives: Links, people: People, listeners: np.ndarray, heard: np.ndarray
) -> None:
    """Give a person each name, such as "Lizzy", that is mostly used in speech and said to them."""
    quoted, mentioned = vocatives
    forms = mentions.forms[mentioned]
    narrated = np.bincount(mentions.forms[~mentions.quoted], minlength=len(mentions.texts))
    counts = np.bincount(forms, minlength=len(narrated))
    for form in sorted(
        np.flatnonzero((counts >= 4) & (counts > 2 * narrated)), key=lambda form: -counts[form]
    ):
        own = quoted[forms == form]
        votes = np.bincount(listeners[own], heard[own])
        person, text = int(votes.argmax()), mentions.texts[form]
        plain = text.isalpha() and text.istitle() and not classes_of(text)
        if (
            plain
            and person != NOBODY
            and votes[person] > 0.6 * votes.sum()
            and text not in people.names[person]
        ):
            people.names[person].append(text)
            people.persons[mentions.forms == form] = person
            people.references[mentions.forms == form] = Reference.NAME
