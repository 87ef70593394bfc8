import ast
import subprocess
import sys
from graphlib import TopologicalSorter
from pathlib import Path

import pytest

from engine import library

ROOT = Path(__file__).parents[1]
FRONT_ENDS = {"bot", "trainer", "config", "ravenry", "discord", "typer", "rich"}
FORBIDDEN = {
    "bot": {"trainer", "typer", "ravenry", "engine.store"},
    "trainer": {"bot", "discord", "ravenry", "engine.store"},
    "ravenry": {"bot", "trainer", "config", "engine.store", "engine.library"},
    "config": {"bot", "trainer", "engine"},
    "engine": FRONT_ENDS,
    "engine/text": {"engine.chain", "engine.store", "engine.library", "engine.readers"},
    "engine/readers": {"engine.chain", "engine.store", "engine.library"},
    "engine/chain": {"engine.store", "engine.library", "engine.readers", "engine.vectors"},
    "engine/vectors": {"engine.chain", "engine.store", "engine.library"},
    "engine/plots": {"engine.chain", "engine.store", "engine.library"},
    "engine/store": {"engine.chain", "engine.library", "engine.vectors"},
}


def imports_of(path):
    """Each name that a file imports, wherever in it and for whatever purpose."""
    for node in ast.walk(ast.parse(path.read_text(encoding="utf-8"))):
        if isinstance(node, ast.Import | ast.ImportFrom):
            stem = f"{node.module}." if isinstance(node, ast.ImportFrom) else ""
            yield from (stem + alias.name for alias in node.names)


@pytest.mark.parametrize("package", FORBIDDEN)
def test_imports_run_one_way(package):
    paths = list((ROOT / package).rglob("*.py"))
    assert paths
    for path in paths:
        for name in imports_of(path):
            assert not any(f"{name}.".startswith(f"{other}.") for other in FORBIDDEN[package]), (path, name)


@pytest.mark.parametrize("package", ["bot", "trainer"])
def test_the_front_ends_use_only_the_librarys_public_names(package):
    names = {name for path in (ROOT / package).rglob("*.py") for name in imports_of(path)}
    used = {name.removeprefix("engine.library.") for name in names if name.startswith("engine.library.")}
    assert used and used <= set(library.__all__)


def test_no_files_import_each_other_in_a_circle():
    packages = ("bot", "config", "engine", "ravenry", "trainer")
    paths = [path for package in packages for path in (ROOT / package).rglob("*.py")]
    modules = {
        ".".join(path.relative_to(ROOT).with_suffix("").parts).removesuffix(".__init__"): path
        for path in paths
    }
    graph = {
        module: {name if name in modules else name.rpartition(".")[0] for name in imports_of(path)}
        & modules.keys()
        for module, path in modules.items()
    }
    assert sum(map(len, graph.values())) > len(graph)
    TopologicalSorter(graph).prepare()


def test_speaking_loads_no_library_that_it_does_not_need():
    program = "import sys, ravenry; ravenry.Chain.from_text('It is so.').say(); print(*sys.modules)"
    loaded = subprocess.run(
        [sys.executable, "-c", program], capture_output=True, text=True, check=True
    ).stdout.split()
    assert not {"scipy.sparse", "matplotlib", "sqlalchemy", "discord"} & set(loaded)
