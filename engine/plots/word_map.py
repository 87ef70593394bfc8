"""The map of word vectors: a labelled dot for each word, as near as there is room to where t-SNE puts it."""

import math
from collections.abc import Collection, Sequence

import numpy as np

from engine.plots.canvas import ACCENT, INK, Canvas
from engine.plots.fonts import Fonts
from engine.plots.tsne import embed

_TEXT = 23
_BOX_HEIGHT = 30
_DOT_ROOM = 14  # in a box, to the left of the label
_PADDING = 12  # and to its right
_MARGIN = 24
_GRID = 5


def place_boxes(wanted: np.ndarray, widths: np.ndarray, size: np.ndarray) -> np.ndarray:
    """The centre of each box: the nearest to the wanted point that overlaps no earlier box."""
    xs, ys = (np.arange(_MARGIN, length - _MARGIN, _GRID, dtype=np.float32) for length in size)
    placed = np.empty_like(wanted)
    for box, ((x, y), width) in enumerate(zip(wanted.tolist(), widths.tolist(), strict=True)):
        across = np.where(np.minimum(xs, size[0] - xs) < width / 2 + _MARGIN, np.inf, (xs - x) ** 2)
        cost = across[:, None] + (ys - y) ** 2
        reach = np.column_stack([(widths[:box] + width) / 2, np.full(box, _BOX_HEIGHT)])
        for (left, bottom), (right, top) in zip(placed[:box] - reach, placed[:box] + reach, strict=True):
            columns = slice(xs.searchsorted(left, "right"), xs.searchsorted(right))
            cost[columns, ys.searchsorted(bottom, "right") : ys.searchsorted(top)] = np.inf
        column, row = np.unravel_index(cost.argmin(), cost.shape)
        placed[box] = xs[column], ys[row]
    return placed


def _fit(points: np.ndarray, size: np.ndarray) -> np.ndarray:
    low, high = points.min(axis=0), points.max(axis=0)
    return size / 2 + (points - (low + high) / 2) / np.maximum(high - low, 1e-9) * (size - (160, 100))


def map_picture(
    words: Sequence[str], matrix: Sequence[Sequence[float]], highlight: Collection[str]
) -> Canvas:
    lettering = Fonts(words)
    widths = np.array([_DOT_ROOM + lettering.width(word, _TEXT) + _PADDING for word in words])
    # Boxes cover at most a fifth of the picture, which leaves room for the gaps between clusters.
    area = max(5 * widths.sum() * _BOX_HEIGHT, 800 * 600)
    canvas = Canvas(round(math.sqrt(area * 4 / 3)), round(math.sqrt(area * 3 / 4)), lettering)
    if not words:
        return canvas

    size = np.array([canvas.width, canvas.height])
    centres = place_boxes(_fit(embed(np.array(matrix)), size), widths, size)
    for word, (x, y), width in zip(words, centres, widths, strict=True):
        if word in highlight:
            canvas.pill((x, y), width, _BOX_HEIGHT, ACCENT)
            canvas.text((x, y), word, _TEXT, "white")
        else:
            canvas.dot((x - width / 2 + _DOT_ROOM / 2 - 1, y), 4, ACCENT)
            canvas.text((x + (_DOT_ROOM - _PADDING) / 2, y), word, _TEXT, INK)
    return canvas
