"""Ways of seeing a chain: its matrix, the graph around a word, and where a text's stretches stand."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np
lazy from scipy.sparse import csr_matrix

from engine.chain.bans import Bans
from engine.chain.index import draw, find
from engine.chain.kneser_ney import shared_length
from engine.chain.orders import live_order
from engine.chain.prefetch import fetch_ahead
from engine.chain.render import as_text
from engine.chain.view import View, commonest
from engine.errors import UserError
from engine.jit import kernel
from engine.text.tokens import WORD, split_text
from engine.text.vocabulary import BOUNDARY

Edge = tuple[str, str, float]

_LONGEST_CENTRE = 6  # tokens


class Shape(NamedTuple):
    """Of the order-k matrix. A state is k tokens in a row, and a transition k + 1, within a sentence."""

    k: int
    states: int
    transitions: int
    density: float


class Matrix(NamedTuple):
    counts: "csr_matrix"  # noqa: UP037 (or defining the class would import scipy)  # states x words
    words: list[str]
    states: np.ndarray  # a row a state: its k tokens, as places in `words`


@kernel
def _list_transitions(
    tokens: np.ndarray, order: np.ndarray, k: int, states: np.ndarray, cells: np.ndarray
) -> tuple[int, int]:
    """Counts states and transitions. Given room, lists each state's position and each cell."""
    state_count = cell_count = 0
    previous = -1
    for rank, at in enumerate(order):
        fetch_ahead(tokens, order, rank, 1)
        length = 0
        while length <= k and tokens[at + length] != 0:
            length += 1
        if length < k:
            continue
        shared = shared_length(tokens, previous, at, k + 1) if previous >= 0 else 0
        previous = at
        state_count += shared < k
        cell_count += length > k and shared <= k
        if len(states):
            states[state_count - 1] = at
            if length > k:
                cells[cell_count - 1, 0], cells[cell_count - 1, 1] = state_count - 1, tokens[at + k]
                cells[cell_count - 1, 2] += 1
    return state_count, cell_count


def shape(view: View, k: int) -> Shape:
    return view.derived(_shape, k)


def _shape(view: View, k: int) -> Shape:
    nothing = np.empty(0, np.int32), np.empty((0, 3), np.int32)
    states, transitions = _list_transitions(view.index.tokens, live_order(view.index), k, *nothing)
    words = int(np.count_nonzero(view.counts[1:]))
    return Shape(k, states, transitions, transitions / max(1, states * words))


def matrix(view: View, k: int) -> Matrix:
    size, tokens = shape(view, k), view.index.tokens
    states, cells = np.empty(size.states, np.int32), np.zeros((size.transitions, 3), np.int32)
    _list_transitions(tokens, live_order(view.index), k, states, cells)
    words = np.flatnonzero(view.counts[1:]) + 1
    columns = np.zeros(len(view.counts), np.int32)
    columns[words] = np.arange(len(words))
    counts = csr_matrix((cells[:, 2], (cells[:, 0], columns[cells[:, 1]])), shape=(size.states, len(words)))
    labels = np.stack([columns[tokens[states + depth]] for depth in range(k)], axis=1)
    return Matrix(counts, [view.label(token) for token in words.tolist()], labels)


def graph(view: View, word: str, bans: Bans) -> tuple[str, list[Edge]]:
    """A word's label, and the heaviest edges into it, out of it, and out of its followers."""
    if not bans.allow(word):
        raise UserError("That is banned here. Try another word.")
    centre = view.resolve(word, commonest, bans)  # several tokens in Chinese and Japanese
    if not centre or len(centre) > _LONGEST_CENTRE or not view.count(centre):
        raise UserError("Give one word to draw, or a short phrase that occurs.")
    edges: dict[tuple[str, str], float] = {}

    def label(tokens: list[int]) -> str:
        return (
            view.label(tokens[0])
            if len(tokens) == 1
            else as_text(view.vocabulary, np.array(tokens, np.int32))
        )

    def add(source: list[int], target: list[int], count: int) -> None:
        pair = label(source) or "(start)", label(target) or "(end)"
        if bans.allow(" ".join(pair)):
            edges.setdefault(pair, count / view.count(source))

    def add_followers(source: list[int], most: int) -> list[int]:
        counts = view.neighbours(source)
        followers = view.ranked(counts, most, bans)
        for follower in followers:
            add(source, [follower], int(counts[follower]))
        return followers

    leaders = view.neighbours(centre, -1)
    for leader in view.ranked(leaders, 6, bans):
        add([leader], centre, int(leaders[leader]))
    for follower in add_followers(centre, 8):
        if [follower] not in ([BOUNDARY], centre):
            add_followers([follower], 2)
    return label(centre), [(*pair, weight) for pair, weight in edges.items()]


def stretches(views: Sequence[View], text: str) -> list[tuple[str, int, int]]:
    """Cover a text with the longest stretches that occur: each one's text, view and position."""
    tokens = split_text(text)
    runs = zip(*(_longest_runs(view, tokens) for view in views), strict=True)
    found, covered = [], 0
    for start, rivals in enumerate(runs):
        part, run = max(enumerate(rivals), key=lambda rival: len(rival[1]))
        if start + len(run) > covered and (views[part].index.flags[run] & WORD).sum() > 1:
            covered = start + len(run)
            found.append((start, covered, part, run))
    # Keep the fewest that cover the same: drop each that its neighbours make needless.
    kept, covered, state = [], -1, np.zeros(1, np.uint64)
    for place, (_, end, part, run) in enumerate(found):
        if not (place + 1 < len(found) and found[place + 1][0] < covered):
            index, covered = views[part].index, end
            kept.append((as_text(views[part].vocabulary, run), part, draw(index, find(index, run), state)))
    return kept


def _longest_runs(view: View, tokens: list[str]) -> Iterator[np.ndarray]:
    """From each token on, the longest run that occurs in any letter case."""
    forms = [[form for form in view.vocabulary.variants(token) if view.count([form])] for token in tokens]
    for start in range(len(forms)):
        readings: list[list[int]] = [[]]
        for variants in forms[start:]:
            longer = [[*run, form] for run in readings for form in variants if view.count([*run, form])]
            if not longer:
                break
            readings = longer[:4]
        yield np.array(readings[0], np.int32)
