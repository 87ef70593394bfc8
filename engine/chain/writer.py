"""Makes one sentence, by the method that a request calls for."""

from typing import NamedTuple

import numpy as np

from engine.chain.budget import Budget
from engine.chain.greedy import likeliest_path
from engine.chain.scoring import fade
from engine.chain.sentences import ROOM
from engine.chain.splice import Brief, splice
from engine.chain.view import View
from engine.chain.walk import COPY, FAILED, grade_of, walk
from engine.options import Request

PLAIN_K = 2  # where k is left open but alpha, greedy or copies ask for the plain chain
USUAL_WORDS = 6, 22  # in a spliced sentence; fewer can hardly be new, and more need a second seam
_WALK_WORK = 300, 6000  # the least and the most for one k
_FEWEST_TRIES = 3
_TRY_WORK = 100


class Goal(NamedTuple):
    """What one sentence of an utterance should be."""

    seed: list[int]
    least: int  # words
    most: int
    slack: int  # words by which the copy rule takes it for longer than it is
    k: int
    tries: int


class Sentence(NamedTuple):
    tokens: np.ndarray
    grade: int  # see `walk`
    k: int


class Writer:
    """Holds the random state and the scratch arrays. One thread may use it at a time."""

    def __init__(self, state: np.ndarray, said: np.ndarray) -> None:
        self._state, self._said = state, said
        self._lines = np.zeros((2, 2 * ROOM), np.int32)

    def write(self, view: View, request: Request, goal: Goal, banned: np.ndarray, budget: Budget) -> Sentence:
        if not request.is_plain:
            sentence = self.spliced(view, goal, banned, budget, request.about)
            if len(sentence.tokens):
                return sentence
        self._lines[0, ROOM : ROOM + len(goal.seed)] = goal.seed
        method, k = self._likeliest if request.greedy else self._walked, goal.k
        best = method(view, request, goal, k, banned, budget)
        while best.grade >= COPY and (k := min(k - 1, max(4, k // 2 + 1))):
            sentence = method(view, request, goal, k, banned, budget)
            if sentence.grade < best.grade:
                best = sentence if sentence.grade < COPY else sentence._replace(k=goal.k)
        return best

    def spliced(
        self, view: View, goal: Goal, banned: np.ndarray, budget: Budget, about: bool = False
    ) -> Sentence:
        asked, tries = goal.least > 1, max(_FEWEST_TRIES, min(goal.tries, budget.left // _TRY_WORK))
        usual = USUAL_WORDS[0], USUAL_WORDS[1] + len(goal.seed)
        low, high = (goal.least, goal.most) if asked else (min(goal.most, words) for words in usual)
        self._lines[0, ROOM : ROOM + len(goal.seed)] = goal.seed
        brief = Brief(len(goal.seed), about and bool(goal.seed), low, high, asked, view.punctuated, tries)
        fade(self._said)
        length = splice(view.index, banned, self._state, self._lines, self._said, brief)
        budget.left -= tries * _TRY_WORK
        return Sentence(self._lines[1, :length].copy(), 0, goal.k)

    def _walked(
        self, view: View, request: Request, goal: Goal, k: int, banned: np.ndarray, budget: Budget
    ) -> Sentence:
        seed, least, most, slack, _, _ = goal
        length, grade, work = walk(
            view.index, banned, self._state, self._lines, len(seed), request.about and bool(seed), k,
            float(request.alpha), least, most, slack, request.copies,
            max(_WALK_WORK[0], min(_WALK_WORK[1], budget.left // 4)),
        )  # fmt: skip
        budget.left -= work
        return Sentence(self._lines[1, :length].copy(), grade, k)

    def _likeliest(
        self, view: View, request: Request, goal: Goal, k: int, banned: np.ndarray, budget: Budget
    ) -> Sentence:
        path, ended = likeliest_path(view, goal.seed, request.about, k, goal.least, goal.most, banned)
        tokens = np.array(path, np.int32)
        return Sentence(tokens, grade_of(view.index, tokens, ended, goal.least, 0, request.copies, FAILED), k)
