"""`Chain` beside markovify, and its index beside tokengrams."""

import gc
import random
import tempfile
import tracemalloc
from pathlib import Path

import markovify
import numpy as np

from benchmarks.common import data_folder, each, header, messages_of, raced, timed, versus
from benchmarks.peers import ask_peer
from engine.chain import chain as indexed
from engine.chain.suffixes import suffix_array
from engine.library import load_kernels
from ravenry import Chain


def held(make):
    """Bytes that the result keeps alive. numpy reports its arrays to tracemalloc."""
    gc.collect()
    tracemalloc.start()
    result = make()
    gc.collect()
    size = tracemalloc.get_traced_memory()[0]
    tracemalloc.stop()
    del result
    return size


def from_start(model, word):
    try:
        return model.make_sentence_with_start(word, strict=False)
    except markovify.text.ParamError:  # no new sentence in ten tries
        return None


def race(what, ours, theirs, calls, their_calls):
    mine, others = raced(lambda: each(ours, range(calls)), lambda: each(theirs, range(their_calls)), runs=3)
    versus(what, mine / calls, others / their_calls)


def on_the_novels(data):
    text = "\n\n".join(message.text for message in messages_of(data / "novels"))
    builders = (lambda: Chain.from_text(text)), (lambda: markovify.Text(text).compile(inplace=True))
    versus("novels: text to a ready chain", *raced(*builders, runs=3))
    versus("novels: its memory", *map(held, builders), lambda size: f"{size / 1e6:.0f} MB")
    chain, model = (build() for build in builders)
    gc.freeze()  # or each collection would walk markovify's model
    race("novels: a default sentence", lambda _: chain.say(), lambda _: model.make_sentence(), 500, 60)
    race("novels: a new sentence, k=2", lambda _: chain.say(k=2), lambda _: model.make_sentence(), 5000, 60)
    words = random.Random(1).sample(sorted({word for word in text.split() if word.isalpha()}), 500)
    race(
        "novels: from a start word",
        lambda at: chain.say(words[at]),
        lambda at: from_start(model, words[at]),
        500,
        10,
    )
    raw = (lambda _: chain.say(k=2, copies=True)), (lambda _: model.make_sentence(test_output=False))
    race("novels: a sentence that may be a copy, k=2", *raw, 5000, 5000)


def on_a_young_channel(data):
    text = "\n".join(each.text for each in messages_of(data / "chat" / "ubuntu.json.gz")[100_000:102_000])
    chain, model = Chain.from_text(text, "lines"), markovify.NewlineText(text, well_formed=False).compile()
    for name, k in (("a default sentence", None), ("a new sentence, k=2", 2)):
        race(
            f"2,000 messages: {name}",
            lambda _, k=k: chain.say(k=k),
            lambda _: model.make_sentence(),
            2000,
            2000,
        )


def beside_tokengrams(data, file):
    """Each reads the same file of tokens, and sorts its suffixes."""
    chain = indexed.Chain.of(messages_of(data / "novels"))
    view, symbols = chain.view(), len(chain.vocabulary)
    assert symbols < 2**16
    np.append(view.running_text(), 0).astype(np.uint16).tofile(file)
    length, ours = round(view.size / view.sentences), Chain.from_files(data / "novels")
    building, sampling = ask_peer("tokengrams", file=file, symbols=symbols, length=length)
    header("on the novels' tokens", "Ravenry", "tokengrams", "ratio")
    versus(
        "tokens to an index",
        timed(lambda: suffix_array(np.fromfile(file, np.uint16).astype(np.int32), symbols), 7)[0],
        building,
    )
    versus(
        f"sampling about {length} tokens, k=2",
        each(lambda _: ours.say(k=2, copies=True), range(5000)),
        sampling,
    )


if __name__ == "__main__":
    data = data_folder(__doc__)
    load_kernels()
    header("in a running process", "Ravenry", "markovify", "ratio")
    on_a_young_channel(data)
    on_the_novels(data)
    with tempfile.TemporaryDirectory() as folder:
        beside_tokengrams(data, Path(folder, "tokens"))
