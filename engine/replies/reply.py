"""Chooses a reply: a short answer that many have given, or a new sentence that starts as an answer did."""

import dataclasses
from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np

from engine.chain.bans import Bans
from engine.chain.budget import Budget
from engine.chain.generator import Generator, Utterance, capitalised
from engine.chain.render import as_text
from engine.chain.view import View
from engine.chain.writer import PLAIN_K, Goal
from engine.options import Request
from engine.replies.answers import SHORT, WIDTH, Answers, gather
from engine.replies.emoji import emoji_for, gif_for, is_emoji_only
from engine.replies.people import holds_name, is_commonplace, share_alone
from engine.replies.prompts import COMMON, Corpus, Prompt, prompt_of, rarity, spoken_tokens
from engine.replies.scoring import fitness
from engine.replies.turns import Turns
from engine.text.links import GIF_LINK
from engine.text.tokens import WORD

_SHORT_TRIED, _BUILT, _TRIES = 16, 6, 8
_AGREEMENT = 0.6  # for the log of the weight of all the answers that are alike
_ALONE = 0.7  # for the log of how often a short answer stands alone
_BUILT_COST = 0.9  # a new sentence is less sure to fit than the answer that it starts as
_VARIETY = 0.3  # the scale of the noise that is added to each score
_SAID_LATELY = 1.0  # for each time
_REMEMBERED = 6


class Reply(NamedTuple):
    utterance: Utterance
    confidence: float = 0.0  # from 0 to 1, that it fits
    emoji: tuple[str, ...] = ()  # that would do as a reaction, best first
    gif: str = ""  # a link to post instead


class _Candidate(NamedTuple):
    score: float
    tokens: np.ndarray
    short: bool


def reply(
    view: View,
    generator: Generator,
    text: str,
    context: Sequence[str],
    request: Request,
    bans: Bans,
    gifs: bool,
) -> Reply:
    """`context` is the few messages before `text`, oldest first. With `gifs`, either may be a GIF's link."""
    text, shown = GIF_LINK.subn("", text)
    tokens, corpus = spoken_tokens(text), Corpus.of(view)
    prompt = prompt_of(view, tokens, context)
    answers = gather(view, corpus, prompt, generator.state)
    emoji = emoji_for(view, answers.evidence, generator, bans)
    if gifs:
        link, share = gif_for(view, answers.rows, generator, bans)
        if link and (shown or generator.chance() < 2 * share):
            return Reply(Utterance(""), 1.0, emoji, link)
    if emoji and is_emoji_only(tokens):
        return Reply(Utterance(emoji[0]), 1.0, emoji)
    if len(answers.weights) and not request.is_plain:
        search = _Search(view, corpus, prompt, answers, generator)
        if best := search.best(request, bans, text):
            said = as_text(view.vocabulary, best.tokens)
            confidence = min(1.0, answers.likeness) / (1 + float(np.exp(-best.score)))
            return Reply(Utterance(capitalised(said) if view.punctuated else said), confidence, emoji)
    word = view.telling_word(text, bans)
    return Reply(
        generator.say(view, dataclasses.replace(request, start=word, about=bool(word)), bans), 0.0, emoji
    )


class _Search:
    def __init__(
        self, view: View, corpus: Corpus, prompt: Prompt, answers: Answers, generator: Generator
    ) -> None:
        self._view, self._corpus, self._prompt, self._answers = view, corpus, prompt, answers
        self._generator, self._turns = generator, Turns.of(view.rows)
        self._random = np.random.default_rng(int(generator.chance() * 2**30))

    def best(self, request: Request, bans: Bans, heard: str) -> _Candidate | None:
        view, answers = self._view, self._answers
        _, first, alike = np.unique(answers.codes, return_index=True, return_inverse=True)
        support = np.log(np.bincount(alike, answers.weights))
        scores = _AGREEMENT * support + self._fitness(answers.lines[first])
        scores += self._random.gumbel(0, _VARIETY, len(scores))
        ranked = np.argsort(-scores)
        is_short = answers.words[first[ranked]] <= SHORT
        candidates = [
            *self._short(first, scores, ranked[is_short][:_SHORT_TRIED]),
            *self._built(first, support, ranked[~is_short][:_BUILT], request, bans),
        ]
        lately = self._generator.lately
        repeats = [lately.count(self._code(each.tokens)) for each in candidates]
        for place in np.argsort(
            [_SAID_LATELY * old - each.score for each, old in zip(candidates, repeats, strict=True)]
        ):
            each = candidates[place]
            if bans.allow(as_text(view.vocabulary, each.tokens)) and not self._names_somebody(each.tokens):
                lately[:] = [*lately[1 - _REMEMBERED :], self._code(each.tokens)]
                return each
        return None

    def _code(self, tokens: np.ndarray) -> int:
        return hash(tuple(self._view.index.folds[tokens[:4]].tolist()))

    def _fitness(self, lines: np.ndarray) -> np.ndarray:
        return fitness(self._corpus, self._prompt, self._answers.evidence, lines)

    def _short(self, first: np.ndarray, scores: np.ndarray, ranked: np.ndarray) -> Iterator[_Candidate]:
        found = 0
        for number in ranked.tolist():
            line = self._answers.lines[first[number]]
            tokens = line[line != 0]
            while len(tokens) > 1 and self._view.label(tokens[-1]) in ",;:-":
                tokens = tokens[:-1]
            if (
                found < 4
                and (alone := share_alone(self._view, tokens))
                and is_commonplace(self._view, tokens)
            ):
                found += 1
                yield _Candidate(scores[number] + _ALONE * np.log(min(1.0, 5 * alone)), tokens, True)

    def _built(
        self, first: np.ndarray, support: np.ndarray, ranked: np.ndarray, request: Request, bans: Bans
    ) -> Iterator[_Candidate]:
        """New sentences, each from the opening of one answer."""
        view, answers, banned = self._view, self._answers, bans.tokens(self._view.vocabulary)
        for number in ranked.tolist():
            line, words = answers.lines[first[number]], int(answers.words[first[number]])
            kept = (
                int(np.searchsorted(np.cumsum(view.index.flags[line] & WORD), max(2, (words + 1) // 2))) + 1
            )
            goal = Goal(line[:kept].tolist(), max(SHORT + 1, words - 1), words + 3, 0, PLAIN_K, _TRIES)
            tokens = self._generator.writer.spliced(view, request, goal, banned, Budget()).tokens
            if 0 < len(tokens) < WIDTH:
                lines = np.zeros((1, WIDTH), np.int32)
                lines[0, : len(tokens)] = tokens
                score = (
                    _AGREEMENT * support[number] + self._fitness(lines)[0] + self._random.gumbel(0, _VARIETY)
                )
                yield _Candidate(score - _BUILT_COST, tokens, False)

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
        starts = view.rows.starts[: view.rows.count]
        return len(tokens) > 1 and holds_name(view.index, self._turns, starts, np.array(rare, np.int32))
