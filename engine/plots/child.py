"""The drawing process: JSON arguments in; out, the share of unreadable labels on a line, and a PNG."""

import json
import sys

from engine.plots.fonts import Fonts
from engine.plots.graph import graph_picture
from engine.plots.word_map import map_picture


def main() -> None:
    arguments = json.load(sys.stdin.buffer)
    canvas = map_picture(**arguments) if sys.argv[1] == "map" else graph_picture(**arguments)
    labels = arguments.get("words") or list({label for edge in arguments["edges"] for label in edge[:2]})
    fonts = Fonts(labels)
    unreadable = sum("\ufffd" in fonts.spell(label) for label in labels) / max(1, len(labels))
    sys.stdout.buffer.write(b"%f\n%b" % (unreadable, canvas.png()))


if __name__ == "__main__":
    main()
