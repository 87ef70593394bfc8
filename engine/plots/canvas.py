"""A picture measured in pixels from its bottom left corner, with the few shapes that the plots need.

It draws straight onto matplotlib's renderer: that is quicker than figures and axes, and it never
reads a label as mathematics.
"""

import io
from collections.abc import Sequence

import numpy as np
from matplotlib.backends.backend_agg import RendererAgg
from matplotlib.colors import to_rgba
from matplotlib.path import Path
from matplotlib.transforms import Affine2D
from PIL import Image

from engine.plots.fonts import Fonts

# The background is opaque, so the picture reads the same in a light or a dark theme.
PAPER = "#fbfaf7"
INK = "#1f2329"
FAINT = "#6a717c"
ACCENT = "#4752c4"

Point = tuple[float, float]


class Canvas:
    def __init__(self, width: int, height: int, lettering: Fonts) -> None:
        self.width, self.height, self.lettering = width, height, lettering
        self._renderer = RendererAgg(width, height, 72)  # at 72 dpi a point is a pixel
        self.polygon([(0, 0), (width, 0), (width, height), (0, height)], PAPER)

    def text(self, at: Point, label: str, size: float, colour: str = INK) -> None:
        """Write a label, centred on a point."""
        pen = self._renderer.new_gc()
        pen.set_foreground(colour)
        left = at[0] - self.lettering.width(label, size) / 2
        baseline = self.height - at[1] + 0.33 * size  # text alone is measured from the top
        self._renderer.draw_text(
            pen, left, baseline, self.lettering.spell(label), self.lettering.font(size), 0
        )

    def dot(self, at: Point, radius: float, colour: str) -> None:
        self._fill(Path.circle(at, radius), colour)

    def polygon(self, corners: Sequence[Point], colour: str) -> None:
        self._fill(Path(corners), colour)

    def line(self, points: Sequence[Point], thickness: float, colour: str, rounded: bool = False) -> None:
        """A straight line through two points, or a Bézier curve through four."""
        steps = [Path.LINETO] if len(points) == 2 else [Path.CURVE4] * 3
        pen = self._renderer.new_gc()
        pen.set_foreground(colour)
        pen.set_linewidth(thickness)
        pen.set_capstyle("round" if rounded else "butt")
        self._renderer.draw_path(pen, Path(points, [Path.MOVETO, *steps]), Affine2D())

    def pill(self, at: Point, width: float, height: float, colour: str) -> None:
        """A box with round ends, centred on a point."""
        half = max(width - height, 1) / 2
        self.line([(at[0] - half, at[1]), (at[0] + half, at[1])], height, colour, rounded=True)

    def png(self) -> bytes:
        stream = io.BytesIO()
        image = Image.fromarray(np.asarray(self._renderer.buffer_rgba())).convert("RGB")
        image.save(stream, "png", compress_level=3)
        return stream.getvalue()

    def _fill(self, path: Path, colour: str) -> None:
        pen = self._renderer.new_gc()
        pen.set_linewidth(0)
        self._renderer.draw_path(pen, path, Affine2D(), to_rgba(colour))
