"""Builds a chain's arrays, from messages or from other chains. They are stored as they are."""

import numpy as np

from engine.arrays import Arrays, spans
from engine.chain.batch import Batch, in_slot
from engine.chain.index import keep_live, lookup_tables, mark_dead
from engine.chain.rows import COLUMNS, COUNTED, INDEXED, PRESENT, choose_copies
from engine.chain.suffixes import suffix_array
from engine.jit import kernel
from engine.options import MAX_MODEL_K
from engine.text.encoder import Encoder
from engine.text.strings import Strings
from engine.text.vocabulary import Vocabulary, compacted
lazy from engine.chain.kneser_ney import survey

_SURVEYED = 4_000_000  # tokens from which the first `predict` should not have to wait for a pass over them


class Builder:
    """Takes messages a batch at a time, so that only their tokens are held."""

    def __init__(self) -> None:
        self._vocabulary = Vocabulary()
        self._encoder = Encoder(self._vocabulary)
        self._parts: list[Arrays] = []
        self.add(Batch([], [], [], []))

    def add(self, batch: Batch, slot: int = 0) -> None:
        self._parts.append(in_slot(batch.encode(self._encoder, self._vocabulary), slot))

    def merge(self, words: Arrays, old: Arrays, slot: int) -> None:
        """Take in what `Chain.contents` gives, under a slot that tells its messages from the others."""
        count = len(words["flags"])
        used, numbers = np.zeros(count, np.bool_), np.zeros(count, np.int32)
        columns = _present(old, used)  # the words of erased messages stay behind
        spellings = Strings(words["spellings"], words["offsets"], count).take(np.flatnonzero(used))
        numbers[used] = self._vocabulary.add(spellings)
        _renumber_columns(columns, numbers)
        self._parts.append(in_slot(columns | {"tokens": columns["tokens"][:-1]}, slot))

    def finish(self) -> Arrays:
        self._parts[-1]["tokens"] = np.append(self._parts[-1]["tokens"], np.int32(0))
        names = ("tokens", "lengths", *COLUMNS)
        columns = {name: np.concatenate([part.pop(name) for part in self._parts]) for name in names}
        del self._parts, self._encoder
        return _indexed({name: array.copy() for name, array in self._vocabulary.arrays().items()}, columns)


def rebuilt(words: Arrays, old: Arrays) -> Arrays:
    """Fold in what was added to a chain, and leave out every trace of what was erased."""
    used = np.zeros(len(words["flags"]), np.bool_)
    columns = _present(old, used)
    words, numbers = compacted(words, used)
    _renumber_columns(columns, numbers)
    return _indexed(words, columns)


def _present(old: Arrays, used: np.ndarray) -> Arrays:
    """Copy the messages that are not erased, and mark the tokens that they use."""
    rows = np.flatnonzero(old["states"] & PRESENT)
    lengths = old["starts"][rows + 1] - old["starts"][rows]
    columns = {name: old[name][rows] for name in COLUMNS}
    columns |= {"lengths": lengths, "tokens": np.zeros(lengths.sum() + 1, np.int32)}
    _copy_rows(old["tokens"], old["starts"], rows, columns["tokens"], used)
    used[columns["speakers"]] = True
    return columns


@kernel
def _copy_rows(
    tokens: np.ndarray, starts: np.ndarray, rows: np.ndarray, out: np.ndarray, used: np.ndarray
) -> None:
    length = 0
    for row in rows:
        for token in tokens[starts[row] : starts[row + 1]]:
            out[length], used[token] = token, True
            length += 1


def _renumber_columns(columns: Arrays, numbers: np.ndarray) -> None:
    _renumber(columns["tokens"], numbers)
    _renumber(columns["speakers"], numbers)


@kernel
def _renumber(tokens: np.ndarray, numbers: np.ndarray) -> None:
    for at, token in enumerate(tokens):
        tokens[at] = numbers[token]


def _indexed(words: Arrays, columns: Arrays) -> Arrays:
    tokens, digests = columns["tokens"], columns["digests"]
    starts = np.concatenate(([0], np.cumsum(columns.pop("lengths")))).astype(np.int32)
    by_digest = np.argsort(digests, kind="stable")
    wanted = np.zeros(len(digests), np.bool_)
    choose_copies(by_digest, digests, columns["authors"], wanted)
    states = np.full(len(digests), PRESENT, np.uint8)
    states[by_digest[wanted]] |= COUNTED | INDEXED
    order = suffix_array(tokens, len(words["flags"]))
    surplus = by_digest[~wanted]
    left_out = np.zeros(len(tokens) // 8 + 1, np.uint8)
    mark_dead(left_out, np.append(spans(starts[surplus], starts[surplus + 1]), starts[-1]), 1)
    order = order[: keep_live(order, left_out, True, order)]
    heads, pairs = lookup_tables(tokens, order, len(words["flags"]))
    index = {
        "order": order,
        "heads": heads.ravel(),
        "pairs": pairs.ravel(),
        "starts": starts,
        "states": states,
        "by_key": np.argsort(columns["keys"], kind="stable").astype(np.int32),
        "by_digest": by_digest.astype(np.int32),
    }
    if len(order) > _SURVEYED:
        spectra, index["leaders"] = survey(tokens, order, len(words["flags"]), MAX_MODEL_K + 1)
        index["spectra"] = spectra.ravel()
    return words | columns | index
