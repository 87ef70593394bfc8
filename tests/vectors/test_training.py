import json
import subprocess
import sys
import threading
from dataclasses import asdict

import numpy as np
import pytest

from engine.errors import CancelledError, UserError
from engine.vectors import word2vec
from engine.vectors.plan import make_plan
from engine.vectors.recipe import MODES, RANGES, Recipe
from engine.vectors.vocabulary import choose_vocabulary
from engine.vectors.word2vec import train

TOPICS = [f"{topic}{number}" for topic in "abcd" for number in range(10)]
LABELS = ["", "", *TOPICS, "a0", "unused", "rare"]
COMMA, CAPITAL_A0, RARE = 1, 42, 44


@pytest.fixture(scope="module")
def tokens():
    """Sentences that each keep to one of four topics."""
    random = np.random.default_rng(0)
    sentences = 2 + 10 * random.integers(4, size=(1500, 1)) + random.integers(10, size=(1500, 14))
    sentences[:, 0], sentences[:, 7] = 0, COMMA
    return np.append(sentences, [*[CAPITAL_A0] * 200, RARE, 0]).astype(np.int32)


@pytest.mark.parametrize("threads", [1, 2])
@pytest.mark.parametrize("mode", MODES)
def test_neighbours_share_a_topic(tokens, mode, threads):
    vectors = train(tokens, LABELS, Recipe(mode, dimensions=6, epochs=3, threads=threads, seed=1))
    assert vectors.matrix.shape == (40, 6)
    assert vectors.matrix.dtype == np.float32
    assert np.linalg.norm(vectors.matrix, axis=1) == pytest.approx(1, abs=1e-5)
    on_topic = [other[0] == word[0] for word in TOPICS for other, _ in vectors.similar(word, 5)]
    assert np.mean(on_topic) > 0.9  # two threads do not repeat exactly


@pytest.mark.parametrize("mode", MODES)
def test_a_seed_repeats_exactly(tokens, mode):
    first, again, other = (train(tokens, LABELS, Recipe(mode, epochs=2, seed=seed)) for seed in (0, 0, 1))
    assert np.array_equal(first.matrix, again.matrix)
    assert not np.array_equal(first.matrix, other.matrix)


@pytest.mark.parametrize("mode", MODES)
@pytest.mark.parametrize(
    "settings",
    [
        {"window": 50, "negatives": 256, "dimensions": 2},
        {"window": 50, "negatives": 1, "sample": 0},
        {"window": 1, "dimensions": 1024, "vocabulary": 10},
        {"sample": 1e-7},
    ],
)
def test_extreme_settings_and_spam_leave_sound_vectors(tokens, mode, settings):
    spam = np.concatenate([tokens, np.full(20_000, 2), np.tile([3, 15], 5000)]).astype(np.int32)
    vectors = train(spam, LABELS, Recipe(mode, epochs=1, seed=0, **settings))
    assert np.linalg.norm(vectors.matrix, axis=1) == pytest.approx(1, abs=1e-4)


def test_the_vocabulary_merges_spellings_and_drops_what_is_no_common_word(tokens):
    vocabulary = choose_vocabulary(tokens, LABELS, 1000)
    assert sorted(vocabulary.words) == TOPICS
    assert vocabulary.words[0] == "a0"
    assert vocabulary.counts[0] == np.isin(tokens, [2, CAPITAL_A0]).sum()
    assert vocabulary.rows[[0, COMMA, 2, CAPITAL_A0, RARE]].tolist() == [40, -1, 0, 0, -1]
    assert choose_vocabulary(tokens, LABELS, 12).words == vocabulary.words[:12]


def test_noise_follows_the_flattened_counts(tokens):
    vocabulary = choose_vocabulary(tokens, LABELS, 1000)
    shares = vocabulary.counts**0.75 / (vocabulary.counts**0.75).sum()
    noise = vocabulary.noise(4, 25_000, np.random.default_rng(0))
    assert np.bincount(noise.ravel()) == pytest.approx(shares * 100_000, abs=1)
    assert len(set(noise[0]) & set(noise[1])) <= 1


@pytest.mark.parametrize("length", [0, 500])
def test_too_little_text_is_told_how_much_is_needed(tokens, length):
    with pytest.raises(UserError, match="at least 10,000 words"):
        train(tokens[:length], LABELS, Recipe())


def test_text_of_one_word_is_refused():
    with pytest.raises(UserError, match="10 different words"):
        train(np.full(20_000, 2, np.int32), LABELS, Recipe())


def test_progress_rises_to_one(tokens):
    seen = []
    train(tokens, LABELS, Recipe(epochs=2), seen.append)
    assert seen == sorted(seen)
    assert seen[0] >= 0
    assert seen[-1] == 1


def test_stopping_ends_the_run_and_its_threads(tokens):
    stop = threading.Event()
    with pytest.raises(CancelledError):
        train(tokens, LABELS, Recipe(epochs=1000, window=50, negatives=256), lambda _: stop.set(), stop)
    for thread in threading.enumerate():
        if thread.name == "vectors":
            thread.join(60)
            assert not thread.is_alive()


def test_a_failure_in_a_worker_reaches_the_caller(tokens, monkeypatch):
    monkeypatch.setattr(word2vec, "thin", lambda *_: 1 / 0)
    with pytest.raises(ZeroDivisionError):
        train(tokens, LABELS, Recipe())


def test_defaults_adapt_and_given_settings_stand():
    small, large = make_plan(Recipe(), 100_000), make_plan(Recipe(), 17_000_000)
    assert small.dimensions < large.dimensions
    assert small.epochs > large.epochs
    plan = make_plan(Recipe(dimensions=7, window=1, negatives=64, epochs=2, sample=0, threads=3), 100_000)
    assert (plan.dimensions, plan.window, plan.negatives, plan.epochs) == (7, 1, 64, 2)
    assert (plan.sample, plan.threads) == (0, 3)


@pytest.mark.parametrize("name", RANGES)
def test_a_recipe_names_the_range_of_a_bad_setting(name):
    lowest, highest = RANGES[name]
    for value in (lowest - 1, highest + 1, 12.5, "12", True):
        with pytest.raises(UserError, match=f"{name} .* to {highest:,}"):
            Recipe(**{name: value})


@pytest.mark.parametrize("settings", [{"mode": "glove"}, {"sample": -1}, {"sample": 2}, {"sample": np.nan}])
def test_a_recipe_refuses_other_bad_settings(settings):
    with pytest.raises(UserError, match=next(iter(settings))):
        Recipe(**settings)


def test_a_recipe_survives_json():
    recipe = Recipe("cbow", window=2, sample=1e-4)
    assert Recipe(**json.loads(json.dumps(asdict(recipe)))) == recipe


@pytest.mark.parametrize(("module", "heavy"), [("recipe", "numpy"), ("model", "numba")])
def test_light_modules_stay_light(module, heavy):
    code = f"import sys, engine.vectors.{module}; sys.exit({heavy!r} in sys.modules)"
    subprocess.run([sys.executable, "-c", code], check=True)
