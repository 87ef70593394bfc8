"""Writes tokens out as natural text, and balances their quotes, brackets and markdown."""

from collections.abc import Iterable

import numpy as np

from engine.jit import brief_kernel, kernel
from engine.text.strings import joined
from engine.text.tokens import GLUE_LEFT, GLUE_RIGHT, INVERTED, OPENS, PAIR_SHIFT, PAIRS, QUOTES
from engine.text.vocabulary import Vocabulary

OUT_BYTES = 1 << 15
_QUOTES = len(QUOTES)
# _MARKS[pair, 0 or 1] is the opener's or the closer's bytes, padded with zeros.
_MARKS = np.array(
    [[list(mark.encode().ljust(3, b"\0")) for mark in pair] for pair in [("", ""), *PAIRS]], np.uint8
)


@kernel
def _put_mark(out: np.ndarray, used: int, pair: int, side: int) -> int:
    if side and INVERTED <= pair <= _QUOTES:  # the question or exclamation mark replaces another
        while used and out[used - 1] in (33, 44, 46, 63):
            used -= 1
    for byte in _MARKS[pair, side]:
        out[used] = byte
        used += byte != 0
    return used


@kernel
def _opened_earlier(flags: np.ndarray, tokens: np.ndarray) -> int:
    """The kind of quote that the sentence closes before it has opened any, or 0."""
    for token in tokens:
        pair = flags[token] >> PAIR_SHIFT
        if 0 < pair <= _QUOTES:
            return 0 if flags[token] & OPENS else int(pair)
    return 0


@kernel
def count_repairs(flags: np.ndarray, tokens: np.ndarray) -> tuple[int, int]:
    """How many marks `render` would drop or add mid-speech, and how many quotes run over either edge."""
    early = _opened_earlier(flags, tokens)
    open_pairs, faults, edges = (1 << early) & ~1, 0, int(early > 0)
    for token in tokens:
        pair = flags[token] >> PAIR_SHIFT
        if pair:
            if (flags[token] & OPENS != 0) == (open_pairs >> pair & 1 == 1):
                faults += 1
            else:
                open_pairs ^= 1 << pair
    return faults + (open_pairs >> (_QUOTES + 1) != 0), edges + (open_pairs != 0)


@brief_kernel
def render(
    flags: np.ndarray, blob: np.ndarray, offsets: np.ndarray, tokens: np.ndarray, out: np.ndarray
) -> int:
    """Returns the number of bytes written. What does not fit is left off."""
    while len(tokens) and flags[tokens[-1]] & OPENS:
        tokens = tokens[:-1]
    # The open pairs, innermost last, five bits each. A kind is never open twice.
    stack = _opened_earlier(flags, tokens)
    open_pairs, used, glued = 1 << stack, _put_mark(out, 0, stack, 0), True
    for token in tokens:
        flag, start, end = flags[token], offsets[token], offsets[token + 1]
        start += blob[start] < 32
        if used + end - start + 64 > len(out):
            break
        pair = int(flag >> PAIR_SHIFT)
        if INVERTED <= pair <= _QUOTES and not (flag & OPENS or open_pairs >> pair & 1):
            pair = 0  # it still ends its sentence
        if pair:
            if (flag & OPENS != 0) == (open_pairs >> pair & 1 == 1) or (flag & OPENS and stack >> 55):
                continue
            if flag & OPENS:
                stack = stack << 5 | pair
            else:
                while stack & 31 != pair:
                    used = _put_mark(out, used, stack & 31, 1)
                    open_pairs ^= 1 << (stack & 31)
                    stack >>= 5
                stack >>= 5
            open_pairs ^= 1 << pair
        out[used] = 32
        used += not glued and not flag & GLUE_LEFT
        for at in range(start, end):
            out[used] = blob[at]
            used += 1
        glued = flag & GLUE_RIGHT != 0
    while stack:
        used = _put_mark(out, used, stack & 31, 1)
        stack >>= 5
    return used


def as_text(vocabulary: Vocabulary, tokens: np.ndarray, out: np.ndarray | None = None) -> str:
    out = np.empty(OUT_BYTES, np.uint8) if out is None else out
    used = render(vocabulary.flags, vocabulary.strings.blob, vocabulary.strings.offsets, tokens, out)
    return out[:used].tobytes().decode()


def joined_text(parts: Iterable[tuple[Vocabulary, np.ndarray]]) -> str:
    """One sentence of tokens from several vocabularies."""
    spellings, flags = [], []
    for vocabulary, tokens in parts:
        spellings += [spelling.encode() for spelling in vocabulary.strings.take(tokens)]
        flags.append(vocabulary.flags[tokens])
    (blob, ends), out = joined(spellings), np.empty(OUT_BYTES, np.uint8)
    offsets, numbers = np.append(0, ends).astype(np.int32), np.arange(len(spellings), dtype=np.int32)
    return out[: render(np.concatenate(flags), blob, offsets, numbers, out)].tobytes().decode()
