"""A chain in memory, and how it shows what has been heard but is not stored yet."""

import time
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any

import numpy as np

from engine.arrays import Arrays
from engine.chain.batch import Batch
from engine.chain.chain import Chain
from engine.chain.generator import blank_memory
from engine.messages import Kind
from engine.store.events import Plan

if TYPE_CHECKING:
    from engine.vectors.model import Vectors

_Row = tuple[int, int, int, bytes]  # one message of a `Batch`


@dataclass
class Loaded:
    """A chain and what has been derived from it."""

    chain: Chain
    state: Any  # the row of `chains` that it shows; None for the sample
    unsaved: Arrays | None = None  # a fresh build that the store lacks
    built_version: int = 0
    built_at: float = field(default_factory=time.monotonic)
    overlaid: bool = False  # this query sees what is not stored yet
    said: np.ndarray = field(default_factory=blank_memory)
    vectors: tuple[int, Vectors] | None = None  # with their stamp
    _ahead: list[_Row] = field(default_factory=list)  # the chain's last messages, which `state` lacks

    @property
    def nbytes(self) -> int:
        return self.chain.memory([self.said, *(self.unsaved or {}).values()]) + (
            self.vectors[1].nbytes if self.vectors else 0
        )

    def withdraw(self) -> None:
        """Leaves the chain with stored messages alone."""
        if self._ahead:
            self.chain.remove(key for key, *_ in self._ahead)
            self._ahead = []

    def unseen(self, stored: Batch) -> Batch:
        """What the chain still needs of messages that have just been stored."""
        if not self._ahead:
            return stored
        count = min(len(self._ahead), len(stored.keys))
        if self._ahead[:count] != list(zip(*(column[:count] for column in stored[:4]), strict=True)):
            self.withdraw()
            return stored
        del self._ahead[:count]
        return Batch._make(column[count:] for column in stored)

    @contextmanager
    def showing(self, plan: Plan) -> Iterator[None]:
        """The chain as it will be once the plan is stored.

        New messages stay in it afterwards, because they are nearly always stored just so, a moment later.
        Edits and deletions are undone.
        """
        rows = [
            (each.id, each.author, int(Kind.CHAT), each.text.encode()) for each in plan.fresh if each.text
        ]
        self.overlaid = bool(plan.stale or plan.fresh or plan.tombstones)
        if rows[: len(self._ahead)] != self._ahead:
            self.withdraw()
        later = rows[len(self._ahead) :]
        # The chain may hold a message that was stored while the plan was made.
        if plan.stale or plan.tombstones or (later and len(self.chain.find(key for key, *_ in later))):
            self.withdraw()
            with self._for_now(plan, rows):
                yield
            return
        self._add(later)
        self._ahead = rows
        yield

    def _add(self, rows: list[_Row]) -> np.ndarray:
        if not rows:
            return np.empty(0, np.int64)
        return self.chain.add(Batch(*map(list, zip(*rows, strict=True))))

    @contextmanager
    def _for_now(self, plan: Plan, rows: list[_Row]) -> Iterator[None]:
        chain = self.chain
        hidden = chain.remove(
            [
                *(row.discord_id for row in plan.stale),
                *(event.id for event in plan.fresh),
                *(key for _, key in plan.tombstones),
            ]
        )
        shown = self._add(rows)
        try:
            yield
        finally:
            chain.set_present(shown, False)
            chain.set_present(hidden, True)
