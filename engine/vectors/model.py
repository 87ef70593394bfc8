"""Trained word vectors, and the questions they answer."""

import re
import sys
from collections.abc import Callable, Collection, Iterator
from functools import cached_property
from itertools import islice, pairwise
from typing import Self, TextIO

import numpy as np

from engine.errors import UnknownWordError
from engine.text.spelling import near_spellings
lazy from engine.vectors.nearest import NearestRows

Allowed = Callable[[str], bool]

COMMONEST_ON_MAP = 100
NEIGHBOURS_ON_MAP = 60


def _any_word(word: str) -> bool:
    return True


class Vectors:
    """`words`, commonest first, and a float32 `matrix` with a row of unit length for each.

    Words passed in are already case-folded. One that is not `allowed` is never shown and counts as unknown.
    """

    def __init__(self, words: list[str], matrix: np.ndarray) -> None:
        self.words = words
        self.matrix = matrix
        self._rows = {word: row for row, word in enumerate(words)}
        objects = (words, self._rows, *words, *self._rows.values())
        self.nbytes: int = matrix.nbytes * 5 // 4 + sum(map(sys.getsizeof, objects))

    @cached_property
    def _index(self) -> NearestRows:
        return NearestRows(self.matrix)

    def row(self, word: str) -> int | None:
        return self._rows.get(word)

    def only(self, words: Collection[str]) -> Vectors | None:
        """Those of these words, or None if it has none of them."""
        rows = [row for row, word in enumerate(self.words) if word in words]
        return Vectors([self.words[row] for row in rows], self.matrix[rows]) if rows else None

    def similar(self, word: str, count: int = 8, allowed: Allowed = _any_word) -> list[tuple[str, float]]:
        """The nearest words, with their cosines."""
        return list(islice(self._nearest(self._vector(word, allowed), {word}, allowed), count))

    def analogy(
        self, a: str, b: str, c: str, count: int = 8, allowed: Allowed = _any_word
    ) -> list[tuple[str, float]]:
        """`a` is to `b` as `c` is to these words."""
        target = -self._vector(a, allowed) + self._vector(b, allowed) + self._vector(c, allowed)
        target /= np.linalg.norm(target) or 1
        return list(islice(self._nearest(target, {a, b, c}, allowed), count))

    def map_words(self, words: list[str], allowed: Allowed = _any_word) -> list[str]:
        """The words for a map: the given ones and then their neighbours, or else the commonest."""
        if not words:
            return list(islice(filter(allowed, self.words), COMMONEST_ON_MAP))
        chosen = dict.fromkeys(words)
        vectors = [self._vector(word, allowed) for word in chosen]
        for vector in vectors:
            nearest = self._nearest(vector, chosen, allowed)
            chosen.update({word: None for word, _ in islice(nearest, NEIGHBOURS_ON_MAP // len(vectors))})
        return list(chosen)

    def export(self, stream: TextIO, allowed: Allowed = _any_word) -> None:
        """Write the word2vec text format. It ends a word at a space, so spaces become underscores."""
        rows = [row for row, word in enumerate(self.words) if allowed(word)]
        dimensions = self.matrix.shape[1]
        stream.write(f"{len(rows)} {dimensions}\n")
        numbers = " %.6f" * dimensions + "\n"
        for row in rows:
            stream.write(re.sub(r"\s", "_", self.words[row]) + numbers % tuple(self.matrix[row].tolist()))

    def to_arrays(self) -> dict[str, np.ndarray]:
        return {
            "text": np.frombuffer("".join(self.words).encode(errors="surrogatepass"), np.uint8),
            "lengths": np.array([len(word) for word in self.words], np.int32),
            "matrix": self.matrix.reshape(-1),
        }

    @classmethod
    def from_arrays(cls, arrays: dict[str, np.ndarray]) -> Self:
        text = arrays["text"].tobytes().decode(errors="surrogatepass")
        words = [text[start:end] for start, end in pairwise([0, *np.cumsum(arrays["lengths"]).tolist()])]
        # An array cut from a stored blob may be unaligned, and numpy would then copy it for every query.
        return cls(words, np.require(arrays["matrix"], np.float32, ["C", "A"]).reshape(len(words), -1))

    def _vector(self, word: str, allowed: Allowed) -> np.ndarray:
        row = self.row(word)
        if row is None or not allowed(word):
            raise UnknownWordError(word, near_spellings(word, self.words, allowed))
        return self.matrix[row]

    def _nearest(
        self, vector: np.ndarray, skip: Collection[str], allowed: Allowed
    ) -> Iterator[tuple[str, float]]:
        for row, score in self._index.of(vector):
            word = self.words[row]
            if word not in skip and allowed(word):
                yield word, score
