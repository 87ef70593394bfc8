import random

import numpy as np
import pytest
from hypothesis import example, given
from hypothesis import strategies as st

from engine.chain.generator import Generator
from engine.chain.render import as_text
from engine.options import Request
from engine.text.strings import Strings
from engine.text.tokens import split_text, text_of
from engine.text.vocabulary import Vocabulary
from tests.corpora import lines, prose, sentences_of


@pytest.mark.parametrize(
    ("text", "tokens"),
    [
        ("Hello, world!", "Hello , world !"),
        ("don’t won't o'clock", "don't won't o'clock"),
        ("3.14 1,000 $5 12:30 50%", "3.14 1,000 $5 12:30 50%"),
        ("hi👨‍👩‍👧🇩🇪👍🏽 1️⃣", "hi 👨‍👩‍👧 🇩🇪 👍🏽 1️⃣"),
        ("so<a:party_blob:123>!", "so <a:party_blob:123> !"),
        ("sudo apt-get -f /etc/fstab :)", "sudo apt-get -f /etc/fstab :)"),
        ("said--no (really)", "said -- no ( really )"),
        ("cafe\u0301", "café"),
        ("नमस्ते दुनिया। مَرْحَبًا", "नमस्ते दुनिया । مَرْحَبًا"),
        ("我爱你。コーヒーを", "我 爱 你 。 コーヒー を"),
    ],
)
def test_tokens(text, tokens):
    assert [text_of(token) for token in split_text(text)] == tokens.split()


@pytest.mark.parametrize(
    "sentences",
    [
        ["Mr. Holmes met Dr. J. H. Watson.", "They left."],
        ['"What?" said he.', '"Nothing!"', "It cost 3.50 (or so).", "So did I.", "Then it rained."],
        ["— Кто там? — спросил он.", "Никто не ответил."],
        ["all lower case here.", "and it goes on."],
        ["A **bold** and `coded` move, a/b; x=1 :)"],
    ],
)
def test_prose_splits_into_sentences_that_read_back(sentences):
    assert sentences_of(prose(" ".join(sentences))) == sentences


def test_chinese_and_japanese_have_sentences_and_no_spaces():
    sentences = ["他说：“你好！”", "我们走吧。", "コーヒーを飲む。"]
    assert sentences_of(prose("".join(sentences))) == sentences


def test_a_quote_over_two_sentences_is_repaired_in_both():
    assert sentences_of(prose('"Come here. I want you," he said.')) == [
        '"Come here."',
        '"I want you," he said.',
    ]


def test_any_token_sequence_comes_out_balanced():
    vocabulary, rng = Vocabulary(), random.Random(1)
    tokens = vocabulary.add(split_text('a "b" (c) **d** [e] «f» g, h.')).tolist()
    for _ in range(2000):
        text = as_text(vocabulary, np.array(rng.choices(tokens, k=rng.randint(1, 12)), np.int32))
        stack = []
        for mark in text.replace("**", "*"):
            if stack and stack[-1] + mark in ('""', "()", "**", "[]", "«»"):
                stack.pop()
            elif mark in '"()*[]«»':
                stack.append(mark)
        assert not stack, text


@given(st.lists(st.text(st.characters(codec="utf-8"), max_size=60), max_size=4))
@example([")"])
def test_any_text_trains_and_speaks_one_line(texts):
    view = lines([*texts, "some words"]).view()
    for request in (Request(), Request(k=1, alpha=0.3), Request(greedy=True)):
        assert "\n" not in Generator(1).say(view, request).text


def test_strings_number_as_a_dict_does():
    rng, strings, expected = random.Random(2), Strings(), {"": 0}
    for _ in range(20):
        words = ["é" * rng.randint(0, 9) + str(rng.randrange(900)) for _ in range(400)]
        assert strings.add(words).tolist() == [expected.setdefault(word, len(expected)) for word in words]
    assert strings.take(np.arange(strings.count)) == list(expected)
    assert strings.find("absent") == -1
