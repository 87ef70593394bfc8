"""Facts about one sentence, real or generated, that both ways of generating need."""

import numpy as np

from engine.chain.index import Index, draw, find, is_dead, live_size, nth
from engine.jit import brief_kernel, kernel
from engine.text.tokens import TERMINAL, WORD

LONGEST_RUN = 15  # words that a new sentence may share in a row with the corpus
ROOM = 1024  # tokens on either side of a line's middle, where generation starts


@brief_kernel
def run_limit(words: int) -> int:
    return min(LONGEST_RUN, words * 7 // 10)


@brief_kernel
def count_words(flags: np.ndarray, tokens: np.ndarray) -> int:
    words = 0
    for token in tokens:
        words += flags[token] & WORD
    return words


@kernel
def is_banned(banned: np.ndarray, token: int) -> bool:
    low, high = 0, len(banned)
    while low < high:
        middle = (low + high) >> 1
        if banned[middle] < token:
            low = middle + 1
        else:
            high = middle
    return low < len(banned) and banned[low] == token


@kernel
def _same_words(index: Index, tokens: np.ndarray, own: int, at: int, step: int) -> int:
    """How many words agree from tokens[own] and from a position on, whatever their case and the marks."""
    words = 0
    while 0 <= own < len(tokens) and index.tokens[at] != 0:
        if not index.flags[tokens[own]] & WORD:
            own += step
        elif not index.flags[index.tokens[at]] & WORD:
            at += step
        elif index.folds[tokens[own]] == index.folds[index.tokens[at]]:
            words, own, at = words + 1, own + step, at + step
        else:
            break
    return words


@brief_kernel
def is_copy(index: Index, tokens: np.ndarray, limit: int) -> bool:
    """Whether more than `limit` words in a row stand in the corpus.

    Every exact run is found. So is one that differs in case or punctuation, if half of it is exact and rare.
    """
    for span in (limit + 1, limit // 2 + 1):
        end = words = 0
        for start in range(len(tokens)):
            if not index.flags[tokens[start]] & WORD:
                continue
            while end < len(tokens) and words < span:
                words += index.flags[tokens[end]] & WORD
                end += 1
            if words < span:
                break
            words -= 1
            ranges = find(index, tokens[start:end])
            size = live_size(index, ranges, tokens[start:end])
            if size and span > limit:
                return True
            for place in range(ranges[1] - ranges[0] + ranges[3] - ranges[2] if 0 < size <= 32 else 0):
                at = nth(index, ranges, place)
                run = _same_words(index, tokens, start, at, 1) + _same_words(
                    index, tokens, start - 1, at - 1, -1
                )
                if run > limit and not is_dead(index.dead_bits, at):
                    return True
    return limit == 0


@kernel
def reach(index: Index, at: int, step: int, most: int) -> tuple[int, int]:
    """Words from a position to its sentence's edge, counted up to most + 1; and where the count stopped."""
    words = 0
    while index.tokens[at] != 0 and words <= most:
        words += index.flags[index.tokens[at]] & WORD
        at += step
    return words, at


@kernel
def ends_in_mark(flags: np.ndarray, tokens: np.ndarray, end: int) -> bool:
    while tokens[end - 1] != 0 and not flags[tokens[end - 1]] & (WORD | TERMINAL):
        end -= 1
    return flags[tokens[end - 1]] & TERMINAL != 0


@brief_kernel
def share_punctuated(index: Index, boundary: np.ndarray, state: np.ndarray) -> float:
    starts = find(index, boundary)
    marked = 0
    for _ in range(100):
        at = draw(index, starts, state)
        marked += at >= 0 and ends_in_mark(index.flags, index.tokens, reach(index, at + 1, 1, 200)[1])
    return marked / 100
