import re
from collections import Counter

import pytest
from scipy.stats import chisquare

from engine.chain.bans import BanList, bans_of
from engine.chain.budget import REQUEST_WORK, Budget
from engine.chain.generator import Generator
from engine.errors import UnknownWordError, UserError
from engine.options import Request
from tests.chain.test_index import changed_chain
from tests.corpora import SAMPLE_TEXT, babble, lines, longest_shared_run, ngrams, prose, sentences_of


@pytest.fixture(scope="module")
def chronicle():
    return prose(SAMPLE_TEXT)


def texts(chain, request, count=50, **options):
    speaker = Generator(1)
    return [speaker.say(chain.view(), request, **options).text for _ in range(count)]


def words(text):
    return re.findall(r"\w+(?:['-]\w+)*", text)


@pytest.mark.parametrize("k", [1, 2, 3, 8])
def test_copies_sample_the_order_k_distribution(k):
    chain, left = changed_chain(babble(300, words=3, longest=12))

    def steps(corpus):
        padded = [["", *text.split(), ""] for text in corpus]
        return Counter(
            (tuple(line[max(0, at - k) : at]), line[at]) for line in padded for at in range(1, len(line))
        )

    real, drawn = steps(left), steps(texts(chain, Request(k=k, copies=True), 20_000))
    assert drawn.keys() <= real.keys()
    real_totals, drawn_totals = Counter(), Counter()
    for step in real:
        real_totals[step[0]] += real[step]
        drawn_totals[step[0]] += drawn[step]
    expected = [real[step] / real_totals[step[0]] * drawn_totals[step[0]] for step in real]
    assert chisquare([drawn[step] for step in real], expected, ddof=len(real_totals) - 1).pvalue > 0.001


def test_one_sentence_comes_back_and_is_marked_unless_copies_are_allowed():
    view, text = lines(["This sentence has five words"]).view(), "This sentence has five words"
    assert Generator().say(view, Request(k=1, copies=True)) == (text, None, False)
    assert Generator().say(view, Request(k=3)) == (text, None, True)
    assert Generator().say(view, Request()) == (text, None, True)


@pytest.mark.parametrize("request_", [Request(), Request(k=2), Request(k=8), Request("queen", about=True)])
def test_output_is_new(chronicle, request_):
    corpus = [words(sentence) for sentence in sentences_of(chronicle)]
    for text in texts(chronicle, request_, 40):
        assert longest_shared_run(words(text), corpus) <= min(15, 0.7 * len(words(text))), text


def test_a_k_that_can_only_quote_is_lowered():
    view = lines(["a b c d x e f g h", "i j k l x m n o p"]).view()
    utterance = Generator(1).say(view, Request(k=5))
    assert utterance.text in ("a b c d x m n o p", "i j k l x e f g h")
    assert utterance[1:] == (1, False)


@pytest.mark.parametrize("k", [None, 2])
@pytest.mark.parametrize("length", [(15, 15), (10, 20), (120, 120), (60, 80), (3, 3)])
def test_lengths(chronicle, k, length):
    results = texts(chronicle, Request(k=k, length=length), 20)
    assert all(length[0] <= len(words(text)) <= length[1] for text in results)
    if length[0] > 3:
        assert sum(text.rstrip('"')[-1] in ".?!" for text in results) >= 18


def test_text_without_sentence_ends_is_cut_to_length():
    chain = lines([" ".join(babble(3000, words=200))])
    assert {len(text.split()) for text in texts(chain, Request(length=(25, 25)), 5)} == {25}


@pytest.mark.parametrize("k", [None, 1, 3])
def test_start_words_in_any_case_that_never_began_a_sentence(chronicle, k):
    for start in ("OF tHe queen", "queen queen"):
        for text in texts(chronicle, Request(start, k=k), 10):
            assert text.lstrip('"').lower().startswith(start.lower())
            assert text.lstrip('"')[0].isupper()


@pytest.mark.parametrize("k", [None, 2])
def test_about_grows_both_ways(chronicle, k):
    results = texts(chronicle, Request("ravens", about=True, k=k))
    assert all("ravens" in text.lower() for text in results)
    assert sum("ravens" in words(text)[1:-1] for text in results) > 20


def test_an_unknown_word_gets_near_spellings(chronicle):
    with pytest.raises(UnknownWordError) as caught:
        texts(chronicle, Request("the qeuen"))
    assert caught.value.near[0] == "queen"


def test_greedy_takes_the_likeliest_and_ends_even_in_a_loop():
    assert texts(lines(["a b", "a c", "a c"]), Request(k=1, greedy=True, copies=True), 1) == ["a c"]
    loop = lines(["go go go go stop"])
    assert texts(loop, Request(k=1, greedy=True, copies=True), 1) == ["go go"]
    assert texts(loop, Request(k=1, greedy=True, copies=True, length=(9, 9)), 1) == [" ".join(["go"] * 9)]


def test_alpha_is_the_chance_of_a_uniform_word():
    corpus = [" ".join(f"w{place}" for place in range(50))]
    steps = ngrams(texts(lines(corpus), Request(k=2, alpha=0.2, copies=True), 1500), 2)
    jumps = sum(count for pair, count in steps.items() if pair not in ngrams(corpus, 2))
    assert jumps / steps.total() == pytest.approx(0.2 * 49 / 50, abs=0.01)


def test_a_seed_repeats_a_run(chronicle):
    assert texts(chronicle, Request()) == texts(chronicle, Request())
    assert len(set(texts(chronicle, Request()))) == 50


@pytest.mark.parametrize(
    "request_", [Request(), Request(k=1, alpha=0.2), Request(copies=True), Request(greedy=True)]
)
def test_bans_hold_in_any_case(chronicle, request_):
    bans = bans_of(BanList(frozenset({"QUEEN", "of the"})))
    assert not re.search(r"(?i)\bqueen\b|\bof the\b", " | ".join(texts(chronicle, request_, 60, bans=bans)))
    assert not any(word.lower().startswith("queen") for word in chronicle.view().completions("que", bans))
    with pytest.raises(UserError, match="banned"):
        texts(chronicle, Request("Queen"), bans=bans)


def test_the_telling_word_is_the_rarest_known(chronicle):
    assert chronicle.view().telling_word("and the ravens, zzyzx?") == "ravens"
    assert chronicle.view().telling_word("zzyzx") == ""


def test_about_joins_words_that_never_stand_together():
    chain = lines(["shut the door and go", "a wall and window fell"])
    assert all("door and window" in text for text in texts(chain, Request("door window", about=True), 5))


def test_an_emoji_is_found_in_any_style():
    assert texts(lines(["👍🏽 yes", "❤️ no"]), Request("❤", copies=True), 1) == ["❤️ no"]


@pytest.mark.parametrize(
    "options", [{}, {"k": 3}, {"greedy": True}, {"copies": True}, {"length": (5, 5)}, {"length": (90, 90)}]
)
def test_banning_every_opening_word_gets_a_clear_error(options):
    chain = lines(["The cat sat on a mat today", "The dog sat on a log again"])
    with pytest.raises(UserError, match="lift a ban"):
        texts(chain, Request(**options), 1, bans=bans_of(BanList(frozenset({"the"}))))


@pytest.mark.parametrize("about", [False, True])
def test_a_strict_voice_takes_only_its_own_phrases(about):
    chain = lines(["God knows why", "it is late", "an evil plan", "God and evil"])
    for start in ("God is evil", "God evil", "late is"):
        with pytest.raises(UserError, match="in that order"):
            texts(chain, Request(start, about, strict=True), 1)
    assert "evil plan" in texts(chain, Request("EVIL plan", about, strict=True), 1)[0]


def test_sentences_share_a_budget_and_are_whole_when_it_is_spent(chronicle):
    request, generator = Request("queen", about=True, k=12, length=(250, 250)), Generator(1)
    free, tight = Budget(), Budget(1000)
    for budget in (free, tight):
        for share in budget.shares(10):
            assert len(words(generator.say(chronicle.view(), request, budget=share).text)) == 250
    assert tight.spent
    assert 1000 - tight.left < (REQUEST_WORK - free.left) / 2
