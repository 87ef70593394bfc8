import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

SCRIPT = """
import numpy as np
from engine.jit import on_first_compile
on_first_compile(lambda: print("compiling", end=" "))
from engine.chain.sentences import count_words
print(count_words(np.array([1, 2, 2], np.int16), np.arange(3)))
"""


@pytest.fixture
def run(tmp_path):
    shutil.copytree(Path(__file__).parents[1] / "engine", tmp_path / "first" / "engine")

    def call(folder="first"):
        env = os.environ | {"NUMBA_CACHE_DIR": str(tmp_path / "cache"), "PYTHONDONTWRITEBYTECODE": "1"}
        command = [sys.executable, "-c", SCRIPT]
        return subprocess.check_output(command, cwd=tmp_path / folder, env=env, text=True).strip()

    assert call() == "compiling 1"
    return call


def test_the_cache_serves_a_program_that_has_moved(run, tmp_path):
    (tmp_path / "first").rename(tmp_path / "second")
    assert run("second") == "1"


def test_a_damaged_cache_is_replaced(run, tmp_path):
    (path,) = (tmp_path / "cache").glob("*/*")
    path.write_bytes(path.read_bytes().replace(b"numba.core", b"numba.cure"))
    assert run() == "compiling 1"
    assert run() == "1"


def test_a_changed_constant_in_another_package_reaches_the_kernel(run, tmp_path):
    tokens = tmp_path / "first" / "engine" / "text" / "tokens.py"
    tokens.write_text(tokens.read_text().replace("\nWORD = 1", "\nWORD = 2"))
    assert run() == "compiling 4"
