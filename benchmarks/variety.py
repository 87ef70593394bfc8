"""Whether default sentences are new, and as varied and as long as the text's own."""

import random
import re
import statistics
import string

from benchmarks.common import data_folder, header, messages_of, row
from benchmarks.reading import real_sentences
from engine.chain.chain import Chain
from engine.options import Request
from engine.voice import Text, Voice

SENTENCES = 1000


def words_of(text):
    chunks = re.split(r"\s+|--|—", text.lower())
    return [word for chunk in chunks if (word := chunk.strip(string.punctuation + "“”‘’…"))]


def distinct(sentences):
    """Distinct words in 2,000, averaged over successive stretches."""
    words = [word for sentence in sentences for word in words_of(sentence)]
    return statistics.mean(len(set(words[at : at + 2000])) for at in range(0, len(words) - 1999, 2000))


def is_copy(sentence, text):
    """The copy rule, checked apart from the engine, and blind to case and punctuation."""
    words = words_of(sentence)
    run = min(15, len(words) * 7 // 10) + 1
    return any(f" {' '.join(words[at : at + run])} " in text for at in range(len(words) - run + 1))


def report(name, messages):
    chain = Chain.of(messages)
    real = real_sentences(chain)
    voice, text = Voice([Text(chain)]), "\n".join(f" {' '.join(words_of(each))} " for each in real)
    said = [voice.say(Request())[0].text for _ in range(SENTENCES)]
    quartiles = [
        "/".join(f"{cut:.0f}" for cut in statistics.quantiles([len(each.split()) for each in texts]))
        for texts in (said, real)
    ]
    variety = distinct(said) / distinct(random.Random(1).sample(real, min(len(real), 3000)))
    shares = sum(is_copy(each, text) for each in said) / SENTENCES, 1 - len(set(said)) / SENTENCES
    row(name, *(f"{share:.1%}" for share in shares), f"{variety:.0%}", *quartiles)


if __name__ == "__main__":
    data = data_folder(__doc__)
    chat = messages_of(data / "chat" / "ubuntu.json.gz")
    header("corpus", "copies", "repeats", "distinct words, of real", "length quartiles", "the text's")
    report("novels", messages_of(data / "novels"))
    report("chat", chat)
    report("2,000 messages", chat[100_000:102_000])
