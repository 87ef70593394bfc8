"""Turns a request into text: picks the method, lowers k where it must, and joins sentences."""

import re
import secrets
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from engine.chain.bans import NO_BANS, Bans
from engine.chain.greedy import likeliest_path
from engine.chain.index import random_below
from engine.chain.render import OUT_BYTES, as_text
from engine.chain.sentences import ROOM, count_words
from engine.chain.splice import Brief, splice
from engine.chain.view import Readings, View
from engine.chain.walk import COPY, FAILED, SHORT, grade_of, walk
from engine.errors import UserError
from engine.options import MAX_WORDS, Request
from engine.text.tokens import GLUE_LEFT, GLUE_RIGHT, WORD

PLAIN_K = 2  # where k is left open but alpha, greedy or copies ask for the plain chain
TRIES = 44  # candidates for a spliced sentence
_USUAL = 6, 60  # words in a spliced sentence; fewer can hardly be both new and whole
_LONGEST_SENTENCE = 60  # words, where no length is asked for
_ONE_SENTENCE = 40  # a least length above this is met with several sentences
_MOST_BRIDGED = 6  # tokens; more are a sentence of the asker's own
_FIRST_LETTER = re.compile(r"^[\"'“‘«(*_]*[^\W\d_]")


class Utterance(NamedTuple):
    text: str
    lowered_k: int | None = None  # the k that was used, if the one asked for could only quote
    quotation: bool = False


def blank_memory() -> np.ndarray:
    """Room to mark some 4,000 sentences and as many phrases, which a `Generator` avoids repeating."""
    return np.zeros((2, 16384), np.uint8)


class Generator:
    """Holds the random state and the scratch arrays. One thread may use it at a time."""

    def __init__(self, seed: int | None = None, memory: np.ndarray | None = None) -> None:
        self._said = blank_memory() if memory is None else memory
        self._state = np.array([secrets.randbits(64) if seed is None else seed % 2**64], np.uint64)
        self._lines = np.zeros((2, 2 * ROOM), np.int32)
        self._out = np.empty(OUT_BYTES, np.uint8)

    def say(self, view: View, request: Request, bans: Bans = NO_BANS, tries: int = TRIES) -> Utterance:
        if not view.size:
            raise UserError("There is no text to speak from yet.")
        if not bans.allow(request.start):
            raise UserError("That is banned here. Try other words.")
        seed = view.resolve(request.start, self._pick, bans) if request.start else []
        if request.about:
            seed = self._bridged(view, seed, bans)
        # The kernels avoid banned tokens; a phrase of several shows only in the text.
        for _ in range(1 if request.greedy else 30):
            utterance = self._compose(view, request, seed, bans, tries)
            if bans.allow(utterance.text):
                break
            tries = max(4, tries // 2)
        else:
            utterance = utterance._replace(text=bans.before_first(utterance.text))
        if not utterance.text:
            raise UserError("I find nothing here that I may say. Train me on more text, or lift a ban.")
        return utterance

    def _pick(self, readings: Readings) -> list[int]:
        ticket = random_below(self._state, sum(count for _, count in readings)) if len(readings) > 1 else 0
        return next(tokens for tokens, count in readings if (ticket := ticket - count) < 0)

    def _bridged(self, view: View, seed: list[int], bans: Bans) -> list[int]:
        """Puts a word that fits between two that never stand together, as in "door and window"."""
        bridged = seed[:1]
        for before, after in pairwise(seed):
            if len(seed) <= _MOST_BRIDGED and not view.count([before, after]):
                weights = view.neighbours([before]) * (
                    view.neighbours([after], -1) / np.maximum(view.counts, 1)
                )
                weights *= view.index.flags[: len(weights)] & WORD
                if best := view.ranked(weights, 3, bans):
                    bridged.append(best[random_below(self._state, len(best))])
            bridged.append(after)
        return bridged

    def _compose(self, view: View, request: Request, seed: list[int], bans: Bans, tries: int) -> Utterance:
        flags, banned = view.index.flags, bans.tokens(view.vocabulary)
        least, most = request.length or (1, MAX_WORDS if request.copies else _LONGEST_SENTENCE)
        if seed:
            most = max(most, count_words(flags, np.array(seed, np.int32)))
        text, lowered, quotation, glued = "", None, False, True
        while least > 0:
            several = least > _ONE_SENTENCE and not request.greedy
            span = (1, least - 2 * _USUAL[0]) if several else (least, most)
            slack = 4 if text and most < _USUAL[0] else 0
            effort = max(8, tries // 4) if several else tries
            length, grade, k = self._sentence(view, request, seed, banned, span, slack, effort)
            tokens = self._lines[1, :length]
            # A lone bracket is a smile in some chats, and repairing it would leave nothing.
            sentence = as_text(view.vocabulary, tokens, self._out) or "".join(map(view.label, tokens))
            if seed and view.punctuated:
                sentence = _FIRST_LETTER.sub(lambda found: found[0].title(), sentence, 1)
            text += sentence if glued or (length and flags[tokens[0]] & GLUE_LEFT) else " " + sentence
            quotation |= grade & COPY != 0
            lowered = min(k, lowered or k) if request.k and k < request.k else lowered
            if not (several or grade & SHORT) or grade == FAILED or request.greedy:
                break
            words = max(1, count_words(flags, tokens))
            least, most, seed, glued = least - words, most - words, [], bool(flags[tokens[-1]] & GLUE_RIGHT)
        return Utterance(text, lowered, quotation)

    def _sentence(
        self,
        view: View,
        request: Request,
        seed: list[int],
        banned: np.ndarray,
        span: tuple[int, int],
        slack: int,
        tries: int,
    ) -> tuple[int, int, int]:
        """Leaves a sentence in the second line, and returns its length, its grade and the k that made it."""
        lines, about, (least, most) = self._lines, request.about and bool(seed), span
        if seed:
            lines[0, ROOM : ROOM + len(seed)] = seed
        if not (request.k or request.alpha or request.greedy or request.copies):
            asked = least > 1
            low, high = (least, most) if asked else (min(most, _USUAL[0]), min(most, _USUAL[1]))
            brief = Brief(len(seed), about, low, high, asked, view.punctuated, tries)
            for marks in self._said:
                if np.count_nonzero(marks) > len(marks) // 4:
                    marks[:] = 0
            length = splice(view.index, banned, self._state, lines, self._said, brief)
            if length:
                return length, 0, 0

        k = request.k or PLAIN_K
        fallback = None
        while k:
            if request.greedy:
                tokens, ended = likeliest_path(view, seed, about, k, least, most, banned)
                length = len(tokens)
                lines[1, :length] = tokens
                grade = grade_of(view.index, lines[1, :length], ended, least, slack, request.copies, FAILED)
            else:
                length, grade = walk(
                    view.index, banned, self._state, lines, len(seed), about,
                    k, float(request.alpha), least, most, slack, request.copies,
                )  # fmt: skip
            if grade < COPY:
                return length, grade, k
            if fallback is None or grade < fallback[1]:
                fallback = lines[1, :length].copy(), grade
            k = min(k - 1, max(4, k // 2 + 1))
        assert fallback is not None
        lines[1, : len(fallback[0])] = fallback[0]
        return len(fallback[0]), fallback[1], request.k or PLAIN_K
