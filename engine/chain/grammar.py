"""Judges whether two sentences are in the same grammatical state where they cross.

A sentence that starts as one and ends as another is whole if the start has built what the other's start had:
the same verbs, open clauses and tense. The word classes are rough, so each difference is only a cost.
"""

import numpy as np

from engine.jit import brief_kernel, kernel
from engine.text import classes as c
from engine.text.tokens import CLASS_SHIFT, OPENS, PAIR_SHIFT, QUOTES, WORD

# The bits of a state.
_VERB = 1  # the clause has its finite verb
_SUBJECT = 2  # it has a subject pronoun, and awaits its verb
_MAIN = 4  # the sentence has a main clause
_PENDING = 8  # it opened with a clause that cannot stand alone
_PAST = 16
_ASKING = 32
_QUOTED = 64
_THIRD = 128  # the subject takes -s
_RELATIVE = 256  # inside a clause that hangs on a subject, whose verb is to come
_NESTED = 512  # it has begun a subordinate clause
_FRONTED = 1024  # it opened with something that the main clause must follow
_STATE_COSTS = np.array([4.0, 3.0, 2.5, 4.0, 0.0, 2.0, 1.5, 1.3, 3.0])

# What comes first in the rest of a sentence.
_NOTHING, _OWN_VERB, _NEW_SUBJECT, _JOINED_VERB, _JOINED_ING, _NEW_CLAUSE, _JOINED = range(7)

_QUOTES = len(QUOTES)
OPEN_QUESTION = 2


def _table(*groups: tuple[int, ...]) -> np.ndarray:
    """For each class, the number of the group that holds it, or 0."""
    table = np.zeros(64, np.int8)
    for number, group in enumerate(groups, 1):
        table[list(group)] = number
    return table


_IS_AUXILIARY = _table(
    (c.BE, c.BE_S, c.WAS, c.HAVE, c.HAD, c.MODAL, c.MODAL_PAST), (c.AM, c.IS, c.HAVE_ID, c.WILL_ID)
)
_IS_PAST = _table((c.WAS, c.HAD, c.PAST))
_IS_THIRD = _table((c.SUBJECT_S, c.IT, c.IS, c.BE_S, c.VERB_S))
_IN_PHRASE = _table((c.OTHER, c.SHORT, c.NAME, c.PLURAL, c.NUMBER, c.CODE))
# After these, a word that could be a finite verb is none.
_BLOCKS_VERB = _table(
    (c.ARTICLE, c.DETERMINER, c.ADJECTIVE, c.TO, c.OF, c.PREPOSITION, c.INFINITIVE, c.PARTICIPLE, c.THAN),
    (c.AM, c.IS, c.HAVE_ID, c.WILL_ID, c.BE, c.BE_S, c.WAS, c.HAVE, c.HAD, c.MODAL, c.MODAL_PAST),
)
# Classes that can stand in the same place.
_GROUP = _table(
    (c.OTHER, c.SHORT, c.NAME, c.PLURAL, c.NUMBER, c.CODE, c.ADJECTIVE),
    (c.ARTICLE, c.DETERMINER, c.POINTER, c.OBJECT, c.YOU, c.IT),
    (c.SUBJECT, c.SUBJECT_S, c.THERE, c.AM, c.IS, c.HAVE_ID, c.WILL_ID),
    (c.BE, c.BE_S, c.WAS, c.HAVE, c.HAD, c.MODAL, c.MODAL_PAST, c.VERB_S),
    (c.VERB, c.INFINITIVE),
    (c.PAST, c.PARTICIPLE),
    (c.PREPOSITION,),
    (c.AND, c.BUT),
    (c.IF, c.BECAUSE),
    (c.ADVERB, c.NOT),
    (c.PAUSE, c.STOP, c.QUESTION, c.END, c.ASIDE),
)
_NOUNS, _SUBJECTS, _VERBS, _ADVERBS = 1, 3, 6, 10  # of those groups; the verbs' are those up to it
_JOINS = _table((c.BUT, c.BECAUSE, c.STOP))
_SUBORDINATES = _table((c.IF, c.BECAUSE, c.WH, c.WHICH, c.THAT, c.THAN))
_FRONTS = _table((c.IF, c.BECAUSE, c.WH, c.WHICH, c.THAN, c.PREPOSITION, c.ING, c.TO))
_DANGLES = _table(
    (
        c.ARTICLE,
        c.DETERMINER,
        c.SUBJECT,
        c.SUBJECT_S,
        c.AM,
        c.HAVE_ID,
        c.AND,
        c.BECAUSE,
        c.WHICH,
        c.THAN,
        c.PAUSE,
        c.OF,
    )
)


@kernel
def class_of(flags: np.ndarray, token: int) -> int:
    return int(flags[token] >> CLASS_SHIFT & 63) if token else c.END


def is_noun(flags: np.ndarray, token: int) -> bool:
    """Whether it may be one, as every word of an unknown language may."""
    return int(flags[token] >> CLASS_SHIFT & 63) in (c.OTHER, c.NAME, c.PLURAL)


@kernel
def joins_clauses(flags: np.ndarray, token: int) -> bool:
    return bool(_JOINS[class_of(flags, token)])


@kernel
def _opens_clause(flags: np.ndarray, token: int) -> bool:
    kind = class_of(flags, token)
    return bool(_GROUP[kind] == _SUBJECTS or kind == c.YOU or kind == c.IT)


@kernel
def _is_finite(kind: int, before: int, awaited: bool) -> bool:
    """`before` is the class of the last word that was no adverb."""
    if _IS_AUXILIARY[kind]:
        return bool(_IS_AUXILIARY[kind] == 2 or not (before == c.TO or _IS_AUXILIARY[before]))
    if kind == c.VERB or kind == c.VERB_S or kind == c.PAST:
        return not _BLOCKS_VERB[before]
    return awaited and _IN_PHRASE[kind] != 0


@kernel
def _state_after(flags: np.ndarray, tokens: np.ndarray, last: int) -> int:
    """The state of a sentence once tokens[last] has been said."""
    first = last
    while tokens[first] != 0 and first > last - 60:
        first -= 1
    state, before, opening = 0, c.END, True
    for at in range(first + 1, last + 1):
        flag, kind = flags[tokens[at]], class_of(flags, tokens[at])
        if 0 < flag >> PAIR_SHIFT <= _QUOTES:
            state = _QUOTED if flag & OPENS else (state & _PAST) | _MAIN
            before, opening = c.END, flag & OPENS != 0
            continue
        if kind == c.ADVERB or kind == c.NOT or kind == c.ASIDE or kind == c.MARK:
            continue
        if kind == c.STOP or kind == c.QUESTION:
            state, before, opening = state & _QUOTED, c.END, True
            continue
        state |= _NESTED * _SUBORDINATES[kind] | _FRONTED * (opening and _FRONTS[kind] != 0)
        inverted = state & _ASKING and _IS_AUXILIARY[before] == 1
        pronoun = kind == c.SUBJECT or kind == c.SUBJECT_S or kind == c.THERE
        pronoun |= (kind == c.YOU or kind == c.IT) and not state & _VERB and not _BLOCKS_VERB[before]
        if opening and (kind == c.WH or kind == c.WHICH or _IS_AUXILIARY[kind] == 1):
            state |= _ASKING
        if kind == c.IF or kind == c.BECAUSE:
            state = state & ~(_VERB | _SUBJECT) | (0 if state & _MAIN and not opening else _PENDING)
        elif (kind == c.WHICH or kind == c.THAT or kind == c.WH) and not opening and not _BLOCKS_VERB[before]:
            state = state & ~(_VERB | _SUBJECT) | (0 if state & (_VERB | _MAIN) else _RELATIVE)
        elif (pronoun and not inverted) or _IS_AUXILIARY[kind] == 2:
            # A second subject starts the main clause that a first one has waited for.
            state &= ~(_VERB | _THIRD | (_PENDING if state & _VERB else 0))
            state |= _SUBJECT | _THIRD * _IS_THIRD[kind]
        if _is_finite(kind, before, state & _SUBJECT != 0 and before != c.THERE):
            if state & _VERB:
                state &= ~(_RELATIVE | (_PENDING if before != c.AND else 0))
            state = state & ~(_SUBJECT | _PAST) | _VERB | _PAST * _IS_PAST[kind] | _THIRD * _IS_THIRD[kind]
            state |= 0 if state & (_PENDING | _RELATIVE) else _MAIN
        opening = kind == c.BUT or (opening and (kind == c.AND or kind == c.PAUSE))
        if kind == c.BUT:
            state &= ~(_VERB | _SUBJECT)
        before = kind
    return state


@kernel
def _outlook(flags: np.ndarray, tokens: np.ndarray, last: int) -> int:
    """What first happens after tokens[last] that leans on what went before, and the class that shows it."""
    before, joined = class_of(flags, tokens[last]), False
    joined = before == c.AND or before == c.PAUSE or before == c.BUT
    for at in range(last + 1, last + 30):
        kind = class_of(flags, tokens[at])
        if kind == c.END or kind == c.STOP or kind == c.QUESTION:
            break
        if kind == c.IF or kind == c.BECAUSE or kind == c.WHICH or kind == c.WH or kind == c.THAT:
            return _NEW_CLAUSE
        adjacent = before == c.AND or before == c.PAUSE or before == c.BUT
        if kind == c.SUBJECT or kind == c.SUBJECT_S or _IS_AUXILIARY[kind] == 2:
            return _JOINED if joined else _NEW_SUBJECT
        if _is_finite(kind, before, False):
            return (_JOINED_VERB if adjacent else _JOINED if joined else _OWN_VERB) | kind << 3
        if kind == c.ING and adjacent:
            return _JOINED_ING
        joined |= kind == c.AND or kind == c.PAUSE or kind == c.BUT
        if kind != c.ADVERB and kind != c.NOT:
            before = kind
    return _NOTHING


@kernel
def _difference(flags: np.ndarray, one: int, other: int) -> float:
    """From 0 for the same token to 1 for tokens that cannot stand in the same place."""
    own, theirs = class_of(flags, one), class_of(flags, other)
    if one == other:
        return 0.0
    if own == theirs:
        return 0.25 if own <= c.NAME or own == c.PREPOSITION or own == c.VERB or own == c.PAST else 0.1
    return 0.5 if _GROUP[own] == _GROUP[theirs] != 0 else 1.0


@kernel
def _mismatch(own_state: int, other_state: int, own_outlook: int, other_outlook: int) -> float:
    """The cost of going on from one sentence's state with the rest of the other."""
    cost, differing = 0.0, own_state ^ other_state
    for bit in range(len(_STATE_COSTS)):
        cost += _STATE_COSTS[bit] * (differing >> bit & 1)
    own, other, verb = own_outlook & 7, other_outlook & 7, other_outlook >> 3
    if other in (_OWN_VERB, _JOINED_VERB):  # it takes its subject and tense from the start
        cost += 3.0 * (own != other) + 1.0 * (own_outlook != other_outlook)
        cost += 2.0 * (differing & _PAST != 0) + 1.5 * (differing & _THIRD != 0 and not _IS_PAST[verb])
    elif own == _OWN_VERB:  # the start waits for a verb that never comes
        cost += 3.0
    elif own != other:
        cost += 2.0 if other in (_NEW_SUBJECT, _JOINED_ING) or own == _NEW_SUBJECT else 0.3
    return cost + 1.2 * (differing & _PAST != 0 and other != _NOTHING)


@kernel
def _asks(flags: np.ndarray, tokens: np.ndarray, last: int) -> bool:
    """Whether a question mark follows, in this sentence."""
    for at in range(last + 1, last + 30):
        kind = class_of(flags, tokens[at])
        if kind == c.QUESTION or kind == c.END:
            return kind == c.QUESTION
    return False


@kernel
def crossing_cost(
    flags: np.ndarray,
    start: np.ndarray,
    last: int,
    tokens: np.ndarray,
    own: int,
    other: int,
    shared: int,
    most: float,
) -> float:
    """Of following start[last] with what follows tokens[other]. Its real sentence goes on after tokens[own].

    The last `shared` tokens are the same in both. It may stop counting at `most`.
    """
    subject = verb = fresh = False  # whether the overlap holds a subject, a verb, and a new clause's start
    kind = group = 0
    for at in range(other - shared + 1, other + 1):
        joined, kind = kind == c.AND or kind == c.BUT or kind == c.PAUSE, class_of(flags, tokens[at])
        group = _GROUP[kind]
        subject, verb = subject or group == _SUBJECTS, verb or _SUBJECTS < group <= _VERBS
        fresh |= (joined and group == _SUBJECTS) or kind == c.STOP or kind == c.QUESTION
    if _JOINS[kind] and _opens_clause(flags, tokens[own + 1]) and _opens_clause(flags, tokens[other + 1]):
        subject = fresh = True
    cost = 1.3 * (not subject) + 1.5 * (not verb) + 3.2 * (not fresh)
    cost += 0.9 * (group == _ADVERBS) + 0.5 * (group == _NOUNS) + 0.7 * (_SUBJECTS < group <= _VERBS)
    cost += 1.3 * (kind == c.PREPOSITION or kind == c.OF or kind == c.TO)
    cost += 1.2 * (flags[tokens[other - shared + 1]] & WORD)
    after = _difference(flags, tokens[own + 1], tokens[other + 1])
    cost += 1.3 * after
    if tokens[other - shared + 1] != 0:
        before = _difference(flags, start[last - shared], tokens[other - shared])
        cost += (0.6 + 4.0 / (shared + 1) + 2.0 * after) * before
    if cost >= most:
        return cost
    state, asked = _state_after(flags, start, last), _asks(flags, tokens, own)
    cost += 2.6 * (state & _ASKING != 0) + 3.0 * (state & _NESTED != 0) + 1.3 * (state & _FRONTED != 0)
    cost += 5.3 * (not state & _MAIN) + (3.5 * (not asked) if _asks(flags, tokens, other) else 1.5 * asked)
    if cost >= most:
        return cost
    outlooks = _outlook(flags, tokens, own), _outlook(flags, tokens, other)
    cost += 1.7 * (outlooks[0] & 7 != outlooks[1] & 7) + 1.0 * (outlooks[0] & 7 == _OWN_VERB)
    return cost + 0.7 * _mismatch(state, _state_after(flags, tokens, other), *outlooks)


@kernel
def start_cost(flags: np.ndarray, start: np.ndarray, last: int, tokens: np.ndarray, other: int) -> float:
    """Of following given words, which end at start[last], with what follows tokens[other]."""
    outlook = _outlook(flags, tokens, other)
    return 0.7 * _mismatch(
        _state_after(flags, start, last), _state_after(flags, tokens, other), outlook, outlook
    )


@kernel
def flaws(flags: np.ndarray, tokens: np.ndarray, first: int, end: int) -> int:
    """Signs that tokens[first:end] are pasted matter, or stop short."""
    code = numbers = marks = 0
    for at in range(first, end):
        kind = class_of(flags, tokens[at])
        code, numbers = code + (kind == c.CODE), numbers + (kind == c.NUMBER)
        marks += kind == c.MARK and not 0 < flags[tokens[at]] >> PAIR_SHIFT <= _QUOTES
    state = _state_after(flags, tokens, end - 1)
    unfinished = state & (_PENDING | _RELATIVE) != 0 or _DANGLES[class_of(flags, tokens[end - 1])] != 0
    return code + (numbers + marks) // 2 + int(unfinished)


@brief_kernel
def question_type(flags: np.ndarray, tokens: np.ndarray, start: int) -> int:
    """0 for a remark, 1 for a question that yes or no can answer, or else OPEN_QUESTION.

    Unknown tokens are below 0.
    """
    found, opening = 0, True
    for at in range(start, start + 40):
        kind = class_of(flags, tokens[at]) if tokens[at] >= 0 else c.OTHER
        if kind == c.END:
            break
        if opening and (kind == c.WH or kind == c.WHICH):
            return OPEN_QUESTION
        found |= kind == c.QUESTION or (opening and _IS_AUXILIARY[kind] == 1)
        opening = opening and (kind == c.ASIDE or kind == c.BUT or kind == c.AND or kind == c.PAUSE)
    return found
