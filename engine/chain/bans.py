"""Phrases that must not be said, however they are disguised, and whatever marks lie between their words."""

import functools
import re
import unicodedata
import weakref
from collections import defaultdict
from collections.abc import Iterator
from itertools import chain
from typing import NamedTuple, Self

import numpy as np
import regex

from engine.text.disguises import is_stretching, plain_spelling, readings, squeezed
from engine.text.slurs import slurs
from engine.text.vocabulary import Vocabulary

SHORTEST_PREFIX = 3
_UNSPACED = r"\p{Han}\p{Hiragana}\p{Katakana}\p{Thai}"
_LETTER = rf"[[\p{{L}}\p{{M}}\p{{N}}\p{{Cf}}Ⓐ-ⓩ\U0001f130-\U0001f189\U0001f1e6-\U0001f1ff]--[{_UNSPACED}]]"
_WORD = regex.compile(rf"(?V1)[{_UNSPACED}]|{_LETTER}+")
_LEET_WORD = regex.compile(rf"(?V1)[{_UNSPACED}]|\$?{_LETTER}+(?:[@$!]+{_LETTER}+)*\$*")
_SPELT_OUT = re.compile(r"(?<![^\W_])(?:[^\W_][\W_]{1,3}){2,}[^\W_](?![^\W_])")
_APOSTROPHE = re.compile("['’]")
_MARKS = ".,;:!?…\"'“”‘«»()。！？「」"
_PLAIN_MARKS = ".,;:?\"'()"  # which stand for no letter
_LONGEST_SPELT = 30
_NOTHING = np.empty(0, np.int32)

Span = tuple[int, int]


class BanList(NamedTuple):
    phrases: frozenset[str] = frozenset()
    prefixes: frozenset[str] = frozenset()  # of words
    slurs: bool = False

    def union(self, *others: Self) -> Self:
        phrases, prefixes, slurs = zip(self, *others, strict=True)
        return type(self)(frozenset().union(*phrases), frozenset().union(*prefixes), any(slurs))


def normal_phrase(phrase: str) -> str:
    """Without the marks around its words, unless it is nothing else."""
    words = unicodedata.normalize("NFC", phrase).replace("’", "'").casefold().split()
    return " ".join(filter(None, (word.strip(_MARKS) for word in words))) or " ".join(words)


def is_prefix(text: str) -> bool:
    """Whether words can be banned for starting so."""
    return len(text) >= SHORTEST_PREFIX and _WORD.fullmatch(text) is not None


def _words_in(chunk: str) -> set[tuple[str, Span]]:
    """Each way of finding a word in a run without spaces, as in "@name", "b@d" and "b.a.d"."""
    found = {
        (word[0], word.span())
        for pattern in (_WORD, _LEET_WORD)
        for word in pattern.finditer(chunk, concurrent=False)
    }
    if len(found) > 1 and not _APOSTROPHE.search(chunk):
        found.add(("".join(_WORD.findall(chunk, concurrent=False)), (0, len(chunk))))
    return found


@functools.lru_cache(maxsize=16384)
def _keys(chunk: str) -> tuple[str, ...]:
    """What a chunk has in common with any ban that it falls under."""
    if (bare := chunk.strip(_PLAIN_MARKS)).isascii() and bare.isalnum():
        words = [bare]
    else:
        words = [word for word, _ in _words_in(chunk)]
    forms = {squeezed(spelling) for word in words for spelling in readings(word)}
    return (*forms, *{form[:2] + "*" for form in forms})


def _literal_pattern(phrase: str) -> str:
    body = r"[^\p{L}\p{N}\n]+".join(map(regex.escape, phrase.split()))
    return f"(?<!{_LETTER})" * phrase[0].isalnum() + body + f"(?!{_LETTER})" * phrase[-1].isalnum()


class Bans:
    def __init__(self, listed: BanList) -> None:
        self._own = {phrase for phrase in map(normal_phrase, listed.phrases) if phrase}
        self._prefixes = tuple(map(plain_spelling, listed.prefixes))
        self._phrases: dict[str, list[list[str]]] = defaultdict(list)  # by the first word, squeezed
        literals = []
        for phrase in self._own | (slurs() if listed.slurs else frozenset()):
            words = [plain_spelling(word) for word in _WORD.findall(phrase)]
            if words and all(words) and not _WORD.sub("", phrase).strip(" -'."):
                self._phrases[squeezed(words[0])].append(words)
            else:  # such as "c++" or an emoji
                literals.append(_literal_pattern(phrase))
        self._literal = regex.compile("(?V1i)" + "|".join(literals)) if literals else None
        self._keys = {*self._phrases, *(squeezed(prefix)[:2] + "*" for prefix in self._prefixes)}
        self._tokens: weakref.WeakKeyDictionary[Vocabulary, tuple[int, np.ndarray]] = (
            weakref.WeakKeyDictionary()
        )

    def allow(self, text: str) -> bool:
        return not (text and (self._keys or self._literal)) or next(self._spans(text), None) is None

    def before_first(self, text: str) -> str:
        """The text up to its first banned phrase."""
        return text[: min(self._spans(text), default=(len(text), 0))[0]].rstrip()

    def masked(self, text: str, mark: str = "…") -> str:
        """The text with the mark in place of each banned phrase."""
        parts, done = [], 0
        for start, end in sorted(self._spans(text)):
            if start >= done:
                parts.append(text[done:start])
            done = max(done, end)
        return mark.join([*parts, text[done:]])

    def _spans(self, text: str) -> Iterator[Span]:
        if self._literal:
            yield from (found.span() for found in self._literal.finditer(text, concurrent=False))
        if not self._keys.isdisjoint(chain.from_iterable(map(_keys, text.split()))):
            for chunk in re.finditer(r"\S+", text):
                if not self._keys.isdisjoint(_keys(chunk[0])):
                    for word, (start, end) in _words_in(chunk[0]):
                        yield from self._from(text, word, chunk.start() + start, chunk.start() + end)
        for run in _SPELT_OUT.finditer(text) if self._keys else ():
            letters = list(_WORD.finditer(text, *run.span(), concurrent=False))
            for first, letter in enumerate(letters):
                for last in range(first + 2, min(len(letters), first + _LONGEST_SPELT)):
                    word = "".join(each[0] for each in letters[first : last + 1])
                    yield from self._from(text, word, letter.start(), letters[last].end())

    def _from(self, text: str, word: str, start: int, end: int) -> Iterator[Span]:
        """The banned phrases that start with this word of the text."""
        for spelling in readings(word):
            if spelling.startswith(self._prefixes) or squeezed(spelling).startswith(self._prefixes):
                yield start, end
            for first, *rest in self._phrases.get(squeezed(spelling), ()):
                if is_stretching(spelling, first) and (last := _end_of(rest, text, end)):
                    yield start, last

    def tokens(self, vocabulary: Vocabulary) -> np.ndarray:
        """Tokens that are plainly banned, in ascending order. Sentences avoid them; `allow` sees the rest."""
        if not (self._own or self._prefixes):
            return _NOTHING
        checked, tokens = self._tokens.get(vocabulary, (0, _NOTHING))
        if checked < len(vocabulary):
            words = vocabulary.strings.take(vocabulary.folds[checked : len(vocabulary)])
            heads = {prefix[:SHORTEST_PREFIX] for prefix in self._prefixes}
            found = [
                token
                for token, word in enumerate(words, checked)
                if word in self._own or (word[:SHORTEST_PREFIX] in heads and word.startswith(self._prefixes))
            ]
            tokens = np.concatenate((tokens, np.array(found, np.int32)))
            self._tokens[vocabulary] = len(vocabulary), tokens
        return tokens


def _end_of(words: list[str], text: str, at: int) -> int:
    """Where these words end, if they come next on the line; or 0."""
    for word in words:
        found = _WORD.search(text, at)
        if not found or "\n" in text[at : found.start()]:
            return 0
        alike = (each for each in readings(found[0]) if squeezed(each) == squeezed(word))
        if not any(is_stretching(each, word) for each in alike):
            return 0
        at = found.end()
    return at


@functools.lru_cache(maxsize=256)
def bans_of(listed: BanList) -> Bans:
    return Bans(listed)


NO_BANS = bans_of(BanList())
