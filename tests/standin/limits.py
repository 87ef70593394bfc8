"""Discord's rate limits: 50 requests a second in all, and 5 messages in 5 seconds to one channel."""

import time
from collections import defaultdict
from dataclasses import dataclass

GLOBAL, PER_CHANNEL = (50, 1.0), (5, 5.0)


@dataclass
class Window:
    limit: int
    seconds: float
    used: int = 0
    ends: float = 0.0

    def take(self) -> bool:
        if time.monotonic() >= self.ends:
            self.used, self.ends = 0, time.monotonic() + self.seconds
        self.used += 1
        return self.used <= self.limit

    @property
    def left(self) -> float:
        return max(0.001, self.ends - time.monotonic())


class RateLimits:
    def __init__(self) -> None:
        self._all = Window(*GLOBAL)
        self._channels: dict[str, Window] = defaultdict(lambda: Window(*PER_CHANNEL))
        self.refused = 0

    def check(self, route: str) -> tuple[dict | None, dict[str, str]]:
        """The body of a 429, if the request gets one; and the headers that tell of its route's limit."""
        if "/interactions/" in route or "/webhooks/" in route:
            return None, {}
        sending = route.startswith("POST") and route.endswith("/messages")
        for window in (self._all, self._channels[route]) if sending else (self._all,):
            if not window.take():
                self.refused += 1
                return {
                    "message": "You are being rate limited.",
                    "retry_after": window.left,
                    "global": window is self._all,
                }, {}
        headers = {"Limit": window.limit, "Remaining": window.limit - window.used, "Reset-After": window.left}
        return None, {f"X-RateLimit-{name}": str(value) for name, value in headers.items()} if sending else {}
