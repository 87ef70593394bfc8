"""A chain's text at one moment, and how typed words are found in it."""

from collections.abc import Callable, Hashable, Sequence
from functools import cached_property
from itertools import islice
from typing import cast

import numpy as np

from engine.arrays import spans
from engine.chain import index as kernels
from engine.chain.bans import NO_BANS, Bans
from engine.chain.index import Index
from engine.chain.memo import Memo
from engine.chain.rows import COUNTED, PRESENT, Filter, Rows
from engine.chain.sentences import share_punctuated
from engine.errors import UnknownWordError
from engine.selection import Content
from engine.text.spelling import close_spellings, near_spellings
from engine.text.tokens import LEXICAL, UPPER, WORD, flags_of, fold, split_text, text_of
from engine.text.vocabulary import BOUNDARY, Vocabulary

Readings = list[tuple[list[int], int]]  # token sequences, each with its number of occurrences


class View:
    def __init__(self, index: Index, vocabulary: Vocabulary, rows: Rows, only: Filter, memo: Memo) -> None:
        self.index = index
        self.vocabulary = vocabulary
        self.rows = rows
        self.filter = only
        self.memo = memo
        self.size = len(index.main) + len(index.tail) - len(index.dead)

    def shows(self, rows: np.ndarray | slice) -> np.ndarray:
        """Which of these rows are selected and not erased."""
        return np.asarray((self.rows.states[rows] & PRESENT != 0) & self.filter.matches(self.rows, rows))

    @cached_property
    def selected(self) -> np.ndarray:
        return self.shows(slice(self.rows.count))

    @property
    def heard(self) -> np.ndarray:
        """Which rows the bot read itself."""
        return self.rows.groups[: self.rows.count] & Content.HEARD != 0

    def running_text(self) -> np.ndarray:
        """The tokens that count, in the order in which they were stored."""
        starts = self.rows.starts[: self.rows.count + 1]
        counted = self.selected & (self.rows.states[: self.rows.count] & COUNTED != 0)
        return self.index.tokens[: starts[-1]][np.repeat(counted, np.diff(starts))]

    def words_in(self, rows: np.ndarray) -> int:
        positions = spans(self.rows.starts[rows], self.rows.starts[rows + 1])
        return int(np.count_nonzero(self.index.flags[self.index.tokens[positions]] & WORD))

    def has_derived(self, build: Callable[..., object], *arguments: Hashable, growth: float = 0.0) -> bool:
        erasures, size = self.memo.stamps.get((build, *arguments), (-1, 0))
        return erasures == self.memo.erasures and self.size - size <= growth * size

    def derived[Value](self, build: Callable[..., Value], *arguments: Hashable, growth: float = 0.0) -> Value:
        """`build(self, *arguments)`, kept until any text is erased or the text grows by more than a share."""
        key, memo = (build, *arguments), self.memo
        if not self.has_derived(build, *arguments, growth=growth):
            with memo.lock:
                if not self.has_derived(build, *arguments, growth=growth):
                    memo.values[key] = build(self, *arguments)
                    memo.stamps[key] = memo.erasures, self.size
        return cast(Value, memo.values[key])

    def count(self, tokens: Sequence[int]) -> int:
        return kernels.count(self.index, np.array(tokens, np.int32))

    def neighbours(self, tokens: Sequence[int], step: int = 1) -> np.ndarray:
        """How often each token comes after (or, with step -1, before) this sequence."""
        counts = np.zeros(len(self.vocabulary), np.int32)
        tally = kernels.tally_followers if step > 0 else kernels.tally_leaders
        tally(self.index, np.array(tokens, np.int32), counts)
        return counts

    @cached_property
    def counts(self) -> np.ndarray:
        """How often each token occurs. The boundary's count is the number of sentences."""
        heads = self.index.heads
        if not len(heads):
            return self.neighbours([])
        counts = np.zeros(len(self.vocabulary), np.int32)
        counts[: len(heads) - 1] = np.diff(heads[:, 0])
        kernels.tally_followers(self.index._replace(main=self.index.main[:0]), self.index.main[:0], counts)
        return counts

    @cached_property
    def punctuated(self) -> bool:
        """Whether nearly all sentences end in a mark, as a book's do and a chat's do not."""
        return share_punctuated(self.index, np.zeros(1, np.int32), np.zeros(1, np.uint64)) > 0.8

    def label(self, token: int) -> str:
        return text_of(self.vocabulary.strings[token])

    def word_labels(self) -> list[str]:
        """Each token's folded word, or "" if it is no word or does not occur."""
        wanted = (self.index.flags & LEXICAL != 0) & (self.counts > 0)
        return self.vocabulary.strings.take(np.where(wanted, self.index.folds, 0))

    def ranked(self, weights: np.ndarray, most: int, bans: Bans = NO_BANS) -> list[int]:
        """The heaviest tokens. Ties go by spelling, because token numbers depend on what was erased."""
        weights = weights.copy()
        weights[bans.tokens(self.vocabulary)] = 0
        tokens = np.flatnonzero(weights > 0)
        if len(tokens) > most:
            tokens = tokens[weights[tokens] >= np.partition(weights[tokens], -most)[-most]]
        entries = zip(
            (-weights[tokens]).tolist(), self.vocabulary.strings.take(tokens), tokens.tolist(), strict=True
        )
        allowed = (token for _, spelling, token in sorted(entries) if bans.allow(text_of(spelling)))
        return list(islice(allowed, most))

    def variants(self, token: str) -> list[int]:
        """The forms in which a typed token occurs. One typed with capitals means that form, if it occurs."""
        found = [number for number in self.vocabulary.variants(token) if self.count([number])]
        if len(found) > 1:
            found.sort(key=self.vocabulary.strings.__getitem__)
            if flags_of(token) & UPPER and (exact := self.vocabulary.strings.find(token)) in found:
                return [exact]
        return found

    def knows(self, word: str) -> bool:
        """Whether a token occurs in any letter case."""
        number = self.vocabulary.strings.find(word)
        return (number > 0 and self.counts[number] > 0) or bool(self.variants(word))

    def is_written_small(self, word: str) -> bool:
        """Whether it occurs without a capital more often than with one."""
        small, capital = (self.vocabulary.strings.find(form) for form in (word.lower(), word.capitalize()))
        return small > 0 and self.count([small]) > (capital > 0 and self.count([capital]))

    def knows_all(self, text: str) -> bool:
        return all(self.knows(token) for token in split_text(text) if flags_of(token) & WORD)

    def resolve(self, text: str, choose: Callable[[Readings], list[int]], bans: Bans = NO_BANS) -> list[int]:
        """Typed text as tokens, in the letter case in which they occur together."""
        settled: list[int] = []
        readings: Readings = [([], 1)]
        for token in split_text(text):
            variants = self.variants(token)
            if not variants:
                if flags_of(token) & WORD or token == text.strip():
                    raise UnknownWordError(text_of(token), self.near(token, bans))
                continue
            longer = [[*tokens, variant] for tokens, _ in readings for variant in variants]
            attested = [(tokens, count) for tokens in longer if (count := self.count(tokens))]
            if not attested:
                settled += choose(readings)
                attested = [([variant], self.count([variant])) for variant in variants]
            readings = attested[:16]
        return settled + choose(readings)

    def _words(self, tokens: np.ndarray) -> np.ndarray:
        return tokens[(self.counts[tokens] > 0) & (self.vocabulary.flags[tokens] & LEXICAL != 0)]

    def near(self, word: str, bans: Bans = NO_BANS) -> list[str]:
        strings, folded = self.vocabulary.strings, fold(word)
        lengths = np.diff(strings.offsets[: strings.count + 1])
        tokens = self._words(np.flatnonzero(abs(lengths - len(folded.encode(errors="replace"))) <= 4))
        tokens = tokens[close_spellings(folded, strings.take(self.vocabulary.folds[tokens]))]
        forms = self._commonest_forms(tokens, len(tokens), bans)
        return [forms[match] for match in near_spellings(folded, list(forms), bans.allow)]

    def completions(self, prefix: str, bans: Bans = NO_BANS) -> list[str]:
        tokens = self._words(self.vocabulary.starting_with("".join(split_text(prefix)).casefold()))
        return list(self._commonest_forms(tokens, 60, bans).values())[:25]

    def _commonest_forms(self, tokens: np.ndarray, most: int, bans: Bans) -> dict[str, str]:
        """By folded form, commonest first."""
        weights = np.zeros_like(self.counts)
        weights[tokens] = self.counts[tokens]
        forms: dict[str, str] = {}
        for token in self.ranked(weights, most, bans):
            forms.setdefault(fold(self.label(token)), self.label(token))
        return forms

    def telling_word(self, text: str, bans: Bans = NO_BANS) -> str:
        """The text's rarest known word, preferring those that occur often enough to build on; or ""."""
        words = {
            token for token in split_text(text[:2000]) if flags_of(token) & LEXICAL and bans.allow(token)
        }
        known = [(sum(self.count([form]) for form in self.vocabulary.variants(word)), word) for word in words]
        ranks = [(count < 3, count, -len(word), word) for count, word in known if count]
        return min(ranks)[-1] if ranks else ""

    @property
    def sentences(self) -> int:
        return self.count([BOUNDARY])


def commonest(readings: Readings) -> list[int]:
    return max(readings, key=lambda reading: reading[1])[0]
