import math
from collections import Counter

import pytest
from hypothesis import given
from hypothesis import strategies as st

from engine.chain.bans import NO_BANS
from engine.chain.chain import Chain
from engine.chain.model import Mixture, Model
from engine.messages import Kind, Message
from engine.voice import Text, Voice
from tests.chain.test_index import changed_chain
from tests.corpora import SAMPLE_TEXT, babble, lines, ngrams, prose


def model_of(chain):
    return Mixture([chain.view()], [1])


def naive_kneser_ney(texts, order):
    tables = {order: ngrams(texts, order)}
    for n in range(order - 1, 0, -1):
        tables[n] = Counter(gram[1:] for gram in ngrams(texts, n + 1))
        tables[n].update({gram: count for gram, count in ngrams(texts, n).items() if n > 1 and gram[0] == ""})

    def cuts(table):
        have = Counter(table.values())
        y = have[1] / (have[1] + 2 * have[2])
        return [0, *(c - (c + 1) * y * have[c + 1] / have[c] for c in (1, 2, 3))]

    all_cuts = {n: cuts(table) for n, table in tables.items()}

    def chance(context, word):
        n = len(context) + 1
        lower = chance(context[1:], word) if context else 1 / (len(tables[1]) + 1)
        counts, cut = [count for gram, count in tables[n].items() if gram[:-1] == context], all_cuts[n]
        if not counts:
            return lower
        own = tables[n][(*context, word)]
        return (own - cut[min(own, 3)] + lower * sum(cut[min(count, 3)] for count in counts)) / sum(counts)

    return chance


@pytest.mark.parametrize("k", [1, 2, 3])
def test_perplexity_matches_the_textbook(k):
    chain, left = changed_chain(babble(1500, words=400, longest=14))
    chance, held_out = naive_kneser_ney(left, k + 1), [*babble(15, words=400, seed=5), "w0 unheard w1"]
    padded = [["", *text.split(), ""] for text in held_out]
    logs = [
        math.log(chance(tuple(line[max(0, at - k) : at]), line[at]))
        for line in padded
        for at in range(1, len(line))
    ]
    perplexity, tokens, _ = model_of(chain).perplexity([Message(text, Kind.LINE) for text in held_out], k)
    assert tokens == len(logs)
    assert perplexity == pytest.approx(math.exp(-sum(logs) / len(logs)))


@given(st.integers(2, 120), st.integers(0, 4), st.lists(st.integers(1, 4), max_size=5), st.booleans())
def test_distributions_sum_to_one(size, k, context, at_start):
    chain = changed_chain(["w0 w1 w2 w3", *babble(size, seed=size)])[0]
    chances, unknown = Model(chain.view()).distribution([0] * at_start + context, k)
    assert unknown > 0
    assert chances.sum() + unknown == pytest.approx(1)


def test_a_tiny_corpus_and_unknown_words_stay_finite():
    score = model_of(lines(["hello"])).score("utterly unheard hello", 4)
    assert [token.known for token in score.tokens] == [False, False, True, True]
    assert 1 < score.perplexity < 100
    assert score.typicality is None


def test_predict_ranks_by_context_and_skips_an_unknown_word_further_back():
    model = model_of(lines(["the cat sat"] * 3 + ["a cat ran"] * 5))
    assert model.predict("The cat", 4, 1, NO_BANS)[0][0] == "sat"
    assert model.predict("zzz cat", 4, 1, NO_BANS)[0][0] == "ran"


def test_typical_text_is_told_from_strange():
    model = model_of(prose(SAMPLE_TEXT))
    assert model.score("The queen said nothing", 4).typicality > 0.5
    assert model.score("Ravens of of tower yesterday blockchain", 4).typicality < 0.1


def test_a_blend_mixes_probabilities_by_share():
    views = [lines([text] * 5).view() for text in ("the cat sat", "the dog ran off")]
    first, second = (dict(Mixture([view], [1]).predict("the", 4, 8, NO_BANS)) for view in views)
    mixed = Mixture(views, [0.75, 0.25])
    assert mixed.predict("the", 4, 2, NO_BANS) == [
        ("cat", 0.75 * first["cat"]),
        ("dog", 0.25 * second["dog"]),
    ]
    assert mixed.predict("dog", 4, 1, NO_BANS)[0][0] == "ran"
    assert all(token.known for token in mixed.score("the cat ran off", 4).tokens)


def test_a_survey_made_with_the_build_gives_the_same_probabilities(monkeypatch):
    messages = [Message(text, Kind.LINE, id=number) for number, text in enumerate(babble(600), 1)]
    plain = Chain.of(messages)
    monkeypatch.setattr("engine.chain.builder._SURVEYED", 0)
    surveyed = Chain.of(messages)
    assert surveyed.view().memo.survey
    for erased in ([], range(1, 200)):
        for chain in (plain, surveyed):
            chain.remove(erased)
        scores = [Voice([Text(chain)]).score(messages[-1].text) for chain in (plain, surveyed)]
        assert scores[0] == scores[1]
