"""Suggestions for a word that is not known."""

from collections.abc import Callable
from itertools import islice

lazy from rapidfuzz import distance, process


def close_spellings(word: str, candidates: list[str]) -> list[int]:
    """The places of the candidates within a few slips of the word: likeliest first, then in their order."""
    slips = min(len(word) - 1, 1 if len(word) < 4 else 2 if len(word) < 9 else 3)
    matches = process.extract(
        word, candidates, scorer=distance.OSA.distance, score_cutoff=max(slips, 0), limit=None
    )
    # A slip seldom hits the first letter, and more often drops a letter than changes one.
    matches.sort(key=lambda match: (match[1], match[0][:1] != word[:1], len(match[0]) <= len(word)))
    return [place for _, _, place in matches]


def near_spellings(word: str, candidates: list[str], allowed: Callable[[str], bool]) -> list[str]:
    return list(
        islice(filter(allowed, (candidates[place] for place in close_spellings(word, candidates))), 5)
    )
