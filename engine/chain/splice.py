"""Makes a sentence from a few long stretches of real ones, and keeps the best of many tries.

This is the chain at a varying k: each token follows a real occurrence of the tokens before it. Where a plain
walk changes sentence at any chance, this looks along a sentence for the best place to leave it.
"""

from typing import NamedTuple

import numpy as np

from engine.chain.grammar import start_cost
from engine.chain.index import Index, draw, find, random_below
from engine.chain.scoring import SAID_BEFORE, blemishes, has_quotation, staleness
from engine.chain.seams import NEVER, Draft, grow
from engine.chain.sentences import ROOM, count_words, is_copy, reach, run_limit
from engine.jit import kernel

_UNANCHORED = 0.5  # start words that did not begin the sentence that they were found in
_UNLIKE = 4.0  # for being dialogue, or not, unlike the sentence that set the length
_GOOD = 13.0  # a cost at which a quarter of the tries will do


class Brief(NamedTuple):
    seeded: int  # tokens that stand at lines[0, ROOM]
    both_ways: bool
    least: int
    most: int
    asked: bool  # for that range of lengths
    punctuated: bool
    tries: int


@kernel
def _target(index: Index, state: np.ndarray, cell: np.ndarray, least: int, brief: Brief) -> tuple[int, bool]:
    """The length of a random real sentence, and whether it is dialogue.

    The length is within the range if that was asked for, or else clipped to it.
    """
    cell[0] = 0
    starts = find(index, cell)
    for _ in range(30):
        start = draw(index, starts, state) + 1
        words, end = reach(index, start, 1, brief.most)
        if words <= brief.most and (least <= words or not brief.asked):
            return max(words, least), has_quotation(index.flags, index.tokens[start:end])
    return least + random_below(state, min(brief.most - least, 20) + 1), False


@kernel
def _anchor(draft: Draft, left: int, right: int, step: int) -> tuple[int, int]:
    """An occurrence of the longest end (or, with step -1, start) of line[left:right], and its length."""
    for length in range(right - left, 0, -1):
        part = draft.line[right - length : right] if step > 0 else draft.line[left : left + length]
        at = draw(draft.corpus, find(draft.corpus, part), draft.state)
        if at >= 0:
            return at, length
    return -1, 0


@kernel
def _try_once(
    draft: Draft, brief: Brief, need: int, anchored: bool, allowance: float
) -> tuple[float, int, int]:
    """Adds about `need` words to the seed. Returns the seams' cost and where the line's boundaries are."""
    index, line, end = draft.corpus, draft.line, ROOM + brief.seeded
    line[ROOM - 1], left = 0, ROOM if brief.both_ways else ROOM - 1
    at, length = _anchor(draft, left if anchored else ROOM, end, 1)
    if at < 0:
        return NEVER, 0, 0
    source, run = at + length, count_words(index.flags, line[end - length : end])
    must_seam = run == count_words(index.flags, line[ROOM:end])
    cost = _UNANCHORED * (length <= brief.seeded and not brief.both_ways)
    if brief.seeded and not brief.both_ways:
        cost += start_cost(index.flags, line, end - 1, index.tokens, source - 1)
    if brief.both_ways:
        if length < brief.seeded:
            at = _anchor(draft, ROOM, end, -1)[0]
        before, after = reach(index, at - 1, -1, brief.most)[0], reach(index, source, 1, brief.most)[0]
        if after < 2:
            before = need - after
        elif before > need - 2:
            before = random_below(draft.state, need + 1)
        cost, left = grow(draft, left, end - 1, -1, at - 1, run, before, False, allowance)
        before = count_words(index.flags, line[left:ROOM])
        need -= before
        must_seam, run = (must_seam, run + before) if cost == 0 else (False, run)
    if cost >= allowance:
        return NEVER, 0, 0
    more, right = grow(draft, end - 1, left, 1, source, run, need, must_seam, allowance - cost)
    return cost + more, left, right


@kernel
def splice(
    index: Index, banned: np.ndarray, state: np.ndarray, lines: np.ndarray, said: np.ndarray, brief: Brief
) -> int:
    """Leaves the best try in lines[1], and returns its length or 0. `said` marks the earlier ones."""
    line, least, most = lines[0], brief.least, brief.most
    given = count_words(index.flags, line[ROOM : ROOM + brief.seeded])
    best, best_length, target, quoted = NEVER, 0, 0, False
    for attempt in range(4 * brief.tries):
        if best < _GOOD and 4 * attempt >= brief.tries:
            break
        if attempt % brief.tries == 0:
            if best < SAID_BEFORE:
                break
            # One length for all tries, or the shortest, with the fewest seams, would always win.
            target, quoted = _target(index, state, line[:1], max(least, min(most, given + 4)), brief)
        leeway = min(2 + target // 8, max(1, (most - least) // 2)) if least < most else 0
        # With a free choice of sentences, an overlap of one token is a last resort.
        shortest = 1 + (brief.seeded == 0 and attempt < brief.tries)
        draft = Draft(
            index, banned, state, line, leeway, run_limit(target + leeway * (shortest - 1)), shortest
        )
        anchored = brief.seeded == 0 or attempt % 4 != 3
        cost, left, right = _try_once(draft, brief, target - given, anchored, best)
        if cost >= best:
            continue
        tokens = line[left + 1 : right]
        words = count_words(index.flags, tokens)
        cost += blemishes(index, line, left + 1, right, brief.punctuated) + staleness(said, tokens, False)
        cost += _UNLIKE * (has_quotation(index.flags, tokens) != quoted)
        if cost < best and least <= words <= most and not is_copy(index, tokens, run_limit(words)):
            best, best_length = cost, len(tokens)
            for place in range(best_length):
                lines[1, place] = tokens[place]
    staleness(said, lines[1, :best_length], True)
    return best_length
