"""Whether word vectors keep `about` and replies on their topic, as a sentence encoder judges it."""

import asyncio
import random
import re
import statistics
import tempfile

from sentence_transformers import SentenceTransformer

from benchmarks.common import data_folder, header, messages_of, row
from engine.keys import ChainKey
from engine.library.library import open_library
from engine.options import Request
from engine.readers import read_path
from engine.selection import Selection
from engine.vectors.recipe import Recipe

PROMPTS = 300


async def speak(voice, words, messages):
    about = [(await voice.say(Request(word, about=True)))[0].text for word in words]
    # The word itself is in every such sentence, so the judge sees only the rest.
    about = [re.sub(rf"(?i)\b{word}\b", "", text) for word, text in zip(words, about, strict=True)]
    return about, [(await voice.answer(message, Request())).text for message in messages]


async def compare(library, path, judge):
    rng, texts = random.Random(1), [message.text for message in messages_of(path)]
    messages = rng.sample([text for text in texts if 6 <= len(text.split()) <= 25], PROMPTS)
    words = [max(re.findall("[a-z]+", text) or ["the"], key=len) for text in messages]
    await library.train(ChainKey(path.name), read_path(path))
    voice = library.voice(Selection.of(ChainKey(path.name)))
    words = [word for word in words if word in map(str.lower, await voice.complete(word))]
    plain = await speak(voice, words, messages)
    await library.train_vectors(ChainKey(path.name), Recipe())
    steered = await speak(voice, words, messages)
    for name, prompts, *both in zip(("`about`", "a reply"), (words, messages), plain, steered, strict=True):
        before, after = ((judge.encode(prompts) * judge.encode(said)).sum(axis=1).tolist() for said in both)
        gains = [new - old for old, new in zip(before, after, strict=True)]
        gain = f"{statistics.mean(gains):+.3f} ± {1.96 * statistics.stdev(gains) / len(gains) ** 0.5:.3f}"
        row(path.name, name, f"{statistics.mean(before):.3f}", f"{statistics.mean(after):.3f}", gain)


async def main():
    data, judge = data_folder(__doc__), SentenceTransformer("sentence-transformers/all-MiniLM-L6-v2")
    header("corpus", "request", "cosine without vectors", "with", "gain (95% interval)")
    with tempfile.TemporaryDirectory() as folder:
        async with open_library(f"sqlite:///{folder}/topics.db") as library:
            for name in ("novels", "chat"):
                await compare(library, data / name, judge)


if __name__ == "__main__":
    asyncio.run(main())
