"""The chain as a smoothed n-gram language model, for n from 1 to 5."""

from bisect import bisect_right
from collections import defaultdict
from collections.abc import Iterable, Sequence
from itertools import batched
from typing import NamedTuple

import numpy as np

from engine.arrays import spans
from engine.chain.bans import Bans
from engine.chain.index import Index, mark_dead
from engine.chain.kneser_ney import ADJUSTED, RAW, discounts, interpolate, survey
from engine.chain.orders import live_order
from engine.chain.sentences import reach
from engine.chain.suffixes import suffix_array
from engine.chain.view import View, commonest
from engine.errors import UnknownWordError, UserError
from engine.messages import Kind, Message
from engine.options import MAX_MODEL_K
from engine.text.encoder import Encoder
from engine.text.tokens import WORD, flags_of, fold, text_of
from engine.text.vocabulary import BOUNDARY, Vocabulary

END = "(end)"
_GROWTH = 0.005  # so little new text leaves the discounts as they are; n-grams are counted afresh each time
_HELD_OUT = 200  # sentences against which a text's typicality is judged


class Scored(NamedTuple):
    token: str
    probability: float
    known: bool


class Score(NamedTuple):
    tokens: list[Scored]  # with "(end)" after each sentence
    log10_probability: float
    perplexity: float
    typicality: (
        float | None
    )  # the share of the chain's own sentences that are more surprising; None if too few


class Perplexity(NamedTuple):
    perplexity: float
    tokens: int  # with one end mark a sentence
    unknown: int


class Estimate:
    """What smoothing needs from a pass over the whole text: the discounts and each token's leaders."""

    def __init__(self, view: View) -> None:
        index, built = view.index, view.memo.survey
        if built and not len(index.dead) and len(index.tail) <= _GROWTH * len(index.main):
            order, spectra, self.leaders = index.main, built[0].reshape(MAX_MODEL_K + 2, 2, -1), built[1]
        else:
            order = live_order(index)
            spectra, self.leaders = survey(index.tokens, order, len(view.vocabulary), MAX_MODEL_K + 1)
        sentences = bisect_right(order, BOUNDARY, key=index.tokens.__getitem__)
        self.cuts = [[discounts(spectrum) for spectrum in both] for both in spectra]
        # Sentence starts sort first, and by their words, so even steps give a sample that no history affects.
        count = min(_HELD_OUT, sentences // 10)
        self.held_out = order[:sentences][:: max(1, sentences // max(count, 1))][:count].copy()
        self.usual: dict[int, np.ndarray] = {}  # by k, the held-out sentences' log perplexities


class Model:
    def __init__(self, view: View) -> None:
        self._view = view
        self._estimate = view.derived(Estimate, growth=_GROWTH)
        self._unknown = len(view.index.flags)

    def _unigrams(self, counts: np.ndarray, k: int) -> np.ndarray:
        """By token; the last is that of any unknown one."""
        weights = np.zeros(self._unknown + 1, np.int64)
        source = self._estimate.leaders if k else counts
        weights[: len(source)] = source * (counts[: len(source)] > 0)
        cuts = discounts(np.bincount(np.minimum(weights, 5), minlength=6))[np.minimum(weights, 3)]
        return np.asarray((weights - cuts + cuts.sum() / (np.count_nonzero(counts) + 1)) / weights.sum())

    def _cuts(self, depth: int, k: int) -> np.ndarray:
        return self._estimate.cuts[depth + 1][RAW if depth == k else ADJUSTED]

    def distribution(self, context: list[int], k: int) -> tuple[np.ndarray, float]:
        """The probability of each token after the context, and that of an unknown one."""
        k, counts = min(k, len(context)) if context[:1] != [BOUNDARY] else k, self._view.counts
        text, chances = np.array([*context, BOUNDARY], np.int32), self._unigrams(counts, k)
        targets = np.arange(len(chances), dtype=np.int32)
        for depth in range(1, min(k, len(context)) + 1):
            starts = np.full(len(chances), len(context) - depth, np.int32)
            interpolate(
                self._view.index, text, starts, depth, depth == k, self._cuts(depth, k), targets, chances
            )
        return chances[: len(counts)] * (counts > 0), float(chances[-1])

    def next_tokens(self, text: str, k: int, count: int, bans: Bans) -> dict[str, float]:
        """The likeliest tokens after typed text, by label."""
        view, words = self._view, text.split()
        # An unknown word further back only shortens the context.
        known = next((at + 1 for at in range(len(words) - 2, -1, -1) if not view.knows_all(words[at])), 0)
        context = view.resolve(" ".join(words[known:]), commonest, bans) or [BOUNDARY]
        chances = self.distribution(context, k)[0]
        ranked = reversed(view.ranked(chances, count, bans))
        return {view.label(token) or END: float(chances[token]) for token in ranked}

    def _chances(self, index: Index, counts: np.ndarray, text: np.ndarray, k: int) -> np.ndarray:
        """Of each token after the first. `text` starts and ends with a boundary."""
        chances = self._unigrams(counts, k)[text]
        starts = suffix_array(text, self._unknown + 1)
        starts = starts[starts < len(text) - 1]
        for depth in range(1, k + 1):
            if depth > 1:
                starts = starts[text[starts + depth - 1] != BOUNDARY]
            own = chances[starts + depth]
            interpolate(
                index, text, starts, depth, depth == k, self._cuts(depth, k), text[starts + depth], own
            )
            chances[starts + depth] = own
        return chances[1:]

    def chances(self, text: np.ndarray, spellings: list[str], k: int) -> tuple[np.ndarray, np.ndarray]:
        """Of each token after the first of an `_encoded` text: its probability, and whether it is known."""
        own = np.array([self._number(spelling) for spelling in spellings], np.int32)[text]
        return self._chances(self._view.index, self._view.counts, own, k), own[1:] != self._unknown

    def _number(self, spelling: str) -> int:
        """The token itself if it occurs, or else its commonest form in another case."""
        view = self._view
        number = view.vocabulary.strings.find(spelling)
        if number >= 0 and view.counts[number]:
            return number
        return max(view.variants(fold(spelling)), key=view.counts.__getitem__, default=self._unknown)

    def usual(self, k: int) -> np.ndarray:
        """How surprising some of the chain's own sentences are to the rest of it."""
        estimate, index = self._estimate, self._view.index
        if k not in estimate.usual and len(starts := estimate.held_out):
            ends = np.array([reach(index, start + 1, 1, 1 << 30)[1] for start in starts.tolist()])
            positions = spans(starts, ends)
            rest = index._replace(dead_bits=index.dead_bits.copy(), dead=positions)
            mark_dead(rest.dead_bits, positions, 1)
            text = np.append(index.tokens[positions], np.int32(BOUNDARY))
            counts = self._view.counts - np.bincount(text[:-1], minlength=len(self._view.counts))
            surprise = -np.log(self._chances(rest, counts, text, k))
            estimate.usual[k] = np.add.reduceat(surprise, np.flatnonzero(text[:-1] == BOUNDARY)) / (
                ends - starts
            )
        return estimate.usual.get(k, np.empty(0))


class Mixture:
    """The models of a voice's texts, each with its share of the probability. Most voices have one."""

    def __init__(self, views: Sequence[View], shares: Sequence[float]) -> None:
        self._models, self._shares = [Model(view) for view in views], shares
        self._punctuated = all(view.punctuated for view in views)

    def predict(self, text: str, k: int, count: int, bans: Bans) -> list[tuple[str, float]]:
        if not bans.allow(text):
            raise UserError("That is banned here. Try other words.")
        sums: dict[str, float] = defaultdict(float)
        failures, total = [], 0.0
        for model, share in zip(self._models, self._shares, strict=True):
            try:
                for label, chance in model.next_tokens(text, k, 2 * count * len(self._models), bans).items():
                    sums[label] += share * chance
                total += share
            except UnknownWordError as error:
                failures.append(error)
        if not total:
            raise failures[0]
        ranked = sorted(sums.items(), key=lambda entry: (-entry[1], entry[0]))
        return [(label, chance / total) for label, chance in ranked if bans.allow(f"{text} {label}")][:count]

    def _chances(self, text: np.ndarray, spellings: list[str], k: int) -> tuple[np.ndarray, np.ndarray]:
        chances, known = zip(*(model.chances(text, spellings, k) for model in self._models), strict=True)
        return np.average(chances, axis=0, weights=self._shares), np.any(known, axis=0)

    def perplexity(self, messages: Iterable[Message], k: int) -> Perplexity:
        chances, known = self._chances(*_encoded(messages), k)
        return Perplexity(float(np.exp(-np.log(chances).mean())), len(chances), int((~known).sum()))

    def score(self, typed: str, k: int) -> Score:
        text, spellings = _encoded([Message(typed, Kind.PROSE if self._punctuated else Kind.CHAT)])
        chances, known = self._chances(text, spellings, k)
        labels = [text_of(spellings[token]) or END for token in text[1:]]
        tokens = list(map(Scored, labels, chances.tolist(), known.tolist(), strict=True))
        surprise = -np.log(chances)
        # Leaving off a book's full stop should not make a sentence strange.
        unfinished = self._punctuated and known[-2] and flags_of(spellings[text[-2]]) & WORD
        usual = np.concatenate([model.usual(k) for model in self._models])
        own = surprise[: -1 if unfinished else None].mean()
        typicality = float((usual >= own).mean()) if len(usual) >= 5 else None
        return Score(tokens, float(np.log10(chances).sum()), float(np.exp(surprise.mean())), typicality)


def _encoded(messages: Iterable[Message]) -> tuple[np.ndarray, list[str]]:
    """A text as numbers of its own, between boundaries, and their spellings."""
    encoder = Encoder(own := Vocabulary())
    parts = [
        encoder.encode(
            [each.text.encode() for each in block], np.array([each.kind for each in block], np.uint8)
        )
        for block in batched(messages, 2000, strict=False)
    ]
    text = np.concatenate((*(part.tokens for part in parts), np.zeros(1, np.int32)))
    if len(text) < 2:
        raise UserError("There are no words to score.")
    return text, own.strings.take(np.arange(len(own)))
