"""Limits the work that one request may cause."""

from collections.abc import Iterator

REQUEST_WORK = 400_000  # about a fifth of a second


class Budget:
    """Work that is left, in searches of the index. It is not time, so that seeds repeat.

    Once it is spent, each sentence gets only the few tries that any answer needs.
    """

    __slots__ = ("left",)

    def __init__(self, work: int = REQUEST_WORK) -> None:
        self.left = work

    @property
    def spent(self) -> bool:
        return self.left <= 0

    def shares(self, count: int) -> Iterator[Budget]:
        """Yield a budget for each of several jobs. What one leaves over goes to those after it."""
        for jobs in range(count, 0, -1):
            share = Budget(granted := self.left // jobs)
            yield share
            self.left -= granted - share.left

    def attempts(self, most: int, least: int = 1) -> Iterator[int]:
        """Count the attempts at one job: the `least`, and more while there is work left."""
        for attempt in range(most):
            if attempt >= least and self.spent:
                return
            yield attempt
