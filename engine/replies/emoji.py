"""The emoji and GIFs that people answer such a message with."""

import numpy as np

from engine.chain.bans import Bans
from engine.chain.batch import SPEAKER_MARK
from engine.chain.generator import Generator
from engine.chain.view import View
from engine.replies.answers import Evidence
from engine.replies.people import ENOUGH
from engine.text.tokens import LEXICAL, WORD, flags_of, is_emoji

_OFFERED = 5


def is_emoji_only(tokens: list[str]) -> bool:
    return any(map(is_emoji, tokens)) and not any(flags_of(token) & LEXICAL for token in tokens)


def _emoji_tokens(view: View) -> np.ndarray:
    wordless = np.flatnonzero(view.index.flags & (WORD | LEXICAL) == WORD)
    return wordless[np.array([is_emoji(text) for text in view.vocabulary.strings.take(wordless)], np.bool_)]


def emoji_for(view: View, evidence: Evidence, generator: Generator, bans: Bans) -> tuple[str, ...]:
    """A random few, the likelier the more such answers hold them or, failing that, the text does."""
    tokens = view.derived(_emoji_tokens, growth=0.01)
    tokens = tokens[view.counts[tokens] > 0]
    folded, counts = view.index.folds[tokens], view.counts[tokens]
    weights = evidence.holding[folded] + evidence.opening[folded] + 0.05 * counts / max(1, counts.sum())
    keys = np.random.default_rng(int(generator.chance() * 2**30)).exponential(size=len(tokens)) / weights
    return tuple(filter(bans.allow, map(view.label, tokens[np.argsort(keys)[:_OFFERED]].tolist())))


def gif_for(view: View, answers: np.ndarray, generator: Generator, bans: Bans) -> tuple[str, float]:
    """A GIF that enough members have posted, and the share of these answers that were one; or ""."""
    table = view.rows
    rows = np.flatnonzero(table.speakers[: table.count].astype(np.bool_) & view.heard)
    rows = rows[view.shows(rows)]
    posters = np.unique(np.column_stack((table.speakers[rows], table.authors[rows])), axis=0)
    links, counts = np.unique(posters[:, 0], return_counts=True)
    common = links[counts >= ENOUGH]
    given = table.speakers[answers][np.isin(table.speakers[answers], common)]
    if not len(choices := given if len(given) else common):
        return "", 0.0
    link = view.vocabulary.strings[int(choices[int(generator.chance() * len(choices))])].removeprefix(
        SPEAKER_MARK
    )
    return (link, len(given) / max(1, len(answers))) if bans.allow(link) else ("", 0.0)
