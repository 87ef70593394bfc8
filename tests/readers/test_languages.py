"""Other languages' punctuation and words, from a file to a new sentence."""

from pathlib import Path

import pytest

from ravenry import Chain

CASES = Path(__file__).with_name("cases")


@pytest.mark.parametrize(
    "sentence",
    [
        "»Wer hat den Schlüssel?« fragte die Frau.",
        "„Komm her“, sagte er.",
        "« Le bac est en retard ! » dit la femme.",
        "Je l’ai vue hier : elle est là ; et toi ?",
        "Pero dime, ¿quién tiene la llave?",
        "ไป เที่ยว 555 ok ดี",
        "ok ( ͡° ͜ʖ ͡°) sure ¯\\_(ツ)_/¯!",
    ],
)
def test_punctuation_comes_out_as_it_went_in(sentence):
    assert Chain.from_text(sentence, "lines").say(k=8, copies=True) == sentence


@pytest.mark.parametrize(
    ("name", "pairs"),
    [("german-quotes", ["»«"]), ("french-spacing", [("« ", " »")]), ("spanish-questions", ["¿?", "¡!"])],
)
def test_marks_pair_up_in_new_sentences(name, pairs):
    made = set(Chain.from_files(CASES / f"{name}.txt").say(k=1, n=200, seed=1))
    assert len(made) > 3
    for opener, closer in pairs:
        assert any(opener in sentence for sentence in made)
        assert all(sentence.count(opener) == sentence.count(closer) for sentence in made)


@pytest.mark.parametrize(
    ("name", "word"), [("french-elision", "apothicaire"), ("thai", "เรือ"), ("thai", "ชอบ")]
)
def test_a_word_without_spaces_around_it_can_start_a_sentence(name, word):
    assert Chain.from_files(CASES / f"{name}.txt").say(word, seed=1).lower().startswith(word)
