"""Interpolated modified Kneser-Ney (Chen and Goodman, 1998), computed from the index with no n-gram tables.

An n-gram's count is its number of occurrences if it is of the highest order or starts a sentence, and
otherwise the number of distinct tokens that precede it.
"""

import numpy as np

from engine.chain.index import Index, find, is_dead
from engine.chain.prefetch import fetch_ahead
from engine.jit import compiled, kernel

RAW, ADJUSTED = 0, 1


@kernel
def shared_length(tokens: np.ndarray, first: int, second: int, most: int) -> int:
    """How many tokens two positions share, up to `most` and up to their sentence's closing boundary."""
    length = 0
    while length < most and tokens[first + length] == tokens[second + length]:
        length += 1
        if length > 1 and tokens[first + length - 1] == 0:
            break
    return length


@compiled()
def survey(
    tokens: np.ndarray, order: np.ndarray, symbols: int, longest: int
) -> tuple[np.ndarray, np.ndarray]:
    """In one pass: for each n from 2 and either way of counting, how many n-grams have each count up to 4;
    and how many distinct tokens precede each token."""
    spectra = np.zeros((longest + 1, 2, 6), np.int64)
    leaders = np.zeros(symbols, np.int32)
    counts = np.zeros((longest + 1, 2), np.int64)
    began = np.zeros(longest + 1, np.int64)  # the rank at which each order's current n-gram began
    last_seen = np.full(symbols, -1, np.int32)  # the last rank that each token preceded
    previous = reached = 0
    for rank in range(len(order) + 1):
        fetch_ahead(tokens, order, rank, 1)
        at = order[rank] if rank < len(order) else 0
        shared = shared_length(tokens, previous, at, longest) if 0 < rank < len(order) else 0
        for n in range(max(shared + 1, 2), reached + 1):
            spectra[n, RAW, min(counts[n, RAW], 5)] += 1
            spectra[n, ADJUSTED, min(counts[n, ADJUSTED], 5)] += 1
        if rank == len(order):
            break
        reached = 2
        while reached < longest and tokens[at + reached - 1] != 0:
            reached += 1
        leaders[tokens[at + 1]] += shared < 2
        for n in range(2, reached + 1):
            if n > shared:
                began[n], counts[n, RAW], counts[n, ADJUSTED] = rank, 0, 0
            counts[n, RAW] += 1
            counts[n, ADJUSTED] += tokens[at] == 0 or last_seen[tokens[at - 1]] < began[n]
        last_seen[tokens[at - 1]] = rank
        previous = at
    return spectra, leaders


def discounts(spectrum: np.ndarray) -> np.ndarray:
    """What is taken from a count of 0, 1, 2 and more, given how many n-grams have each count."""
    n = spectrum[1:5].astype(float)
    if n[:3].all():
        steps = np.arange(1, 4)
        estimated = steps - (steps + 1) * n[0] / (n[0] + 2 * n[1]) * n[1:] / n[:3]
        if (estimated > 0).all():
            return np.concatenate(([0.0], estimated))
    return np.array([0.0, 0.5, 1.0, 1.5])  # too little text to estimate them


@kernel
def _tally(
    index: Index,
    context: np.ndarray,
    raw: bool,
    counts: np.ndarray,
    followers: np.ndarray,
    marks: np.ndarray,
    mark: int,
) -> int:
    """Adds the context's followers to `counts` and lists them. Each takes one new value in `marks`."""
    tokens, depth, found = index.tokens, len(context), 0
    low, high, tail_low, tail_high = find(index, context)
    while low < high or tail_low < tail_high:
        follower = tokens[index.main[low] + depth] if low < high else len(counts)
        follower = min(
            follower, tokens[index.tail[tail_low] + depth] if tail_low < tail_high else len(counts)
        )
        count = 0
        for side in range(2):
            order, rank, end = (index.tail, tail_low, tail_high) if side else (index.main, low, high)
            while rank < end and tokens[order[rank] + depth] == follower:
                fetch_ahead(tokens, order, rank, 1)
                at = order[rank]
                rank += 1
                if len(index.dead) == 0 or not is_dead(index.dead_bits, at):
                    count += raw or marks[tokens[at - 1]] != mark + found
                    marks[tokens[at - 1]] = mark + found
            low, tail_low = (low, rank) if side else (rank, tail_low)
        if count:
            counts[follower], followers[found] = count, follower
            found += 1
    return found


@compiled()
def interpolate(
    index: Index,
    text: np.ndarray,
    starts: np.ndarray,
    depth: int,
    highest: bool,
    cuts: np.ndarray,
    targets: np.ndarray,
    chances: np.ndarray,
) -> None:
    """Raises `chances` from contexts of depth - 1 tokens to contexts of `depth`.

    The context at text[starts[i]] predicts targets[i], whose chance is chances[i]. Equal contexts should be
    neighbours, so that each one's occurrences are read once.
    """
    symbols = len(index.flags)
    counts, followers = np.zeros(symbols + 1, np.int32), np.empty(symbols, np.int32)
    marks, mark = np.zeros(symbols, np.int64), 1
    previous, found, total, spare = -1, 0, 0.0, 0.0
    for place, start in enumerate(starts):
        if previous < 0 or shared_length(text, previous, start, depth) < depth:
            for follower in followers[:found]:
                counts[follower] = 0
            raw = highest or text[start] == 0
            found = _tally(index, text[start : start + depth], raw, counts, followers, marks, mark)
            mark += found
            previous, total, spare = start, 0.0, 0.0
            for follower in followers[:found]:
                total += counts[follower]
                spare += cuts[min(counts[follower], 3)]
        if found:
            count = counts[targets[place]]
            chances[place] = (count - cuts[min(count, 3)] + spare * chances[place]) / total
