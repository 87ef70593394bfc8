"""What a loaded chain remembers between requests."""

import threading
from collections.abc import Hashable
from typing import Any

import numpy as np


class Memory:
    """What a voice has said lately, as hashes, so that it can avoid repeating itself."""

    def __init__(self) -> None:
        self.marks = np.zeros((2, 16384), np.uint8)  # of some 4,000 sentences, and as many phrases
        self.replies: list[int] = []
        self.nbytes = self.marks.nbytes


class Memo:
    """What has been derived from a selection of messages. It outlives changes to them, but not a rebuild."""

    def __init__(self) -> None:
        self.erasures = 0  # grows whenever text stops counting
        self.lock = threading.RLock()
        self.survey: tuple[np.ndarray, np.ndarray] | None = None  # of `main`, if its build made one
        self.values: dict[Hashable, Any] = {}  # an `nbytes` of theirs counts towards the chain's memory
        self.stamps: dict[Hashable, tuple[int, int]] = {}  # the erasures and the size, when each was made

    @property
    def nbytes(self) -> int:
        return sum(getattr(value, "nbytes", 0) for value in list(self.values.values()))

    def __getstate__(self) -> dict[str, Any]:
        """Only the values that are arrays, as a spill file frees no other memory."""
        kept = {key: value for key, value in self.values.items() if isinstance(value, np.ndarray | Memory)}
        stamps = {key: stamp for key, stamp in self.stamps.items() if key in kept}
        return {"erasures": self.erasures, "survey": self.survey, "values": kept, "stamps": stamps}

    def __setstate__(self, state: dict[str, Any]) -> None:
        vars(self).update(state, lock=threading.RLock())
