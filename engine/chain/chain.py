"""A chain in memory: its built arrays, and the changes since. One thread may use it at a time."""

import functools
from collections.abc import Callable, Iterable

import numpy as np

from engine.arrays import bytes_held, housed, spans, with_room
from engine.chain.builder import Arrays, Batch, Builder, rebuilt
from engine.chain.index import Index, keep_live, mark_dead
from engine.chain.orders import of_author, split_by_group, with_positions
from engine.chain.rows import COUNTED, INDEXED, PRESENT, Rows, choose_copies
from engine.chain.view import View
from engine.messages import Message
from engine.text.encoder import Encoder
from engine.text.vocabulary import Vocabulary

_NOTHING = np.empty(0, np.int32)
_NO_TABLE = np.empty((0, 2), np.int32)
_GROWING = {
    "tokens",
    "spellings",
    "offsets",
    "flags",
    "folds",
    "starts",
    "keys",
    "authors",
    "digests",
    "states",
}


class Chain:
    def __init__(self, arrays: Arrays) -> None:
        words, self._built_rows = len(arrays["flags"]), len(arrays["keys"])
        arrays = housed(arrays, _GROWING)
        self.vocabulary = Vocabulary(arrays, words)
        self.rows = Rows(arrays, self._built_rows)
        self._tokens, self._main = arrays["tokens"], arrays["order"]
        self._tables: tuple[np.ndarray, np.ndarray] = (
            arrays["heads"].reshape(-1, 2),
            arrays["pairs"].reshape(-1, 2),
        )
        self._tail = self._dead = _NOTHING
        self._dead_bits = np.zeros(len(self._tokens) // 8 + 1, np.uint8)
        self._by_author: tuple[np.ndarray, np.ndarray, np.ndarray] | None = None
        self._views: dict[int, View] = {}
        self.erasures = 0  # grows whenever text stops counting

    @classmethod
    def of(cls, messages: Iterable[Message]) -> Chain:
        """A chain that no store stands behind."""
        builder, listed = Builder(), list(messages)
        for first in range(0, len(listed), 4000):
            texts, kinds, ids, authors, *_ = zip(*listed[first : first + 4000], strict=True)
            keys = [key or -place for place, key in enumerate(ids, first + 1)]
            builder.add(Batch(keys, list(authors), list(kinds), [text.encode() for text in texts]))
        return cls(builder.finish())

    @property
    def size(self) -> int:
        """Tokens and boundaries held, erased ones included."""
        return int(self.rows.starts[self.rows.count])

    @property
    def drift(self) -> int:
        """How many tokens a rebuild would fold in or drop."""
        return self.size - int(self.rows.starts[self._built_rows]) + len(self._dead)

    def memory(self, beside: Iterable[np.ndarray] = ()) -> int:
        """The bytes that it holds, together with other arrays, which may share them."""
        words, strings = self.vocabulary, self.vocabulary.strings
        arrays = [self._tokens, self._main, self._tail, self._dead, self._dead_bits, *self._tables]
        arrays += [words.flags, words.folds, strings.blob, strings.offsets, strings.slots]
        small = 8000 + 4 * len(words)  # the objects, and a view's counts
        return bytes_held([*arrays, *self.rows.arrays(), *(self._by_author or ()), *beside]) + small

    def add(self, batch: Batch) -> np.ndarray:
        """Learns messages whose keys it does not hold, and returns their rows."""
        encoded = Encoder(self.vocabulary).encode(batch.texts, np.array(batch.kinds, np.uint8))
        end = self.size + len(encoded.tokens)
        self._tokens = with_room(self._tokens, end + 1)
        self._tokens[self.size : end] = encoded.tokens
        self._dead_bits = with_room(self._dead_bits, end // 8 + 1)
        rows = self.rows.append(batch.keys, batch.authors, encoded.lengths, encoded.digests)
        self.set_present(rows, True)
        return rows

    def holds(self, keys: Iterable[int]) -> bool:
        """Whether it holds any of these messages."""
        return len(self.rows.having(PRESENT, self.rows.by_key.rows(keys))) > 0

    def remove(self, keys: Iterable[int]) -> np.ndarray:
        """Erases the messages that it holds of these, and returns their rows."""
        rows = self.rows.having(PRESENT, self.rows.by_key.rows(keys))
        self.set_present(rows, False)
        return rows

    def set_present(self, rows: np.ndarray, present: bool) -> None:
        if not len(rows):
            return
        table, states = self.rows, self.rows.states
        states[rows] ^= PRESENT
        table.present += len(rows) if present else -len(rows)
        # One copy of a repeated message may take the place of another.
        digests = table.digests[rows]
        rivals = np.concatenate((table.by_digest.rows(digests.tolist()), rows[digests == 0]))
        standing = table.having(PRESENT, rivals)
        wanted = np.zeros(len(standing), np.bool_)
        choose_copies(standing, table.digests, table.authors, wanted)
        before, after = table.having(COUNTED, rivals), standing[wanted]
        risen = after[states[after] & COUNTED == 0]
        states[before] ^= COUNTED
        states[after] |= COUNTED
        self._bury(before[states[before] & COUNTED == 0])
        self._raise(risen)
        self._views.clear()

    def _positions(self, rows: np.ndarray) -> np.ndarray:
        return spans(self.rows.starts[rows], self.rows.starts[rows + 1])

    def _bury(self, rows: np.ndarray) -> None:
        if len(rows):
            positions = self._positions(rows)
            mark_dead(self._dead_bits, positions, 1)
            self._dead = with_positions(self._tokens, self._dead, positions)
            self.erasures += 1

    def _raise(self, rows: np.ndarray) -> None:
        indexed = self.rows.states[rows] & INDEXED != 0
        if indexed.any():
            mark_dead(self._dead_bits, self._positions(rows[indexed]), 0)
            dead = np.empty_like(self._dead)
            self._dead = dead[: keep_live(self._dead, self._dead_bits, False, dead)]
        if not indexed.all():
            self._tail = with_positions(self._tokens, self._tail, self._positions(rows[~indexed]))
            self.rows.states[rows] |= INDEXED

    def view(self, author: int = 0) -> View:
        """The whole text as it is now, or one verified author's. It is good until the next change."""
        if author not in self._views:
            if len(self._views) > 8:
                self._views.clear()
            words = self.vocabulary
            main, tail, dead = self._orders_of(author) if author else (self._main, self._tail, self._dead)
            heads, pairs = (_NO_TABLE, _NO_TABLE) if author else self._tables
            flags, folds = words.flags[: len(words)], words.folds[: len(words)]
            index = Index(self._tokens, main, tail, dead, self._dead_bits, heads, pairs, flags, folds)
            self._views[author] = View(index, words)
        return self._views[author]

    def _orders_of(self, author: int) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        self._by_author = self._by_author or self._split_main()
        authors, bounds, order = self._by_author
        low, high = bounds[np.searchsorted(authors, [author, author + 1])]

        def own(positions: np.ndarray) -> np.ndarray:
            out, rows = np.empty_like(positions), self.rows
            return out[: of_author(positions, rows.starts, rows.authors[: rows.count], author, out)].copy()

        return order[low:high], own(self._tail), own(self._dead)

    def _split_main(self) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        authors, groups = np.unique(self.rows.authors[: self._built_rows], return_inverse=True)
        lengths = np.diff(self.rows.starts[: self._built_rows + 1])
        groups = np.repeat(groups.astype(np.int32), lengths)
        bounds, order = np.zeros(len(authors) + 1, np.int64), np.empty_like(self._main)
        split_by_group(self._main, groups, bounds, order)
        return authors, bounds, order

    def rebuilder(self) -> Callable[[], Arrays]:
        """A job that builds this chain afresh as it is now, and may run in a thread while it changes."""
        rows = self.rows
        old = {"tokens": self._tokens, "starts": rows.starts, "states": rows.states[: rows.count].copy()}
        old |= {"keys": rows.keys, "authors": rows.authors, "digests": rows.digests}
        return functools.partial(rebuilt, self.vocabulary.arrays(), old)

    def running_text(self) -> np.ndarray:
        """The tokens that count, in the order in which they were written."""
        counted = self.rows.states[: self.rows.count] & COUNTED != 0
        return self._tokens[: self.size][np.repeat(counted, np.diff(self.rows.starts[: self.rows.count + 1]))]
