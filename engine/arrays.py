"""Arrays that grow at their end, and the memory that they lie in."""

import mmap
from collections.abc import Collection, Iterable, Sequence
from itertools import accumulate
from typing import Any

import numpy as np

Arrays = dict[str, np.ndarray]
Layout = Sequence[tuple[str, str, int]]  # each array's name, type and length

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


def empty_arrays(layout: Layout) -> Arrays:
    return {name: np.empty(length, dtype) for name, dtype, length in layout}


class PaddedArrays(Arrays):
    """Zeroed arrays, each the start of one in `whole`, where the `growing` ones are padded as by `with_room`.

    On Linux, middling ones share a mapping of their own, which goes back to the system whole. On the heap,
    arrays that keep coming and going leave holes, and the process grows although what it holds does not.
    """

    def __init__(self, layout: Layout, growing: Collection[str]) -> None:
        padded = [(name, kind, _padded(count) if name in growing else count) for name, kind, count in layout]
        sizes = [length * np.dtype(kind).itemsize for _, kind, length in padded]
        *offsets, total = accumulate((size + -size % _LINE for size in sizes), initial=0)
        if total in _MAPPED and hasattr(mmap, "MAP_POPULATE"):
            block, places = (
                mmap.mmap(-1, total, mmap.MAP_PRIVATE | mmap.MAP_POPULATE),
                zip(padded, offsets, strict=True),
            )
            self.whole = {name: np.ndarray(length, kind, block, at) for (name, kind, length), at in places}
        else:
            self.whole = {name: np.zeros(length, kind) for name, kind, length in padded}
        super().__init__({name: self.whole[name][:length] for name, _, length in layout})


def with_padding(arrays: Arrays, growing: Collection[str]) -> Arrays:
    """The arrays as a `PaddedArrays` holds them, unless they are so large that a copy would cost more."""
    if not isinstance(arrays, PaddedArrays):
        if sum(array.nbytes for array in arrays.values()) not in _MAPPED:
            return arrays
        arrays = moved_to_padding(dict(arrays), growing)
    return arrays.whole


def moved_to_padding(arrays: Arrays, growing: Collection[str]) -> PaddedArrays:
    """Empties `arrays` as it goes, so that only one is held twice."""
    copies = PaddedArrays([(name, array.dtype.str, len(array)) for name, array in arrays.items()], growing)
    for name, copy in copies.items():
        copy[:] = arrays.pop(name)
    return copies


def bytes_held(arrays: Iterable[np.ndarray]) -> int:
    """Of all the memory that these arrays keep alive."""
    sizes = {}
    owner: Any
    for owner in arrays:
        while getattr(owner, "base", None) is not None:
            owner = owner.base
        owner = owner.obj if isinstance(owner, memoryview) else owner
        sizes[id(owner)] = memoryview(owner).nbytes
    return sum(sizes.values())


def spans(starts: np.ndarray, ends: np.ndarray) -> np.ndarray:
    """All the positions of several ranges, as one int32 array."""
    lengths = ends - starts
    shifts = np.repeat((starts - (np.cumsum(lengths) - lengths)).astype(np.int32), lengths)
    shifts += np.arange(len(shifts), dtype=np.int32)
    return shifts
