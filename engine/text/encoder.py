"""Turns messages into token numbers, with a boundary before each sentence.

A kernel numbers the space-separated chunks, so the slow tokeniser sees each distinct chunk only once.
"""

from itertools import chain
from typing import NamedTuple

import numpy as np

from engine.arrays import with_room
from engine.jit import kernel
from engine.messages import Kind
from engine.text.context import mark_encoded
from engine.text.strings import Strings, joined
from engine.text.tokens import GLUE_LEFT, LOWER, OPENS, PAIR_SHIFT, PERIOD, TERMINAL, WORD, split_chunk
from engine.text.vocabulary import BOUNDARY, Vocabulary

_PROSE, _CHAT = int(Kind.PROSE), int(Kind.CHAT)


class Encoded(NamedTuple):
    tokens: np.ndarray
    lengths: np.ndarray  # tokens a message
    digests: np.ndarray  # equal for chat messages that differ only in case and spacing; 0 for other kinds


@kernel
def _cut(
    data: np.ndarray, message_ends: np.ndarray, starts: np.ndarray, ends: np.ndarray, chunk_ends: np.ndarray
) -> int:
    """Finds each chunk's span. A line break is an empty span."""
    count = at = 0
    for message, end in enumerate(message_ends):
        while at < end:
            start = at
            while at < end and data[at] > 32:
                at += 1
            if at > start or data[at] == 10:
                starts[count], ends[count] = start, at
                count += 1
            if at == start:
                at += 1
        chunk_ends[message] = count
    return count


@kernel
def _ends_sentence(raw: np.ndarray, flags: np.ndarray, terminal: int, at: int, end: int) -> bool:
    """Whether raw[at] starts a new sentence, given the flags of the terminal mark before it."""
    if flags[raw[at]] & GLUE_LEFT and not flags[raw[at]] & (WORD | OPENS):
        return False
    for ahead in range(at, min(end, at + 4)):
        if flags[raw[ahead]] & WORD:
            return terminal & PERIOD != 0 or not flags[raw[ahead]] & LOWER
    return False


@kernel
def _expand(
    chunks: np.ndarray,
    chunk_ends: np.ndarray,
    kinds: np.ndarray,
    piece_starts: np.ndarray,
    pieces: np.ndarray,
    flags: np.ndarray,
    raw: np.ndarray,
    out: np.ndarray,
    lengths: np.ndarray,
) -> int:
    used = first = 0
    for message, last in enumerate(chunk_ends):
        count = 0
        for chunk in chunks[first:last]:
            for piece in range(piece_starts[chunk], piece_starts[chunk + 1]):
                raw[count] = pieces[piece]
                count += 1
        first, begin, fresh, terminal = last, used, True, 0
        for at in range(count):
            token = raw[at]
            if token == BOUNDARY:
                fresh = True
                continue
            flag = flags[token]
            if flag & TERMINAL:
                terminal = flag if kinds[message] == _PROSE else 0
            elif terminal and not (flag >> PAIR_SHIFT and not flag & OPENS):
                fresh = fresh or _ends_sentence(raw, flags, terminal, at, count)
                terminal = 0
            if fresh:
                out[used] = BOUNDARY
                used += 1
                fresh = False
            out[used] = token
            used += 1
        lengths[message] = used - begin
    return used


@kernel
def _digest(
    tokens: np.ndarray,
    lengths: np.ndarray,
    kinds: np.ndarray,
    folds: np.ndarray,
    blob: np.ndarray,
    offsets: np.ndarray,
    digests: np.ndarray,
) -> None:
    # Of the spellings, because token numbers change when a chain is rebuilt.
    first = 0
    for message, length in enumerate(lengths):
        if kinds[message] == _CHAT:
            code = np.uint64(1)
            for token in tokens[first : first + length]:
                for at in range(offsets[folds[token]], offsets[folds[token] + 1]):
                    code = (code ^ np.uint64(blob[at])) * np.uint64(0x9E3779B97F4A7C15)
                code ^= code >> np.uint64(29)
            digests[message] = code | np.uint64(1)
        first += length


class Encoder:
    def __init__(self, vocabulary: Vocabulary) -> None:
        self._vocabulary = vocabulary
        self._chunks = Strings()
        # Chunk c has the tokens _pieces[_starts[c]:_starts[c + 1]]. Chunk 0 is the line break.
        self._starts = np.array([0, 1], np.int64)
        self._pieces = np.array([BOUNDARY], np.int32)

    def encode(self, texts: list[bytes], kinds: np.ndarray) -> Encoded:
        data, message_ends = joined(mark_encoded(texts))
        starts, ends = np.empty((2, len(data)), np.int64)
        chunk_ends = np.empty(len(texts), np.int64)
        count = _cut(data, message_ends, starts, ends, chunk_ends)
        known = self._chunks.count
        chunks = self._chunks.add_spans(data, starts[:count], ends[:count])
        if known < self._chunks.count:
            self._tokenise(known)

        words = self._vocabulary
        # No text has more tokens than bytes, nor more boundaries than tokens.
        raw, out = np.empty(len(data), np.int32), np.empty(2 * len(data), np.int32)
        lengths, digests = np.empty(len(texts), np.int32), np.zeros(len(texts), np.int64)
        used = _expand(chunks, chunk_ends, kinds, self._starts, self._pieces, words.flags, raw, out, lengths)
        _digest(out, lengths, kinds, words.folds, words.strings.blob, words.strings.offsets, digests)
        return Encoded(out[:used].copy(), lengths, digests)

    def _tokenise(self, known: int) -> None:
        count = self._chunks.count
        split = [split_chunk(chunk) for chunk in self._chunks.take(np.arange(known, count))]
        numbers = self._vocabulary.add(list(chain.from_iterable(split)))
        used = self._starts[known]
        self._starts = with_room(self._starts, count + 1)
        self._starts[known + 1 : count + 1] = used + np.cumsum(list(map(len, split)))
        self._pieces = with_room(self._pieces, used + len(numbers))
        self._pieces[used : used + len(numbers)] = numbers
