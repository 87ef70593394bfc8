"""Rates how well some words would answer a prompt."""

import numpy as np

from engine.jit import compiled, kernel
from engine.replies.answers import Evidence
from engine.replies.prompts import COMMON, Corpus, Prompt, frequency, rarity
from engine.text.tokens import WORD

_PRIOR = 0.5  # the weight of answers below which a word's share of them means little
_TOPIC, _OPENING, _STRAY, _RARE, _WORD = 0.55, 1.1, 0.4, 0.1, 0.03
_SURE = 1.4  # the most that an opening's log lift counts for, as one answer alone can give it
_EXPECTED = 1.5  # the log lift at which a rare word no longer counts as astray


@kernel
def holds(words: np.ndarray, word: int) -> bool:
    for other in words:  # noqa: SIM110 (a kernel has no generators)
        if other == word:
            return True
    return False


@kernel
def lift(corpus: Corpus, evidence: Evidence, token: int) -> float:
    """The log of how much likelier a token is in the answers than anywhere."""
    found = evidence.holding[corpus.chain.folds[token]]
    return float(np.log((found + _PRIOR) / (evidence.total * frequency(corpus, token) + _PRIOR)))


@compiled()
def fitness(corpus: Corpus, prompt: Prompt, evidence: Evidence, lines: np.ndarray) -> np.ndarray:
    """For each line of tokens.

    Words that such answers hold count for it, and so does the topic; stray rare words
    and echoes count against it."""
    flags, folds = corpus.chain.flags, corpus.chain.folds
    out = np.zeros(len(lines))
    for number, line in enumerate(lines):
        words = lifts = stray = topic = echoed = rare = 0.0
        for at, token in enumerate(line):
            if token == 0:
                break
            if flags[token] & WORD or at == 0:
                gain, excess = lift(corpus, evidence, token), max(0.0, rarity(corpus, token) - COMMON)
                words, lifts = words + 1, lifts + gain
                if holds(prompt.topic, folds[token]):
                    topic, echoed = topic + excess, echoed + 1
                elif holds(prompt.earlier, folds[token]):
                    topic += excess / 4
                else:
                    stray += excess * min(1.0, max(0.0, 1 - gain / _EXPECTED))
                    rare += excess
        words = max(words, 1.0)
        first = folds[line[0]]
        usual = evidence.usual[first] if first < len(evidence.usual) else 0.0
        opening = np.log((evidence.opening[first] / evidence.total + 0.004) / (usual + 0.004))
        out[number] = (lifts - echoed) / words + _TOPIC * min(topic, 4.0) + _OPENING * min(opening, _SURE)
        out[number] -= _STRAY * stray + _RARE * rare + _WORD * words
    return out
