"""Extends a sentence along real ones, and finds the least visible place to cross from one to another.

Costs are in one arbitrary unit with those of `scoring`: 3 multiplies the odds of a broken sentence by e. The
weights are rounded from logistic regressions on 4,300 model-labelled crossings of chat and of novels.
"""

from typing import NamedTuple

import numpy as np

from engine.chain.grammar import crossing_cost, joins_clauses
from engine.chain.index import Index, draw, find, live_size, random_below
from engine.chain.sentences import count_words, is_banned, reach, run_limit
from engine.jit import kernel
from engine.text.tokens import WORD

NEVER = 1e9
_LOG = np.log(np.maximum(np.arange(256), 1))

_CONTEXT = 4  # tokens looked up at a seam, and the most words of overlap that earn credit
_LANDINGS = 4  # occurrences tried for each context
_MOST_SEAMS = 12
_JITTER = 0.4  # or the same few seams would always win
_ANOTHER_SEAM = 12.0
_HEAD, _TAIL, _OTHER_HEAD = 2.2, 1.3, 0.6  # for the log of the words on each side, all of which may go astray
_MISSED_LENGTH = 0.3  # a word


class Draft(NamedTuple):
    corpus: Index
    banned: np.ndarray
    state: np.ndarray
    line: np.ndarray
    leeway: int  # words by which it may miss its length
    limit: int  # words that it may copy in a row
    shortest: int  # tokens of overlap that are looked for


@kernel
def seam_cost(words: int, marks: int, occurrences: int) -> float:
    """How likely a seam is to show. A longer or rarer overlap hides it, and punctuation in it most of all."""
    return float(
        4.0 / (0.5 + min(words, _CONTEXT)) + 1.5 * (2 - min(marks, 2)) + 0.15 * _LOG[min(occurrences, 255)]
    )


@kernel
def _length_cost(draft: Draft, own: int, step: int, landing: int, words: int, need: int) -> float:
    """What the rest of the other sentence adds to a seam with `words` of overlap, after `own` words."""
    index, limit = draft.corpus, draft.limit
    rest = reach(index, landing, step, limit)[0]
    unfinished = rest + words > limit or abs(rest - need) > draft.leeway
    if rest == 0 or (unfinished and (min(need, rest) < 3 or draft.shortest > 1 > own + need - 20)):
        return NEVER
    if unfinished:
        return float(_ANOTHER_SEAM * max(1.0, (need + words) / limit))
    if max(own, rest + words) > run_limit(own + rest) and own + need <= 20:
        return NEVER
    other = reach(index, landing - step, -step, 40)[0]
    sides = _HEAD * _LOG[min(own - words, 254) + 1] + _TAIL * _LOG[rest + 1]
    return float(sides + _OTHER_HEAD * _LOG[max(other - words, 0) + 1] + _MISSED_LENGTH * abs(rest - need))


@kernel
def _best_seam(
    draft: Draft, edge: int, far: int, step: int, source: int, ahead: int, need: int, allowance: float
) -> tuple[float, int, int, int]:
    """Where to leave the `ahead` tokens that were copied past line[edge] from `source`, and for what.

    `far` is the line's other end. Returns the cost, the tokens kept, the landing or 0, and the words shared.
    """
    index, state, line = draft.corpus, draft.state, draft.line
    tokens, flags = index.tokens, index.flags
    best, best_kept, best_landing, best_overlap = allowance, 0, 0, 0
    own = count_words(flags, line[min(far, edge) : max(far, edge) + 1])
    longest = _CONTEXT  # a context that occurs once still does with the next token, so it is skipped
    for kept in range(ahead + 1):
        last = edge + step * kept
        word = flags[line[last]] & WORD if kept else 0
        own, need, held = own + word, need - word, abs(last - far) + 1
        if need < 1 - draft.leeway:
            break
        longest = min(longest + 1, _CONTEXT, held)
        if line[last] == 0 or (draft.shortest > 1 and own < 3):
            continue
        # One shared word is too little, unless it joins two clauses.
        shortest = 1 if step > 0 and joins_clauses(flags, line[last]) else draft.shortest
        for length in range(longest, shortest - 1, -1):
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
                cost = seam_cost(words, shared - words, size) + _JITTER * random_below(state, 256) / 256
                if cost < best and words < min(own + 1 - (shared < held), draft.limit):
                    cost += _length_cost(draft, own, step, landing, words, need)
                    if cost < best and step > 0:
                        own_end = source + kept - 1
                        cost += crossing_cost(
                            flags, line, last, tokens, own_end, landing - 1, shared, best - cost
                        )
                    elif cost < best:  # the other sentence is the one that starts
                        end, own_end = landing + shared, source - kept
                        # The overlap may reach past an earlier seam, and so past the end of this source.
                        while own_end < source - kept + shared and tokens[own_end + 1] != 0:
                            own_end += 1
                        cost += crossing_cost(flags, tokens, end, tokens, end, own_end, shared, best - cost)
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
        cost, kept, source, run = _best_seam(draft, edge, far, step, source, ahead, need, allowance - total)
        total += cost
        if source == 0:
            break
        for _ in range(kept):
            edge += step
            need -= index.flags[line[edge]] & WORD
        must_seam = False
    return NEVER, edge
