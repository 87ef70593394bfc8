"""Gathers what was said in answer to messages like a prompt."""

from typing import NamedTuple

import numpy as np

from engine.chain.view import View
from engine.jit import compiled
from engine.replies.prompts import Corpus, Prompt, after_address, is_mention, similar_rows
from engine.replies.turns import BYSTANDER, Turns, answers_to
from engine.text.tokens import GLUE_LEFT, LEXICAL, OPENS, PAIR_SHIFT, QUOTES, TERMINAL, WORD

SHORT = 3  # words that may be said as they are
LONGEST = 14  # words of an answer to build on
WIDTH = 32  # tokens of a clause, and the boundary after it

_CLOSEST = 8  # past prompts that set the scale of similarity
_SHARPNESS = 2.5, 4.0  # the power of a prompt's similarity that its answers weigh; and a short prompt's
_ECHO = 0.03  # how surely a message answers one that is like it
_USUAL_SAMPLE = 1500
_CUT = 0.5  # what a clause counts for where its message goes on
_QUOTES = len(QUOTES)


class Evidence(NamedTuple):
    """The summed weight of the answers that hold, or open with, each folded token."""

    holding: np.ndarray  # less the heaviest answer, as one alone is no evidence
    opening: np.ndarray
    total: float
    usual: np.ndarray  # the share of answers to any message that open with it


class Answers(NamedTuple):
    """A row for each clause that an answer opens with."""

    lines: np.ndarray  # its tokens, padded with boundaries
    starts: np.ndarray  # where it stands in the text
    words: np.ndarray
    weights: np.ndarray
    codes: np.ndarray  # equal where the words are
    whole: np.ndarray  # it ends where a sentence does
    evidence: Evidence
    rows: np.ndarray  # of the answers themselves, with or without words
    likeness: float  # of the closest past prompts, up to about 1
    conversational: bool  # whether any comes from an exchange, and not merely from the next paragraph


def _is_quote(flags: np.ndarray) -> np.ndarray:
    return np.asarray((flags & OPENS != 0) & (flags >> PAIR_SHIFT <= _QUOTES))


def gather(view: View, corpus: Corpus, prompt: Prompt, state: np.ndarray) -> Answers:
    rows, scores = similar_rows(view, corpus, prompt, state)
    flags, tokens, starts = view.index.flags, view.index.tokens, view.rows.starts
    likeness = float(np.sort(scores)[-_CLOSEST:].mean()) if len(rows) else 0.0
    scores = np.minimum(scores / max(likeness, 1e-9), 1.1) ** _SHARPNESS[prompt.forms.shape[1] <= SHORT + 3]
    prompts, answers, strengths = answers_to(
        Turns.of(view.rows), rows, _is_quote(flags[tokens[starts[rows] + 1]])
    )
    # An echo is a guess, which counts for less the more often such a message has really been answered.
    weights = np.append(scores[prompts] * strengths, scores * _ECHO * min(1, 2 / max(scores.sum(), 1)))
    answers = np.append(answers, rows)
    shown = view.shows(answers) & (weights > 0.004)
    kept = shown & (starts[answers + 1] > starts[answers])
    begins, weights = starts[answers[kept]] + 1, weights[kept]
    begins += _is_quote(flags[tokens[begins]])
    holding, opening, heaviest, usual = np.zeros((4, len(flags)), np.float32)
    _tally(corpus, begins, weights, holding, opening, heaviest)
    openers, shares = view.derived(_usual_openings, growth=0.1)
    usual[openers.astype(np.intp)] = shares
    return Answers(
        *_clauses(corpus, begins, weights),
        Evidence(holding, opening, weights.sum(), usual),
        answers[shown],
        likeness,
        bool(len(weights) and (strengths > BYSTANDER).any()),
    )


def _usual_openings(view: View) -> np.ndarray:
    """The tokens that answers open with, and their shares, from an even sample of the messages."""
    rows, starts = np.flatnonzero(view.selected), view.rows.starts
    rows = rows[:: len(rows) // _USUAL_SAMPLE + 1].copy()  # a strided array would compile a second kernel
    _, answers, strengths = answers_to(Turns.of(view.rows), rows, np.zeros(len(rows), np.bool_))
    kept = view.shows(answers) & (starts[answers + 1] > starts[answers])
    holding, opening, heaviest = np.zeros((3, len(view.index.flags)), np.float32)
    _tally(Corpus.of(view), starts[answers[kept]] + 1, strengths[kept], holding, opening, heaviest)
    openers = np.flatnonzero(opening)
    return np.array([openers, opening[openers] / max(1.0, float(opening.sum()))])


@compiled(nogil=False)
def _tally(
    corpus: Corpus,
    begins: np.ndarray,
    weights: np.ndarray,
    holding: np.ndarray,
    opening: np.ndarray,
    heaviest: np.ndarray,
) -> None:
    tokens, folds = corpus.chain.tokens, corpus.chain.folds
    for number, weight in enumerate(weights):
        start = after_address(corpus, begins[number])
        opening[folds[tokens[start]]] += weight
        for at in range(start, start + LONGEST):
            word, fresh = folds[tokens[at]], True
            if word == 0:
                break
            for earlier in range(start, at):
                fresh &= folds[tokens[earlier]] != word
            if fresh:
                holding[word] += min(weight, heaviest[word])
                heaviest[word] = max(weight, heaviest[word])


@compiled(nogil=False)
def _clauses(
    corpus: Corpus, begins: np.ndarray, weights: np.ndarray
) -> tuple[np.ndarray, np.ndarray, np.ndarray, np.ndarray, np.ndarray, np.ndarray]:
    """Cut each answer at its sentence ends and, while it is short, at its other marks.

    Mentions are left off.
    """
    tokens, flags, folds = corpus.chain.tokens, corpus.chain.flags, corpus.chain.folds
    found = []
    for number, weight in enumerate(weights):
        start, words, code = after_address(corpus, begins[number]), 0, 0
        for at in range(start, start + WIDTH - 1):
            token, flag = tokens[at], flags[tokens[at]]
            words += flag & WORD
            if token == 0 or words > LONGEST or is_mention(corpus, token) or flag >> PAIR_SHIFT:
                break
            mark = flag & GLUE_LEFT != 0 and not flag & WORD
            if not mark:
                code = code * 1_000_003 + folds[token]
            elif code == 0:
                break
            after, beyond = tokens[at + 1], flags[tokens[at + 1]]
            last = after == 0 or (is_mention(corpus, after) and tokens[at + 2] == 0)
            last |= 0 < beyond >> PAIR_SHIFT <= _QUOTES and flag & TERMINAL != 0
            smile = not beyond & (LEXICAL | GLUE_LEFT) and after != 0 and tokens[at + 2] == 0
            whole = last or smile or flag & TERMINAL != 0
            if whole or (mark and words <= SHORT):
                found.append((start, at + 1, words, weight * (1 if last or smile else _CUT), code, whole))
    lines = np.zeros((len(found), WIDTH), np.int32)
    for number, clause in enumerate(found):
        for at in range(clause[0], clause[1]):
            lines[number, at - clause[0]] = tokens[at]
    return (
        lines,
        np.array([clause[0] for clause in found]),
        np.array([clause[2] for clause in found]),
        np.array([clause[3] for clause in found]),
        np.array([clause[4] for clause in found]),
        np.array([clause[5] for clause in found]),
    )
