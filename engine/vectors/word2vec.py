"""Trains word vectors on a chain's tokens, on several threads that share the weights without locks."""

import math
import threading
from collections.abc import Callable, Iterator

import numpy as np

from engine.errors import CancelledError, UserError
from engine.vectors.kernels import learn_windows, thin
from engine.vectors.model import Vectors
from engine.vectors.plan import DEFAULT_VOCABULARY, Plan, make_plan
from engine.vectors.recipe import Recipe
from engine.vectors.simd import LANES
from engine.vectors.vocabulary import Vocabulary, choose_vocabulary

_PASSAGE = 500  # tokens that stay together when the text is shuffled
_BATCH_WORK = 300_000_000  # multiplications between two looks at the stop signal
_TURNS = 12  # of the threads' shares of the noise, in an epoch
_POLL_SECONDS = 0.05
_REPORT_EVERY = 4  # polls

_Batch = tuple[np.ndarray, float, int, int]


def aligned_zeros(rows: int, dimensions: int) -> np.ndarray:
    """A matrix whose rows fill whole cache lines. Columns past `dimensions` stay zero in training."""
    width = math.ceil(dimensions / LANES) * LANES
    memory = np.zeros(rows * width + LANES, np.float32)
    start = -memory.ctypes.data // memory.itemsize % LANES
    return memory[start : start + rows * width].reshape(rows, width)


class _Run:
    """The weights, and the work that is left to do on them."""

    def __init__(self, tokens: np.ndarray, vocabulary: Vocabulary, plan: Plan, seed: int | None) -> None:
        self.tokens, self.rows, self.plan = tokens, vocabulary.rows, plan
        self.random = np.random.default_rng(seed)
        size = len(vocabulary.counts)
        # Row -1, a token that is no word, lands on the appended zero.
        self.keep = np.append(vocabulary.keep_chances(plan.sample), 0).astype(np.float32)[self.rows]

        self.inputs = aligned_zeros(size, plan.dimensions)
        self.outputs = aligned_zeros(size, plan.dimensions)
        self.random.random(dtype=np.float32, out=self.inputs)
        self.inputs -= 0.5
        self.inputs *= 2 / plan.dimensions
        self.inputs[:, plan.dimensions :] = 0

        # A batch learns at one rate, so even a small corpus is cut into many.
        work = (plan.window + 1) * (plan.negatives + 1) * self.inputs.shape[1] * 3
        batch = min(_BATCH_WORK // work, len(tokens) // 20, 20_000)
        self.passage = min(_PASSAGE, max(batch, 4 * plan.window))
        self.passages = max(batch // self.passage, 1)
        self.batch = self.passage * self.passages
        length = max(max(20 * size, 1 << 19) // plan.threads, 2 * self.batch * plan.negatives)
        self.noise = vocabulary.noise(plan.threads, length, self.random)

        self.done = 0.0
        self.halt = threading.Event()
        self.failure: BaseException | None = None
        self._turn = threading.Lock()

    def schedule(self) -> Iterator[_Batch]:
        """Each batch's passages, learning rate, seed and place in the noise."""
        starts = np.arange(0, len(self.tokens), self.passage)
        for epoch in range(self.plan.epochs):
            # In their own order, the last book or the last month of chat would outweigh the rest.
            order = self.random.permutation(starts)
            for first in range(0, len(order), self.passages):
                self.done = (epoch + first / len(order)) / self.plan.epochs
                seed = int(self.random.integers(2**63))
                offset = seed % (self.noise.shape[1] - self.batch * self.plan.negatives)
                yield order[first : first + self.passages], self.plan.rate * (1 - self.done), seed, offset

    def work(self, batches: Iterator[_Batch], thread: int) -> None:
        try:
            self._learn_batches(batches, thread)
        except BaseException as error:
            self.failure = error
            self.halt.set()

    def _learn_batches(self, batches: Iterator[_Batch], thread: int) -> None:
        plan = self.plan
        words, reaches = np.empty((2, self.batch), np.int32)
        context = np.empty(2 * plan.window + 1, np.int32)
        targets = np.empty(plan.negatives + 1, np.int32)
        mean = aligned_zeros(2, plan.dimensions)
        while not self.halt.is_set():
            with self._turn:
                batch = next(batches, None)
            if batch is None:
                return
            starts, rate, seed, offset = batch
            count = thin(
                self.tokens, starts, self.passage, self.rows, self.keep, plan.window, seed, words, reaches
            )
            # Threads that write the same noise words mostly wait for each other's caches. So each has its own
            # share of them, and the shares go round.
            noise = self.noise[(thread + int(self.done * plan.epochs * _TURNS)) % plan.threads]
            learn_windows(
                self.inputs, self.outputs, words[:count], reaches, plan.window, noise[offset:],
                plan.negatives, rate, plan.cbow, context, targets, mean,
            )  # fmt: skip


def _check(stop: threading.Event | None) -> None:
    if stop is not None and stop.is_set():
        raise CancelledError("Training was cancelled.")


def _supervise(run: _Run, progress: Callable[[float], None] | None, stop: threading.Event | None) -> None:
    batches = run.schedule()
    workers = [
        threading.Thread(target=run.work, args=(batches, thread), name="vectors", daemon=True)
        for thread in range(run.plan.threads)
    ]
    polls = 0
    try:
        for worker in workers:
            worker.start()
        for worker in workers:
            while worker.is_alive():
                if progress and polls % _REPORT_EVERY == 0:
                    progress(run.done)
                polls += 1
                worker.join(_POLL_SECONDS)
                _check(stop)
    finally:
        # Nothing waits for the workers here: on the first run they may be compiling for some seconds.
        run.halt.set()
    if run.failure:
        raise run.failure


def _to_unit_length(matrix: np.ndarray) -> None:
    matrix /= np.sqrt(np.einsum("ij,ij->i", matrix, matrix))[:, None]


def _directions(weights: np.ndarray) -> np.ndarray:
    matrix = np.ascontiguousarray(weights)
    _to_unit_length(matrix)
    # Training pushes all words the same way, away from the noise. Left in, that inflates every cosine.
    matrix -= matrix.mean(axis=0)
    _to_unit_length(matrix)
    return matrix


def train(
    tokens: np.ndarray,
    labels: list[str],
    recipe: Recipe,
    progress: Callable[[float], None] | None = None,
    stop: threading.Event | None = None,
) -> Vectors:
    """Learn a vector for each common word. labels[token] is its word, or "" if it is none.

    Blocks until done, calling `progress` with the fraction done. Raises CancelledError once `stop` is set.
    """
    vocabulary = choose_vocabulary(tokens, labels, recipe.vocabulary or DEFAULT_VOCABULARY)
    _check(stop)
    plan = make_plan(recipe, int(vocabulary.counts[:-1].sum()))
    try:
        run = _Run(tokens, vocabulary, plan, recipe.seed)
    except MemoryError:
        raise UserError(
            "There is not enough memory. Ask for fewer dimensions or a smaller vocabulary."
        ) from None
    _supervise(run, progress, stop)
    weights = run.inputs[:-1, : plan.dimensions]
    del run  # frees the output weights before anything is copied
    vectors = Vectors(vocabulary.words, _directions(weights))
    if progress:
        progress(1.0)
    return vectors
