"""Finds the past messages that resemble a prompt. The suffix array serves as the inverted index."""

from collections.abc import Sequence
from typing import NamedTuple, Self

import numpy as np

from engine.chain.grammar import question_type
from engine.chain.index import Index, find, is_dead, nth, random_below
from engine.chain.view import View
from engine.jit import brief_kernel, compiled, kernel
from engine.text.tokens import GLUE_LEFT, TERMINAL, WORD, flags_of, fold, split_text

COMMON = 4.5  # the rarity up to which a word says nothing about a topic

_AT, _COLON = b"@:"
_MOST_TOKENS = 32  # read of a prompt or of a past sentence
_CONTEXT = 4  # earlier messages
_SAMPLE = 1200  # occurrences looked at
_SIMILAR = 300  # sentences kept
_REPEATED, _COPIES = 16, 60  # the best sentences whose unindexed copies are added, and how many of each
_FIRST = 1.6  # for the first word of a short prompt, as in "hello everyone"
_UNLIKE = 0.6  # for a remark against a question, or a question of another type
_OPENING, _SECOND, _PAIR, _MARK = 4.0, 3.0, 1.0, 3.0  # weights beside a word's, which is its rarity


class Corpus(NamedTuple):
    """What the kernels of this package know of the selected text."""

    chain: Index
    counts: np.ndarray  # of each token; the boundary's is the number of sentences
    blob: np.ndarray  # with `offsets`, the tokens' spellings
    offsets: np.ndarray

    @classmethod
    def of(cls, view: View) -> Self:
        return cls(view.index, view.counts, view.vocabulary.strings.blob, view.vocabulary.strings.offsets)


class Prompt(NamedTuple):
    forms: np.ndarray  # its tokens between boundaries: folded, then in other cases; -1 if unknown
    topic: np.ndarray  # its known tokens, folded
    earlier: np.ndarray  # those of the messages before it
    words: int


@kernel
def frequency(corpus: Corpus, token: int) -> float:
    """Occurrences a sentence, as the token is written or in small letters."""
    folded = corpus.chain.folds[token]
    return float((corpus.counts[token] + corpus.counts[folded] * (folded != token)) / corpus.counts[0])


@brief_kernel
def rarity(corpus: Corpus, token: int) -> float:
    """The inverse document frequency."""
    return float(np.log1p(1 / (frequency(corpus, token) + 1 / corpus.counts[0])))


def spoken_tokens(message: str) -> list[str]:
    """A message's tokens without its mentions. Of a long one, the start and the end."""
    chunks = (message if len(message) < 800 else f"{message[:400]} {message[-400:]}").split()
    tokens = split_text(" ".join(chunk for chunk in chunks if chunk[0] != "@"))
    return tokens if len(tokens) <= _MOST_TOKENS else tokens[: _MOST_TOKENS - 10] + tokens[-10:]


def prompt_of(view: View, tokens: list[str], context: Sequence[str]) -> Prompt:
    number = view.vocabulary.strings.find
    folded = [fold(token) for token in tokens]
    capitals = [token.capitalize() for token in folded]
    spellings = folded, tokens, capitals, capitals[:1] + tokens[1:]
    forms = np.array([[0, *map(number, spelling), 0] for spelling in spellings], np.int32)
    # The vocabulary also holds words that are erased or not selected.
    forms[0, ~((forms >= 0) & (view.counts[forms] > 0)).any(axis=0)] = -1
    earlier = [number(fold(token)) for message in context[-_CONTEXT:] for token in spoken_tokens(message)]
    return Prompt(
        forms,
        forms[0, forms[0] > 0],
        np.array(earlier, np.int32),
        sum(flags_of(token) & WORD for token in tokens),
    )


@kernel
def _weight(corpus: Corpus, token: int) -> float:
    if token < 0:
        return COMMON
    return rarity(corpus, token) * (1.0 if corpus.chain.flags[token] & WORD else 0.3)


@kernel
def _similarity(corpus: Corpus, words: np.ndarray, weights: np.ndarray, asked: int, start: int) -> float:
    """The weight that a sentence shares with the prompt, over the root of its own.

    Its opening and its marks count for more than their rarity, as they tell a question from a remark.
    """
    tokens, flags, folds = corpus.chain.tokens, corpus.chain.flags, corpus.chain.folds
    shared, own, matched, previous = 0.0, _OPENING + _SECOND + _PAIR, 0, 0
    for at in range(start, start + _MOST_TOKENS):
        word = folds[tokens[at]]
        if word == 0:
            shared += _PAIR * (previous == words[-2])
            break
        own += _weight(corpus, tokens[at]) + _PAIR
        for place in range(1, len(words) - 1):
            if words[place] == word and not matched >> place & 1:
                matched |= 1 << place
                shared += weights[place]
                if words[place - 1] == previous:
                    shared += _PAIR + _OPENING * (place == 1) + _SECOND * (place == 2 == at - start + 1)
                break
        previous = word
    if flags[previous] & TERMINAL:
        own += _MARK
        shared += _MARK * (previous == words[-2])
    return float(shared / np.sqrt(own)) * (1.0 if question_type(flags, tokens, start) == asked else _UNLIKE)


@kernel
def is_mention(corpus: Corpus, token: int) -> bool:
    return bool(token != 0 and corpus.blob[corpus.offsets[token]] == _AT)


@kernel
def after_address(corpus: Corpus, at: int) -> int:
    """Where a sentence goes on after an opening "@name" or "name:"."""
    tokens, flags = corpus.chain.tokens, corpus.chain.flags
    while tokens[at] != 0:
        after = tokens[at + 1]
        marked = after != 0 and not flags[after] & WORD and flags[after] & GLUE_LEFT != 0
        if not (
            is_mention(corpus, tokens[at]) or (marked and corpus.blob[corpus.offsets[after] + 1] == _COLON)
        ):
            break
        at += 1 + marked
    return at


@compiled()
def _search(corpus: Corpus, forms: np.ndarray, state: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Sample the sentences that share a word or a phrase. Return their starts, and cosines up to about 1."""
    index, words, size = corpus.chain, forms[0], forms.shape[1]
    weights = np.zeros(size)
    for place in range(1, size - 1):
        known = [_weight(corpus, token) for token in forms[:, place] if token > 0]
        weights[place] = min(known) if known else COMMON
    weights[1] *= _FIRST if size <= 6 else 1
    patterns, asked = [], question_type(index.flags, words, 1)
    for form in range(len(forms)):
        for first in range(size):
            for end in range(first + 1, min(first + 3, size) + 1):
                pattern, fresh = forms[form, first:end], True
                for other in range(form):
                    fresh &= not np.array_equal(pattern, forms[other, first:end])
                if fresh and pattern.min() >= 0 and (pattern.max() > 0 or size == 2):
                    ranges = find(index, pattern)
                    found = ranges[1] - ranges[0] + ranges[3] - ranges[2]
                    share = weights[first:end].sum() + 4 * _OPENING * (first == 0) + _MARK * (end == size)
                    patterns.append((found, share, ranges))
    # The rarest go first, and leave what they do not need to the others.
    left, shares = _SAMPLE, sum([share for _, share, _ in patterns])
    starts, scores, seen = [], [], set()
    norm = np.sqrt(weights.sum() + _PAIR * (size - 1) + _OPENING + _SECOND)
    for number in np.argsort(np.array([found / share for found, share, _ in patterns])):
        found, share, ranges = patterns[number]
        taken = min(found, int(left * share / max(shares, share)))
        left, shares, offset = left - taken, shares - share, random_below(state, max(found, 1))
        for step in range(taken):
            at = nth(index, ranges, (offset + step * found // taken) % found)
            if not is_dead(index.dead_bits, at):
                limit = at - _MOST_TOKENS
                while index.tokens[at] != 0 and at > limit:
                    at -= 1
                if index.tokens[at] == 0 and at not in seen:
                    seen.add(at)
                    starts.append(at)
                    scores.append(_similarity(corpus, words, weights, asked, after_address(corpus, at + 1)))
    return np.array(starts, np.int32), np.array(scores) / norm


def similar_rows(
    view: View, corpus: Corpus, prompt: Prompt, state: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """The selected messages most like the prompt, and how like it each is."""
    table = view.rows
    starts, scores = _search(corpus, prompt.forms, state)
    best = np.argsort(-scores)[:_SIMILAR]
    rows, scores = np.searchsorted(table.starts[: table.count], starts[best], "right") - 1, scores[best]
    # Only three copies of a repeated message are indexed, but each had its own answer.
    repeated = dict(zip(table.digests[rows[:_REPEATED]].tolist(), scores.tolist(), strict=False))
    copies = table.by_digest.rows(repeated, _COPIES)
    copies = copies[view.shows(copies)]
    scores = np.append(scores, [repeated[digest] for digest in table.digests[copies].tolist()])
    rows, first = np.unique(np.append(rows, copies), return_index=True)
    return rows, scores[first]
