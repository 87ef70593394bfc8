"""`ravenry.Chain`, as a user's script calls it."""

import itertools
import re
import subprocess
import sys
from importlib import resources
from pathlib import Path

import pytest

from ravenry import Chain, UserError
from tests.corpora import PLAY, SAMPLE_TEXT

MANUAL = Path(__file__).parents[1] / "docs/python.md"


def test_the_manuals_examples_run_beside_a_users_own_modules(tmp_path):
    (tmp_path / "books").mkdir()
    for number in range(5):  # enough for vectors
        (tmp_path / f"books/{number}.txt").write_text(
            SAMPLE_TEXT + f"\nIt was year {number}.", encoding="utf-8"
        )
    for name in ("bot", "config", "trainer"):
        (tmp_path / f"{name}.py").write_text("raise SystemExit('the user’s own')", encoding="utf-8")
    examples = re.findall(r"```python\n(.*?)```", MANUAL.read_text(encoding="utf-8"), re.DOTALL)
    (tmp_path / "script.py").write_text("".join(examples), encoding="utf-8")
    done = subprocess.run([sys.executable, "script.py"], cwd=tmp_path, capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    assert "Wenna: " in done.stdout


def test_a_saved_chain_says_the_same_and_holds_nothing_removed(tmp_path):
    chain = Chain.from_text(SAMPLE_TEXT)
    chain.add("A zebra came.")
    assert chain.remove("A zebra came.") == 1
    chain.save(path := tmp_path / "a")
    assert b"zebra" not in path.read_bytes()
    assert Chain.load(path).say(n=5, seed=1) == Chain.from_text(SAMPLE_TEXT).say(n=5, seed=1)
    path.write_bytes(path.read_bytes()[:-500])
    with pytest.raises(UserError, match="damaged"):
        Chain.load(path)


@pytest.mark.parametrize(
    ("options", "error"),
    [({"k": 99}, UserError), ({"kk": 1}, TypeError), ({"as_": "Nobody"}, UserError), ({"n": 0}, UserError)],
)
def test_mistakes_are_named(options, error):
    with pytest.raises(error):
        Chain.from_text(PLAY).say(**options)


@pytest.mark.parametrize("weight", [1, 3])
def test_a_blends_weights_are_shares_whatever_the_sizes(weight):
    def text(mark, count):
        rows = (
            f"{mark}a{row} {mark}b{row} {mark}c{row} in the {mark}d{row} {mark}e{row} of "
            f"{mark}f{row} {mark}g{row}"
            for row in range(count)
        )
        return Chain.from_text("\n".join(rows), "lines")

    small, large = text("x", 100), text("y", 3000)
    said = small.say(from_={small: weight, large: 1}, n=300, seed=1)
    own, other = (sum(each.count(mark) for each in said) for mark in "xy")
    assert own / (own + other) == pytest.approx(weight / (weight + 1), abs=0.07)
    assert sum("x" in each and "y" in each for each in said) > 120


def test_a_novels_speakers_come_from_tags_turns_and_aliases():
    chain = Chain.from_text(
        'Emma Vale came in with Mr. Roke.\n\n"The ferry is late again," said Emma.\n\n'
        '"I have brought the soup," replied Mr. Roke.\n\n"Then the walrus can wait."\n\n'
        '"And so can the bread."\n\n"Good night to you all," said Miss Vale, and she left.\n'
    )
    assert len(chain.speakers()) == 2
    said = " ".join(chain.say(as_="emma", copies=True, k=8, n=40, seed=1))
    assert "walrus" in said and "Good night" in said and "bread" not in said and "said" not in said


def test_pasted_code_is_not_spoken():
    speech = resources.files("engine").joinpath("sample.txt").read_text().replace(". ", "\n").lower()
    pairs = itertools.permutations("abcdefghijklm", 2)
    code = "\n".join(f"if (m_{one} == 0) {{ the {one} is x_{two}; }} said the {two}" for one, two in pairs)
    said = Chain.from_text(f"{speech}\n{code}", "lines").say(n=30, seed=1)
    assert not any("==" in each or "{" in each for each in said)
