"""Samples the order-k chain, one token at a time."""

import numpy as np

from engine.chain.index import Index, count, draw, find, random_below
from engine.chain.sentences import ROOM, count_words, is_banned, is_copy, run_limit
from engine.jit import kernel
from engine.text.tokens import WORD

# A sentence's grade is the sum of its faults: the lower the better.
SHORT = 1  # ended before the least length asked for
CUT = 2  # stopped without reaching a sentence end
COPY = 4
FAILED = 8


@kernel
def _random_word(index: Index, banned: np.ndarray, state: np.ndarray, cell: np.ndarray) -> int:
    """A uniformly random word of those that occur, or -1. `cell` is one item of scratch."""
    chosen, seen = -1, 0
    for attempt in range(-2000, len(index.flags)):
        cell[0] = token = random_below(state, len(index.flags)) if attempt < 0 else attempt
        if index.flags[token] & WORD and not is_banned(banned, token) and count(index, cell):
            if attempt < 0:
                return token
            seen += 1
            chosen = token if random_below(state, seen) == 0 else chosen
    return chosen


@kernel
def _extend(
    index: Index,
    banned: np.ndarray,
    state: np.ndarray,
    line: np.ndarray,
    left: int,
    right: int,
    step: int,
    k: int,
    alpha: float,
    most: int,
) -> tuple[int, int, bool]:
    """Grows line[left:right] at one end, to a boundary or by `most` words. Also says if it reached one."""
    words = 0
    while left > 1 and right < len(line) - 1:
        edge, token = right if step > 0 else left - 1, -1
        if alpha > 0 and random_below(state, 1 << 30) < alpha * (1 << 30):
            token = _random_word(index, banned, state, line[edge : edge + 1])
        length = min(k, right - left)
        while token < 0 and length > 0:
            ranges = find(index, line[right - length : right] if step > 0 else line[left : left + length])
            for _ in range(16):
                at = draw(index, ranges, state)
                token = -1 if at < 0 else index.tokens[at + length if step > 0 else at - 1]
                if at < 0 or not is_banned(banned, token):
                    break
            length -= 1
        if token < 0 or is_banned(banned, token):
            break
        words += index.flags[token] & WORD
        if words > most:
            break
        line[edge] = token
        left, right = (left, right + 1) if step > 0 else (left - 1, right)
        if token == 0:
            return left, right, True
    return left, right, False


@kernel
def grade_of(
    index: Index, tokens: np.ndarray, ended: bool, least: int, slack: int, copies: bool, to_beat: int
) -> int:
    """`slack` lets a sentence's run be as long as if it had that many more words."""
    if not len(tokens):
        return FAILED
    words = count_words(index.flags, tokens)
    grade = (0 if ended else CUT) + (SHORT if words < least else 0)
    if grade <= to_beat and not copies and is_copy(index, tokens, run_limit(words + slack)):
        return grade + COPY
    return grade


@kernel
def walk(
    index: Index,
    banned: np.ndarray,
    state: np.ndarray,
    lines: np.ndarray,
    seeded: int,
    both_ways: bool,
    k: int,
    alpha: float,
    least: int,
    most: int,
    slack: int,
    copies: bool,
    work: int,
) -> tuple[int, int, int]:
    """Grow the `seeded` tokens at lines[0, ROOM] into lines[1], trying until about `work` tokens are drawn.

    Returns the best try's length and grade, and the work done.
    """
    line, best_length, best_grade = lines[0], 0, FAILED
    room = most - count_words(index.flags, line[ROOM : ROOM + seeded])
    steps = attempt = 0
    while steps < work and best_grade > 0:
        # Start words are mostly taken as a sentence's start, which backs off if they never were one.
        line[ROOM - 1] = 0
        left = ROOM if both_ways or (seeded and attempt % 4 == 3) else ROOM - 1
        left, right, ended = _extend(index, banned, state, line, left, ROOM + seeded, 1, k, alpha, room)
        if both_ways:
            rest = most - count_words(index.flags, line[left:right])
            left, right, begun = _extend(index, banned, state, line, left, right, -1, k, alpha, rest)
            ended = ended and begun
        steps += right - left + 4
        attempt += 1
        left += line[left] == 0
        right -= right > left and line[right - 1] == 0
        while not ended and right > ROOM + seeded and not index.flags[line[right - 1]] & WORD:
            right -= 1
        grade = grade_of(index, line[left:right], ended, least, slack, copies, best_grade)
        if grade < best_grade or (grade == best_grade and grade & SHORT and right - left > best_length):
            best_length, best_grade = right - left, grade
            for at in range(best_length):
                lines[1, at] = line[left + at]
        if copies and least <= 1 and room > 100 and best_length:
            break  # choosing among tries would skew the distribution
    return best_length, best_grade, steps
