"""A hidden Markov model of turn-taking, whose state is who speaks and who is spoken to."""

import numpy as np

from engine.jit import compiled


@compiled()
def _step(state: np.ndarray, moves: np.ndarray, presence: np.ndarray, out: np.ndarray) -> None:
    swap, stay, enter, turn_away, answer_another, restart = moves
    size = len(presence)
    for one in range(size):
        spoke = heard = 0.0
        for other in range(size):
            spoke += state[one, other]
            heard += state[other, one]
        for other in range(size):
            out[one, other] += swap * state[other, one] + stay * state[one, other]
            out[one, other] += (
                turn_away * spoke + answer_another * heard + restart * presence[one]
            ) * presence[other]
            out[other, one] += enter * spoke * presence[other]


@compiled()
def _step_back(later: np.ndarray, moves: np.ndarray, presence: np.ndarray, out: np.ndarray) -> None:
    swap, stay, enter, turn_away, answer_another, restart = moves
    size, anew = len(presence), 0.0
    for one in range(size):
        speaks = hears = 0.0
        for other in range(size):
            speaks += later[one, other] * presence[other]
            hears += later[other, one] * presence[other]
        anew += restart * speaks * presence[one]
        for other in range(size):
            out[one, other] += swap * later[other, one] + stay * later[one, other]
            out[one, other] += turn_away * speaks + enter * hears
            out[other, one] += answer_another * speaks
    for one in range(size):
        for other in range(size):
            out[one, other] += anew


@compiled()
def _weigh(state: np.ndarray, speaking: np.ndarray, listening: np.ndarray) -> None:
    """Multiplies the evidence in, and normalises. Only person 0, who is anybody, can talk to person 0."""
    total = 0.0
    for one in range(len(state)):
        for other in range(len(state)):
            state[one, other] *= speaking[one] * listening[other] * (one != other or one == 0)
            total += state[one, other]
    for one in range(len(state)):
        for other in range(len(state)):
            state[one, other] /= total


def posteriors(
    speaking: np.ndarray, listening: np.ndarray, presence: np.ndarray, moves: np.ndarray
) -> np.ndarray:
    """The probability of each [quotation, speaker, listener], by the forward-backward algorithm.

    The first three arguments are by quotation and person: the weight of the evidence that they speak it and
    that they hear it, and their chance of being the one who joins in. `moves` is by quotation: the weights
    of the six ways in which the state may have changed since the last, as `_step` names them.
    """
    forward, backward = np.zeros((2, *speaking.shape, speaking.shape[1]))
    forward[0], backward[-1] = np.outer(presence[0], presence[0]), 1
    _passes(speaking, listening, presence, moves, forward, backward)
    forward *= backward
    return forward / forward.sum((1, 2), keepdims=True)


@compiled()
def _passes(
    speaking: np.ndarray,
    listening: np.ndarray,
    presence: np.ndarray,
    moves: np.ndarray,
    forward: np.ndarray,
    backward: np.ndarray,
) -> None:
    for at in range(len(forward)):
        if at:
            _step(forward[at - 1], moves[at], presence[at], forward[at])
        _weigh(forward[at], speaking[at], listening[at])
    for at in range(len(forward) - 1, 0, -1):
        later = backward[at].copy()
        _weigh(later, speaking[at], listening[at])
        _step_back(later, moves[at], presence[at], backward[at - 1])
