"""Sorts a token array's suffixes by induced sorting (SA-IS; Nong, Zhang and Chan, 2009).

Byte-oriented libraries need 20 bytes a token once a vocabulary passes 65,536 words. This needs about 8,
and its time is linear however repetitive the text is.
"""

import numpy as np

from engine.chain.prefetch import fetch_ahead
from engine.jit import kernel


@kernel
def _classify(text: np.ndarray, rising: np.ndarray, buckets: np.ndarray) -> int:
    """Marks the suffixes that sort before their successor, sizes the buckets, and counts the valleys."""
    valleys = 0
    rising[len(text) - 1] = False
    buckets[text[len(text) - 1] + 1] += 1
    for at in range(len(text) - 2, -1, -1):
        buckets[text[at] + 1] += 1
        rising[at] = (text[at] < text[at + 1]) | ((text[at] == text[at + 1]) & rising[at + 1])
        valleys += rising[at + 1] & ~rising[at]
    for symbol in range(1, len(buckets)):
        buckets[symbol] += buckets[symbol - 1]
    return valleys


@kernel
def _find_valleys(rising: np.ndarray, valleys: np.ndarray) -> None:
    count = 0
    for at in range(1, len(rising)):
        if count < len(valleys):
            valleys[count] = at
        count += rising[at] & ~rising[at - 1]


@kernel
def _induce(
    text: np.ndarray, buckets: np.ndarray, cursors: np.ndarray, valleys: np.ndarray, order: np.ndarray
) -> None:
    """Derives the order of all suffixes from that of the valleys.

    An entry is stored complemented while the suffix before it is a rising one, which the first pass skips
    and the second places.
    """
    for rank in range(len(order)):
        order[rank] = 0
    for symbol in range(len(cursors)):
        cursors[symbol] = buckets[symbol + 1]
    for place in range(len(valleys) - 1, -1, -1):
        cursors[text[valleys[place]]] -= 1
        order[cursors[text[valleys[place]]]] = valleys[place]
    for symbol in range(len(cursors)):
        cursors[symbol] = buckets[symbol]
    for rank in range(-1, len(order)):
        fetch_ahead(text, order, rank, 1)
        at = (order[rank] if rank >= 0 else len(text)) - 1
        if at >= 0:
            symbol = text[at]
            order[cursors[symbol]] = ~at if at > 0 and text[at - 1] < symbol else at
            cursors[symbol] += 1
    for symbol in range(len(cursors)):
        cursors[symbol] = buckets[symbol + 1]
    for rank in range(len(order) - 1, -1, -1):
        fetch_ahead(text, order, rank, -1)
        if order[rank] < 0:
            order[rank] = ~order[rank]
            at = order[rank] - 1
            symbol = text[at]
            cursors[symbol] -= 1
            order[cursors[symbol]] = ~at if at > 0 and text[at - 1] <= symbol else at


@kernel
def _name(
    text: np.ndarray, rising: np.ndarray, valleys: np.ndarray, order: np.ndarray, names: np.ndarray
) -> int:
    """Numbers the stretches from each valley to the next by rank, and returns how many differ."""
    count = 0
    for at in order:
        order[count] = at
        count += (at > 0) & rising[at] & ~rising[max(at - 1, 0)]
    # Valleys lie at least two apart, so the rest of `order` has a cell for each.
    cells = order[count:]
    for place in range(count):
        following = valleys[place + 1] if place + 1 < count else valleys[place]
        cells[valleys[place] >> 1] = following - valleys[place]
    name, previous, previous_length = -1, 0, -1
    for rank, at in enumerate(order[:count]):
        fetch_ahead(text, order, rank, 1)
        length, same = cells[at >> 1], 0
        if length == previous_length:
            while same <= length and text[at + same] == text[previous + same]:
                same += 1
        name += same <= length
        cells[at >> 1] = name
        previous, previous_length = at, length
    for place in range(count):
        names[place] = cells[valleys[place] >> 1]
    return name + 1


def suffix_array(text: np.ndarray, symbols: int) -> np.ndarray:
    order = np.empty(len(text), np.int32)
    if len(text):
        _sort(text, symbols, order)
    return order


def _sort(text: np.ndarray, symbols: int, order: np.ndarray) -> None:
    rising, buckets = np.empty(len(text), np.bool_), np.zeros(symbols + 1, np.int32)
    valleys = np.empty(_classify(text, rising, buckets), np.int32)
    _find_valleys(rising, valleys)
    cursors = np.empty(symbols, np.int32)
    _induce(text, buckets, cursors, valleys, order)
    if len(valleys) > 1:
        names = np.empty(len(valleys), np.int32)
        distinct = _name(text, rising, valleys, order, names)
        del rising
        ranked = order[: len(valleys)]
        if distinct < len(valleys):
            _sort(names, distinct, ranked)
            _pick(valleys, ranked, names)
        else:
            names[:] = ranked
        _induce(text, buckets, cursors, names, order)


@kernel
def _pick(values: np.ndarray, places: np.ndarray, out: np.ndarray) -> None:
    # Fancy indexing would first copy `places` to 64 bits.
    for at, place in enumerate(places):
        out[at] = values[place]
