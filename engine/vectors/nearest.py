"""Finds the rows of a matrix that are nearest a vector, exactly, from a copy of a quarter of its size."""

from collections.abc import Iterator

import numpy as np

from engine.jit import compiled

_ROW_SCALE, _VECTOR_SCALE = 127, 8191
_FIRST = 12  # rows that most callers are content with


@compiled(fastmath=True)
def _best(
    matrix: np.ndarray, coarse: np.ndarray, margin: float, vector: np.ndarray, count: int
) -> tuple[np.ndarray, np.ndarray]:
    """Some rows, among which are the `count` best, and their scores. `margin` is twice the coarse error."""
    rounded, guesses = np.empty(len(vector), np.int16), np.empty(len(coarse), np.int32)
    for at in range(len(vector)):
        rounded[at] = round(vector[at] * _VECTOR_SCALE)
    tops = np.full(count, -(2**31), np.int64)  # the best of each of so many groups of rows
    group = 0
    for row in range(len(coarse)):
        total = np.int32(0)
        for at in range(len(rounded)):
            total = np.int32(total + np.int32(coarse[row, at]) * np.int32(rounded[at]))
        guesses[row], tops[group] = total, max(tops[group], total)
        group = group + 1 if group + 1 < count else 0
    floor, found = min(tops) - margin, 0
    for row in range(len(coarse)):
        if guesses[row] >= floor:
            guesses[found] = row
            found += 1
    scores = np.empty(found, np.float32)
    for place in range(found):
        row, score = guesses[place], np.float32(0)
        for at in range(len(vector)):
            score += matrix[row, at] * vector[at]
        scores[place] = score
    return guesses[:found], scores


class NearestRows:
    """The rows and each vector have a length of 1 at most."""

    def __init__(self, matrix: np.ndarray) -> None:
        self._matrix, self._coarse = matrix, np.empty(matrix.shape, np.int8)
        scale = _ROW_SCALE / max(float(matrix.max(initial=0)), -float(matrix.min(initial=0)), 1e-9)
        error = 0.0
        for first in range(0, len(matrix), 4096):
            scaled = matrix[first : first + 4096] * scale
            self._coarse[first : first + 4096] = rounded = scaled.round()
            error = max(error, float(np.linalg.norm(scaled - rounded, axis=1).max()))
        # What rounding a row can add to a product, and what rounding the vector can.
        self._margin = 2 * (error * _VECTOR_SCALE + (scale + error) * matrix.shape[1] ** 0.5)

    def of(self, vector: np.ndarray) -> Iterator[tuple[int, float]]:
        """Every row with its score, from the highest down, finding little more than the caller reads."""
        done, count = 0, _FIRST
        while done < len(self._matrix):
            rows, scores = _best(self._matrix, self._coarse, self._margin, vector, count)
            order = (-scores).argsort(kind="stable")[done:count]
            yield from zip(rows[order].tolist(), scores[order].tolist(), strict=True)
            done, count = count, count * 16
