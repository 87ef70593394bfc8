"""Uses word vectors to choose, of several sentences, the one that stays on a topic."""

import numpy as np

from engine.chain.bans import Bans
from engine.chain.budget import Budget
from engine.chain.generator import TRIES, Generator, Utterance
from engine.chain.view import View
from engine.options import Request
from engine.text.tokens import fold, split_text
from engine.vectors.model import Vectors

_CANDIDATES = 8
_COMMON = 300  # words ranked above this say little about a topic


def _gist(vectors: Vectors, words: list[str]) -> np.ndarray:
    rows = np.array([row for word in words if (row := vectors.row(word)) is not None], np.int64)
    # All vectors of a small corpus share one direction, which says nothing about a topic.
    centred = vectors.matrix[rows] - vectors.matrix[:1000].mean(axis=0)
    total = (rows + 1) / (rows + _COMMON) @ centred
    return np.asarray(total / max(float(np.linalg.norm(total)), 1e-9))


def on_topic(
    generator: Generator,
    view: View,
    request: Request,
    bans: Bans,
    vectors: Vectors,
    topic: str,
    budget: Budget,
) -> Utterance:
    given = set(map(fold, split_text(request.start)))
    gist = _gist(vectors, [fold(token) for token in split_text(topic[:2000])])

    def merit(utterance: Utterance) -> tuple[bool, float]:
        words = [word for word in map(fold, split_text(utterance.text)) if word not in given]
        return not utterance.quotation, float(_gist(vectors, words) @ gist)

    count = 1 if request.greedy or request.copies else _CANDIDATES
    return max(
        (generator.say(view, request, bans, TRIES // 3, budget) for _ in budget.attempts(count)), key=merit
    )
