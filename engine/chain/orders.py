"""Sorts and merges orders, in time that grows no faster than the text, however repetitive that is."""

import numpy as np

from engine.chain.index import Index, keep_live
from engine.chain.suffixes import suffix_array
from engine.jit import kernel

_PATIENCE = 64  # tokens that a merge may compare for each position, before sorting afresh is quicker


@kernel
def _before(tokens: np.ndarray, first: int, second: int, work: np.ndarray) -> bool:
    depth = 0
    while tokens[first + depth] == tokens[second + depth] and (depth == 0 or tokens[first + depth] != 0):
        depth += 1
    work[0] -= depth
    return tokens[first + depth] < tokens[second + depth]


@kernel
def _merge(tokens: np.ndarray, many: np.ndarray, few: np.ndarray, out: np.ndarray, work: np.ndarray) -> None:
    """Give up once `work` is below zero."""
    taken = 0
    for place, at in enumerate(few):
        low, stride = taken, 1
        while low + stride <= len(many) and _before(tokens, many[low + stride - 1], at, work):
            low += stride
            stride *= 2
        high = min(low + stride - 1, len(many))
        while low < high:
            middle = (low + high) >> 1
            if _before(tokens, many[middle], at, work):
                low = middle + 1
            else:
                high = middle
        if work[0] < 0:
            return
        _copy(many[taken:low], out[taken + place :])
        out[low + place] = at
        taken = low
    _copy(many[taken:], out[taken + len(few) :])


@kernel
def _copy(source: np.ndarray, target: np.ndarray) -> None:
    for place in range(len(source)):
        target[place] = source[place]


def sorted_positions(tokens: np.ndarray, positions: np.ndarray) -> np.ndarray:
    """The order of whole messages' positions, which come in the order of the text within each."""
    text = np.append(tokens[positions], np.int32(0))
    if text.max() > 16 * len(text):  # or the sort would spend its time on tokens that are not there
        text = np.unique(text, return_inverse=True)[1].astype(np.int32)
    return positions[suffix_array(text, int(text.max()) + 1)[1:]]


def merged(tokens: np.ndarray, order: np.ndarray, other: np.ndarray) -> np.ndarray:
    """One order of the positions of two."""
    out = np.empty(len(order) + len(other), np.int32)
    work = np.array([_PATIENCE * (len(out) + 1000)])
    _merge(tokens, order, other, out, work)
    return out if work[0] >= 0 else sorted_positions(tokens, np.sort(np.concatenate((order, other))))


def filtered(order: np.ndarray, bits: np.ndarray, marked: bool) -> np.ndarray:
    """The positions whose bit is set, or those whose bit is clear."""
    out = np.empty_like(order)
    out.resize(keep_live(order, bits, not marked, out), refcheck=False)
    return out


def live_order(index: Index) -> np.ndarray:
    """All that counts, as one order. For passes over the whole text."""
    if not len(index.tail) and not len(index.dead):
        return index.main
    order = merged(index.tokens, index.main, index.tail)
    return order[: keep_live(order, index.dead_bits, True, order)]
