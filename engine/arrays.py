"""Arrays that grow at their end, and the memory that they lie in."""

import mmap
from collections.abc import Collection, Iterable
from itertools import accumulate
from typing import Any

import numpy as np

Arrays = dict[str, np.ndarray]

_MAPPED = range(1 << 17, 1 << 23)  # bytes; less is not worth a mapping, and more gets one from malloc
_LINE = 64


def _padded(length: int) -> int:
    return length + length // 8 + 16


def with_room(array: np.ndarray, length: int) -> np.ndarray:
    """The array itself if it has `length` items, or else a zero-padded copy with some to spare."""
    if length <= len(array):
        return array
    grown = np.zeros(_padded(length), array.dtype)
    grown[: len(array)] = array
    return grown


def in_one_mapping(arrays: Arrays, growing: Collection[str]) -> Arrays:
    """On Linux, copies in one mapping of their own, with the `growing` ones padded as by `with_room`.

    A mapping goes back to the system whole. On the heap, arrays that keep coming and going leave holes,
    and the process grows although what it holds does not.
    """
    lengths = [_padded(len(array)) if name in growing else len(array) for name, array in arrays.items()]
    sizes = [length * array.itemsize for length, array in zip(lengths, arrays.values(), strict=True)]
    *offsets, total = accumulate((size + -size % _LINE for size in sizes), initial=0)
    if total not in _MAPPED or not hasattr(mmap, "MAP_POPULATE"):
        return arrays
    block, copies = mmap.mmap(-1, total, mmap.MAP_PRIVATE | mmap.MAP_POPULATE), {}
    for (name, array), length, offset in zip(arrays.items(), lengths, offsets, strict=True):
        copy = copies[name] = np.ndarray(length, array.dtype, block, offset)
        copy[: len(array)] = array
    return copies


def bytes_held(arrays: Iterable[np.ndarray]) -> int:
    """Of all the memory that these arrays keep alive."""
    sizes = {}
    owner: Any
    for owner in arrays:
        while getattr(owner, "base", None) is not None:
            owner = owner.base
        sizes[id(owner)] = memoryview(owner).nbytes
    return sum(sizes.values())


def spans(starts: np.ndarray, ends: np.ndarray) -> np.ndarray:
    """All the positions of several ranges, as one int32 array."""
    lengths = ends - starts
    shifts = np.repeat((starts - (np.cumsum(lengths) - lengths)).astype(np.int32), lengths)
    shifts += np.arange(len(shifts), dtype=np.int32)
    return shifts
