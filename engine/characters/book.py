"""One file's tokens, numbered afresh so that tables over its words are small."""

import numpy as np

from engine.characters.lexicon import classes_of
from engine.text.tokens import WORD, text_of
from engine.text.vocabulary import BOUNDARY, Vocabulary

MARGIN = 8  # boundaries after the end, so that a look ahead of, or behind, any token is in range


class Book:
    """`words` is by token number. The arrays `tokens`, `flags` and `classes` are by position."""

    def __init__(self, vocabulary: Vocabulary, tokens: np.ndarray, lengths: np.ndarray) -> None:
        tokens = np.append(tokens, np.full(MARGIN, BOUNDARY, np.int32))
        used = np.unique(tokens)
        numbers = np.empty(used[-1] + 1, np.int32)
        numbers[used] = np.arange(len(used))
        self.words = [text_of(token) for token in vocabulary.strings.take(used)]
        self.tokens = numbers[tokens]
        self.flags = vocabulary.flags[tokens]
        self.classes = np.array([classes_of(word) for word in self.words], np.int32)[self.tokens]
        self.folds = np.unique(vocabulary.folds[used], return_inverse=True)[1]  # by token number
        self.paragraphs = np.append(0, np.cumsum(lengths))  # where each starts, and where the last ends
        self.sentences = np.flatnonzero(tokens == BOUNDARY)
        self.words_before = np.append(0, np.cumsum(self.flags & WORD, dtype=np.int32))
        self.word_positions = np.append(
            np.flatnonzero(self.flags & WORD), np.full(MARGIN, len(tokens) - MARGIN)
        )

    def paragraph_at(self, positions: np.ndarray) -> np.ndarray:
        return np.searchsorted(self.paragraphs, positions, "right") - 1

    def sentence_at(self, positions: np.ndarray) -> np.ndarray:
        return np.searchsorted(self.sentences, positions, "right") - 1

    def words_between(self, starts: np.ndarray, ends: np.ndarray) -> np.ndarray:
        return self.words_before[ends] - self.words_before[starts]

    def next_word(self, positions: np.ndarray, skipped: int = 0) -> np.ndarray:
        """The position of the first word from each position on, or of a later or earlier one."""
        return self.word_positions[self.words_before[positions] + skipped]

    def is_a(self, classes: int, positions: np.ndarray) -> np.ndarray:
        return self.classes[positions] & classes != 0

    def has(self, flags: int, positions: np.ndarray) -> np.ndarray:
        return self.flags[positions] & flags != 0

    def within(self, starts: np.ndarray, ends: np.ndarray) -> np.ndarray:
        """By position, whether it lies in one of these ranges, which are in order and apart."""
        edges = np.concatenate(([0], np.column_stack((starts, ends)).ravel(), [len(self.tokens)]))
        return np.repeat(np.arange(len(edges) - 1) % 2 == 1, np.diff(edges))
