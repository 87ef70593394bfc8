"""The chain beside markovify and tokengrams: training, memory, loading and speaking."""

import asyncio
import gc
import random
import tempfile
import tracemalloc
from pathlib import Path

import markovify
import numpy as np
import tokengrams
from engine.library.precompile import exercise

from benchmarks.common import data_folder, each, header, markov, messages_of, python, timed, versus
from engine.chain.chain import Chain
from engine.chain.generator import Generator
from engine.chain.suffixes import suffix_array
from engine.keys import DEFAULT
from engine.library.library import open_library
from engine.options import Request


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


async def load(database):
    async with open_library(f"sqlite:///{database}") as library, library.cache.open(DEFAULT) as loaded:
        return loaded.chain


def from_start(model, word):
    try:
        return model.make_sentence_with_start(word, strict=False)
    except markovify.text.ParamError:  # no new sentence in ten tries
        return None


def beside_markovify(data, folder):
    messages, database = messages_of(data / "novels"), folder / "novels.db"
    text = "\n\n".join(message.text for message in messages)
    markov(database, "train", data / "novels")
    header("on the novels", "Ravenry", "markovify", "ratio", "target")
    ours, _ = timed(lambda: Chain.of(messages), 5)
    theirs, model = timed(lambda: markovify.Text(text).compile(inplace=True), 1)
    versus("text to a ready chain", ours, theirs, "5x")
    saved = model.to_json()
    del model
    ours, theirs = held(lambda: asyncio.run(load(database))), held(lambda: markovify.Text.from_json(saved))
    versus("memory of a loaded chain", ours, theirs, "12x", lambda size: f"{size / 1e6:.0f} MB")
    ours, chain = timed(lambda: asyncio.run(load(database)), 5)
    theirs, model = timed(lambda: markovify.Text.from_json(saved), 1)
    versus("loading a stored chain", ours, theirs, "50x")

    gc.freeze()  # or each collection would walk markovify's model
    view, speaker = chain.view(), Generator(1)
    default, new, raw = Request(), Request(k=2), Request(k=2, copies=True)
    theirs = each(lambda _: model.make_sentence(), range(300))
    versus("a new sentence, k=2", each(lambda _: speaker.say(view, new), range(20_000)), theirs, "300x")
    versus("a default sentence", each(lambda _: speaker.say(view, default), range(1000)), theirs, "10x")
    words = random.Random(1).sample(sorted({word for word in text.split() if word.isalpha()}), 1000)
    ours = each(lambda word: speaker.say(view, Request(word, k=2)), words)
    theirs = each(lambda word: from_start(model, word), words[:40])
    versus("a sentence from a start word, k=2", ours, theirs, "1,000x")
    ours = each(lambda _: speaker.say(view, raw), range(50_000))
    theirs = each(lambda _: model.make_sentence(test_output=False), range(50_000))
    versus("a raw sentence, k=2", ours, theirs, "2x")
    return chain


def beside_tokengrams(chain):
    header("on the novels' tokens", "Ravenry", "tokengrams", "ratio", "target")
    tokens, symbols = np.append(chain.view().running_text(), np.int32(0)), len(chain.vocabulary)
    listed = tokens.tolist()
    theirs, index = timed(lambda: tokengrams.InMemoryIndex(listed, vocab=symbols))
    versus("building the index", timed(lambda: suffix_array(tokens, symbols))[0], theirs, "1x")
    view, speaker, raw = chain.view(), Generator(1), Request(k=2, copies=True)
    length = round(view.size / view.sentences)
    ours = each(lambda _: speaker.say(view, raw), range(50_000))
    theirs = each(lambda _: index.sample_unsmoothed([0], n=3, k=length, num_samples=1), range(200))
    versus(f"sampling {length} tokens, k=2", ours, theirs, "50x")


SAVE = "open(sys.argv[2], 'w').write(model.to_json())"
SCRIPTS = {
    "novels": "books = [path.read_text('utf-8-sig') for path in Path(sys.argv[1]).iterdir()]\n"
    "model = markovify.Text('\\n'.join(books))",
    "chat/ubuntu.json.gz": "rows = json.load(gzip.open(sys.argv[1]))['messages']\n"
    "model = markovify.NewlineText('\\n'.join(row['content'] for row in rows), well_formed=False)",
    "wiki100m.zip": "archive = zipfile.ZipFile(sys.argv[1])\n"
    "model = markovify.NewlineText(archive.read(archive.namelist()[0]).decode(), retain_original=False)",
}
IMPORTS = "import gzip, json, sys, zipfile, markovify\nfrom pathlib import Path"
SAY = "import sys, markovify\nprint(markovify.Text.from_json(open(sys.argv[1]).read()).make_sentence())"


def whole_processes(data, folder):
    header("whole process", "Ravenry", "markovify script", "ratio", "target")
    for name, script in SCRIPTS.items():
        saved, databases = (
            folder / f"{Path(name).name}.json",
            (folder / f"{n}-{Path(name).name}.db" for n in "abc"),
        )
        ours, _ = timed(lambda name=name, fresh=databases: markov(next(fresh), "train", data / name))
        program = "\n".join((IMPORTS, script, SAVE))
        theirs, _ = timed(
            lambda name=name, program=program, saved=saved: python("-c", program, data / name, saved), 1
        )
        versus(f"`markov train {name}`", ours, theirs, "2x")
    ours, _ = timed(lambda: markov(folder / "a-novels.db", "say"), 5)
    versus("`markov say`, novels", ours, timed(lambda: python("-c", SAY, folder / "novels.json"))[0], "3x")


def main():
    data = data_folder(__doc__)
    exercise()
    with tempfile.TemporaryDirectory() as folder:
        beside_tokengrams(beside_markovify(data, Path(folder)))
        whole_processes(data, Path(folder))


if __name__ == "__main__":
    main()
