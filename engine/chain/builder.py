"""Builds a chain's arrays, from messages or from an older chain. They are stored as they are."""

from typing import NamedTuple

import numpy as np

from engine.arrays import spans
from engine.chain.index import keep_live, lookup_tables, mark_dead
from engine.chain.rows import COUNTED, INDEXED, PRESENT, choose_copies
from engine.chain.suffixes import suffix_array
from engine.jit import kernel
from engine.text.encoder import Encoder
from engine.text.vocabulary import Vocabulary, compacted

Arrays = dict[str, np.ndarray]


class Batch(NamedTuple):
    """Messages by column. See `Rows` for the authors."""

    keys: list[int]
    authors: list[int]
    kinds: list[int]
    texts: list[bytes]


class Builder:
    """Takes messages a batch at a time, so that only their tokens are held."""

    def __init__(self) -> None:
        self._vocabulary = Vocabulary()
        self._encoder = Encoder(self._vocabulary)
        self._parts: list[tuple[np.ndarray, ...]] = []
        self.add(Batch([], [], [], []))

    def add(self, batch: Batch) -> None:
        encoded = self._encoder.encode(batch.texts, np.array(batch.kinds, np.uint8))
        self._parts.append((*encoded, np.array(batch.keys, np.int64), np.array(batch.authors, np.int64)))

    def finish(self) -> Arrays:
        pieces, *columns = zip(*self._parts, strict=True)
        tokens = np.concatenate((*pieces, np.zeros(1, np.int32)))
        del self._parts, self._encoder, pieces
        lengths, digests, keys, authors = map(np.concatenate, columns)
        words = {name: array.copy() for name, array in self._vocabulary.arrays().items()}
        return _indexed(words, tokens, lengths, digests, keys, authors)


@kernel
def _copy_rows(
    tokens: np.ndarray, starts: np.ndarray, rows: np.ndarray, out: np.ndarray, used: np.ndarray
) -> None:
    length = 0
    for row in rows:
        for token in tokens[starts[row] : starts[row + 1]]:
            out[length], used[token] = token, True
            length += 1


@kernel
def _renumber(tokens: np.ndarray, numbers: np.ndarray) -> None:
    for at, token in enumerate(tokens):
        tokens[at] = numbers[token]


def rebuilt(words: Arrays, old: Arrays) -> Arrays:
    """Folds in what was added to a chain, and leaves out every trace of what was erased."""
    rows = np.flatnonzero(old["states"] & PRESENT)
    lengths = old["starts"][rows + 1] - old["starts"][rows]
    tokens, used = np.zeros(lengths.sum() + 1, np.int32), np.zeros(len(words["flags"]), np.bool_)
    _copy_rows(old["tokens"], old["starts"], rows, tokens, used)
    words, numbers = compacted(words, used)
    _renumber(tokens, numbers)
    return _indexed(words, tokens, lengths, old["digests"][rows], old["keys"][rows], old["authors"][rows])


def _indexed(
    words: Arrays,
    tokens: np.ndarray,
    lengths: np.ndarray,
    digests: np.ndarray,
    keys: np.ndarray,
    authors: np.ndarray,
) -> Arrays:
    starts = np.concatenate(([0], np.cumsum(lengths))).astype(np.int32)
    by_digest = np.argsort(digests, kind="stable")
    wanted = np.zeros(len(keys), np.bool_)
    choose_copies(by_digest, digests, authors, wanted)
    states = np.full(len(keys), PRESENT, np.uint8)
    states[by_digest[wanted]] |= COUNTED | INDEXED

    order = suffix_array(tokens, len(words["flags"]))
    surplus = by_digest[~wanted]
    left_out = np.zeros(len(tokens) // 8 + 1, np.uint8)
    mark_dead(left_out, np.append(spans(starts[surplus], starts[surplus + 1]), starts[-1]), 1)
    order = order[: keep_live(order, left_out, True, order)]
    heads, pairs = lookup_tables(tokens, order, len(words["flags"]))
    return words | {
        "tokens": tokens,
        "order": order,
        "heads": heads.ravel(),
        "pairs": pairs.ravel(),
        "starts": starts,
        "keys": keys,
        "authors": authors,
        "digests": digests,
        "states": states,
        "by_key": np.argsort(keys, kind="stable").astype(np.int32),
        "by_digest": by_digest.astype(np.int32),
    }
