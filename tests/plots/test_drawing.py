import asyncio
import io
import subprocess
import sys

import numpy as np
import pytest
from PIL import Image

from engine.errors import UserError
from engine.plots.pictures import draw_graph, draw_map

ODD_LABELS = ["$x$", r"$\frac$", "ёж", "黛玉", "🦀", "\x00", "a\nb", "\ud800", "w" * 500, "(end)"]


def check_picture(png):
    image = Image.open(io.BytesIO(png))
    assert (image.format, image.mode) == ("PNG", "RGB")  # opaque, so the theme cannot show through
    assert max(image.size) < 2500
    assert len(np.unique(np.asarray(image))) > 50


async def test_a_map_is_drawn_from_any_folder(tmp_path, monkeypatch):
    (tmp_path / "json.py").write_text("raise SystemExit(1)")
    monkeypatch.chdir(tmp_path)
    matrix = np.random.default_rng(0).normal(size=(len(ODD_LABELS), 5)).astype(np.float32)
    check_picture((await draw_map(ODD_LABELS, matrix, ["ёж"])).png)


async def test_a_graph_is_drawn():
    edges = [("(start)", "$x$", 1.0), *[("$x$", label, np.float32(0.1)) for label in ODD_LABELS]]
    check_picture((await draw_graph("$x$", edges)).png)


async def test_a_failure_carries_the_childs_message():
    with pytest.raises(RuntimeError, match="Traceback"):
        await draw_graph(None, [])


async def test_children_take_turns_and_cancelling_kills_them(monkeypatch):
    children, start = [], subprocess.Popen

    def start_endless(command, **options):
        children.append(start([sys.executable, "-c", "import time; time.sleep(600)"], **options))
        return children[-1]

    monkeypatch.setattr(subprocess, "Popen", start_endless)
    tasks = [asyncio.create_task(draw_graph("a", [])) for _ in range(2)]
    for turn, task in enumerate(tasks):
        while len(children) <= turn:
            await asyncio.sleep(0)
        assert len(children) == turn + 1
        task.cancel()
        with pytest.raises(asyncio.CancelledError):
            await task
        assert children[turn].returncode not in (None, 0)


def test_the_caller_never_loads_matplotlib():
    code = (
        "import asyncio, sys; from engine.plots.pictures import draw_graph;"
        "asyncio.run(draw_graph('a', [])); sys.exit('matplotlib' in sys.modules)"
    )
    subprocess.run([sys.executable, "-c", code], check=True)


async def test_a_missing_font_is_named():
    unassigned = "\U000f0001\U000f0002"  # private use, which no font on a test machine covers
    with pytest.raises(UserError, match="no font"):
        await draw_graph(unassigned, [(unassigned, unassigned[0], 1.0)])
    assert "no font" in (await draw_graph("a", [("a", "b", 0.5), ("a", unassigned, 0.5)])).warning
    assert not (await draw_graph("a", [("a", "b", 1.0)])).warning
