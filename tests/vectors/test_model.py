import io

import numpy as np
import pytest

from engine.errors import UnknownWordError
from engine.vectors.model import Vectors


def make(words, matrix):
    matrix = np.array(matrix, np.float32)
    return Vectors(words, matrix / np.linalg.norm(matrix, axis=1, keepdims=True))


@pytest.fixture
def royal():
    words = ["king", "queen", "man", "woman", "ёж", "黛玉"]
    return make(words, [[1, 1, 0], [1, -1, 0], [0, 1, 1], [0, -1, 1], [-1, 0, 0], [-1, 0, -1]])


@pytest.fixture(scope="module")
def many():
    return make([f"w{row}" for row in range(3000)], np.random.default_rng(0).normal(size=(3000, 8)))


@pytest.mark.parametrize("count", [0, 8, 500, 5000])
@pytest.mark.parametrize("allowed", [lambda word: True, lambda word: word.endswith("77")])
def test_similar_matches_a_full_sort(many, count, allowed):
    scores = many.matrix @ many.matrix[77]
    ranked = [(f"w{row}", scores[row]) for row in np.argsort(-scores, kind="stable") if row != 77]
    wanted = [(word, pytest.approx(score, abs=1e-6)) for word, score in ranked if allowed(word)][:count]
    assert many.similar("w77", count, allowed) == wanted


def test_words_too_close_for_the_coarse_copy_are_still_in_order():
    crowd = make([f"w{row}" for row in range(500)], 1 + np.random.default_rng(1).normal(0, 0.02, (500, 32)))
    for row in range(20):
        best = np.sort(crowd.matrix @ crowd.matrix[row])[-2:-10:-1]
        assert [score for _, score in crowd.similar(f"w{row}")] == pytest.approx(best, abs=1e-6)


def test_equal_scores_lose_no_word():
    vectors = make([f"w{row}" for row in range(2000)], np.ones((2000, 4)))
    assert [word for word, _ in vectors.similar("w0", 3000)] == vectors.words[1:]


def test_analogy_leaves_out_its_own_words(royal):
    answers = royal.analogy("man", "woman", "king")
    assert answers[0] == ("queen", pytest.approx(1))
    assert {word for word, _ in answers} == {"queen", "ёж", "黛玉"}


def test_an_unknown_word_gets_near_spellings(royal):
    assert royal.row("queem") is None
    with pytest.raises(UnknownWordError) as caught:
        royal.similar("queem")
    assert caught.value.near[0] == "queen"


def test_a_hidden_word_is_unknown_and_never_shown(royal):
    def allowed(word):
        return word != "queen"

    for word in ("queen", "queem"):
        for ask in (
            lambda word: royal.similar(word, allowed=allowed),
            lambda word: royal.analogy("man", word, "king", allowed=allowed),
            lambda word: royal.map_words(["man", word], allowed),
        ):
            with pytest.raises(UnknownWordError) as caught:
                ask(word)
            assert "queen" not in caught.value.near
    stream = io.StringIO()
    royal.export(stream, allowed)
    assert stream.getvalue().startswith("5 3\n")
    shown = royal.analogy("man", "woman", "king", 9, allowed), royal.map_words(["king"], allowed)
    assert "queen" not in str(shown) + stream.getvalue()


def test_a_map_shows_the_commonest_words_or_a_neighbourhood(many):
    assert many.map_words([], lambda word: word != "w0") == many.words[1:101]
    words = many.map_words(["w5", "w9", "w5"])
    assert words[:2] == ["w5", "w9"]
    assert len(words) == len(set(words)) == 62
    assert {word for centre in ("w5", "w9") for word, _ in many.similar(centre)} <= set(words)


def test_the_export_is_in_word2vec_text_format(royal, tmp_path):
    vectors = Vectors([*royal.words[1:], "100% new\nyork"], royal.matrix)
    with (tmp_path / "vectors.txt").open("w", encoding="utf-8") as stream:
        vectors.export(stream)
    header, *rows = (line.split(" ") for line in (tmp_path / "vectors.txt").read_text().splitlines())
    assert tuple(map(int, header)) == royal.matrix.shape
    assert [row[0] for row in rows] == [*royal.words[1:], "100%_new_york"]
    np.testing.assert_allclose([list(map(float, row[1:])) for row in rows], royal.matrix, atol=1e-6)


def test_plain_arrays_bring_everything_back(royal):
    arrays = royal.to_arrays()
    assert all(array.ndim == 1 and array.dtype.kind in "iuf" for array in arrays.values())
    copy = Vectors.from_arrays({name: np.frombuffer(a.tobytes(), a.dtype) for name, a in arrays.items()})
    assert copy.words == royal.words
    assert copy.analogy("man", "woman", "king") == royal.analogy("man", "woman", "king")
    assert copy.nbytes > copy.matrix.nbytes
