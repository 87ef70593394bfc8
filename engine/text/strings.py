"""A set of numbered strings, kept in three arrays instead of one Python object a string."""

import secrets
from typing import NamedTuple

import numpy as np

from engine.arrays import with_room
from engine.jit import brief_kernel, kernel

# Unknown to users, so that no text can be made to collide.
_SALT = secrets.randbits(62)


@brief_kernel
def _slot(
    blob: np.ndarray,
    offsets: np.ndarray,
    slots: np.ndarray,
    salt: int,
    data: np.ndarray,
    start: int,
    end: int,
) -> int:
    """The slot that holds data[start:end], or the empty one where it belongs."""
    code = np.uint64(salt)
    for at in range(start, end):
        code = (code ^ np.uint64(data[at])) * np.uint64(0x9E3779B97F4A7C15)
        code ^= code >> np.uint64(32)
    slot = np.int64(code & np.uint64(len(slots) - 1))
    while slots[slot] >= 0:
        own = offsets[slots[slot]]
        if offsets[slots[slot] + 1] - own == end - start:
            same = 0
            while same < end - start and blob[own + same] == data[start + same]:
                same += 1
            if same == end - start:
                break
        slot = (slot + 1) & (len(slots) - 1)
    return int(slot)


class Table(NamedTuple):
    """A `Strings`, as kernels take it."""

    blob: np.ndarray
    offsets: np.ndarray
    slots: np.ndarray
    salt: int


@kernel
def translate(source: Table, number: int, target: Table) -> int:
    """The number that a string of one table has in another, or -1."""
    start, end = int(source.offsets[number]), int(source.offsets[number + 1])
    return int(
        target.slots[_slot(target.blob, target.offsets, target.slots, target.salt, source.blob, start, end)]
    )


@kernel
def _rehash(blob: np.ndarray, offsets: np.ndarray, slots: np.ndarray, salt: int, count: int) -> None:
    for number in range(count):
        start, end = int(offsets[number]), int(offsets[number + 1])
        slots[_slot(blob, offsets, slots, salt, blob, start, end)] = number


@kernel
def _intern(
    blob: np.ndarray,
    offsets: np.ndarray,
    slots: np.ndarray,
    salt: int,
    count: int,
    data: np.ndarray,
    starts: np.ndarray,
    ends: np.ndarray,
    numbers: np.ndarray,
    done: int,
) -> tuple[int, int]:
    """Numbers the spans from `done` on, until an array is full. Returns the new `done` and `count`."""
    while done < len(starts):
        start, end = starts[done], ends[done]
        slot = _slot(blob, offsets, slots, salt, data, start, end)
        if slots[slot] < 0:
            used = offsets[count]
            if 3 * count >= 2 * len(slots) or count + 1 >= len(offsets) or used + end - start > len(blob):
                break
            for at in range(end - start):
                blob[used + at] = data[start + at]
            offsets[count + 1] = used + end - start
            slots[slot] = count
            count += 1
        numbers[done] = slots[slot]
        done += 1
    return done, count


@kernel
def _gather(blob: np.ndarray, offsets: np.ndarray, numbers: np.ndarray, out: np.ndarray) -> None:
    used = 0
    for number in numbers:
        for at in range(offsets[number], offsets[number + 1]):
            out[used] = blob[at]
            used += 1
        out[used] = 10
        used += 1


def joined(parts: list[bytes]) -> tuple[np.ndarray, np.ndarray]:
    """The parts' bytes in one array, and where each part ends."""
    ends = np.cumsum(np.fromiter(map(len, parts), np.int64, len(parts)))
    return np.frombuffer(bytearray().join(parts), np.uint8), ends


class Strings:
    """String 0 is the empty one. No string holds a line break."""

    def __init__(
        self, blob: np.ndarray | None = None, offsets: np.ndarray | None = None, count: int = 1
    ) -> None:
        self.blob = np.zeros(1024, np.uint8) if blob is None else blob
        self.offsets = np.zeros(256, np.int32) if offsets is None else offsets
        self.count = count
        self._make_slots()

    @property
    def table(self) -> Table:
        return Table(self.blob, self.offsets, self.slots, _SALT)

    def _make_slots(self) -> None:
        self.slots = np.full(max(256, 1 << (self.count * 3 // 2 + 2).bit_length()), -1, np.int32)
        _rehash(self.blob, self.offsets, self.slots, _SALT, self.count)

    def add_spans(self, data: np.ndarray, starts: np.ndarray, ends: np.ndarray) -> np.ndarray:
        numbers = np.empty(len(starts), np.int32)
        done = 0
        while True:
            done, self.count = _intern(
                self.blob, self.offsets, self.slots, _SALT, self.count, data, starts, ends, numbers, done
            )
            if done == len(starts):
                return numbers
            self.blob = with_room(self.blob, self.offsets[self.count] + ends[done] - starts[done])
            self.offsets = with_room(self.offsets, self.count + 2)
            if 3 * self.count >= 2 * len(self.slots):
                self._make_slots()

    def add(self, strings: list[str]) -> np.ndarray:
        data = np.frombuffer(bytearray("\n".join([*strings, ""]).encode()), np.uint8)
        ends = np.flatnonzero(data == 10)
        return self.add_spans(data, np.concatenate(([0], ends + 1))[:-1], ends)

    def find(self, string: str) -> int:
        """The string's number, or -1."""
        data = np.frombuffer(bytearray(string.encode(errors="replace")), np.uint8)
        return int(self.slots[_slot(self.blob, self.offsets, self.slots, _SALT, data, 0, len(data))])

    def __getitem__(self, number: int) -> str:
        return self.blob[self.offsets[number] : self.offsets[number + 1]].tobytes().decode()

    def take(self, numbers: np.ndarray) -> list[str]:
        out = np.empty(int((self.offsets[numbers + 1] - self.offsets[numbers] + 1).sum()), np.uint8)
        _gather(self.blob, self.offsets, numbers.astype(np.int64, copy=False), out)
        return out.tobytes().decode().split("\n")[:-1]
