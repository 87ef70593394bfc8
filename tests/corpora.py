"""Small corpora, and plain Python to check the kernels against."""

import random
from collections import Counter
from importlib import resources

from engine.chain.chain import Chain
from engine.chain.render import as_text
from engine.messages import Kind, Message

SAMPLE_TEXT = resources.files("engine").joinpath("sample.txt").read_text(encoding="utf-8")


def prose(text):
    return Chain.of(Message(paragraph, Kind.PROSE) for paragraph in text.split("\n\n"))


def lines(texts):
    return Chain.of(Message(text, Kind.LINE) for text in texts)


def babble(count, words=12, seed=0, longest=9):
    """Lines of words w0, w1, ... with Zipf's frequencies."""
    rng = random.Random(seed)
    names, weights = [f"w{rank}" for rank in range(words)], [1 / (rank + 1) for rank in range(words)]
    return [" ".join(rng.choices(names, weights, k=rng.randint(1, longest))) for _ in range(count)]


def topical(count, seed=0):
    """Lines that each keep to one of two sets of words, as word vectors need."""
    rng = random.Random(seed)
    topics = [
        names.split()
        for names in ("cat dog fox owl hen cow pig ram", "red blue green pink gold grey teal plum")
    ]
    return [" ".join(rng.choices([*rng.choice(topics), "the", "and"], k=12)) for _ in range(count)]


def sentences_of(chain):
    tokens = chain.view().running_text()
    starts = [at for at, token in enumerate(tokens) if token == 0]
    return [
        as_text(chain.vocabulary, tokens[a + 1 : b]) for a, b in zip(starts, [*starts[1:], None], strict=True)
    ]


def ngrams(texts, n):
    """With "" before and after each line."""
    padded = [["", *text.split(), ""] for text in texts]
    return Counter(tuple(words[at : at + n]) for words in padded for at in range(len(words) - n + 1))


def longest_shared_run(words, corpus_lines):
    corpus = "|".join(f" {' '.join(line)} " for line in corpus_lines)
    spans = ((a, b) for a in range(len(words)) for b in range(a + 1, len(words) + 1))
    return max((b - a for a, b in spans if f" {' '.join(words[a:b])} " in corpus), default=0)


def _play():
    """Mira speaks of the sea, and both Toms of the mill."""
    rng = random.Random(0)
    sea, mill = ("harbour", "gull", "tide", "boat"), ("flour", "mill wheel", "oven", "barn")
    for name, things in [("MIRA", sea), ("OLD TOM", mill), ("MIRA", sea), ("YOUNG TOM", mill)] * 30:
        verb, place = rng.choice(("saw", "found", "hid", "left")), rng.choice(("in", "under", "behind"))
        called = rng.choice(("I", "I", "We", "Mira"))
        one, other = rng.choices(things, k=2)
        yield f"{name}: {called} {verb} the {one} {place} the {other} last night.\n"


PLAY = "".join(_play())
