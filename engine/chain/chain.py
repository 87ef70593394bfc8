"""A chain in memory: its built arrays, and the changes since.

Several threads may read it at once. A change needs it to itself.
"""

import functools
import threading
from collections.abc import Callable, Iterable, Iterator
from itertools import batched
from typing import Any, Self

import numpy as np

from engine.arrays import Arrays, Layout, PaddedArrays, bytes_held, moved_to_padding, with_padding, with_room
from engine.chain.batch import SLOT_SHIFT, Batch, in_slot
from engine.chain.builder import Builder, rebuilt
from engine.chain.index import Index
from engine.chain.orders import sorted_positions
from engine.chain.rows import COLUMNS, COUNTED, EVERYTHING, INDEXED, PRESENT, Filter, Rows, choose_copies
from engine.chain.subset import Subset, positions_of
from engine.chain.view import View
from engine.messages import Message
from engine.text.encoder import Encoder
from engine.text.tokens import split_text
from engine.text.vocabulary import Vocabulary

_GROWING = {"tokens", "spellings", "offsets", "flags", "folds", "starts", "states", *COLUMNS}
_MOST_SUBSETS = 16


class Chain:
    def __init__(self, arrays: Arrays) -> None:
        words, self._built_rows = len(arrays["flags"]), len(arrays["keys"])
        arrays = with_padding(arrays, _GROWING)
        self.vocabulary = Vocabulary(arrays, words)
        self.rows = Rows(arrays, self._built_rows)
        self._tokens = arrays["tokens"]
        tables = arrays["heads"].reshape(-1, 2), arrays["pairs"].reshape(-1, 2)
        self._whole = Subset(arrays["order"], len(self._tokens), *tables)
        if "leaders" in arrays:
            self._whole.memo.survey = arrays["spectra"], arrays["leaders"]
        self._subsets: dict[Filter, Subset] = {}  # the last one used comes last
        self._views: dict[Filter, View] = {}
        self._narrowing = threading.Lock()

    def __getstate__(self) -> dict[str, Any]:
        return vars(self) | {"_views": {}, "_narrowing": None}

    def __setstate__(self, state: dict[str, Any]) -> None:
        vars(self).update(state, _narrowing=threading.Lock())

    def drop_counts(self) -> None:
        """Free its views' arrays, which are quickly made again."""
        for view in self._views.values():
            for name in ("counts", "selected"):
                vars(view).pop(name, None)

    @staticmethod
    def allocate(layout: Layout) -> Arrays:
        """Room to read built arrays into, which spares a chain copying them."""
        return PaddedArrays(layout, _GROWING)

    @staticmethod
    def padded(arrays: Arrays) -> Arrays:
        """Move built arrays into such room."""
        return moved_to_padding(arrays, _GROWING)

    @classmethod
    def of(cls, *files: Iterable[Message]) -> Self:
        """A chain that no store stands behind."""
        return cls.of_files(files)

    @classmethod
    def of_files(cls, files: Iterable[Iterable[Message]]) -> Self:
        builder = Builder()
        for batch in batches_of(files):
            builder.add(batch)
        return cls(builder.finish())

    @property
    def size(self) -> int:
        """Tokens and boundaries held, erased ones included."""
        return int(self.rows.starts[self.rows.count])

    @property
    def drift(self) -> int:
        """How many tokens a rebuild would fold in or drop."""
        return self.size - int(self.rows.starts[self._built_rows]) + len(self._whole.dead)

    @property
    def holds_erased(self) -> bool:
        """Whether its arrays still have the tokens of a message that is gone."""
        return not (self.rows.states[: self.rows.count] & PRESENT).all()

    @property
    def unsorted(self) -> int:
        """How many positions lie outside the main orders, all of which a change may have to copy."""
        return sum(len(part.tail) + len(part.dead) for part in (self._whole, *self._subsets.values()))

    def memory(self, beside: Iterable[np.ndarray] = ()) -> int:
        """The bytes that it holds, together with other arrays, which may share them."""
        words, strings, rows = self.vocabulary, self.vocabulary.strings, self.rows
        subsets = [self._whole, *self._subsets.values()]
        arrays = [self._tokens, *(array for subset in subsets for array in subset.arrays())]
        arrays += [words.flags, words.folds, strings.blob, strings.offsets, strings.slots]
        arrays += [*rows.columns().values(), *rows.by_key.orders, *rows.by_digest.orders]
        # Besides those: the objects, and each view's counts.
        derived = sum(8000 + 4 * len(words) + subset.memo.nbytes for subset in subsets)
        return bytes_held([*arrays, *beside]) + derived

    def add(self, batch: Batch, slot: int | np.ndarray = 0) -> np.ndarray:
        """Learn messages whose keys it does not hold, and return their rows. Each may have its own slot."""
        columns = in_slot(batch.encode(Encoder(self.vocabulary), self.vocabulary), slot)
        end = self.size + len(columns["tokens"])
        self._tokens = with_room(self._tokens, end + 1)
        self._tokens[self.size : end] = columns["tokens"]
        rows = self.rows.append(columns)
        self.set_present(rows, True)
        return rows

    def extend(self, messages: list[Message]) -> None:
        """Learn one more file, in a chain that no store stands behind."""
        keys, places = self.rows.keys[: self.rows.count], self.rows.places[: self.rows.count]
        held = set(keys[self.find(message.id for message in messages)].tolist())
        fresh = (message for message in messages if message.id not in held)
        for batch in batches_of([fresh], int(places.max(initial=0)), int(keys.min(initial=0))):
            self.add(batch)

    def rows_saying(self, texts: Iterable[str]) -> np.ndarray:
        """For each text that it holds as a whole message, the last row with it that no earlier text took."""
        starts, found = self.rows.starts[: self.rows.count + 1], dict[int, None]()
        present = self.rows.having(PRESENT, np.flatnonzero(np.diff(starts)))[::-1]
        firsts, lasts = self._tokens[starts[present] + 1], self._tokens[starts[present + 1] - 1]
        for text in texts:
            wanted = [self.vocabulary.strings.find(token) for token in split_text(text)] or [-1]
            for row in present[(firsts == wanted[0]) & (lasts == wanted[-1])].tolist():
                own = self._tokens[starts[row] : starts[row + 1]]
                if row not in found and own[own != 0].tolist() == wanted:
                    found[row] = None
                    break
        return np.array(list(found), np.int64)

    def find(self, keys: Iterable[int], slot: int = 0) -> np.ndarray:
        """The rows of the messages that it holds of these."""
        rows = self.rows.having(PRESENT, self.rows.by_key.rows(keys))
        return rows[self.rows.groups[rows] >> SLOT_SHIFT == slot]

    def tokens_in(self, rows: np.ndarray) -> int:
        return int((self.rows.starts[rows + 1] - self.rows.starts[rows]).sum())

    def remove(self, keys: Iterable[int], slot: int = 0) -> np.ndarray:
        """Erase the messages that it holds of these, and return their rows."""
        self.set_present(rows := self.find(keys, slot), False)
        return rows

    def set_present(self, rows: np.ndarray, present: bool) -> None:
        """Erase rows that are present, or bring in ones that are not."""
        if not len(rows):
            return
        table, states = self.rows, self.rows.states
        states[rows] = states[rows] | PRESENT if present else states[rows] & ~np.uint8(PRESENT)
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
        for subset, order in self._orders(before[states[before] & COUNTED == 0]):
            subset.erase(self._tokens, order)
        for subset, order in self._orders(table.having(INDEXED, risen)):
            subset.restore(order)
        for subset, order in self._orders(risen[states[risen] & INDEXED == 0]):
            subset.add(self._tokens, order)
        states[risen] |= INDEXED
        self._views.clear()

    def _orders(self, rows: np.ndarray) -> Iterator[tuple[Subset, np.ndarray]]:
        """Each subset that selects any of these rows, with the order of those that it selects."""
        if not len(rows):
            return
        whole = sorted_positions(self._tokens, positions_of(self.rows, rows))
        yield self._whole, whole
        for only, subset in self._subsets.items():
            own = rows[only.matches(self.rows, rows)]
            if len(own) == len(rows):
                yield subset, whole
            elif len(own):
                yield subset, sorted_positions(self._tokens, positions_of(self.rows, own))

    def has_view(self, only: Filter) -> bool:
        """Whether `view` will be quick."""
        return only == EVERYTHING or only in self._subsets

    def view(self, only: Filter = EVERYTHING) -> View:
        """The selected text as it is now. It is good until the next change."""
        if view := self._views.get(only):
            return view
        with self._narrowing:
            part, words = self._subset(only), self.vocabulary
            orders = part.main, part.tail, part.dead, part.dead_bits, part.heads, part.pairs
            index = Index(self._tokens, *orders, words.flags[: len(words)], words.folds[: len(words)])
            view = self._views[only] = View(index, words, self.rows, only, part.memo)
        return view

    def _subset(self, only: Filter) -> Subset:
        if only == EVERYTHING:
            return self._whole
        subsets = dict(self._subsets)  # a copy, as `memory` may be reading it
        part = subsets.pop(only, None)
        if part is None:
            part = self._whole.narrowed(self._tokens, self.rows, self._built_rows, only)
            # Together they may take a quarter of what the chain does.
            while subsets and (
                len(subsets) >= _MOST_SUBSETS or self._own_bytes(subsets.values()) > 3 * self.size + (1 << 20)
            ):
                del subsets[oldest := next(iter(subsets))]
                self._views.pop(oldest, None)
        self._subsets = subsets | {only: part}
        return part

    def _own_bytes(self, subsets: Iterable[Subset]) -> int:
        shared = self._whole.arrays()
        return bytes_held([*shared, *(each for part in subsets for each in part.arrays())]) - bytes_held(
            shared
        )

    def contents(self) -> tuple[Arrays, Arrays]:
        """Its vocabulary and its messages as they are now, which a thread may read while it changes."""
        states = self.rows.states[: self.rows.count].copy()
        return self.vocabulary.arrays(), self.rows.columns() | {"tokens": self._tokens, "states": states}

    def rebuilder(self) -> Callable[[], Arrays]:
        """A job that builds this chain afresh as it is now."""
        return functools.partial(rebuilt, *self.contents())


def batches_of(files: Iterable[Iterable[Message]], place: int = 0, last_key: int = 0) -> Iterator[Batch]:
    """Number files from `place` up, and the messages that have no id from `last_key` down."""
    for place, messages in enumerate(files, place + 1):  # noqa: B020
        keys: list[int] = []
        for listed in batched(messages, 4000, strict=False):
            keys += [message.id or last_key - at for at, message in enumerate(listed, 1)]
            last_key -= len(listed)
            yield Batch.of(listed, keys, place)
