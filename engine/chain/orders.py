"""Adds positions to an order, and splits one by author."""

import numpy as np

from engine.chain.index import Index, keep_live
from engine.chain.prefetch import fetch_ahead
from engine.jit import kernel


@kernel
def _before(tokens: np.ndarray, first: int, second: int) -> bool:
    if tokens[first] != tokens[second]:
        return tokens[first] < tokens[second]
    depth = 1
    while tokens[first + depth] == tokens[second + depth] and tokens[first + depth] != 0:
        depth += 1
    return tokens[first + depth] < tokens[second + depth]


@kernel
def _merge(tokens: np.ndarray, many: np.ndarray, few: np.ndarray, out: np.ndarray) -> None:
    taken = 0
    for place, at in enumerate(few):
        low, stride = taken, 1
        while low + stride <= len(many) and _before(tokens, many[low + stride - 1], at):
            low += stride
            stride *= 2
        high = min(low + stride - 1, len(many))
        while low < high:
            middle = (low + high) >> 1
            if _before(tokens, many[middle], at):
                low = middle + 1
            else:
                high = middle
        _copy(many[taken:low], out[taken + place :])
        out[low + place] = at
        taken = low
    _copy(many[taken:], out[taken + len(few) :])


@kernel
def _copy(source: np.ndarray, target: np.ndarray) -> None:
    for place in range(len(source)):
        target[place] = source[place]


@kernel
def _sort(tokens: np.ndarray, positions: np.ndarray, spare: np.ndarray) -> None:
    width = 1
    while width < len(positions):
        for low in range(0, len(positions), 2 * width):
            middle = low + width
            _merge(tokens, positions[low:middle], positions[middle : middle + width], spare[low:])
        _copy(spare, positions)
        width *= 2


def merged(tokens: np.ndarray, order: np.ndarray, other: np.ndarray) -> np.ndarray:
    out = np.empty(len(order) + len(other), np.int32)
    _merge(tokens, order, other, out)
    return out


def with_positions(tokens: np.ndarray, order: np.ndarray, positions: np.ndarray) -> np.ndarray:
    """A new order that also holds these positions, which are sorted in place."""
    _sort(tokens, positions, np.empty_like(positions))
    return merged(tokens, order, positions)


def live_order(index: Index) -> np.ndarray:
    """All that counts, as one order. For passes over the whole text."""
    if not len(index.tail) and not len(index.dead):
        return index.main
    order = merged(index.tokens, index.main, index.tail)
    return order[: keep_live(order, index.dead_bits, True, order)]


@kernel
def split_by_group(order: np.ndarray, groups: np.ndarray, bounds: np.ndarray, out: np.ndarray) -> None:
    """A stable counting sort: out[bounds[g]:bounds[g + 1]] is group g's own order. `bounds` comes zeroed."""
    for at in order:
        bounds[groups[at]] += 1
    for group in range(1, len(bounds)):
        bounds[group] += bounds[group - 1]
    for rank in range(len(order) - 1, -1, -1):
        fetch_ahead(groups, order, rank, -1)
        at = order[rank]
        bounds[groups[at]] -= 1
        out[bounds[groups[at]]] = at


@kernel
def of_author(
    order: np.ndarray, starts: np.ndarray, authors: np.ndarray, author: int, out: np.ndarray
) -> int:
    count = 0
    for at in order:
        row, size = 0, len(authors)
        while size > 1:
            half = size >> 1
            row += half * (starts[row + half] <= at)
            size -= half
        out[count] = at
        count += authors[row] == author
    return count
