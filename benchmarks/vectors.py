"""Word vectors beside gensim's fastest mode: python -m benchmarks.vectors DATA_FOLDER

Both sides read the same words, 1,000 to a line, and use their own default learning rates. Training rows
leave out gensim's vocabulary scan. The whole-process row includes it, but not gensim's start-up or saving.
"""

import argparse
import re
import statistics
import tempfile
import time
import zipfile
from collections.abc import Callable
from dataclasses import asdict, dataclass, replace
from pathlib import Path

import numpy as np
from gensim.models import KeyedVectors, Word2Vec
from gensim.test.utils import datapath

from benchmarks.common import header, markov, row, timed
from engine.vectors.model import Vectors
from engine.vectors.recipe import MODES, Recipe
from engine.vectors.word2vec import train

STANDARD = Recipe(dimensions=128, window=5, negatives=5, epochs=3, vocabulary=50_000, sample=1e-4, threads=2)
OTHER_SETTINGS = {
    **{f"{count} dimensions": replace(STANDARD, dimensions=count) for count in (100, 300)},
    **{f"{count} negatives": replace(STANDARD, negatives=count) for count in (15, 64)},
}
SOURCES = {"novels": "novels", "wiki100m": "wiki100m.zip"}
LINE = 1000


@dataclass(frozen=True)
class Corpus:
    name: str
    source: Path
    file: Path  # for gensim
    tokens: np.ndarray
    labels: list[str]


@dataclass(frozen=True)
class Result:
    ours: Vectors
    theirs: KeyedVectors
    their_total: float  # seconds, with the vocabulary scan


def read_corpus(name: str, source: Path, scratch: Path) -> Corpus:
    if source.is_dir():
        text = " ".join(path.read_text("utf-8-sig") for path in sorted(source.glob("*.txt")))
        words = re.findall(r"\w+", text.casefold())
    else:
        with zipfile.ZipFile(source) as archive:
            words = archive.read(archive.namelist()[0]).decode().split()
    numbers, tokens, file = {"": 0}, [0], scratch / f"{name}.txt"
    with file.open("w", encoding="utf-8") as stream:
        for start in range(0, len(words), LINE):
            line = words[start : start + LINE]
            print(*line, file=stream)
            tokens += [numbers.setdefault(word, len(numbers)) for word in [*line, ""]]
    return Corpus(name, source, file, np.array(tokens, np.int32), list(numbers))


def time_row(what: str, corpus: Corpus, ours: float, theirs: float, unit: str = "s") -> None:
    row(what, corpus.name, f"{ours:.2f} {unit}", f"{theirs:.2f} {unit}", f"{theirs / ours:.1f}x")


def race(what: str, corpus: Corpus, recipe: Recipe) -> Result:
    start = time.perf_counter()
    vectors = train(corpus.tokens, corpus.labels, recipe)
    ours_done = time.perf_counter()
    model = Word2Vec(
        sg=recipe.mode == "skipgram",
        vector_size=recipe.dimensions,
        window=recipe.window,
        negative=recipe.negatives,
        max_final_vocab=recipe.vocabulary,
        sample=recipe.sample,
        workers=recipe.threads,
    )
    model.build_vocab(corpus_file=str(corpus.file))
    scanned = time.perf_counter()
    model.train(corpus_file=str(corpus.file), total_words=model.corpus_total_words, epochs=recipe.epochs)
    end = time.perf_counter()
    time_row(what, corpus, ours_done - start, end - scanned)
    return Result(vectors, model.wv, end - ours_done)


def compare_quality(mode: str, corpus: Corpus, result: Result) -> None:
    """Both sets of vectors go through gensim's own evaluation, over vocabularies of one size."""
    ours = KeyedVectors(result.ours.matrix.shape[1])
    ours.add_vectors(result.ours.words, result.ours.matrix)
    size = min(len(ours), len(result.theirs))
    analogies, pairs = datapath("questions-words.txt"), datapath("wordsim353.tsv")
    tests: dict[str, Callable[[KeyedVectors], float]] = {
        "analogy accuracy": lambda vectors: vectors.evaluate_word_analogies(analogies, restrict_vocab=size)[
            0
        ],
        "WordSim-353": lambda vectors: vectors.evaluate_word_pairs(pairs, restrict_vocab=size)[1][0],
    }
    for name, test in tests.items():
        mine, theirs = test(ours), test(result.theirs)
        row(f"{mode}, {name}", corpus.name, f"{mine:.3f}", f"{theirs:.3f}", f"{mine - theirs:+.3f}")


def compare_nearest(corpus: Corpus, result: Result) -> None:
    def microseconds(nearest: Callable[[str], object]) -> float:
        start = time.perf_counter()
        for word in result.ours.words[:5000:25]:
            nearest(word)
        return (time.perf_counter() - start) / 200 * 1e6

    rounds = [
        (
            microseconds(result.ours.similar),
            microseconds(lambda word: result.theirs.most_similar(word, topn=8)),
        )
        for _ in range(7)
    ]
    ours, theirs = (statistics.median(side) for side in zip(*rounds, strict=True))
    time_row("8 nearest words", corpus, ours, theirs, "µs")


def time_command(corpus: Corpus, scratch: Path) -> float:
    database, chain = scratch / "x.db", ("--chain", corpus.name)
    markov(database, "train", corpus.source, *chain)
    settings = [f"--{name}={value}" for name, value in asdict(STANDARD).items() if value is not None]
    return timed(lambda: markov(database, "vectors", "train", *settings, *chain), 1)[0]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path, help="the folder with novels/ and wiki100m.zip")
    parser.add_argument("--corpus", choices=SOURCES, help="measure only this one")
    parser.add_argument("--no-command", action="store_true", help="leave out the whole-process rows")
    options = parser.parse_args()

    header("measure", "corpus", "Ravenry", "gensim", "gain")
    with tempfile.TemporaryDirectory() as folder:
        for name in [options.corpus] if options.corpus else SOURCES:
            corpus = read_corpus(name, options.data / SOURCES[name], Path(folder))
            train(corpus.tokens[:50_000], corpus.labels, Recipe(epochs=1))  # compiles the kernels
            results = {}
            for mode in MODES:
                results[mode] = race(f"{mode}, training", corpus, replace(STANDARD, mode=mode))
                compare_quality(mode, corpus, results[mode])
            compare_nearest(corpus, results["skipgram"])
            for setting, recipe in OTHER_SETTINGS.items() if name == "novels" else []:
                race(f"skipgram, {setting}", corpus, recipe)
            if not options.no_command:
                seconds = time_command(corpus, Path(folder))
                time_row("skipgram, whole process", corpus, seconds, results["skipgram"].their_total)


if __name__ == "__main__":
    main()
