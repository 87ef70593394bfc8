"""Extends a sentence along real ones, and finds the least visible place to cross from one to another.

Costs are in one arbitrary unit with those of `scoring`. benchmarks/quality.py measures a change to them.
"""

from typing import NamedTuple

import numpy as np

from engine.chain.index import Index, draw, find, live_size, random_below
from engine.chain.sentences import count_words, is_banned, reach
from engine.jit import kernel
from engine.text.tokens import WORD

NEVER = 1e9

_CONTEXT = 4  # tokens looked up at a seam, and the most words of overlap that earn credit
_LANDINGS = 5  # occurrences tried for each context
_MOST_SEAMS = 12
_JITTER = 0.4  # or the same few seams would always win
_DEPTH = 0.9  # for joining an opening clause to a closing one
_ANOTHER_SEAM = 1.5


class Draft(NamedTuple):
    corpus: Index
    banned: np.ndarray
    state: np.ndarray
    line: np.ndarray
    leeway: int  # words by which it may miss its length
    limit: int  # words that it may copy in a row


@kernel
def seam_cost(words: int, marks: int, occurrences: int, distance: int) -> float:
    """How likely a seam is to show. A longer or rarer overlap hides it, and so does a nearby landing."""
    overlap = 7.5 / (0.5 + min(words, _CONTEXT) + 0.7 * marks)
    return float(overlap + 0.03 * np.log2(occurrences) + 0.1 * np.log2(abs(distance) + 2000.0))


@kernel
def _landing_cost(draft: Draft, last: int, far: int, step: int, landing: int, words: int, need: int) -> float:
    """What the rest of the other sentence adds to a seam with `words` of overlap after line[last]."""
    index, line, limit = draft.corpus, draft.line, draft.limit
    rest = reach(index, landing, step, limit)[0]
    unfinished = rest + words > limit or abs(rest - need) > draft.leeway
    if rest == 0 or (unfinished and min(need, rest) < 3):
        return NEVER
    own = count_words(index.flags, line[min(far, last) : max(far, last) + 1])
    other = reach(index, landing - step, -step, 40)[0]
    depth = abs(np.log((max(own - words, 0) + 2) / (max(other - words, 0) + 2)))
    return float(_DEPTH * depth + unfinished * _ANOTHER_SEAM * max(1.0, (need + words) / limit))


@kernel
def _best_seam(
    draft: Draft, edge: int, far: int, step: int, source: int, ahead: int, need: int
) -> tuple[float, int, int, int]:
    """Where to leave the `ahead` tokens that were copied past line[edge] from `source`, and for what.

    `far` is the line's other end. Returns the cost, the tokens kept, the landing and its overlap in words.
    """
    index, state, line = draft.corpus, draft.state, draft.line
    tokens, flags = index.tokens, index.flags
    best, best_kept, best_landing, best_overlap = NEVER, 0, 0, 0
    longest = _CONTEXT  # a context that occurs once still does with the next token, so it is skipped
    for kept in range(ahead + 1):
        last = edge + step * kept
        need -= flags[line[last]] & WORD if kept else 0
        held = abs(last - far) + 1
        if need < 1 - draft.leeway:
            break
        longest = min(longest + 1, _CONTEXT, held)
        for length in range(longest, 0, -1):
            if line[last] == 0 or (length < _CONTEXT and seam_cost(length, 0, 2, 0) >= best):
                break
            pattern = line[last - length + 1 : last + 1] if step > 0 else line[last : last + length]
            ranges = find(index, pattern)
            size = live_size(index, ranges, pattern)
            longest -= size < 2
            for _ in range(min(_LANDINGS, 2 * size - 2)):
                at = draw(index, ranges, state)
                landing = at + length if step > 0 else at - 1
                if tokens[landing] == tokens[source + step * kept]:
                    continue
                shared = words = 0
                while shared < held and tokens[landing - step * (shared + 1)] == line[last - step * shared]:
                    words += flags[line[last - step * shared]] & WORD
                    shared += 1
                cost = seam_cost(words, shared - words, size, landing - source)
                cost += _JITTER * random_below(state, 256) / 256
                if cost < best and words < draft.limit:
                    cost += _landing_cost(draft, last, far, step, landing, words, need)
                    if cost < best:
                        best, best_kept, best_landing, best_overlap = cost, kept, landing, words
    return best, best_kept, best_landing, best_overlap


@kernel
def grow(
    draft: Draft,
    edge: int,
    far: int,
    step: int,
    source: int,
    run: int,
    need: int,
    must_seam: bool,
    allowance: float,
) -> tuple[float, int]:
    """Continues past line[edge] from `source` for about `need` words, to a boundary.

    `run` words have been copied in a row already. Returns the cost and the new edge.
    """
    index, line, total = draft.corpus, draft.line, 0.0
    for _ in range(_MOST_SEAMS):
        ahead = words = 0
        token, most = index.tokens[source], min(draft.limit - run, need + draft.leeway)
        while token != 0 and 1 < edge + step * (ahead + 1) < len(line) - 2:
            if is_banned(draft.banned, token) or (index.flags[token] & WORD and words >= most):
                break
            words += index.flags[token] & WORD
            ahead += 1
            line[edge + step * ahead] = token
            token = index.tokens[source + step * ahead]
        if token == 0 and not must_seam and words >= need - draft.leeway:
            line[edge + step * (ahead + 1)] = 0
            return total, edge + step * (ahead + 1)
        cost, kept, source, run = _best_seam(draft, edge, far, step, source, ahead, need)
        total += cost
        if total >= allowance:
            break
        for _ in range(kept):
            edge += step
            need -= index.flags[line[edge]] & WORD
        must_seam = False
    return NEVER, edge
