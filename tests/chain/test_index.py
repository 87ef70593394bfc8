import random

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from engine.chain import analysis, orders
from engine.chain.bans import NO_BANS
from engine.chain.batch import Batch
from engine.chain.builder import Builder
from engine.chain.chain import Chain
from engine.chain.orders import live_order
from engine.chain.rows import Filter
from engine.chain.suffixes import suffix_array
from engine.messages import Kind, Message
from engine.selection import Content
from tests.corpora import babble, lines, ngrams, sentences_of


@given(st.lists(st.integers(0, 3), max_size=80))
def test_suffixes_sort_as_lists_do(text):
    expected = sorted(range(len(text)), key=lambda at: text[at:])
    assert suffix_array(np.array(text, np.int32), 4).tolist() == expected


def changed_chain(texts):
    """A chain with text in all three of its orders, and the lines that are left in it."""
    chain, half = lines(texts[: len(texts) // 2]), len(texts) // 2
    for key, text in enumerate(texts[half:], half + 1):
        chain.add(Batch([-key], [0], [Kind.LINE], [text.encode()]))
    gone = set(random.Random(0).sample(range(len(texts)), len(texts) // 4))
    chain.remove(-place - 1 for place in gone)
    return chain, [text for place, text in enumerate(texts) if place not in gone]


@pytest.mark.parametrize("rebuilt", [False, True])
def test_counts_match_a_naive_counter(rebuilt):
    texts = babble(400)
    chain, left = changed_chain(texts)
    view = (Chain(chain.rebuilder()()) if rebuilt else chain).view()
    for n in (2, 3, 5):
        expected = ngrams(left, n)
        for gram in ngrams(texts, n):
            assert view.count([view.vocabulary.strings.find(word) for word in gram]) == expected[gram]
    word, pairs = view.vocabulary.strings.find("w1"), ngrams(left, 2)
    labels = [view.label(token) for token in range(len(view.vocabulary))]
    assert view.neighbours([word]).tolist() == [pairs["w1", label] for label in labels]
    assert view.neighbours([word], -1).tolist() == [pairs[label, "w1"] for label in labels]


@pytest.mark.parametrize("k", [1, 2, 4])
def test_the_matrix_holds_the_counts(k):
    chain, left = changed_chain(babble(300))
    counts, words, states = analysis.matrix(chain.view(), k)
    cells = {
        (*(words[w] for w in states[row]), words[column]): n for (row, column), n in counts.todok().items()
    }
    assert cells == {gram: n for gram, n in ngrams(left, k + 1).items() if "" not in gram}
    assert len(states) == sum("" not in gram for gram in ngrams(left, k))


def test_five_words_give_four_ones():
    counts = analysis.matrix(lines(["This sentence has five words"]).view(), 1).counts
    assert counts.shape == (5, 5)
    assert counts.data.tolist() == [1, 1, 1, 1]


def test_the_graph_weighs_edges_by_probability():
    centre, edges = analysis.graph(lines(["a b c", "a b d", "a b d", "x b"]).view(), "B", NO_BANS)
    assert centre == "b"
    assert {
        ("a", "b", 1.0),
        ("b", "d", 0.5),
        ("b", "c", 0.25),
        ("b", "(end)", 0.25),
        ("d", "(end)", 1.0),
    } < set(edges)


def test_spam_counts_three_times_at_most_and_survives_while_a_copy_does():
    chain = Chain.of(
        Message("BUY  now" if key % 2 else "buy now", id=key, author=key % 50 + 1) for key in range(1, 1001)
    )
    assert chain.view().sentences == 3
    chain.remove(range(1, 1000))
    assert sentences_of(chain) == ["buy now"]
    chain.remove([1000])
    assert chain.view().size == 0


def test_a_member_view_holds_only_their_verified_messages():
    chain = Chain.of([Message("mine one", id=1, author=7), Message("theirs", id=2, author=8)])
    chain.add(Batch([3, 4, 5], [7, -7, 7], [Kind.CHAT] * 3, [b"mine two", b"forged", b"regret"]))
    chain.remove([5])
    assert chain.view(Filter(author=7)).completions("") == ["mine", "one", "two"]
    assert chain.view(Filter(author=9)).size == 0


@pytest.mark.parametrize("added", [100, 4000])
def test_a_chain_grows_within_and_past_its_spare_room(added):
    texts = babble(10_000 + added, words=3000)
    arrays = lines(texts[:10_000]).rebuilder()()
    before, chain = {name: array.copy() for name, array in arrays.items()}, Chain(arrays)
    built = chain.memory()
    assert sum(array.nbytes for array in arrays.values()) < built < 2 * sum(a.nbytes for a in arrays.values())
    for first in range(10_000, len(texts), 50):
        part = [text.encode() for text in texts[first : first + 50]]
        chain.add(Batch(list(range(first, first + 50)), [0] * 50, [Kind.LINE] * 50, part))
    chain.remove([-1, 10_000])
    view, left = chain.view(), texts[1:10_000] + texts[10_001:]
    for words, count in list(ngrams(left, 2).items())[::20]:
        assert view.count([chain.vocabulary.strings.find(word) for word in words]) == count
    assert chain.memory() >= built + 4 * chain.drift
    assert all(np.array_equal(arrays[name], before[name]) for name in arrays)


def test_a_rebuild_drops_erased_words():
    chain = lines(["Secret word", "plain word"])
    chain.remove([-1])
    assert b"ecret" not in chain.rebuilder()()["spellings"].tobytes()


def sorted_suffixes(view):
    """What follows each position that counts, to its sentence's end, in the index's order."""
    tokens, found = view.index.tokens.tolist(), []
    for at in live_order(view.index).tolist():
        found.append(tokens[at : tokens.index(0, at + 1)])
    assert found == sorted(found)
    return sorted([view.label(token) for token in suffix] for suffix in found)


@pytest.mark.parametrize("seed", range(6))
def test_a_filtered_view_is_as_a_chain_of_its_messages_alone(seed):
    rng, texts = random.Random(seed), babble(600, seed=seed)
    authors = rng.choices([1, 2, 3], [70, 28, 2], k=600)
    chain = Chain.of(Message(texts[key], Kind.LINE, key, authors[key]) for key in range(1, 400))
    left = set(range(1, 400))
    for first in range(400, 600, 40):
        keys = list(range(first, first + 40))
        chain.add(Batch(keys, authors[first:][:40], [Kind.LINE] * 40, [texts[key].encode() for key in keys]))
        rows = chain.remove(gone := rng.sample(sorted(left), 30))
        chain.set_present(rows[:10], True)
        left = (left | set(keys)) - set(gone) | set(chain.rows.keys[rows[:10]].tolist())
        for author in rng.sample([1, 2, 3], 2):
            alone = lines(texts[key] for key in left if authors[key] == author)
            assert sorted_suffixes(chain.view(Filter(author=author))) == sorted_suffixes(alone.view())


def test_a_merged_chain_keeps_its_parts_apart():
    builder = Builder()
    for slot, text in enumerate(("open talk", "staff secret")):
        part = Chain.of([Message(text, id=7, speaker=text.title()), Message("same", id=8, author=1)])
        builder.merge(*part.contents(), slot)
    chain = Chain(builder.finish())
    second = Filter(frozenset({1 << 3 | Content.EXPORTS}))
    assert chain.view(second).completions("") == ["same", "secret", "staff"]
    assert chain.vocabulary.strings.take(chain.rows.speakers[2:3])[0].endswith("Staff Secret")
    chain.remove([7], slot=1)
    assert chain.view().completions("") == ["same", "open", "talk"]
    assert b"ecret" not in chain.rebuilder()()["spellings"].tobytes()


def test_repetitive_text_is_sorted_afresh_instead_of_compared_to_its_end(monkeypatch):
    texts = [("ha ho " * 400 + f"w{key}").encode() for key in range(8)]
    chain, sorted_sizes = lines(["plain"]), []
    monkeypatch.setattr(
        orders, "suffix_array", lambda text, n: sorted_sizes.append(len(text)) or suffix_array(text, n)
    )
    for half in (texts[:4], texts[4:]):
        chain.add(Batch(range(chain.rows.count, chain.rows.count + 4), [0] * 4, [Kind.LINE] * 4, half))
    assert sorted_sizes == [4 * 802 + 1, 4 * 802 + 1, 8 * 802 + 1]
    assert sorted_suffixes(chain.view()) == sorted_suffixes(
        lines(["plain", *map(bytes.decode, texts)]).view()
    )
