"""A chain's tokens, each with its flags and its case-folded form."""

import numpy as np

from engine.arrays import spans, with_room
from engine.text.strings import Strings
from engine.text.tokens import flags_of, fold

BOUNDARY = 0  # the token between two sentences


class Vocabulary:
    """Only ever grows. It holds folded forms and erased words too: the index says which tokens occur."""

    def __init__(self, arrays: dict[str, np.ndarray] | None = None, count: int = 1) -> None:
        self.strings = Strings(arrays["spellings"], arrays["offsets"], count) if arrays else Strings()
        self.flags = arrays["flags"] if arrays else np.zeros(1, np.int32)
        self.folds = arrays["folds"] if arrays else np.zeros(1, np.int32)

    def __len__(self) -> int:
        return self.strings.count

    def add(self, tokens: list[str]) -> np.ndarray:
        known = len(self)
        numbers = self.strings.add(tokens)
        # The first round describes the new tokens, and the next the folded forms that it added.
        while known < len(self):
            fresh = self.strings.take(np.arange(known, len(self)))
            folds = self.strings.add([fold(token) for token in fresh])
            self.flags = with_room(self.flags, len(self))
            self.folds = with_room(self.folds, len(self))
            self.flags[known : known + len(fresh)] = [flags_of(token) for token in fresh]
            self.folds[known : known + len(fresh)] = folds
            known += len(fresh)
        return numbers

    def variants(self, token: str) -> list[int]:
        """The tokens that differ from this one in letter case at most."""
        folded = self.strings.find(fold(token))
        return np.flatnonzero(self.folds == folded).tolist() if folded > 0 else []

    def starting_with(self, prefix: str) -> np.ndarray:
        """The tokens whose folded form starts with this folded prefix."""
        offsets = self.strings.offsets[: len(self) + 1]
        wanted = prefix.encode(errors="replace")
        found = np.flatnonzero(np.diff(offsets) >= len(wanted))
        for place, byte in enumerate(wanted):
            found = found[self.strings.blob[offsets[found] + place] == byte]
        matches = np.zeros(len(self), bool)
        matches[found] = True
        return np.flatnonzero(matches[self.folds[: len(self)]])

    def arrays(self) -> dict[str, np.ndarray]:
        """Views that later additions leave as they are."""
        offsets = self.strings.offsets[: len(self) + 1]
        return {
            "spellings": self.strings.blob[: offsets[-1]],
            "offsets": offsets,
            "flags": self.flags[: len(self)],
            "folds": self.folds[: len(self)],
        }


def compacted(arrays: dict[str, np.ndarray], used: np.ndarray) -> tuple[dict[str, np.ndarray], np.ndarray]:
    """A vocabulary's arrays with only the tokens marked in `used`, and each old token's new number."""
    keep = used.copy()
    keep[BOUNDARY] = True
    while not keep[arrays["folds"][keep]].all():
        keep[arrays["folds"][keep]] = True
    renumber = (np.cumsum(keep) - 1).astype(np.int32)
    starts, ends = arrays["offsets"][:-1][keep], arrays["offsets"][1:][keep]
    kept = {
        "spellings": arrays["spellings"][spans(starts, ends)],
        "offsets": np.concatenate(([0], np.cumsum(ends - starts))).astype(np.int32),
        "flags": arrays["flags"][keep],
        "folds": renumber[arrays["folds"][keep]],
    }
    return kept, renumber
