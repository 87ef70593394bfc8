"""All that can be asked of a selection of messages. The bot, the terminal and `ravenry.Chain` ask it here."""

import dataclasses
from collections.abc import Iterable, Sequence
from functools import cached_property
from itertools import chain as concatenated
from itertools import zip_longest
from typing import NamedTuple, TextIO

import numpy as np

from engine.chain import analysis, model
from engine.chain.bans import NO_BANS, Bans
from engine.chain.budget import Budget
from engine.chain.chain import Chain
from engine.chain.generator import Generator, Utterance, blank_memory
from engine.chain.rows import EVERYTHING, Filter
from engine.chain.view import View
from engine.errors import NoChainError, NoVectorsError, UserError
from engine.messages import Message
from engine.options import MAX_MODEL_K, Request
from engine.text.tokens import GLUE_LEFT, LEXICAL, flags_of, fold, split_text
from engine.topics import on_topic
from engine.vectors.model import Vectors


class Text(NamedTuple):
    """One part of a voice."""

    chain: Chain
    filter: Filter = EVERYTHING
    speaker: str = ""
    weight: float = 1.0


class Counts(NamedTuple):
    messages: int
    sentences: int
    tokens: int
    vocabulary: int
    shape: analysis.Shape | None  # if a k was given


class Stretch(NamedTuple):
    """Some words of a generated text, and the message that they come from."""

    text: str
    part: int
    row: int


class Voice:
    """Never shows a banned phrase. `vectors` are those of the heaviest text, or why it has none."""

    def __init__(
        self,
        texts: Sequence[Text],
        bans: Bans = NO_BANS,
        vectors: Vectors | str = "This chain has no word vectors yet.",
    ) -> None:
        self._texts, self._bans, self._vectors = texts, bans, vectors
        self.views = [text.chain.view(text.filter) for text in texts]
        if not all(view.size for view in self.views):
            raise NoChainError("There is no text to speak from yet.")
        self._shares = [text.weight / sum(each.weight for each in texts) for text in texts]
        self.view: View = self.views[self._shares.index(max(self._shares))]

    def say(self, request: Request, count: int = 1, seed: int | None = None) -> list[Utterance]:
        return self._say(request, request.start, count, seed)

    def answer(self, text: str, request: Request) -> Utterance:
        """A reply to a message, built around its most telling known word."""
        word = self.view.telling_word(text, self._bans)
        return self._say(dataclasses.replace(request, start=word, about=bool(word)), text, 1, None)[0]

    def _say(self, request: Request, topic: str, count: int, seed: int | None) -> list[Utterance]:
        view, bans = self.view, self._bans
        said = view.memo.values.setdefault(blank_memory, blank_memory()) if seed is None else None
        generator, shares = Generator(seed, said), Budget().shares(count)
        request = dataclasses.replace(request, strict=any(text.filter.author for text in self._texts))
        if request.about and isinstance(self._vectors, Vectors):
            return [on_topic(generator, view, request, bans, self._vectors, topic, share) for share in shares]
        return [generator.say(view, request, bans, budget=share) for share in shares]

    def complete(self, prefix: str) -> list[str]:
        """Up to 25 words that start so, commonest first."""
        ranks = zip_longest(*(view.completions(prefix, self._bans) for view in self.views))
        return [word for word in dict.fromkeys(concatenated(*ranks)) if word][:25]

    def counts(self, k: int | None = None) -> Counts:
        """Sums over its texts. A `k` costs a pass over the heaviest."""
        rows = [
            (view.selected.sum(), view.sentences, view.size - view.sentences, (view.counts[1:] > 0).sum())
            for view in self.views
        ]
        return Counts._make(
            [*np.array(rows).sum(axis=0).tolist(), analysis.shape(self.view, k) if k else None]
        )

    def matrix(self, k: int) -> analysis.Matrix:
        return analysis.matrix(self.view, k)

    def graph(self, word: str) -> tuple[str, list[analysis.Edge]]:
        return analysis.graph(self.view, word, self._bans)

    def stretches(self, sentence: str) -> list[Stretch]:
        """Where the stretches of a generated text stand now."""
        return [
            Stretch(text, part, self.views[part].rows.row_at(position))
            for text, part, position in analysis.stretches(self.views, sentence)
            if self._bans.allow(text)
        ]

    @cached_property
    def _model(self) -> model.Mixture:
        return model.Mixture(self.views, self._shares)

    def predict(self, text: str, k: int = MAX_MODEL_K, count: int = 8) -> list[tuple[str, float]]:
        """The likeliest next tokens, with their probabilities. A sentence's end is "(end)"."""
        return self._model.predict(text, k, count, self._bans)

    def score(self, text: str, k: int = MAX_MODEL_K) -> model.Score:
        return self._model.score(text, k)

    def perplexity(self, messages: Iterable[Message], k: int = MAX_MODEL_K) -> model.Perplexity:
        return self._model.perplexity(messages, k)

    @property
    def vectors(self) -> Vectors:
        if not isinstance(self._vectors, Vectors):
            raise NoVectorsError(self._vectors)
        return self._vectors

    def _allows(self, word: str) -> bool:
        return self.view.knows(word) and self._bans.allow(word)

    def similar(self, word: str, count: int = 8) -> list[tuple[str, float]]:
        return self.vectors.similar(words_of(word, 1)[0], count, self._allows)

    def analogy(self, text: str, count: int = 8) -> list[tuple[str, float]]:
        """Of three words: the first is to the second as the third is to what?"""
        a, b, c = words_of(text, 3)
        return self.vectors.analogy(a, b, c, count, self._allows)

    def map_points(self, given: list[str]) -> tuple[list[str], np.ndarray]:
        """The words for a map of the given ones' neighbourhood, or of the commonest, and their vectors."""
        words = self.vectors.map_words(given, self._allows)
        return words, self.vectors.matrix[[self.vectors.row(word) or 0 for word in words]]

    def export_vectors(self, stream: TextIO) -> None:
        self.vectors.export(stream, self._allows)


def words_of(text: str, count: int | None = None) -> list[str]:
    """Typed words as the vectors know them."""
    words = [fold(token) for token in split_text(text) if flags_of(token) & LEXICAL]
    if count and len(words) != count:
        wanted = "Give one word." if count == 1 else "Give three words, such as: man king woman."
        unspaced = any(flags_of(word) & GLUE_LEFT for word in words)
        raise UserError(wanted + " In Chinese and Japanese, each character counts as one." * unspaced)
    return words
