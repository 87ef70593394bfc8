"""What a text is about, and which of several sentences stays on a topic."""

from itertools import islice

import numpy as np

from engine.chain.bans import Bans
from engine.chain.budget import Budget
from engine.chain.generator import TRIES, Generator, Utterance
from engine.chain.view import View
from engine.options import Request
from engine.text.tokens import fold, split_text
from engine.vectors.model import COMMONEST_ON_MAP, Allowed, Vectors

_CANDIDATES = 8
_RANKED, _SAMPLED, _PASSAGE = (
    4000,
    3_000_000,
    300,
)  # words that may be topics; tokens looked at, and in a passage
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


def topic_words(view: View, vectors: Vectors, allowed: Allowed) -> list[str]:
    """The common words that come in bursts, as topics do and as function words and fillers do not."""
    words = [word for word in vectors.words[:_RANKED] if len(word) > 2 and word.isalpha()]
    numbers = np.array([view.vocabulary.strings.find(word) for word in words], np.int32)
    ranks = np.full(len(view.counts), -1)
    ranks[numbers[numbers > 0]] = np.flatnonzero(numbers > 0)
    text = ranks[view.index.folds][view.running_text()[-_SAMPLED:]]
    places, passages = np.flatnonzero(text >= 0), -(-len(text) // _PASSAGE)
    counts = np.bincount(text[places], minlength=len(words))
    spread = np.bincount(
        np.unique(text[places] * passages + places // _PASSAGE) // passages, minlength=len(words)
    )
    # How many fewer passages hold a word than would by chance; and it should be in many, unlike a pasted
    # log's.
    expected = passages * -np.expm1(-counts / passages)
    weights = np.log((expected + 1) / (spread + 1)) * spread**0.7
    ranked = (words[rank] for rank in np.argsort(-weights, kind="stable").tolist())
    return list(islice(filter(allowed, ranked), COMMONEST_ON_MAP)) or vectors.map_words([], allowed)
