"""The real `markov` process."""

import json
import os
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
import scipy.sparse

from ravenry import Chain
from tests.corpora import PLAY, SAMPLE_TEXT, topical


@pytest.fixture
def markov(tmp_path):
    env = {name: value for name, value in os.environ.items() if not name.startswith("MARKOV_")}
    env |= {"DATABASE_URL": f"sqlite:///{tmp_path}/cli.db", "PYTHONPATH": str(Path(__file__).parents[2])}

    def run(line, stdin="", code=0, **more):
        command = [sys.executable, "-m", "trainer", *line.split()]
        done = subprocess.run(
            command, input=stdin, capture_output=True, encoding="utf-8", env=env | more, cwd=tmp_path
        )
        assert done.returncode == code, done.stderr
        assert "Traceback" not in done.stderr
        return done

    return run


def test_the_sample_speaks_until_a_chain_is_trained(markov):
    first = markov("say -n 3 --seed 5")
    assert len(first.stdout.splitlines()) == 3
    assert "built-in sample" in first.stderr
    assert markov("say -n 3 --seed 5").stdout == first.stdout
    assert "5 words" in markov("train -", "This sentence has five words").stdout
    assert markov("say k=1 --copies").stdout == "This sentence has five words\n"
    assert "Quotation" in markov("say").stderr


def test_a_book_from_training_to_forgetting(markov, tmp_path):
    (tmp_path / "books").mkdir()
    (tmp_path / "books/court.txt").write_text(SAMPLE_TEXT, encoding="utf-8")
    (tmp_path / "copy.txt").write_text(SAMPLE_TEXT, encoding="utf-16", newline="\r\n")
    assert "read as prose" in markov("train books --chain Court").stdout
    assert "already" in markov("train copy.txt --chain court").stdout
    assert markov("chains").stdout.startswith("court\t")
    assert len(markov("say the queen --words 12 --chain court").stdout.split()) == 12
    chat = markov("chat --chain court", "say qeuen\nabout ravens n=2\nk=banana\n")
    assert chat.stdout.lower().count("ravens") >= 2
    assert "Did you mean queen" in chat.stderr and "k must be" in chat.stderr
    assert markov("predict the --chain court").stdout.startswith("queen\t0.")
    assert (
        json.loads(markov("score the queen zzz --json --chain court").stdout)["tokens"][2]["known"] is False
    )
    assert 1 < json.loads(markov("perplexity copy.txt -k 2 --json --chain court").stdout)["perplexity"] < 30
    markov("graph queen -o g.png --chain court")
    assert (tmp_path / "g.png").read_bytes().startswith(b"\x89PNG")
    markov("backup saved")
    assert "--yes" in markov("forget --all --chain court", code=1).stderr
    markov("forget --file court.txt --chain court")
    assert "no text" in markov("say --chain court", code=1).stderr
    markov("restore saved --replace")
    assert json.loads(markov("stats --json --chain court").stdout)["files"][0].endswith("court.txt")


def test_the_matrix_loads_in_scipy_with_its_labels(markov, tmp_path):
    markov("train - --channel 42", "This sentence has five words")
    stats = json.loads(markov("stats -k 1 --json --channel 42").stdout)
    assert [stats[name] for name in ("tokens", "vocabulary", "states", "transitions", "density")] == [
        5,
        5,
        5,
        4,
        0.16,
    ]
    markov("matrix -k 1 -o m.npz --channel 42")
    counts, labels = scipy.sparse.load_npz(tmp_path / "m.npz"), np.load(tmp_path / "m.npz")
    words = labels["words"]
    pairs = {
        f"{words[labels['states'][row, 0]]} {words[column]}"
        for row, column in zip(*counts.nonzero(), strict=True)
    }
    assert pairs == {"This sentence", "sentence has", "has five", "five words"}


def test_vectors(markov, tmp_path):
    markov("train - --format lines", "\n".join(topical(2000)))
    assert "markov vectors train" in markov("vectors similar cat", code=1).stderr
    markov("vectors train --dimensions 16 --seed 1")
    nearest = [line.split("\t")[0] for line in markov("vectors similar Cat -n 5").stdout.splitlines()]
    assert set(nearest) < {"dog", "fox", "owl", "hen", "cow", "pig", "ram"}
    assert len(markov("vectors analogy cat dog red").stdout.splitlines()) == 8
    assert "cat" in markov("say cat --about").stdout
    markov("vectors export -o v.txt")
    assert (tmp_path / "v.txt").read_text().startswith("18 16\n")
    markov("vectors map -o v.png")
    assert (tmp_path / "v.png").read_bytes().startswith(b"\x89PNG")


@pytest.mark.parametrize(
    ("line", "env", "message"),
    [
        ("say -k 0", {}, "k must be"),
        ("say --alpha 2", {}, "alpha must be"),
        ("say --words 5-", {}, "words must be"),
        ("say alhpa=1", {}, "no option"),
        ("say --chain a --channel 1", {}, "not both"),
        ("train absent.txt", {}, "no such file"),
        ("train -", {}, "empty"),
        ("forget", {}, "Say what to forget"),
        ("forget --since 1h --chain caht", {}, "no text in"),
        ("graph the -o g.svg", {}, ".png"),
        ("restore absent", {}, "absent"),
        ("encrypt", {}, "MARKOV_ENCRYPTION_KEY"),
        ("chains", {"DATABASE_URL": "mysql://x"}, "DATABASE_URL must"),
        ("chains", {"MARKOV_MEMORY_MB": "lots"}, "MARKOV_MEMORY_MB"),
    ],
)
def test_a_slip_gets_one_line(markov, line, env, message):
    done = markov(line, code=1, **env)
    assert message in done.stderr.splitlines()[-1]
    assert done.stdout == ""


def test_an_output_never_overwrites_the_database(markov):
    markov("train -", stdin="This sentence has five words")
    assert "is a database" in markov("matrix -o cli.db", code=1).stderr
    assert markov("chains").stdout.startswith("default")


def test_a_file_name_cannot_drive_the_terminal(markov, tmp_path):
    (tmp_path / "in").mkdir()
    (tmp_path / "in/\x1b[2J.txt").write_text("Some words here.")
    done = markov("train in")
    assert "[2J.txt" in done.stdout
    assert "\x1b" not in done.stdout + done.stderr


def test_characters_and_blends(markov, tmp_path):
    assert markov("say Daenerys").stdout.lstrip('"').startswith("Daenerys")
    (tmp_path / "play.txt").write_text(PLAY, encoding="utf-8")
    assert "Mira: " in markov("train play.txt").stderr
    assert markov("speakers").stdout.startswith("Mira\t")
    assert [line.partition(":")[0] for line in markov("scene mira old -n 4").stdout.splitlines()] == [
        "Mira",
        "Old Tom",
    ] * 2
    assert "flour" not in markov("say --as mira -n 20").stdout
    markov("train - --chain court", SAMPLE_TEXT)
    assert "last night" in markov("say --from court:1,default:1 -n 20").stdout
    assert len(markov("invent -n 3 --chain court").stdout.split()) == 3
    answers = markov("reply the raven -n 3 --seed 2 --chain court").stdout.splitlines()
    assert answers == Chain.from_text(SAMPLE_TEXT).reply("the raven", n=3, seed=2)


def test_chat_names_the_command_that_shares_it(markov):
    hint = "markov share default"
    assert hint in markov("train -", '[{"message": "some words"}]').stderr
    assert hint in (listed := markov("chains")).stdout + listed.stderr
    markov("share default --server 5")
    assert hint not in (listed := markov("chains")).stdout + listed.stderr


def test_the_key_can_be_changed_and_the_doctor_names_a_wrong_one(markov):
    old, new = ({"MARKOV_ENCRYPTION_KEY": f"the {age} key, long enough"} for age in ("old", "new"))
    markov("train -", "This sentence has five words", **old)
    markov("rekey", new["MARKOV_ENCRYPTION_KEY"], **old)
    assert "FAULT\tdatabase" in markov("doctor", code=1, **old).stdout
    assert "FAULT" not in markov("doctor", **new).stdout
    assert "five" in markov("say", **new).stdout
    assert markov("--version").stdout.startswith("ravenry 0.")
