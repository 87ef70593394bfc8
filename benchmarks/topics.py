"""Whether word vectors keep `about` on its topic, as a sentence encoder judges it."""

import random
import re
import statistics
from contextlib import suppress

from benchmarks.common import data_folder, header, messages_of, row
from benchmarks.peers import ask_peer
from ravenry import Chain, UserError

PROMPTS = 300


def about(chain, words):
    """The word itself is in every such sentence, so the judge sees only the rest."""
    said = {}
    for word in words:
        with suppress(UserError):
            said[word] = re.sub(rf"(?i)\b{word}\b", "", chain.say(word, about=True, seed=1))
    return list(said), list(said.values())


def compare(path):
    texts = [message.text for message in messages_of(path) if 6 <= len(message.text.split()) <= 25]
    words = [
        max(re.findall("[a-z]+", text) or ["the"], key=len)
        for text in random.Random(1).sample(texts, PROMPTS)
    ]
    plain = about(chain := Chain.from_files(path), words)
    chain.train_vectors()
    before, after = ask_peer("judge", pairs=[plain, about(chain, words)])
    gains = [new - old for old, new in zip(before, after, strict=True)]
    gain = f"{statistics.mean(gains):+.3f} ± {1.96 * statistics.stdev(gains) / len(gains) ** 0.5:.3f}"
    row(path.name, f"{statistics.mean(before):.3f}", f"{statistics.mean(after):.3f}", gain)


if __name__ == "__main__":
    data = data_folder(__doc__)
    header("corpus", "cosine without vectors", "with", "gain (95% interval)")
    for name in ("novels", "chat"):
        compare(data / name)
