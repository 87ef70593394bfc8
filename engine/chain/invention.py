"""Makes up words, with a chain over the characters of a text's own."""

from collections.abc import Sequence

import numpy as np

from engine.chain.bans import Bans
from engine.chain.index import Index, draw, find
from engine.chain.suffixes import suffix_array
from engine.chain.view import View
from engine.errors import UserError
from engine.jit import kernel
from engine.text.tokens import LEXICAL, UPPER

_MOST_WORDS, _FEWEST_NAMES = 30_000, 40
_LENGTHS = range(4, 13)  # characters, of a word to learn from or to make
_USUAL_K, _TRIES = 3, 150
_ROOM = 64


class Spellings:
    """An index whose tokens are the characters of the commonest words, or of the names."""

    def __init__(self, view: View, names: bool) -> None:
        flags, counts = view.index.flags, view.counts
        wanted = (flags & LEXICAL != 0) & (counts > 0)
        # A name never starts with a small letter.
        proper = wanted & (flags & UPPER != 0) & (counts[view.index.folds] == 0)
        tokens = np.flatnonzero(proper if names and proper.sum() >= _FEWEST_NAMES else wanted)
        tokens = tokens[np.argsort(-counts[tokens], kind="stable")[:_MOST_WORDS]]
        words = sorted(
            {
                word.lower()
                for word in view.vocabulary.strings.take(tokens)
                if len(word) > 2 and word.isalpha()
            }
        )
        self.letters = sorted({"\0", *"".join(words)})
        codes = np.frombuffer("\0".join(["", *words, ""]).encode("utf-32-le"), np.uint32)
        text = np.searchsorted(np.array(list(map(ord, self.letters))), codes).astype(np.int32)
        nothing, tables = np.empty(0, np.int32), np.empty((0, 2), np.int32)
        order = suffix_array(text, len(self.letters))[1:]
        self.index = Index(
            text, order, nothing, nothing, np.zeros(1, np.uint8), tables, tables, flags[:0], nothing
        )
        self.nbytes = 2 * text.nbytes


@kernel
def _spell(index: Index, state: np.ndarray, word: np.ndarray, length: int, k: int) -> int:
    """Continue word[:length], which starts with a boundary. Returns where the next one is, or 0."""
    while length < len(word):
        context, at = min(k, length) + 1, -1
        while at < 0 and context > 1:
            context -= 1
            at = draw(index, find(index, word[length - context : length]), state)
        if at < 0:
            break
        word[length] = index.tokens[at + context]
        if word[length] == 0:
            return length
        length += 1
    return 0


def invent(
    view: View, known: Sequence[View], start: str, k: int | None, count: int, bans: Bans, state: np.ndarray
) -> list[str]:
    """Up to `count` words in the style of `view`, which are not in `known`.

    A capital `start` asks for names.
    """
    if len(start) > 20 or not (start.isalpha() or not start):
        raise UserError("Give at most 20 letters to start from, with no space.")
    spellings, found = view.derived(Spellings, start[:1].isupper(), growth=0.1), dict[str, None]()
    if unknown := set(start.lower()) - set(spellings.letters):
        raise UserError(f"No word here has the letter “{min(unknown)}”. Try another start.")
    word = np.zeros(_ROOM, np.int32)
    word[1 : len(start.lower()) + 1] = [spellings.letters.index(letter) for letter in start.lower()]
    for order in range(k or _USUAL_K, 0, -1):  # a high order may only repeat the text
        for _ in range(_TRIES + 10 * count):
            end = _spell(spellings.index, state, word, len(start.lower()) + 1, order)
            text = "".join(spellings.letters[letter] for letter in word[1 : max(end, 1)].tolist())
            fits = max(_LENGTHS.start, len(start) + 1) <= len(text) < max(_LENGTHS.stop, len(start) + 6)
            if fits and not any(each.knows(text) for each in known) and bans.allow(text):
                found[text.capitalize() if start[:1].isupper() else text] = None
                if len(found) == count:
                    return list(found)
    if not found:
        raise UserError("I can make no new word from so few. Train me on more text, or try another start.")
    return list(found)
