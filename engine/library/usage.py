"""How much each chain has been used lately, which decides the ones that stay in memory."""

import math
from time import monotonic

from engine.keys import ChainKey

# Under heavy traffic this ranks chains by how often they are used, and under light, by how recently.
_FADING = 120.0  # seconds after which a use counts for 1/e
_FORGOTTEN = 5  # such spans


class Usage:
    def __init__(self) -> None:
        # The log of the sum of exp(time / _FADING) over the uses, which needs no update as time passes.
        self._scores: dict[ChainKey, float] = {}
        self._swept = -math.inf

    def note(self, key: ChainKey) -> None:
        now = monotonic() / _FADING
        self._scores[key] = now + math.log1p(math.exp(self._scores.get(key, -math.inf) - now))
        if now > self._swept + 1:
            self._scores = {key: score for key, score in self._scores.items() if score > now - _FORGOTTEN}
            self._swept = now

    def of(self, key: ChainKey) -> float:
        """Minus infinity, if it has not been used for some ten minutes."""
        score = self._scores.get(key, -math.inf)
        return score if score > monotonic() / _FADING - _FORGOTTEN else -math.inf
