"""Finds, counts and samples the occurrences of a token sequence.

An *order* lists positions sorted by the tokens that follow, so a sequence's occurrences are one range of it.
The text that counts is `main` plus `tail` less `dead`. A position belongs to the sentence that it starts or
lies in, and nothing here reads past the boundary that ends that sentence.
"""

from typing import NamedTuple

import numpy as np

from engine.jit import brief_kernel, kernel

Ranges = tuple[int, int, int, int]  # of main, then of tail

_COMMON = 48  # a token with this many occurrences gets a table of its followers


class Index(NamedTuple):
    tokens: np.ndarray
    main: np.ndarray
    tail: np.ndarray  # positions added since `main` was sorted
    dead: np.ndarray  # positions of either that no longer count
    dead_bits: np.ndarray  # the same, as one bit a position
    heads: np.ndarray  # a row a token: where its range of `main` starts, and its first row of `pairs`
    pairs: np.ndarray  # a row a follower: the token, and where the pair's range of `main` starts
    flags: np.ndarray
    folds: np.ndarray


@brief_kernel
def random_below(state: np.ndarray, bound: int) -> int:
    """SplitMix64, scaled to a bound below 2**32."""
    state[0] += np.uint64(0x9E3779B97F4A7C15)
    bits = (state[0] ^ (state[0] >> np.uint64(30))) * np.uint64(0xBF58476D1CE4E5B9)
    bits = (bits ^ (bits >> np.uint64(27))) * np.uint64(0x94D049BB133111EB)
    return int(np.int64(((bits >> np.uint64(32)) * np.uint64(bound)) >> np.uint64(32)))


@kernel
def is_dead(dead_bits: np.ndarray, at: int) -> bool:
    return dead_bits[at >> 3] >> (at & 7) & 1 == 1


@kernel
def mark_dead(dead_bits: np.ndarray, positions: np.ndarray, value: int) -> None:
    for at in positions:
        dead_bits[at >> 3] = dead_bits[at >> 3] & ~(1 << (at & 7)) | value << (at & 7)


@kernel
def keep_live(order: np.ndarray, dead_bits: np.ndarray, wanted: bool, out: np.ndarray) -> int:
    """Copies the positions whose bit is clear (or, if not `wanted`, set). `out` may be `order` itself."""
    count = 0
    for at in order:
        out[count] = at
        count += is_dead(dead_bits, at) != wanted
    return count


@kernel
def group_end(tokens: np.ndarray, order: np.ndarray, low: int, high: int, depth: int) -> int:
    """Where the run ends that shares order[low]'s token at `depth`. Gallops, as most runs are short."""
    token, stride = tokens[order[low] + depth], 1
    while low + stride < high and tokens[order[low + stride] + depth] == token:
        low += stride
        stride *= 2
    high = min(high, low + stride)
    while high - low > 1:
        middle = (low + high) >> 1
        if tokens[order[middle] + depth] == token:
            low = middle
        else:
            high = middle
    return high


@kernel
def _narrow(
    tokens: np.ndarray, order: np.ndarray, low: int, high: int, depth: int, pattern: np.ndarray
) -> tuple[int, int]:
    """Within a range that shares pattern[:depth], the range that shares all of it."""
    while depth < len(pattern) and low < high:
        token, size = pattern[depth], high - low
        while size > 1:
            half = size >> 1
            low += half * (tokens[order[low + half - 1] + depth] < token)
            size -= half
        if tokens[order[low] + depth] != token:
            return low, low
        high = group_end(tokens, order, low, high, depth)
        depth += 1
    return low, high


@kernel
def find(index: Index, pattern: np.ndarray) -> Ranges:
    heads, pairs = index.heads, index.pairs
    low, high, depth = 0, len(index.main), 0
    if len(pattern) and pattern[0] + 1 < len(heads):
        low, high, depth = int(heads[pattern[0], 0]), int(heads[pattern[0] + 1, 0]), 1
        row, end = int(heads[pattern[0], 1]), int(heads[pattern[0] + 1, 1])
        if len(pattern) > 1 and row < end:
            size, depth = end - row, 2
            while size > 1:
                half = size >> 1
                row += half * (pairs[row + half - 1, 0] < pattern[1])
                size -= half
            if pairs[row, 0] != pattern[1]:
                high = low
            else:
                low, high = int(pairs[row, 1]), int(pairs[row + 1, 1]) if row + 1 < end else high
    low, high = _narrow(index.tokens, index.main, low, high, depth, pattern)
    tail_low, tail_high = _narrow(index.tokens, index.tail, 0, len(index.tail), 0, pattern)
    return low, high, tail_low, tail_high


@kernel
def live_size(index: Index, ranges: Ranges, pattern: np.ndarray) -> int:
    low, high = _narrow(index.tokens, index.dead, 0, len(index.dead), 0, pattern)
    return ranges[1] - ranges[0] + ranges[3] - ranges[2] - (high - low)


@brief_kernel
def count(index: Index, pattern: np.ndarray) -> int:
    return live_size(index, find(index, pattern), pattern)


@kernel
def nth(index: Index, ranges: Ranges, place: int) -> int:
    in_main = ranges[1] - ranges[0]
    return int(index.main[ranges[0] + place] if place < in_main else index.tail[ranges[2] + place - in_main])


@kernel
def draw(index: Index, ranges: Ranges, state: np.ndarray) -> int:
    """A uniformly random live position of the ranges, or -1."""
    size = ranges[1] - ranges[0] + ranges[3] - ranges[2]
    for _ in range(min(size, 32)):
        at = nth(index, ranges, random_below(state, size))
        if len(index.dead) == 0 or not is_dead(index.dead_bits, at):
            return at
    chosen, seen = -1, 0
    for place in range(size):
        at = nth(index, ranges, place)
        if not is_dead(index.dead_bits, at):
            seen += 1
            if random_below(state, seen) == 0:
                chosen = at
    return chosen


@kernel
def tally_followers(index: Index, pattern: np.ndarray, counts: np.ndarray) -> None:
    for order, sign in ((index.main, 1), (index.tail, 1), (index.dead, -1)):
        low, high = _narrow(index.tokens, order, 0, len(order), 0, pattern)
        while low < high:
            end = group_end(index.tokens, order, low, high, len(pattern))
            counts[index.tokens[order[low] + len(pattern)]] += sign * (end - low)
            low = end


@kernel
def tally_leaders(index: Index, pattern: np.ndarray, counts: np.ndarray) -> None:
    for order, sign in ((index.main, 1), (index.tail, 1), (index.dead, -1)):
        low, high = _narrow(index.tokens, order, 0, len(order), 0, pattern)
        for at in order[low:high]:
            counts[index.tokens[at - 1]] += sign


@kernel
def _fill_tables(tokens: np.ndarray, order: np.ndarray, heads: np.ndarray, pairs: np.ndarray) -> int:
    low = rows = 0
    for token in range(len(heads)):
        heads[token, 0], heads[token, 1] = low, rows
        if low < len(order) and tokens[order[low]] == token:
            high = group_end(tokens, order, low, len(order), 0)
            common = high - low >= _COMMON
            while common and low < high:
                pairs[rows, 0], pairs[rows, 1] = tokens[order[low] + 1], low
                rows += 1
                low = group_end(tokens, order, low, high, 1)
            low = high
    return rows


def lookup_tables(tokens: np.ndarray, order: np.ndarray, symbols: int) -> tuple[np.ndarray, np.ndarray]:
    """`heads` and `pairs`, which spare a search its first two tokens' worth of cache misses."""
    heads, pairs = np.empty((symbols + 1, 2), np.int32), np.empty((len(order), 2), np.int32)
    return heads, pairs[: _fill_tables(tokens, order, heads, pairs)].copy()
