"""The weighted graph around a word, read from left to right."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass

from engine.plots.canvas import ACCENT, FAINT, INK, PAPER, Canvas, Point
from engine.plots.fonts import Fonts

Edge = tuple[str, str, float]
Link = tuple[str, float]  # the word at an edge's far end, and the edge's probability

_MAX_BEFORE = 6
_MAX_ONWARD = 2
_MARKERS = ("(start)", "(end)")

_ROW = 54
_GAP = 190  # between columns
_MARGIN = 36
_NODE_HEIGHT = 44
_TEXT = 25
_CENTRE_TEXT = 32
_ARROW = "#98a1b3"


@dataclass(frozen=True)
class Neighbourhood:
    """The edges by their part in the picture, likeliest first."""

    before: list[Link]
    after: list[Link]
    onward: dict[str, list[Link]]  # from each word in `after`
    loop: float | None  # the probability that the centre follows itself


def arrange(centre: str, edges: Sequence[Edge]) -> Neighbourhood:
    """Sort edges that may come in any order, and once or once for each part that they play."""
    listed = Counter((source, target) for source, target, _ in edges)
    chances = {
        (source, target): chance for source, target, chance in sorted(edges, key=lambda edge: -edge[2])
    }
    loop = chances.pop((centre, centre), None)

    def leaving(word: str) -> list[Link]:
        return [(target, chance) for (source, target), chance in chances.items() if source == word]

    after = leaving(centre)
    onward = {word: leaving(word)[:_MAX_ONWARD] for word, _ in after}
    before = [(source, chance) for (source, target), chance in chances.items() if target == centre]
    # An edge from a follower back to the centre is drawn on the right, and on the left if there is room.
    for word, chance in reversed(before.copy()):
        if (
            len(before) > _MAX_BEFORE
            and listed[word, centre] == 1
            and (centre, chance) in onward.get(word, [])
        ):
            before.remove((word, chance))
    return Neighbourhood(before, after, onward, loop)


def percent(chance: float) -> str:
    if chance < 0.001:
        return "<0.1%"
    if 0.995 <= chance < 1:
        return ">99%"
    return f"{chance:.1%}" if chance < 0.0995 else f"{chance:.0%}"


@dataclass(frozen=True)
class _Column:
    left: float
    width: float

    @property
    def right(self) -> float:
        return self.left + self.width

    @property
    def middle(self) -> float:
        return self.left + self.width / 2


def _node(canvas: Canvas, column: _Column, y: float, word: str, fill: str) -> None:
    marker = word in _MARKERS
    canvas.pill((column.middle, y), column.width, _NODE_HEIGHT, "#ecebe6" if marker else fill)
    canvas.text((column.middle, y), word, _TEXT, FAINT if marker else INK)


def _thickness(chance: float) -> float:
    return 1.5 + 7 * chance**0.5


def _chance_label(canvas: Canvas, at: Point, chance: float) -> None:
    canvas.pill(at, canvas.lettering.width(percent(chance), 19) + 10, 24, PAPER)
    canvas.text(at, percent(chance), 19)


def _arrow(canvas: Canvas, start: Point, end: Point, chance: float, label_at_start: bool = False) -> None:
    """A bend and a level stretch that carries the probability, on the side where arrows are apart."""
    (left, start_y), (tip, end_y) = start, end
    neck, level = tip - 14, 80
    begin, finish = (left + level, neck) if label_at_start else (left, neck - level)
    middle = (begin + finish) / 2
    bend = [(begin, start_y), (middle, start_y), (middle, end_y), (finish, end_y)]
    for stretch in ([start, bend[0]], bend, [bend[-1], (neck + 1, end_y)]):
        canvas.line(stretch, _thickness(chance), _ARROW)
    canvas.polygon([end, (neck, end_y + 9), (neck, end_y - 9)], _ARROW)
    _chance_label(
        canvas, (left + level / 2 + 4, start_y) if label_at_start else (neck - level / 2, end_y), chance
    )


def _loop(canvas: Canvas, x: float, y: float, chance: float) -> None:
    curve = [(x + 20, y), (x + 60, y + 90), (x - 20, y + 110), (x - 20, y + 13)]
    canvas.line(curve, _thickness(chance), _ARROW)
    canvas.polygon([(x - 20, y), (x - 29, y + 14), (x - 11, y + 14)], _ARROW)
    _chance_label(canvas, (x + 10, y + 96), chance)


def graph_picture(centre: str, edges: Sequence[Edge]) -> Canvas:
    graph = arrange(centre, edges)
    lettering = Fonts([centre, *(word for edge in edges for word in edge[:2])])

    columns, x = [], float(_MARGIN)
    distant = [link for links in graph.onward.values() for link in links]
    for links, size in (
        (graph.before, _TEXT),
        ([(centre, 1.0)], _CENTRE_TEXT),
        (graph.after, _TEXT),
        (distant, _TEXT),
    ):
        width = max((max(lettering.width(word, size), 50) + 1.5 * size for word, _ in links), default=0)
        columns.append(_Column(x, width))
        x += width + _GAP if links else 0
    before, middle, after, onward = columns

    spans = [max(len(graph.onward[word]), 1) for word, _ in graph.after]
    rows = max(sum(spans), 1.5 * len(graph.before), 5 if graph.loop else 1)
    canvas = Canvas(round(x - _GAP + _MARGIN), round(rows * _ROW + 2 * _MARGIN), lettering)
    axis = canvas.height / 2

    for place, (word, chance) in enumerate(graph.before):
        y = axis + ((len(graph.before) - 1) / 2 - place) * min(rows / len(graph.before), 2) * _ROW
        _arrow(canvas, (before.right, y), (middle.left, axis), chance, label_at_start=True)
        _node(canvas, before, y, word, "#d9eee3")

    top = axis + sum(spans) * _ROW / 2
    for (word, chance), span in zip(graph.after, spans, strict=True):
        y = top - span * _ROW / 2
        _arrow(canvas, (middle.right, axis), (after.left, y), chance)
        _node(canvas, after, y, word, "#d5dbfa")
        for place, (follower, next_chance) in enumerate(graph.onward[word]):
            follower_y = top - (place + 0.5) * _ROW
            _arrow(canvas, (after.right, y), (onward.left, follower_y), next_chance)
            _node(canvas, onward, follower_y, follower, "#e9ecfb")
        top -= span * _ROW

    if graph.loop:
        _loop(canvas, middle.middle, axis + 30, graph.loop)
    canvas.pill((middle.middle, axis), middle.width, 60, ACCENT)
    canvas.text((middle.middle, axis), centre, _CENTRE_TEXT, "white")
    return canvas
