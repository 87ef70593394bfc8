"""Sees through the ways in which a word is disguised: accents, lookalikes, digits, stretching and endings."""

import re
import unicodedata
from collections.abc import Iterator
from functools import lru_cache
from itertools import groupby

_LOOKALIKES = dict(
    zip("авеѕіјкмнорстухԁԛԝһӏьгαβεζηικμνορτυχıøłđ", "abesijkmhopctyxdqwhlbrabezhikmnoptyxiold", strict=True)
)
_STYLED_LETTER = re.compile(r"(?:SMALL CAPITAL|(?:NEGATIVE|INDICATOR) .* LETTER) ([A-Z])$").search
_LEET = [str.maketrans("0134578@$!", f"o{one}eastbasi") for one in "il"]
_AFFIXES = "0123456789@$!"
_REPEAT = re.compile(r"(.)(?=\1)")
_ENDING = re.compile(r"(?:(?<=...)(?:s|(?<=[sxzho])es)|(?<=.{5})(?:z|ed|ing))$")
_LONG = 6  # letters, from which a word with one of them doubled is no other word


class _Plain(dict[int, str]):
    """A table for `str.translate`, from each character to the small letters that it looks like."""

    def __missing__(self, code: int) -> str:
        character = chr(code)
        if styled := _STYLED_LETTER(unicodedata.name(character, "")):
            return styled[1].lower()
        parts = unicodedata.normalize("NFKD", character).casefold()
        seen = (part for part in parts if not "\u0300" <= part <= "\u036f" and part.isprintable())
        self[code] = "".join(_LOOKALIKES.get(part, part) for part in seen if part != "\ufe0f")
        return self[code]


_PLAIN = _Plain()


def plain_spelling(word: str) -> str:
    return word.lower() if word.isascii() else word.translate(_PLAIN)


def squeezed(spelling: str) -> str:
    """With each run of one letter as one, which all stretchings of a word have in common."""
    return _REPEAT.sub("", spelling)


@lru_cache(maxsize=4096)
def readings(word: str) -> frozenset[str]:
    """The plain spellings that a word may stand for."""
    spellings = {plain := plain_spelling(word)}
    if not plain.isalpha() and any(map(str.isalpha, plain)):
        for part in (plain, plain.rstrip(_AFFIXES), plain.strip(_AFFIXES)):
            # Mostly digits, it is a number with a unit.
            if 2 * sum(map(str.isdigit, part)) <= len(part):
                spellings.update(part.translate(table) for table in _LEET)
    return frozenset(stem for spelling in spellings for stem in _stems(spelling))


def _stems(spelling: str) -> Iterator[str]:
    yield spelling
    if ending := _ENDING.search(spelling):
        yield spelling[: ending.start()]
        yield spelling[:-1] if spelling.endswith("s") else spelling
    if spelling.endswith("ies") and len(spelling) > 5:
        yield spelling[:-3] + "y"


def is_stretching(spelling: str, word: str) -> bool:
    """Whether a spelling with the same `squeezed` form is the word drawn out, as "good" is not "god"."""
    runs = [[len(list(run)) for _, run in groupby(text)] for text in (spelling, word)]
    if any(own < least for own, least in zip(*runs, strict=True)):
        return False
    return spelling == word or (word.isalpha() and (max(runs[0]) > 2 or len(word) >= _LONG))
