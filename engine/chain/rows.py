"""The table of a chain's messages: where each one's tokens lie, who wrote it, and whether it counts."""

from collections.abc import Iterable
from typing import NamedTuple

import numpy as np

from engine.arrays import Arrays, with_room
from engine.jit import compiled
from engine.selection import Content

PRESENT = 1  # not erased
COUNTED = 2  # present, and no surplus copy of a repeated chat message
INDEXED = 4  # its positions are in the main or the tail order

COLUMNS = "keys", "authors", "digests", "groups", "times", "replies", "places", "speakers"
REPEATS = 3  # how many authors' copies of one chat message count


@compiled()
def choose_copies(rows: np.ndarray, digests: np.ndarray, authors: np.ndarray, wanted: np.ndarray) -> None:
    """Marks the rows that count. `rows` are present, grouped by digest, and in order of arrival in a group.

    Each author counts once. Verified authors go before claimed ones, and a copy of unknown origin counts
    only if there is no other, so a message that arrived both live and in an export is not doubled.
    """
    chosen = np.empty(REPEATS, np.int64)
    low = 0
    while low < len(rows):
        high = low + 1
        while high < len(rows) and digests[rows[high]] == digests[rows[low]] != 0:
            high += 1
        count = 0
        for sign in (1, -1):
            for place in range(low, high):
                author = authors[rows[place]] * sign
                new = author > 0 and count < REPEATS
                for earlier in range(count):
                    new = new and chosen[earlier] != author
                if new:
                    wanted[place], chosen[count] = True, author
                    count += 1
        wanted[low] |= count == 0
        low = high


class Lookup:
    """Finds rows by a column's value. The built rows and the later ones are each sorted by it."""

    def __init__(self, column: np.ndarray, built: np.ndarray) -> None:
        self._column = column
        self.orders = built, built[:0].copy()

    def add(self, column: np.ndarray, first: int, end: int) -> None:
        self._column = column  # it may have moved
        built, later = self.orders
        self.orders = built, _with_rows(column, later, column[first:end].argsort(kind="stable") + first)

    def rows(self, values: Iterable[int], most: int = 1 << 31) -> np.ndarray:
        """Grouped by value, and in order of arrival within a group. Takes an order's last `most` of each."""
        return _rows_with(self._column, self.orders, np.array(list(set(values) - {0}), np.int64), most)


@compiled()
def _bound(column: np.ndarray, order: np.ndarray, value: int, after: bool) -> int:
    # searchsorted(sorter=...) would copy the whole order on each call.
    low, high = 0, len(order)
    while low < high:
        middle = (low + high) >> 1
        own = column[order[middle]]
        if own < value or (after and own == value):
            low = middle + 1
        else:
            high = middle
    return low


@compiled()
def _with_rows(column: np.ndarray, order: np.ndarray, rows: np.ndarray) -> np.ndarray:
    """A new order that also holds these later rows, which come sorted."""
    out, taken = np.empty(len(order) + len(rows), np.int32), 0
    for place in range(len(rows) + 1):
        end = _bound(column, order, column[rows[place]], True) if place < len(rows) else len(order)
        for at in range(taken, end):
            out[at + place] = order[at]
        if place < len(rows):
            out[end + place] = rows[place]
        taken = end
    return out


@compiled()
def _rows_with(
    column: np.ndarray, orders: tuple[np.ndarray, np.ndarray], values: np.ndarray, most: int
) -> np.ndarray:
    found = [
        order[at]
        for value in values
        for order in orders
        for end in (_bound(column, order, value, True),)
        for at in range(max(_bound(column, order, value, False), end - most), end)
    ]
    return np.array(found, np.int64)


class Rows:
    """One array a column, with room to spare after the first `count` items."""

    keys: np.ndarray  # Discord's id, or a negative number
    authors: np.ndarray  # a verified Discord id, its negative if a file only claims it, or 0
    digests: np.ndarray  # equal for repeats of a chat message; 0 for other kinds
    groups: np.ndarray  # see `batch.SLOT_SHIFT`
    times: np.ndarray  # Unix seconds, unsigned
    replies: np.ndarray  # the key of the message that it answers, or 0
    places: np.ndarray  # of its channel, thread or file; see `batch.place_codes`
    speakers: (
        np.ndarray
    )  # the name that a file gives it, or a heard one's GIF, as a number in the vocabulary; or 0

    def __init__(self, arrays: Arrays, count: int) -> None:
        vars(self).update({name: arrays[name] for name in COLUMNS})
        self.starts = arrays["starts"]  # one more than there are rows
        self.states = arrays["states"].copy()
        self.count = count
        self.held_groups = set(np.flatnonzero(np.bincount(self.groups[:count])).tolist())
        self.by_key = Lookup(self.keys, arrays["by_key"])
        self.by_digest = Lookup(self.digests, arrays["by_digest"])

    def append(self, columns: Arrays) -> np.ndarray:
        """Add rows that are not yet present, and return their numbers."""
        first, end = self.count, self.count + len(columns["keys"])
        self.starts, self.states = with_room(self.starts, end + 1), with_room(self.states, end)
        self.starts[first + 1 : end + 1] = self.starts[first] + np.cumsum(columns["lengths"])
        for name in COLUMNS:
            column = vars(self)[name] = with_room(vars(self)[name], end)
            column[first:end] = columns[name]
        self.held_groups.update(columns["groups"].tolist())
        self.by_key.add(self.keys, first, end)
        self.by_digest.add(self.digests, first, end)
        self.count = end
        return np.arange(first, end)

    def columns(self) -> Arrays:
        return {name: vars(self)[name] for name in (*COLUMNS, "starts", "states")}

    def having(self, state: int, rows: np.ndarray) -> np.ndarray:
        return rows[self.states[rows] & state != 0]

    def row_at(self, position: int) -> int:
        return int(np.searchsorted(self.starts[: self.count], np.int32(position), "right")) - 1

    def key_at(self, position: int) -> int:
        return int(self.keys[self.row_at(position)])


class Filter(NamedTuple):
    """Which of a chain's messages a voice speaks from. The default is all."""

    groups: frozenset[int] | None = None
    hidden: frozenset[int] = frozenset()  # places whose chat is left out
    author: int = 0
    speakers: frozenset[int] | None = None

    def matches(self, table: Rows, rows: np.ndarray | slice) -> np.ndarray:
        found = np.ones(len(table.states[rows]), np.bool_)
        if self.groups is not None:
            allowed = np.zeros(1 << 15, np.bool_)
            allowed[list(self.groups)] = True
            found &= allowed[table.groups[rows]]
        if self.hidden:
            found &= ~np.isin(table.places[rows], list(self.hidden)) | (table.groups[rows] == Content.BOOKS)
        if self.author:
            found &= table.authors[rows] == self.author
        if self.speakers is not None:
            found &= np.isin(table.speakers[rows], list(self.speakers))
        return found


EVERYTHING = Filter()
