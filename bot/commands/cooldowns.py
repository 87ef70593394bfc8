"""How often one member may ask."""

from collections.abc import Hashable

from discord.ext import commands

from bot.recent import Recent
from bot.services.failures import TooSoon

# Unless a channel sets a cooldown, a member gets this many commands in this many seconds.
BURST, BURST_SECONDS = 5, 10


class Cooldowns:
    """One for all commands. discord.py's own mapping is for one, and scans every asker at each use."""

    def __init__(self) -> None:
        self._buckets: Recent[Hashable, tuple[commands.Cooldown, bool]] = Recent(10_000)

    def take(self, asker: Hashable, cooldown: float | None, now: float) -> None:
        if cooldown == 0:
            return
        rate, per = (BURST, BURST_SECONDS) if cooldown is None else (1, cooldown)
        bucket, told = self._buckets.get((asker, cooldown)) or (commands.Cooldown(rate, per), False)
        wait = bucket.update_rate_limit(now)
        self._buckets[asker, cooldown] = bucket, bool(wait)
        if wait:
            raise TooSoon(wait, told)
