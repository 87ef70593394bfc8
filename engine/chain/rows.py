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
    """Finds rows by a column's value: a sorted permutation for the built rows, a dict for later ones."""

    def __init__(self, column: np.ndarray, permutation: np.ndarray) -> None:
        self._column = column
        self.permutation = permutation
        self._later: dict[int, list[int]] = {}

    def add(self, column: np.ndarray, first: int, end: int) -> None:
        self._column = column  # it may have moved
        for row, value in enumerate(column[first:end].tolist(), first):
            if value:
                self._later.setdefault(value, []).append(row)

    def rows(self, values: Iterable[int]) -> np.ndarray:
        """Grouped by value, and in order of arrival within a group."""
        wanted = np.array(list(set(values) - {0}), np.int64)
        ranges = np.empty((len(wanted), 2), np.int64)
        _find_ranges(self._column, self.permutation, wanted, ranges)
        found: list[int] = []
        for value, low, high in zip(wanted.tolist(), *ranges.T.tolist(), strict=True):
            if low < high:
                found += self.permutation[low:high].tolist()
            found += self._later.get(value, ())
        return np.array(found, np.int64)


@compiled()
def _find_ranges(column: np.ndarray, permutation: np.ndarray, values: np.ndarray, ranges: np.ndarray) -> None:
    # searchsorted(sorter=...) would copy the whole permutation on each call.
    for place, value in enumerate(values):
        for side in range(2):
            low, high = 0, len(permutation)
            while low < high:
                middle = (low + high) >> 1
                own = column[permutation[middle]]
                if own < value or (side and own == value):
                    low = middle + 1
                else:
                    high = middle
            ranges[place, side] = low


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
        return [*columns, self.by_key.permutation, self.by_digest.permutation]

    def having(self, state: int, rows: np.ndarray) -> np.ndarray:
        return rows[self.states[rows] & state != 0]

    def key_at(self, position: int) -> int:
        return int(self.keys[np.searchsorted(self.starts[: self.count], np.int32(position), "right") - 1])
