from itertools import combinations

import numpy as np
import pytest
from matplotlib import font_manager

from engine.plots.canvas import Canvas
from engine.plots.fonts import Fonts, shorten
from engine.plots.graph import arrange, graph_picture, percent
from engine.plots.tsne import embed, neighbour_chances
from engine.plots.word_map import map_picture


@pytest.fixture
def labels(monkeypatch):
    """Each label that gets drawn, with its box."""
    drawn, write = [], Canvas.text

    def record(canvas, at, label, size, *colour):
        half = np.array([canvas.lettering.width(label, size), size]) / 2
        drawn.append((label, at - half, at + half))
        write(canvas, at, label, size, *colour)

    monkeypatch.setattr(Canvas, "text", record)
    return drawn


def check_legible(canvas, labels):
    for label, low, high in labels:
        assert (low >= 0).all() and (high <= (canvas.width, canvas.height)).all(), label
    for (a, a_low, a_high), (b, b_low, b_high) in combinations(labels, 2):
        assert (a_high <= b_low).any() or (b_high <= a_low).any(), (a, b)


@pytest.mark.parametrize(
    ("count", "spread"), [(0, 1), (1, 1), (2, 1), (3, 1), (30, 0), (100, 1), (100, 0.001)]
)
def test_map_labels_never_overlap(labels, count, spread):
    words = [f"{number}{'W' * (number % 25)}" for number in range(count)]
    matrix = np.random.default_rng(0).normal(scale=spread, size=(count, 8))
    matrix[: count // 2] += spread and 1
    canvas = map_picture(words, matrix.tolist(), words[:1])
    assert [label for label, *_ in labels] == words
    check_legible(canvas, labels)


@pytest.mark.parametrize(
    ("before", "after", "onward"), [(0, 0, 0), (6, 0, 0), (0, 8, 0), (6, 1, 2), (6, 8, 2)]
)
def test_graph_labels_never_overlap(labels, before, after, onward):
    edges = [("a", "a", 0.0001), *[(f"{number}" * 30, "a", 0.0001) for number in range(before)]]
    edges += [("a", f"f{number}", 0.0001) for number in range(after)]
    edges += [(f"f{number}", "W" * (1 + 30 * k), 1.0) for number in range(after) for k in range(onward)]
    check_legible(graph_picture("a", edges), labels)
    assert len(labels) == 2 * len(edges)


def test_a_word_may_play_several_parts():
    edges = [("b", "a", 0.5), ("a", "a", 0.3), ("a", "b", 0.7), ("b", "a", 0.5), ("b", "b", 0.4)]
    graph = arrange("a", edges)
    assert (graph.before, graph.after, graph.loop) == ([("b", 0.5)], [("b", 0.7)], 0.3)
    assert graph.onward == {"b": [("a", 0.5), ("b", 0.4)]}
    assert arrange("a", sorted(set(edges))) == graph


def test_edges_back_to_the_centre_do_not_crowd_out_the_words_before_it():
    edges = [*[(word, "a", 0.1) for word in "uvwxyz"], ("a", "b", 1.0), ("b", "a", 0.9)]
    graph = arrange("a", edges)
    assert [word for word, _ in graph.before] == list("uvwxyz")
    assert graph.onward == {"b": [("a", 0.9)]}


def test_percentages_never_round_to_never_or_always():
    chances = [0.00001, 0.012, 0.0999, 0.5, 0.999, 1]
    assert list(map(percent, chances)) == ["<0.1%", "1.2%", "10%", "50%", ">99%", "100%"]


def test_tsne_keeps_clusters_together():
    random = np.random.default_rng(0)
    groups = np.arange(60) % 6
    vectors = random.normal(size=(6, 30))[groups] + random.normal(scale=0.4, size=(60, 30))
    points = embed(vectors)
    nearest = np.linalg.norm(points[:, None] - points, axis=2).argsort(axis=1)[:, :10]
    assert (groups[nearest] == groups[:, None]).all()
    assert np.array_equal(points, embed(vectors))


def test_tsne_reaches_the_asked_perplexity():
    chances = neighbour_chances(np.random.default_rng(0).normal(size=(50, 10)), 12)
    assert np.prod(chances**-chances, axis=1) == pytest.approx(12, rel=1e-3)


def test_long_and_invisible_labels_are_tidied():
    assert shorten("x" * 20) == "x" * 20
    assert shorten("x" * 21) == "x" * 19 + "…"
    assert shorten("黛" * 11) == "黛" * 9 + "…"
    assert shorten("a\n\u200bb") == "a b"
    assert shorten("\u200d") == "␣"


def test_without_system_fonts_nothing_is_an_empty_box(monkeypatch, tmp_path):
    (tmp_path / "damaged.ttf").write_text("not a font")
    monkeypatch.setattr(font_manager, "findSystemFonts", lambda: [str(tmp_path / "damaged.ttf")])
    words = ["ёж", "$x$", "🦀", "黛"]
    assert list(map(Fonts(words).spell, words)) == ["ёж", "$x$", ":crab:", "\ufffd"]


@pytest.mark.filterwarnings("error")  # matplotlib warns of each glyph that it lacks
def test_chinese_uses_a_font_of_the_machine():
    if not any("CJK" in path for path in font_manager.findSystemFonts()):
        pytest.skip("no Chinese font is installed")
    assert graph_picture("黛玉", [("黛玉", "ёж", 1.0)]).lettering.spell("黛玉") == "黛玉"
