"""Turns the words that a request gives into the tokens that its sentence grows from."""

from itertools import pairwise

import numpy as np

from engine.chain.bans import Bans
from engine.chain.index import random_below
from engine.chain.view import Readings, View
from engine.errors import UserError
from engine.options import Request
from engine.text.tokens import WORD

_MOST_BRIDGED = 6  # tokens; more are a sentence of the asker's own


def start_tokens(view: View, request: Request, bans: Bans, state: np.ndarray) -> list[int]:
    def pick(readings: Readings) -> list[int]:
        ticket = random_below(state, sum(count for _, count in readings)) if len(readings) > 1 else 0
        return next(tokens for tokens, count in readings if (ticket := ticket - count) < 0)

    tokens = view.resolve(request.start, pick, bans)
    if request.strict and not view.count(tokens):
        raise UserError("They never wrote those words in that order. Try fewer words.")
    return _bridged(view, tokens, bans, state) if request.about and len(tokens) <= _MOST_BRIDGED else tokens


def _bridged(view: View, tokens: list[int], bans: Bans, state: np.ndarray) -> list[int]:
    """Put a word that fits between two that never stand together, as in "door and window"."""
    bridged = tokens[:1]
    for before, after in pairwise(tokens):
        if not view.count([before, after]):
            weights = view.neighbours([before]) * (view.neighbours([after], -1) / np.maximum(view.counts, 1))
            weights *= view.index.flags[: len(weights)] & WORD
            if best := view.ranked(weights, 3, bans):
                bridged.append(best[random_below(state, len(best))])
        bridged.append(after)
    return bridged
