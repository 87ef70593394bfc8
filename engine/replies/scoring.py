"""Rates how well some words would answer a prompt."""

import numpy as np

from engine.chain.grammar import is_noun
from engine.chain.index import Index, find, is_dead, nth
from engine.jit import brief_kernel, compiled, kernel
from engine.replies.answers import SHORT, Evidence
from engine.replies.prompts import COMMON, Corpus, Prompt, frequency, rarity
from engine.text.tokens import LEXICAL, WORD

_PRIOR = 0.5  # the weight of answers below which a word's share of them means little
_TOPIC, _OPENING, _STRAY, _RARE, _WORD = 0.55, 1.1, 0.4, 0.1, 0.03
_SURE = 1.4  # the most that an opening's log lift counts for, as one answer alone can give it
_ON_TOPIC = 6.0  # the most rarity of shared words that counts
_ENOUGH = 6  # occurrences of a word to build on
_AGREED = 0.04  # the weight of answers besides the heaviest
_RECURRING = 0.1  # the share of a topic's occurrences that the next sentences take up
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


@compiled(nogil=False)
def fitness(corpus: Corpus, prompt: Prompt, evidence: Evidence, lines: np.ndarray, opens: bool) -> np.ndarray:
    """For each line of tokens, which `opens` a reply or else follows its opening.

    Words that such answers hold count for it, and so does the topic. Stray rare words and echoes
    count against it.
    """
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
        out[number] = (lifts - echoed) / words + _OPENING * min(opening, _SURE) * opens
        out[number] += _TOPIC * min(topic, _ON_TOPIC) * (words > SHORT)
        # A short answer that several have given is the more telling for being rare.
        agreed = words <= SHORT and flags[first] & LEXICAL and evidence.holding[first] > _AGREED
        out[number] -= _WORD * words + (-_RARE * min(rare, 4.0) if agreed else _STRAY * stray + _RARE * rare)
    return out


@brief_kernel
def recurrence(index: Index, word: np.ndarray) -> float:
    """How often a word comes up again in the next few sentences, as a topic does (Church, 2000)."""
    ranges = find(index, word)
    size, again = ranges[1] - ranges[0] + ranges[3] - ranges[2], 0
    for step in range(min(size, 16)):
        at, passed = nth(index, ranges, step * size // min(size, 16)), False
        for later in range(at + 1, min(at + 100, len(index.tokens))):
            passed |= index.tokens[later] == 0
            if (
                passed
                and index.folds[index.tokens[later]] == index.folds[word[0]]
                and not is_dead(index.dead_bits, later)
            ):
                again += not is_dead(index.dead_bits, at)
                break
    return again / (min(size, 16) + 2)


def topic_tokens(corpus: Corpus, prompt: Prompt) -> np.ndarray:
    """The two words of the prompt that are most like a topic."""
    forms, flags = prompt.forms[:, 1:-1], corpus.chain.flags
    counts = np.where(forms > 0, corpus.counts[forms], 0)
    usual = forms[counts.argmax(axis=0), np.arange(forms.shape[1])][counts.max(axis=0) >= _ENOUGH]
    rated = {
        token: rare * again
        for token in usual.tolist()
        if flags[token] & LEXICAL
        and is_noun(flags, token)
        and (rare := rarity(corpus, token)) > COMMON
        and (again := recurrence(corpus.chain, np.array([token], np.int32))) > _RECURRING
    }
    return np.array(sorted(rated, key=lambda token: -rated[token])[:2], np.int32)
