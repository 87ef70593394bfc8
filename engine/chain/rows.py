"""The table of a chain's messages: where each one's tokens lie, who wrote it, and whether it counts."""

from collections.abc import Iterable

import numpy as np

from engine.arrays import with_room
from engine.jit import compiled

PRESENT = 1  # not erased
COUNTED = 2  # present, and no surplus copy of a repeated chat message
INDEXED = 4  # its positions are in the main or the tail order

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

    def rows(self, values: Iterable[int]) -> np.ndarray:
        """Grouped by value, and in order of arrival within a group."""
        return _rows_with(self._column, self.orders, np.array(list(set(values) - {0}), np.int64))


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
def _rows_with(column: np.ndarray, orders: tuple[np.ndarray, np.ndarray], values: np.ndarray) -> np.ndarray:
    found = [
        order[at]
        for value in values
        for order in orders
        for at in range(_bound(column, order, value, False), _bound(column, order, value, True))
    ]
    return np.array(found, np.int64)


class Rows:
    """An author is a verified Discord id, its negative if a file only claims it, or 0."""

    def __init__(self, arrays: dict[str, np.ndarray], count: int) -> None:
        self.starts = arrays["starts"]  # one more than there are rows
        self.keys = arrays["keys"]
        self.authors = arrays["authors"]
        self.digests = arrays["digests"]
        self.states = arrays["states"].copy()
        self.count = self.present = count
        self.by_key = Lookup(self.keys, arrays["by_key"])
        self.by_digest = Lookup(self.digests, arrays["by_digest"])

    def append(
        self, keys: list[int], authors: list[int], lengths: np.ndarray, digests: np.ndarray
    ) -> np.ndarray:
        """Adds rows that are not yet present, and returns their numbers."""
        first, end = self.count, self.count + len(keys)
        self.starts = with_room(self.starts, end + 1)
        self.starts[first + 1 : end + 1] = self.starts[first] + np.cumsum(lengths)
        self.keys, self.authors, self.digests, self.states = (
            with_room(column, end) for column in (self.keys, self.authors, self.digests, self.states)
        )
        self.keys[first:end], self.authors[first:end], self.digests[first:end] = keys, authors, digests
        self.by_key.add(self.keys, first, end)
        self.by_digest.add(self.digests, first, end)
        self.count = end
        return np.arange(first, end)

    def arrays(self) -> list[np.ndarray]:
        columns = [self.starts, self.keys, self.authors, self.digests, self.states]
        return [*columns, *self.by_key.orders, *self.by_digest.orders]

    def having(self, state: int, rows: np.ndarray) -> np.ndarray:
        return rows[self.states[rows] & state != 0]

    def key_at(self, position: int) -> int:
        return int(self.keys[np.searchsorted(self.starts[: self.count], np.int32(position), "right") - 1])
