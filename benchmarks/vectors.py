"""Word vectors beside gensim's. Both read the same words, 1,000 to a line, at their own learning rates."""

import re
import tempfile
import zipfile
from dataclasses import asdict, replace
from pathlib import Path

import numpy as np

from benchmarks.common import data_folder, header, row, timed, versus
from benchmarks.peers import ask_peer
from engine.vectors.recipe import MODES, Recipe
from engine.vectors.word2vec import train

STANDARD = Recipe(dimensions=128, window=5, negatives=5, epochs=3, vocabulary=50_000, sample=1e-4, threads=2)
LINE = 1000


def read_corpus(source, file):
    """Returns the tokens and their labels, and writes the same words to a file for gensim."""
    if source.is_dir():
        text = " ".join(path.read_text("utf-8-sig") for path in sorted(source.glob("*.txt")))
        words = re.findall(r"\w+", text.casefold())
    else:
        with zipfile.ZipFile(source) as archive:
            words = archive.read(archive.namelist()[0]).decode().split()
    numbers, tokens = {"": 0}, [0]
    with file.open("w", encoding="utf-8") as stream:
        for start in range(0, len(words), LINE):
            line = words[start : start + LINE]
            print(*line, file=stream)
            tokens += [numbers.setdefault(word, len(numbers)) for word in [*line, ""]]
    return np.array(tokens, np.int32), list(numbers)


def compare(name, corpus, recipe, folder):
    training, vectors = timed(lambda: train(*corpus, recipe))
    words = vectors.words[:5000:25]
    nearest, _ = timed(lambda: [vectors.similar(word) for word in words], 5)
    with (folder / "export").open("w", encoding="utf-8") as stream:
        vectors.export(stream, lambda word: True)
    theirs = ask_peer(
        "gensim", recipe=asdict(recipe), file=folder / "text", export=folder / "export", words=words
    )
    versus(f"{name}, training", training, theirs["training"])
    versus(f"{name}, 8 nearest words", nearest / len(words), theirs["nearest"])
    for test in ("analogy accuracy", "WordSim-353"):
        row(f"{name}, {test}", *(f"{score:.3f}" for score in theirs[test]), "")


def main():
    data = data_folder(__doc__)
    header("measure", "Ravenry", "gensim", "ratio")
    with tempfile.TemporaryDirectory() as folder:
        for source in (data / "novels", data / "wiki100m.zip"):
            corpus = read_corpus(source, Path(folder, "text"))
            for mode in MODES:
                compare(f"{source.stem}, {mode}", corpus, replace(STANDARD, mode=mode), Path(folder))


if __name__ == "__main__":
    main()
