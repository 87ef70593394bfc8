"""Chooses a reply's words: a short answer that many have given, or a new sentence on the prompt's topic."""

from collections.abc import Iterator
from itertools import islice
from typing import NamedTuple

import numpy as np

from engine.chain.bans import Bans
from engine.chain.budget import Budget
from engine.chain.generator import Generator
from engine.chain.grammar import OPEN_QUESTION, question_type
from engine.chain.render import as_text
from engine.chain.sentences import count_words, is_copy, run_limit
from engine.chain.view import View
from engine.chain.writer import PLAIN_K, Goal
from engine.replies.answers import SHORT, WIDTH, Answers
from engine.replies.people import holds_name, is_commonplace, share_alone
from engine.replies.prompts import COMMON, Corpus, Prompt, rarity
from engine.replies.scoring import fitness, topic_tokens
from engine.replies.turns import Turns
from engine.text.tokens import WORD, split_text

_SHORT_TRIED, _SHORT_KEPT, _BUILT, _TOPICAL, _TRIES = 12, 3, 3, 4, 6
_AGREEMENT = 0.6  # for the log of the weight of all the answers that are alike
_LONE = 0.7  # of the heaviest of them, which is left out, as one alone may be chance
_ALONE = 0.7  # for the log of how often a short answer stands alone
_BUILT_COST = (
    1.0  # a new sentence is less sure to fit than the answer that it starts as; twice so in small talk
)
_OPEN_QUESTION = 1.5  # against a short answer to what, how or why
_TOPIC_GAIN, _TOPIC_FIT = 0.4, 0.4  # of a remark on the topic over the short answer; and for its own fitness
_VARIETY = 0.3  # the scale of the noise that is added to each score
_SAID_LATELY = 1.0  # for each time
_REMEMBERED = 6
_COMMA = split_text("a, b")[1]


class Candidate(NamedTuple):
    score: float
    tokens: np.ndarray


class Search:
    def __init__(
        self,
        view: View,
        corpus: Corpus,
        prompt: Prompt,
        answers: Answers,
        generator: Generator,
        bans: Bans,
    ) -> None:
        self._view, self._corpus, self._prompt, self._answers = view, corpus, prompt, answers
        self._generator, self._bans = generator, bans
        self._random = np.random.default_rng(int(generator.chance() * 2**30))
        self._is_open = question_type(view.index.flags, prompt.forms[0], 1) == OPEN_QUESTION
        self._built_cost = _BUILT_COST * (1 + (prompt.words <= SHORT))
        self._topics = topic_tokens(corpus, prompt) if prompt.words > SHORT else np.empty(0, np.int32)

    def best(self) -> Candidate | None:
        answers = self._answers
        _, first, alike, counts = np.unique_all(answers.codes)
        heaviest = np.zeros(len(first))
        np.maximum.at(heaviest, alike, answers.weights)
        support = _AGREEMENT * np.log(np.bincount(alike, answers.weights) - _LONE * heaviest)
        scores = support + self._fitness(answers.lines[first]) + self._random.gumbel(0, _VARIETY, len(first))
        ranked = np.argsort(-scores)
        is_short = answers.words[first[ranked]] <= SHORT
        short = self._short(first, scores, ranked[is_short][:_SHORT_TRIED])
        candidates = sorted(islice(short, _SHORT_KEPT), key=self._cost)
        candidates += self._topical(next(iter(candidates), None), float(scores.max(initial=0)))
        for number in ranked[~is_short][:_BUILT].tolist():
            if self._prompt.words <= SHORT and counts[number] < 2 and not self._view.punctuated:
                continue  # in small talk, what followed once is mostly another conversation
            # A new sentence seldom scores above the answer that it starts as.
            if all(scores[number] - self._built_cost > -self._cost(each) for each in candidates):
                candidates += self._built(first[number], support[number])
        for each in sorted(candidates, key=self._cost):
            if self._is_sayable(each.tokens):
                lately = self._generator.lately
                lately[:] = [*lately[1 - _REMEMBERED :], self._code(each.tokens)]
                return each
        return None

    def _cost(self, candidate: Candidate) -> float:
        return _SAID_LATELY * self._generator.lately.count(self._code(candidate.tokens)) - candidate.score

    def _code(self, tokens: np.ndarray) -> int:
        return hash(tuple(self._view.index.folds[tokens[:4]].tolist()))

    def _fitness(self, lines: np.ndarray, opens: bool = True) -> np.ndarray:
        return fitness(self._corpus, self._prompt, self._answers.evidence, lines, opens)

    def _short(self, first: np.ndarray, scores: np.ndarray, ranked: np.ndarray) -> Iterator[Candidate]:
        view = self._view
        for number in ranked.tolist():
            line = self._answers.lines[first[number]]
            tokens = line[line != 0]
            while len(tokens) > 1 and view.label(tokens[-1]) in ",;:-":
                tokens = tokens[:-1]
            if (
                (alone := share_alone(view, tokens))
                and is_commonplace(view, tokens)
                and self._is_sayable(tokens)
            ):
                rarely = -_ALONE * np.log(min(1.0, 5 * alone))
                yield Candidate(scores[number] - rarely - _OPEN_QUESTION * self._is_open, tokens)

    def _write(self, seed: list[int], least: int, most: int, about: bool = False) -> np.ndarray:
        view, goal = self._view, Goal(seed, least, most, 0, PLAIN_K, _TRIES)
        tokens = self._generator.writer.spliced(
            view, goal, self._bans.tokens(view.vocabulary), Budget(), about
        ).tokens
        return tokens if len(tokens) < WIDTH else tokens[:0]

    def _built(self, clause: int, support: float) -> Iterator[Candidate]:
        """A new sentence from the opening of one answer."""
        line, words = self._answers.lines[clause], int(self._answers.words[clause])
        kept = (
            int(np.searchsorted(np.cumsum(self._view.index.flags[line] & WORD), max(2, (words + 1) // 2))) + 1
        )
        if len(tokens := self._write(line[:kept].tolist(), max(SHORT + 1, words - 1), words + 3)):
            score = support + self._fitness(tokens[None])[0] + self._random.gumbel(0, _VARIETY)
            yield Candidate(score - self._built_cost, tokens)

    def _topical(self, short: Candidate | None, usual: float) -> Iterator[Candidate]:
        """The best of some remarks on the prompt's topic, after the short answer if that can lead in."""
        seeds = np.resize(self._topics, _TOPICAL).tolist() if len(self._topics) else []
        remarks = filter(len, (self._write([seed], SHORT + 2, 10, about=True) for seed in seeds))
        rated = (Candidate(self._fitness(remark[None], False)[0], remark) for remark in remarks)
        for fit, remark in sorted(rated, key=self._cost):
            tokens = self._led_in(short.tokens, remark) if short else remark
            if self._is_sayable(tokens):
                gain = _TOPIC_GAIN + _TOPIC_FIT * np.clip(fit, -1, 1) + self._random.gumbel(0, _VARIETY)
                yield Candidate((short.score if short else usual) + gain + self._is_open, tokens)
                return

    def _led_in(self, short: np.ndarray, remark: np.ndarray) -> np.ndarray:
        view, flags, comma = self._view, self._view.index.flags, self._view.vocabulary.strings.find(_COMMA)
        if (
            self._is_open
            or view.punctuated
            or comma < 0
            or not (view.counts[comma] and (flags[short] & WORD).all())
        ):
            return remark
        both = np.array([*short, comma, *remark], np.int32)
        return remark if is_copy(view.index, both, run_limit(count_words(flags, both))) else both

    def _is_sayable(self, tokens: np.ndarray) -> bool:
        return self._bans.allow(as_text(self._view.vocabulary, tokens)) and not self._names_somebody(tokens)

    def _names_somebody(self, tokens: np.ndarray) -> bool:
        """An answer that calls its hearer by another's name does not fit."""
        view, asked = self._view, self._prompt.topic.tolist()
        rare = [
            token
            for token in tokens.tolist()
            if view.index.flags[token] & WORD
            and view.index.folds[token] not in asked
            and rarity(self._corpus, token) > COMMON
        ]
        if any(view.label(token).startswith("@") for token in rare):
            return True
        starts, turns = view.rows.starts[: view.rows.count], Turns.of(view.rows)
        return len(tokens) > 1 and holds_name(view.index, turns, starts, np.array(rare, np.int32))
