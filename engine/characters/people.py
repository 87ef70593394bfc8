"""Says whom each mention refers to: groups names into people, and resolves pronouns."""

from enum import IntEnum
from typing import NamedTuple

import numpy as np

from engine.characters.book import Book
from engine.characters.lexicon import ANYONE, GENDERS, Gender, Word, classes_of, plain
from engine.characters.mentions import Mentions
from engine.characters.names import Name, Person, group_names
from engine.characters.quotations import Quotations
from engine.characters.tags import Cue, Links

NOBODY, NARRATOR = 0, 1  # the first two people: anybody without a name, and the "I" of the narration
NARRATOR_NAME = "the narrator"

_LEAST_DESCRIBED = 2  # tags that make "the butler" a person
_GENDER_REACH = 20  # tokens after a name within which a pronoun is likely to mean it


class Reference(IntEnum):
    """How surely a mention means its person."""

    NAME = 0
    NEAR = 1  # a pronoun, with nothing spoken since the name
    FAR = 2


class People(NamedTuple):
    names: list[list[str]]  # by person: the name to show, and then the others
    genders: np.ndarray  # by person
    persons: np.ndarray  # the rest are by mention
    references: np.ndarray
    pronouns: np.ndarray  # the gender that it shows, if it is no name


def find_people(book: Book, quotations: Quotations, mentions: Mentions, cues: dict[Cue, Links]) -> People:
    texts, forms = mentions.texts, mentions.forms
    classes = np.array([classes_of(text.partition(" ")[0]) for text in texts])
    names = _names(book, quotations, mentions, cues[Cue.TAG])
    speaking = [person for person in group_names(list(names.values())) if _may_speak(person)]
    numbers = {name: number for number, person in enumerate(speaking, NARRATOR + 1) for name in person.names}
    by_form = np.array(
        [numbers.get(names[form], NOBODY) if form in names else NOBODY for form in range(len(texts))]
    )
    by_form[classes & Word.ME != 0] = NARRATOR
    persons = by_form[forms]
    genders = np.array([Gender.UNKNOWN] * 2 + [person.gender for person in speaking])

    shown = np.array([GENDERS.get(plain(text.rpartition(" ")[2]), Gender.UNKNOWN) for text in texts])
    shown[classes & Word.HE != 0], shown[classes & Word.SHE != 0] = Gender.MALE, Gender.FEMALE
    pronouns = np.where(persons == NOBODY, shown[forms], Gender.UNKNOWN)
    references = np.where(persons == NOBODY, Reference.FAR, Reference.NAME)
    spoken_before = np.searchsorted(quotations.starts, mentions.starts)
    subjects = mentions.subject & (persons > NARRATOR)
    for gender, pronoun in ((Gender.MALE, Word.HE), (Gender.FEMALE, Word.SHE)):
        fitting = subjects & (genders[persons] != -gender)
        latest = np.maximum.accumulate(np.where(fitting, np.arange(len(persons)), -1))
        own = np.flatnonzero((classes[forms] & pronoun != 0) & (latest >= 0))
        persons[own] = persons[latest[own]]
        references[
            own[
                spoken_before[own] - spoken_before[latest[own]]
                <= book.is_a(Word.SAYS, mentions.starts[own] - 1) + 0
            ]
        ] = Reference.NEAR
    spellings = [[], [NARRATOR_NAME], *(person.spellings for person in speaking)]
    return People(spellings, genders, persons, references, pronouns)


def _may_speak(person: Person) -> bool:
    return any(name.tags or name.title or (name.gender and name.mentions > 9) for name in person.names)


def _names(book: Book, quotations: Quotations, mentions: Mentions, tags: Links) -> dict[int, Name]:
    """By form, those that may name one person."""
    forms, size = mentions.forms, len(mentions.texts)
    tagged, tag_forms = tags[0], forms[tags[1]]
    counts, tag_counts = np.bincount(forms, minlength=size), np.bincount(tag_forms, minlength=size)
    articles = np.bincount(forms[book.is_a(Word.ARTICLE, mentions.starts)], minlength=size)
    genders = _genders(book, mentions)
    names = {}
    for form, text in enumerate(mentions.texts):
        words = text.split()
        if not words or classes_of(words[0]) & (Word.PRONOUN | Word.OWNER):
            continue
        if classes_of(words[0]) & Word.ARTICLE:
            if (
                words[0] in ("a", "an", "A", "An")
                or words[-1] in ANYONE
                or tag_counts[form] < _LEAST_DESCRIBED
            ):
                continue
        elif 2 * articles[form] > counts[form]:
            text = f"the {text}"
        names[form] = Name(text, int(counts[form]), int(tag_counts[form]), Gender(genders[form]))
    adjacent = np.flatnonzero(np.diff(book.paragraph_at(quotations.starts[tagged])) == 1)
    for first, second in zip(tag_forms[adjacent].tolist(), tag_forms[adjacent + 1].tolist(), strict=True):
        if first in names and second in names:
            names[first].answers[names[second]] += 1
            names[second].answers[names[first]] += 1
    return names


def _genders(book: Book, mentions: Mentions) -> np.ndarray:
    """By form, the gender of the pronouns that come next after it as a subject, where they mostly agree."""
    male, female = Word.HE | Word.HIS, Word.SHE | Word.HER
    pronouns = np.append(np.flatnonzero(book.classes & (male | female)), book.paragraphs[-1])
    own = np.flatnonzero(mentions.subject[:-1])
    ends = mentions.ends[own]
    following = pronouns[np.searchsorted(pronouns, ends)]
    close = (following - ends < _GENDER_REACH) & (following <= mentions.starts[own + 1])
    close &= book.paragraph_at(following) == book.paragraph_at(ends - 1)
    # "Him", and "her" with no noun, are mostly somebody else.
    close &= book.is_a(Word.PRONOUN, following) | (
        book.is_a(Word.OWNER, following)
        & book.has(1, following + 1)
        & ~book.is_a(Word.GRAMMAR, following + 1)
    )
    he, she = (
        np.bincount(mentions.forms[own[close & book.is_a(kind, following)]], minlength=len(mentions.texts))
        for kind in (male, female)
    )
    return (he > 2 * she + 1).astype(int) - (she > 2 * he + 1)
