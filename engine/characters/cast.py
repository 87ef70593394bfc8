"""The speakers of a selection of messages, and how a typed name finds one."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np

from engine.chain.batch import SPEAKER_MARK
from engine.chain.chain import Chain
from engine.chain.view import View
from engine.errors import UserError
from engine.messages import Kind, Message
from engine.selection import Content
from engine.text.spelling import near_spellings
lazy from engine.characters.dialogue import dialogues_of, speeches
lazy from engine.characters.people import NARRATOR_NAME

_LEAST_WORDS = 3
_DOMINANT = 20  # times as many words, at which a name means its busiest bearer
_LISTED = 8


class Imitation(NamedTuple):
    """Which of a chat's speakers may be imitated."""

    allowed: bool = True
    unwilling: frozenset[int] = frozenset()  # Discord's ids


@dataclass(eq=False)
class Speaker:
    names: list[str]  # the one to show, and then the others
    words: int
    place: int  # the file that gives them most
    is_real: bool = False  # a chat's speaker, and no character
    numbers: set[int] = field(default_factory=set)  # in `Rows.speakers`, if files name them
    authors: frozenset[int] = frozenset()
    quotations: list[np.ndarray] = field(default_factory=list)  # if they speak in novels

    @property
    def name(self) -> str:
        return self.names[0]


class Cast:
    """It is kept until a file is added or any text is erased."""

    def __init__(self, view: View, rows: np.ndarray) -> None:
        self.size, self.erasures = len(rows), view.memo.erasures
        self._dialogue: dict[int, list[np.ndarray]] = defaultdict(list)  # by file, whoever speaks it
        self._chains: dict[Speaker | int, Chain] = {}
        named, books = view.rows.speakers[rows] != 0, view.rows.groups[rows] & Content.BOOKS != 0
        found = [*_named(view, rows[named]), *_merged(self._quoted(view, rows[books & ~named]))]
        self.speakers = sorted(found, key=lambda speaker: (-speaker.words, speaker.name))

    @property
    def nbytes(self) -> int:
        return 500 * len(self.speakers) + sum(chain.memory() for chain in list(self._chains.values()))

    def _quoted(self, view: View, rows: np.ndarray) -> Iterator[Speaker]:
        rows = rows[np.argsort(view.rows.places[rows], kind="stable")]
        for own in np.split(rows, np.flatnonzero(np.diff(view.rows.places[rows])) + 1) if len(rows) else ():
            key = Cast, int(own[0]), len(own)  # a book does not change, whatever else does
            if key not in view.memo.values:
                view.memo.values[key] = dialogues_of(view, own)
            place = int(view.rows.places[own[0]])
            for names, quotations in view.memo.values[key]:
                self._dialogue[place].append(quotations)
                totals = np.bincount(quotations[:, 2], quotations[:, 3], len(names))
                for person in np.flatnonzero(totals >= _LEAST_WORDS).tolist():
                    if names[person]:
                        lines = quotations[quotations[:, 2] == person]
                        yield Speaker(list(names[person]), int(totals[person]), place, quotations=[lines])

    def voice_of(self, speaker: Speaker, chain: Chain, view: View) -> View:
        """All that a speaker says."""
        if speaker.numbers:
            return chain.view(view.filter._replace(speakers=frozenset(speaker.numbers)))
        return self._spoken(speaker, speaker.quotations, view)

    def dialogue_around(self, speaker: Speaker, chain: Chain, view: View) -> View:
        """All that is said in a character's book."""
        if not speaker.numbers:
            return self._spoken(speaker.place, self._dialogue[speaker.place], view)
        company = (other for other in self.speakers if other.place == speaker.place and not other.is_real)
        numbers = frozenset(number for other in company for number in other.numbers)
        return chain.view(view.filter._replace(speakers=numbers))

    def _spoken(self, key: Speaker | int, quotations: list[np.ndarray], view: View) -> View:
        if key not in self._chains:
            said = speeches(view.vocabulary, view.index.tokens, np.concatenate(quotations))
            self._chains[key] = Chain.of(Message(text, Kind.PROSE) for text in said)
        return self._chains[key].view()


def cast_of(view: View) -> Cast:
    rows = np.flatnonzero(view.selected & ~view.heard)
    with view.memo.lock:
        cast = view.memo.values.get(Cast)
        if not cast or (cast.size, cast.erasures) != (len(rows), view.memo.erasures):
            cast = view.memo.values[Cast] = Cast(view, rows)
    return cast


def _named(view: View, rows: np.ndarray) -> Iterator[Speaker]:
    table, found = view.rows, dict[tuple[str, bool], Speaker]()
    rows = rows[np.argsort(table.speakers[rows], kind="stable")]
    for own in np.split(rows, np.flatnonzero(np.diff(table.speakers[rows])) + 1) if len(rows) else ():
        number = int(table.speakers[own[0]])
        name = view.vocabulary.strings[number].removeprefix(SPEAKER_MARK)
        # If a chat and a play share a name, the stricter rules hold.
        is_real = bool((table.groups[own] & Content.EXPORTS).any())
        shown = _title(name) if name.isupper() and not is_real else name
        blank = Speaker([shown], 0, int(table.places[own[len(own) // 2]]), is_real)
        speaker = found.setdefault((name.casefold(), is_real), blank)
        speaker.words += view.words_in(own)
        speaker.numbers.add(number)
        speaker.authors |= set(np.abs(table.authors[own]).tolist())
    return iter(found.values())


def _title(name: str) -> str:
    return " ".join(word if not word.strip("IVX") else word.capitalize() for word in name.split())


def _merged(speakers: Iterator[Speaker]) -> list[Speaker]:
    """One speaker for a character who goes through several books under the same name."""
    people: list[Speaker] = []
    by_name: dict[str, list[Speaker]] = defaultdict(list)
    for speaker in sorted(speakers, key=lambda speaker: -speaker.words):
        namesakes = by_name[speaker.name.casefold()]
        if namesakes and speaker.name == NARRATOR_NAME:  # each book has its own, and a name can mean only one
            continue
        if same := next((other for other in namesakes if _may_be_one(speaker, other)), None):
            same.names = list(dict.fromkeys(same.names + speaker.names))
            same.words += speaker.words
            same.quotations += speaker.quotations
            continue
        for each in [*namesakes, speaker] if namesakes else ():
            each.names.insert(0, each.names.pop(each.names.index(_full_name(each))))
        people.append(speaker)
        namesakes.append(speaker)
        for name in {name.casefold() for name in speaker.names}:
            by_name[name] += [speaker] * (speaker not in by_name[name])
    return people


def _full_name(speaker: Speaker) -> str:
    first = speaker.name.split()[0]
    return next((name for name in speaker.names if name.startswith(first + " ")), speaker.name)


def _may_be_one(speaker: Speaker, other: Speaker) -> bool:
    """Not two of one book, nor Elizabeth Bennet and Elizabeth Lavenza."""
    own, others = (set(_words(_full_name(each))) for each in (speaker, other))
    return speaker.place != other.place and (own <= others or others <= own)


def _words(name: str) -> list[str]:
    return (
        name.casefold()
        .strip("@,;:! ")
        .replace(".", " ")
        .replace("_", " ")
        .replace("’", "'")
        .removeprefix("the ")
        .split()
    )


def speakers_named(speakers: Sequence[Speaker], typed: str) -> list[Speaker]:
    """Those who go by a name or, failing that, by one that holds it."""
    wanted = _words(typed)
    return [each for each in speakers if wanted in map(_words, each.names)] or [
        each for each in speakers if wanted and any(set(wanted) <= set(_words(name)) for name in each.names)
    ]


def find_speaker(speakers: Sequence[Speaker], typed: str) -> Speaker:
    """The speaker whom a name means, of some that come busiest first."""
    wanted, found = _words(typed), speakers_named(speakers, typed)
    exact = [each for each in found if _words(each.name) == wanted]
    if (
        len(found) == 1
        or (found and found[0].words >= _DOMINANT * found[1].words)
        or exact[:1] == found[:1] != []
    ):
        return found[0]
    if exact and len(wanted) > 1:
        return exact[0]
    if found:
        names = ", ".join(each.name for each in found[:_LISTED])
        raise UserError(f"“{typed[:60]}” could be several speakers: {names}. Give a fuller name.")
    if not speakers:
        raise UserError("This text has no speakers. Plays, novels with dialogue and chat exports do.")
    by_word = {word: each.name for each in reversed(speakers) for word in _words(each.name)}
    near = [by_word[word] for word in near_spellings(" ".join(wanted)[:60], list(by_word), bool)]
    names = ", ".join(dict.fromkeys(near or [each.name for each in speakers[:_LISTED]]))
    raise UserError(f"There is no speaker “{typed[:60]}”. Try {names}.")
