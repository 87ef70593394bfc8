"""The index of a chain, or of some of its messages, kept in step as messages come and go."""

import numpy as np

from engine.arrays import spans, with_room
from engine.chain.index import mark_dead
from engine.chain.memo import Memo
from engine.chain.orders import filtered, merged, sorted_positions
from engine.chain.rows import COUNTED, INDEXED, Filter, Rows

_NOTHING = np.empty(0, np.int32)
_NO_TABLE = np.empty((0, 2), np.int32)


def positions_of(table: Rows, rows: np.ndarray) -> np.ndarray:
    return spans(table.starts[rows], table.starts[rows + 1])


class Subset:
    """The parts of an `Index` that depend on which messages count. See `index.py` for what they are."""

    def __init__(self, main: np.ndarray, size: int, heads: np.ndarray, pairs: np.ndarray) -> None:
        self.main, self.heads, self.pairs = main, heads, pairs
        self.tail = self.dead = _NOTHING
        self.dead_bits = np.zeros(size // 8 + 1, np.uint8)
        self.memo = Memo()

    def arrays(self) -> list[np.ndarray]:
        return [self.main, self.tail, self.dead, self.dead_bits, self.heads, self.pairs]

    def add(self, tokens: np.ndarray, order: np.ndarray) -> None:
        self.dead_bits = with_room(self.dead_bits, len(tokens) // 8 + 1)
        self.tail = merged(tokens, self.tail, order)

    def erase(self, tokens: np.ndarray, order: np.ndarray) -> None:
        mark_dead(self.dead_bits, order, 1)
        self.dead = merged(tokens, self.dead, order)
        self.memo.erasures += 1

    def restore(self, positions: np.ndarray) -> None:
        mark_dead(self.dead_bits, positions, 0)
        self.dead = filtered(self.dead, self.dead_bits, True)

    def narrowed(self, tokens: np.ndarray, table: Rows, built: int, only: Filter) -> Subset:
        """The part of the whole index that a filter selects. `built` rows were there when `main` was sorted.

        A small part gets a `main` of its own. A large one shares this one's, and counts the rest as dead.
        """
        states, wanted = table.states[: table.count], only.matches(table, slice(table.count))
        indexed, lengths = states & INDEXED != 0, np.diff(table.starts[: table.count + 1])
        in_main = indexed & (np.arange(table.count) < built)
        if len(self.tail):  # it also holds the built rows that were surplus copies then
            in_main[np.searchsorted(table.starts[: table.count], self._tail_starts(tokens), "right") - 1] = (
                False
            )

        def order_of(rows: np.ndarray, within: np.ndarray) -> np.ndarray:
            positions = positions_of(table, np.flatnonzero(rows))
            if 24 * len(positions) < len(within):
                return sorted_positions(tokens, positions)
            bits = np.zeros(len(tokens) // 8 + 1, np.uint8)
            mark_dead(bits, positions, 1)
            return filtered(within, bits, True)

        dead = order_of(wanted & indexed & (states & COUNTED == 0), self.dead)
        if 2 * lengths[in_main & wanted].sum() < len(self.main):
            part = Subset(order_of(in_main & wanted, self.main), len(tokens), _NO_TABLE, _NO_TABLE)
        else:
            part = Subset(self.main, len(tokens), self.heads, self.pairs)
            part.erase(tokens, order_of(in_main & ~wanted, self.main))
        part.tail = order_of(wanted & indexed & ~in_main, self.tail)
        part.erase(tokens, dead)
        return part

    def _tail_starts(self, tokens: np.ndarray) -> np.ndarray:
        """Where the tail's sentences start. They sort first."""
        return self.tail[: np.count_nonzero(tokens[self.tail] == 0)]
