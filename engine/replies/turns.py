"""Works out who answered whom, from reply links and from the order, places, authors and times of messages.

A conversation's messages are stored near each other, newest first or last, so this needs no index.
"""

from typing import NamedTuple, Self

import numpy as np

from engine.chain.rows import PRESENT, Rows
from engine.jit import compiled, kernel

_REACH = 64  # rows searched for a conversation's next message
_LINKED, _UNLINKED = 12, 3  # how many messages later an answer may come, with a link and without
_PAUSE = 1800  # seconds after which an unlinked message is half as likely to be an answer

# How likely an unlinked message is to answer the one before it, if its author ...
_ADDRESSED = 0.6  # is the one whom that answered
_PARTNER = 0.35  # also wrote just before that
_STRANGER = 0.2  # did not
BYSTANDER = 0.03  # is not the one whom that answered, or is unknown
_FOLLOW_UP = 0.4  # a factor for the answer to an answer, which leans on what went before


class Turns(NamedTuple):
    """The columns of `Rows` that the kernels read."""

    states: np.ndarray
    keys: np.ndarray
    authors: np.ndarray
    speakers: np.ndarray
    times: np.ndarray
    replies: np.ndarray
    places: np.ndarray

    @classmethod
    def of(cls, rows: Rows) -> Self:
        return cls(*(getattr(rows, name)[: rows.count] for name in cls._fields))


@kernel
def writer(turns: Turns, row: int) -> int:
    """A member's id, or a speaker's negative number, or 0."""
    return int(abs(turns.authors[row]) or -turns.speakers[row])


@kernel
def _is_later(turns: Turns, row: int, other: int) -> bool:
    if turns.keys[row] > 0 and turns.keys[other] > 0:  # Discord's ids grow with time
        return bool(turns.keys[row] > turns.keys[other])
    return bool(
        turns.times[row] > turns.times[other] if turns.times[row] != turns.times[other] else row > other
    )


@kernel
def _neighbour(turns: Turns, row: int, later: bool) -> int:
    """The next or the previous message in the same place, or -1."""
    found = -1
    for step in (1, -1):
        for other in range(row + step, min(max(row + step * _REACH, -1), len(turns.keys)), step):
            if turns.places[other] == turns.places[row] and turns.states[other] & PRESENT:
                if _is_later(turns, other, row) == later and (
                    found < 0 or _is_later(turns, found, other) == later
                ):
                    found = other
                break
    return found


@kernel
def _is_linked(turns: Turns, answer: int, row: int) -> bool:
    """Whether a message replies to the row, or mentions its author."""
    link = turns.replies[answer]
    return bool(link != 0 and (link == turns.keys[row] or link == abs(turns.authors[row])))


@kernel
def addressee(turns: Turns, row: int) -> int:
    """Who wrote the message that this one links to or, if it has no link, the last other one; or 0."""
    link, other = turns.replies[row], row
    for _ in range(_LINKED if link else _UNLINKED):
        other = _neighbour(turns, other, False)
        if other < 0:
            break
        if _is_linked(turns, row, other) if link else writer(turns, other) != writer(turns, row):
            return writer(turns, other)
    return 0


@compiled()
def answers_to(
    turns: Turns, rows: np.ndarray, quoted: np.ndarray
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """The likely answers: each one's prompt as a place in `rows`, its row, and how surely it is an answer.

    `quoted` marks the prompts that are a book's dialogue.
    """
    prompts, answers, strengths = [], [], []
    for place, row in enumerate(rows):
        asker, partner, linked = writer(turns, row), addressee(turns, row), turns.replies[row] != 0
        answer, last = row, asker
        for distance in range(_LINKED):
            answer = _neighbour(turns, answer, True)
            if answer < 0:
                break
            author, strength = writer(turns, answer), 0.0
            if author == asker != 0 and distance >= _UNLINKED:
                break  # a later mention answers this newer message
            if author == 0:
                strength = (_ADDRESSED if quoted[place] else BYSTANDER) * (distance == 0)
            elif author != asker and _is_linked(turns, answer, row):
                strength = (_FOLLOW_UP if linked or author == last else 1) / (1 + distance / 8)
            elif author not in (asker, last) and not turns.replies[answer] and distance < _UNLINKED:
                if linked:
                    strength = _ADDRESSED * _FOLLOW_UP if author == partner else BYSTANDER
                else:
                    strength = _PARTNER if author == partner else _STRANGER
                strength /= (1 + distance) * (
                    1 + abs(int(turns.times[answer]) - int(turns.times[row])) / _PAUSE
                )
            if strength:
                prompts.append(place)
                answers.append(answer)
                strengths.append(strength)
            last = author
    return np.array(prompts, np.int64), np.array(answers, np.int64), np.array(strengths)
