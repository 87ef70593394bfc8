"""Turns a request into text: joins sentences up to the length asked for, and keeps banned phrases out."""

import random
import re
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from engine.chain.bans import NO_BANS, Bans
from engine.chain.budget import Budget
from engine.chain.index import random_below
from engine.chain.memo import Memory
from engine.chain.render import OUT_BYTES, as_text
from engine.chain.sentences import count_words
from engine.chain.start import start_tokens
from engine.chain.view import View
from engine.chain.walk import COPY, SHORT
from engine.chain.writer import PLAIN_K, USUAL_WORDS, Goal, Sentence, Writer
from engine.errors import UserError
from engine.options import MAX_WORDS, Request
from engine.text.tokens import GLUE_LEFT, GLUE_RIGHT, split_text

TRIES = 44  # candidates for a spliced sentence
_LONGEST_SENTENCE = 60  # words, where no length is asked for
_ONE_SENTENCE = 40  # a least length above this is met with several sentences
_FIRST_LETTER = re.compile(r"^[\"'“‘«(*_]*[^\W\d_]")


class Utterance(NamedTuple):
    text: str
    lowered_k: int | None = None  # the k that was used, if the one asked for could only quote
    quotation: bool = False


class Generator:
    """One thread may use it at a time. Several generators may read one view at once."""

    def __init__(self, seed: int | None = None, memory: Memory | None = None) -> None:
        self.state = np.array([random.getrandbits(64) if seed is None else seed % 2**64], np.uint64)
        memory = memory or Memory()
        self.writer, self.lately = Writer(self.state, memory.marks), memory.replies
        self._out = np.empty(OUT_BYTES, np.uint8)

    def chance(self) -> float:
        """A random number from 0 up to 1."""
        return random_below(self.state, 1 << 30) / (1 << 30)

    def say(
        self,
        view: View,
        request: Request,
        bans: Bans = NO_BANS,
        tries: int = TRIES,
        budget: Budget | None = None,
    ) -> Utterance:
        """One utterance. Those of one request should share a `budget`."""
        if not view.size:
            raise UserError("There is no text to speak from yet.")
        if not bans.allow(request.start):
            raise UserError("That is banned here. Try other words.")
        budget = budget or Budget()
        seed = start_tokens(view, request, bans, self.state) if request.start else []
        # The kernels avoid banned tokens; a phrase of several shows only in the text.
        banned = bans.tokens(view.vocabulary)
        for attempt in budget.attempts(4 if request.greedy else 30, least=4):
            sentences = self._sentences(view, request, seed, banned, max(4, tries >> attempt), budget)
            utterance = self._joined(view, request, sentences)
            if bans.allow(utterance.text):
                break
            words = (word for word in split_text(utterance.text) if not bans.allow(word))
            disguised = [token for word in words for token in view.vocabulary.variants(word)]
            banned = np.union1d(banned, np.array(disguised, np.int32))
        else:
            utterance = utterance._replace(text=bans.before_first(utterance.text))
        if not utterance.text:
            raise UserError("I find nothing here that I may say. Train me on more text, or lift a ban.")
        return utterance

    def _sentences(
        self, view: View, request: Request, seed: list[int], banned: np.ndarray, tries: int, budget: Budget
    ) -> Iterator[Sentence]:
        """Yield sentences until they are as long as the request asks."""
        least, most = request.length or (1, MAX_WORDS if request.copies else _LONGEST_SENTENCE)
        if seed:
            most = max(most, count_words(view.index.flags, np.array(seed, np.int32)))
        rest = Goal(seed, least, most, 0, request.k or PLAIN_K, tries)
        while rest.least > 0:
            goal = rest if request.greedy else _next_part(rest)
            sentence = self.writer.write(view, request, goal, banned, budget)
            if not len(sentence.tokens):
                return
            yield sentence
            if request.greedy or (goal is rest and not sentence.grade & SHORT):
                return
            words = max(1, count_words(view.index.flags, sentence.tokens))
            slack = 4 if rest.most - words < USUAL_WORDS[0] else 0
            rest = Goal([], rest.least - words, rest.most - words, slack, sentence.k, tries)

    def _joined(self, view: View, request: Request, sentences: Iterator[Sentence]) -> Utterance:
        text, flags, k, quotation, glued = "", view.index.flags, request.k, False, True
        for tokens, grade, k in sentences:  # noqa: B007 (k only falls, so the last is the lowest)
            # A lone bracket is a smile in some chats, and repairing it would leave nothing.
            part = as_text(view.vocabulary, tokens, self._out) or "".join(map(view.label, tokens))
            text += part if glued or flags[tokens[0]] & GLUE_LEFT else " " + part
            glued, quotation = flags[tokens[-1]] & GLUE_RIGHT, quotation or grade & COPY != 0
            if len(text) > request.room:
                break
        if request.start and view.punctuated:
            text = capitalised(text)
        return Utterance(text, k if request.k and k != request.k else None, quotation)


def capitalised(text: str) -> str:
    return _FIRST_LETTER.sub(lambda found: found[0].title(), text, count=1)


def _next_part(rest: Goal) -> Goal:
    """All that is left to say, if one sentence can hold it; or else one that leaves room for more."""
    if rest.least <= _ONE_SENTENCE:
        return rest
    return rest._replace(least=1, most=rest.least - 2 * USUAL_WORDS[0])
