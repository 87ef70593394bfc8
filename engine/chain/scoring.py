"""What a reader notices in a finished sentence besides its seams, as costs."""

import numpy as np

from engine.chain.grammar import flaws
from engine.chain.index import Index, count
from engine.chain.render import count_repairs
from engine.chain.sentences import ROOM, ends_in_mark
from engine.jit import brief_kernel, kernel
from engine.text.tokens import LOWER, PAIR_SHIFT, QUOTES, UPPER, WORD

SAID_BEFORE = 45.0

_STALE_PHRASES = 12.0
_FAULT = 4.0
_PLAINNESS = 4.0  # for having no rare word, as sentences of common ones cross most easily
_PASTED = 3  # flaws from which a sentence is worse than a repeat
_QUOTE_OVER_EDGE = 0.3
_LOWER_START = 2.0
_ECHO = 0.7  # of a pair of words that the sentence has had already
_QUOTES = len(QUOTES)


@kernel
def blemishes(index: Index, line: np.ndarray, left: int, right: int, punctuated: bool) -> float:
    """Of line[left:right]."""
    flags, tokens = index.flags, line[left:right]
    faults, edges = count_repairs(flags, tokens)
    cost = _QUOTE_OVER_EDGE * edges
    words = capitals = rare = 0
    few = 3 + (len(index.main) + len(index.tail) - len(index.dead)) // 20_000
    for at, token in enumerate(tokens):
        if flags[token] & WORD:
            cost += _LOWER_START * (punctuated and words == 0 and left <= ROOM and flags[token] & LOWER != 0)
            words += 1
            rare += count(index, tokens[at : at + 1]) < few
            capitals += flags[token] & UPPER != 0
            for earlier in range(1, at):
                cost += _ECHO * (tokens[earlier] == token and tokens[earlier - 1] == tokens[at - 1])
    # Mostly capitals, or no full stop in a book: a heading or a list.
    faults += (2 * capitals > words + 1) + (punctuated and not ends_in_mark(flags, line, right))
    found = flaws(flags, line, left, right)
    cost += _PLAINNESS * (1 - min(1.0, 3 * rare / max(words, 1)))
    return cost + _FAULT * (faults + found) + 2 * SAID_BEFORE * (found >= _PASTED)


@kernel
def has_quotation(flags: np.ndarray, tokens: np.ndarray) -> bool:
    found = False
    for token in tokens:
        found |= 0 < flags[token] >> PAIR_SHIFT <= _QUOTES
    return found


@kernel
def _mark(bits: np.ndarray, tokens: np.ndarray, keep: bool) -> int:
    """Whether the tokens' bit was set. With `keep`, it is from now on."""
    value = 0
    for token in tokens:
        value = (value * 1_000_003 + token + 1) % 2_147_483_647
    value %= 8 * len(bits)
    was = bits[value >> 3] >> (value & 7) & 1
    bits[value >> 3] |= keep << (value & 7)
    return int(was)


@brief_kernel
def fade(said: np.ndarray) -> None:
    """Clear each row of marks that has filled up."""
    for marks in said:
        used = 0
        for at in range(len(marks)):
            used += marks[at] != 0
        for at in range(len(marks) if used > len(marks) // 4 else 0):
            marks[at] = 0


@kernel
def staleness(said: np.ndarray, tokens: np.ndarray, keep: bool) -> float:
    """The cost of repeating a sentence, marked in said[0], or its phrases, in said[1]."""
    phrases = 0
    for at in range(len(tokens) - 3):
        phrases += _mark(said[1], tokens[at : at + 4], keep)
    return SAID_BEFORE * _mark(said[0], tokens, keep) + _STALE_PHRASES * phrases / len(tokens)
