import numpy as np
import pytest

from engine.vectors.kernels import learn_windows, thin
from engine.vectors.simd import TILE_INPUTS, TILE_OUTPUTS, learn
from engine.vectors.word2vec import aligned_zeros


def weights(rows, dimensions, seed, scale=0.3):
    matrix = aligned_zeros(rows, dimensions)
    matrix[:, :dimensions] = np.random.default_rng(seed).normal(scale=scale, size=(rows, dimensions))
    return matrix


def plain_learn(inputs, input_rows, outputs, output_rows, rate):
    truth = np.arange(len(output_rows)) == 0
    for i in range(0, len(input_rows), TILE_INPUTS):
        for j in range(0, len(output_rows), TILE_OUTPUTS):
            rows, columns = input_rows[i : i + TILE_INPUTS], output_rows[j : j + TILE_OUTPUTS]
            x, y = inputs[rows], outputs[columns]
            error = rate * (truth[j : j + TILE_OUTPUTS] - 1 / (1 + np.exp(-x @ y.T)))
            for column, errors in zip(columns, error.T, strict=True):
                inputs[rows] += np.outer(errors, outputs[column])
                outputs[column] += errors @ x


@pytest.mark.parametrize("dimensions", [2, 16, 100, 300])
@pytest.mark.parametrize("height", [0, 1, 2, 5])
def test_every_shape_of_tile_matches_numpy(dimensions, height):
    for width in [*range(1, 10), 65]:
        inputs, outputs = weights(70, dimensions, 1), weights(70, dimensions, 2)
        rows, columns = np.random.default_rng(width).integers(70, size=(2, 65), dtype=np.int32)
        expected = inputs.astype(float), outputs.astype(float)
        plain_learn(expected[0], rows[:height], expected[1], columns[:width], 0.1)
        learn(inputs, rows, height, outputs, columns, width, 0.1)
        np.testing.assert_allclose((inputs, outputs), expected, atol=5e-5)
        assert not inputs[:, dimensions:].any()


@pytest.mark.parametrize("score", [-1e30, -50, -10, -9, -3, 0, 0.5, 7, 9.9, 50, 1e30])
def test_the_sigmoid_holds_at_any_score(score):
    inputs, outputs, first = aligned_zeros(1, 2), aligned_zeros(1, 2), np.zeros(1, np.int32)
    inputs[0, 0], outputs[0, :2] = score, 1
    learn(inputs, first, 1, outputs, first, 1, 1.0)
    assert inputs[0, 1] == pytest.approx((1 - np.tanh(score / 2)) / 2, abs=1e-4)


@pytest.mark.parametrize("cbow", [False, True])
@pytest.mark.parametrize(("count", "window", "negatives"), [(60, 5, 5), (30, 1, 64), (1, 3, 2), (0, 3, 2)])
def test_windows_match_numpy(cbow, count, window, negatives):
    random = np.random.default_rng(3)
    words = random.integers(40, size=count, dtype=np.int32)
    reaches = random.integers(1, window + 1, size=count, dtype=np.int32)
    noise = random.integers(40, size=(count, negatives), dtype=np.int32)
    inputs, outputs = weights(40, 50, 1), weights(40, 50, 2)

    x, y = inputs.astype(float), outputs.astype(float)
    for centre, (word, reach) in enumerate(zip(words, reaches, strict=True)):
        context = [*words[max(centre - reach, 0) : centre], *words[centre + 1 : centre + 1 + reach]]
        targets = [word, *noise[centre][noise[centre] != word]]
        if not cbow:
            plain_learn(x, context, y, targets, 0.05)
        elif context:
            before = x[context].mean(axis=0, keepdims=True)
            after = before.copy()
            plain_learn(after, [0], y, targets, 0.05)
            np.add.at(x, context, after - before)

    scratch = np.empty(2 * window + 1, np.int32), np.empty(negatives + 1, np.int32), aligned_zeros(2, 50)
    learn_windows(inputs, outputs, words, reaches, window, noise.ravel(), negatives, 0.05, cbow, *scratch)
    np.testing.assert_allclose((inputs, outputs), (x, y), atol=1e-4)


def test_thinning_keeps_each_token_as_often_as_asked():
    tokens = np.tile(np.arange(3, dtype=np.int32), 20_000)
    rows, keep = np.array([-1, 1, 0], np.int32), np.array([0, 0.25, 1], np.float32)
    words, reaches = np.empty((2, len(tokens)), np.int32)
    count = thin(tokens, np.array([0]), len(tokens), rows, keep, 4, 7, words, reaches)
    assert np.bincount(words[:count]).tolist() == [20_000, pytest.approx(5000, rel=0.05)]
    assert np.bincount(reaches[:count]) / count == pytest.approx([0, 0.25, 0.25, 0.25, 0.25], abs=0.015)


def test_thinning_reads_passages_in_the_given_order_and_stops_at_the_end():
    tokens = np.arange(10, dtype=np.int32)
    words, reaches = np.empty((2, 8), np.int32)
    count = thin(tokens, np.array([8, 0]), 4, tokens, np.ones(10, np.float32), 1, 0, words, reaches)
    assert words[:count].tolist() == [8, 9, 0, 1, 2, 3]
