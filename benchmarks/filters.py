"""The mistakes of the filter for secrets and of bans, on real text."""

import gzip
import json
import random
import re
from collections import Counter

from benchmarks.common import data_folder, header, messages_of, row
from engine.chain.bans import BanList, Bans
from engine.text.secrets import drop_secrets

# Looser than the filter's own, and written apart from it.
SUSPECTS = re.compile(
    r"\w://|\bwww\.\w|[\w.]+@\w[\w-]*\.[a-z]{2,}|\b\d{1,3}(?:\.\d{1,3}){3}\b|\d{10}|[0-9a-f]{32}"
)
MARKUP = re.compile(r"<[^\s<>]*\d{15,}>")
SAMPLE = 100


def secrets(path, rng):
    """Prints the counts, and returns samples of what was dropped and of what was left, for a reader."""
    texts = [
        MARKUP.sub("", each["content"]) for each in json.loads(gzip.decompress(path.read_bytes()))["messages"]
    ]
    cleaned = list(map(drop_secrets, texts))
    dropped = [
        " ".join(word for word in old.split() if word not in new.split())
        for old, new in zip(texts, cleaned, strict=True)
        if old != new
    ]
    left = [word for text in cleaned for word in text.split() if SUSPECTS.search(word)]
    row(
        path.name,
        f"{len(texts):,}",
        f"{len(dropped):,}",
        f"{sum(bool(SUSPECTS.search(each)) for each in dropped):,}",
        len(left),
    )
    unexplained = [each for each in dropped if not SUSPECTS.search(each)]
    return [rng.sample(found, min(SAMPLE, len(found))) for found in (unexplained, left)]


def false_catches(name, messages, rng):
    """Words that a ban on another word catches, other than that word with an ending or stretched."""
    counts = Counter(word for message in messages for word in re.findall(r"\b[a-z]+\b", message.text.lower()))
    common = [word for word, count in counts.items() if count >= 5 and len(word) >= 4]
    banned = set(rng.sample(common, 1000))
    bans, slurs = Bans(BanList(frozenset(banned))), Bans(BanList(slurs=True))
    forms = {re.sub(r"(.)\1+", r"\1", word) for word in banned}
    caught = [word for word in counts if word not in banned and not bans.allow(word)]
    other = [
        word
        for word in caught
        if not any(re.sub(r"(.)\1+", r"\1", word).startswith(each[:-1]) for each in forms)
    ]
    row(name, f"{len(counts):,}", len(caught), len(other), sum(not slurs.allow(word) for word in counts))
    return [
        rng.sample(caught, min(SAMPLE, len(caught))),
        other,
        [word for word in counts if not slurs.allow(word)],
    ]


if __name__ == "__main__":
    data, rng = data_folder(__doc__), random.Random(1)
    header("chat", "messages", "changed", "of which a loose pattern also suspects", "suspects left")
    samples = [secrets(path, rng) for path in sorted((data / "chat").iterdir())]
    header("text", "distinct words", "others that 1,000 bans catch", "of another stem", "caught as slurs")
    samples += [false_catches(name, messages_of(data / name), rng) for name in ("chat", "novels")]
    print(
        "\nSamples to read:",
        *(json.dumps(each, ensure_ascii=False) for found in samples for each in found),
        sep="\n\n",
    )
