"""Finds where a sentence of one text can cross into another text, which has its own token numbers."""

from typing import NamedTuple

import numpy as np

from engine.chain.index import Index, draw, find, live_size, random_below
from engine.chain.seams import NEVER, seam_cost
from engine.chain.sentences import count_words, is_copy, reach, run_limit
from engine.jit import kernel
from engine.text.strings import Table, translate
from engine.text.tokens import PAIR_SHIFT, WORD

WIDTH = 96  # tokens of a head, with the boundary that ends it
_CONTEXT, _LANDINGS = 4, 4
_SHARE = 9.0  # for missing the share by all of the sentence
_LENGTH, _PAIRED_MARK, _DEPTH, _JITTER = 0.1, 0.5, 0.7, 0.5


class Side(NamedTuple):
    corpus: Index
    spellings: Table


class Wish(NamedTuple):
    given: int  # tokens at a head's start that must stay
    least: int  # words
    most: int
    target: int
    share: float  # of the words, for the head
    copies: bool


@kernel
def real_heads(index: Index, opening: np.ndarray, skip: int, state: np.ndarray, heads: np.ndarray) -> None:
    """Fill each row with the text from a random occurrence of `opening`, less its first `skip` tokens."""
    ranges = find(index, opening)
    for head in heads:
        at, length = draw(index, ranges, state), 0
        while at >= 0 and length < WIDTH - 1 and index.tokens[at + skip + length] != 0:
            head[length] = index.tokens[at + skip + length]
            length += 1
        head[length] = 0


@kernel
def _marks(flags: np.ndarray, tokens: np.ndarray) -> int:
    count = 0
    for token in tokens:
        count += flags[token] >> PAIR_SHIFT != 0
    return count


@kernel
def _quotes(
    source: Side, target: Side, own: np.ndarray, other: np.ndarray, step: int, limit: int, line: np.ndarray
) -> bool:
    """Whether the target's tokens, with as many of the source's as it knows beside them, are a copy there."""
    low, high = WIDTH, WIDTH + len(own)
    for place, token in enumerate(own):
        line[WIDTH + place] = token
    for place in range(len(other)):
        token = translate(source.spellings, other[place if step > 0 else -1 - place], target.spellings)
        if token < 0:
            break
        low, high = (low, high + 1) if step > 0 else (low - 1, high)
        line[high - 1 if step > 0 else low] = token
    return is_copy(target.corpus, line[low:high], limit)


@kernel
def _landing(
    first: Side, second: Side, head: np.ndarray, mapped: np.ndarray, at: int, wish: Wish, cost: float, best:
    float,
    line: np.ndarray,
) -> tuple[float, int]:  # fmt: skip
    """Add to a seam's cost that of following the head with the text from `at`. Also returns its length."""
    index = second.corpus
    rest, end = reach(index, at, 1, wish.most)
    own = count_words(first.corpus.flags, head)
    shared = overlap = 0
    while shared < len(head) and index.tokens[at - shared - 1] == mapped[len(head) - shared - 1]:
        shared += 1
        overlap += index.flags[index.tokens[at - shared]] & WORD
    total = own + rest
    if rest < 2 or own - overlap < 1 or end - at >= WIDTH or not wish.least <= total <= wish.most:
        return NEVER, 0
    if not wish.copies and rest + overlap > run_limit(total):
        return NEVER, 0
    tail, before = index.tokens[at:end], reach(index, at - 1, -1, 40)[0]
    cost += _SHARE * abs((own - overlap / 2) / total - wish.share) + _LENGTH * abs(total - wish.target)
    cost += _DEPTH * abs(np.log((own - overlap + 2) / (max(before - overlap, 0) + 2)))
    cost += _PAIRED_MARK * (_marks(first.corpus.flags, head) + _marks(index.flags, tail))
    if cost < best and not wish.copies:
        limit = run_limit(total)
        if _quotes(second, first, head, tail, 1, limit, line) or _quotes(
            first, second, tail, head, -1, limit, line
        ):
            return NEVER, 0
    return cost, end - at


@kernel
def best_crossing(
    first: Side, second: Side, heads: np.ndarray, wish: Wish, state: np.ndarray, scratch: np.ndarray
) -> tuple[int, int, int, int]:
    """Which head, how many of its tokens, and where the second text goes on and for how many; or zeros."""
    best, found, index, mapped = NEVER, (0, 0, 0, 0), second.corpus, scratch[0]
    for number, head in enumerate(heads):
        known = words = 0
        for cut in range(1, WIDTH):
            if head[cut - 1] == 0 or head[cut] == 0 or words > wish.most - 2:
                break
            words += first.corpus.flags[head[cut - 1]] & WORD
            mapped[cut - 1] = translate(first.spellings, head[cut - 1], second.spellings)
            known = known + 1 if mapped[cut - 1] > 0 else 0
            if cut < wish.given or words < 2 or words > max(wish.target, wish.given):
                continue
            for length in range(min(known, _CONTEXT), 0, -1):
                context = mapped[cut - length : cut]
                overlap = count_words(index.flags, context)
                if seam_cost(overlap, length - overlap, 2) >= best:
                    break
                ranges = find(index, context)
                size = live_size(index, ranges, context)
                known -= size == 0  # what does not occur now will not with one more token
                for _ in range(min(size, _LANDINGS)):
                    at = draw(index, ranges, state) + length
                    cost = (
                        seam_cost(overlap, length - overlap, size) + _JITTER * random_below(state, 256) / 256
                    )
                    cost, tail = _landing(first, second, head[:cut], mapped, at, wish, cost, best, scratch[1])
                    if cost < best:
                        best, found = cost, (number, cut, at, tail)
    return found
