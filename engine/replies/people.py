"""Tells who has written a phrase, and whether a word is somebody's name."""

import numpy as np

from engine.chain.index import Index, count, find, is_dead, nth
from engine.chain.view import View
from engine.jit import compiled
from engine.replies.turns import Turns, addressee, writer

ENOUGH = 3  # members who must have written a phrase before it is said as it is

_SAMPLE = 24  # occurrences looked at
_ALONE, _LARGE = 1, 200_000  # times that it must have stood alone, and one more from so many tokens
_ADDRESSED = 0.7  # the share of a name's occurrences that are said to one person


@compiled(nogil=False)
def _rows_holding(index: Index, starts: np.ndarray, phrase: np.ndarray, most: int) -> np.ndarray:
    """The rows of an even sample of the phrase's occurrences."""
    ranges = find(index, phrase)
    size = ranges[1] - ranges[0] + ranges[3] - ranges[2]
    sample = [nth(index, ranges, step * size // min(size, most)) for step in range(min(size, most))]
    live = np.array([at for at in sample if not is_dead(index.dead_bits, at)], np.int32)
    return np.searchsorted(starts, live, "right") - 1


def _members(view: View, rows: np.ndarray) -> int:
    """Ids and bare names are counted apart, since one person may appear as both."""
    ids = np.abs(view.rows.authors[rows])
    return max(len(set(column.tolist()) - {0}) for column in (ids, view.rows.speakers[rows[ids == 0]]))


def is_commonplace(view: View, phrase: np.ndarray) -> bool:
    """Whether enough members have written these tokens in a row, in the selected text."""
    table = view.rows
    rows = _rows_holding(view.index, table.starts[: table.count], phrase, _SAMPLE)
    if _members(view, rows) >= ENOUGH:
        return True
    # A repeated message may be indexed only once.
    copies = table.by_digest.rows(table.digests[rows].tolist(), _SAMPLE)
    return _members(view, np.append(rows, copies[view.shows(copies)])) >= ENOUGH


def share_alone(view: View, phrase: np.ndarray) -> float:
    """How often it is a whole message, of the times that it occurs; 0 if hardly ever. In a book none is."""
    if view.punctuated:
        return 1.0
    table, least = view.rows, _ALONE + (view.size > _LARGE)
    rows = _rows_holding(
        view.index, table.starts[: table.count], np.array([0, *phrase, 0], np.int32), _SAMPLE
    )
    alone = max(len(rows), int(view.shows(table.by_digest.rows(table.digests[rows].tolist(), 500)).sum()))
    return alone / (alone + count(view.index, phrase)) if alone >= least else 0.0


@compiled(nogil=False)
def holds_name(index: Index, turns: Turns, starts: np.ndarray, words: np.ndarray) -> bool:
    """Whether one of the words is mostly said to one person, who does not use it."""
    for place in range(len(words)):
        rows = _rows_holding(index, starts, words[place : place + 1], _SAMPLE // 2)
        hearers = np.array([addressee(turns, row) for row in rows])
        for hearer in hearers:
            if hearer and (hearers == hearer).sum() >= _ADDRESSED * len(rows):
                if sum([writer(turns, row) == hearer for row in rows]) == 0:
                    return True
                break
    return False
