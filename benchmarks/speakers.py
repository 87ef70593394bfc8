"""Who speaks in five labelled novels, and whether the characters' voices can be told apart.

python -m benchmarks.speakers DATA/plays/who-speaks.json.gz
"""

import gzip
import json
import random
import re
import sys
from collections import Counter

import numpy as np

from engine.chain.chain import Chain
from engine.characters.cast import cast_of
from engine.characters.dialogue import speeches
from engine.messages import Kind, Message
from engine.options import Request
from engine.voice import Text, Voice

DEVELOPMENT = "PrideAndPrejudice", "TheSignOfTheFour", "AlicesAdventuresInWonderland"
WORD = re.compile(r"[^\W_]+")


def chain_of(text):
    paragraphs = (" ".join(block.replace("_", " ").split()) for block in re.split(r"\n\s*\n", text))
    return Chain.of(Message(paragraph, Kind.PROSE) for paragraph in paragraphs if paragraph)


def labels_by_letter(book):
    """The labelled speaker at each letter or digit of the text, as tokens are told by those alone."""
    labels = np.full(len(book["text"]), "", object)
    for speaker, spans in book["quotes"]:
        for start, end in spans:
            labels[start:end] = speaker
    return labels[[character.isalnum() for character in book["text"]]]


def accuracy(book, chain):
    """Precision and recall over the words of the six busiest speakers, and our speaker for each of them."""
    view, labels = chain.view(), labels_by_letter(book)
    tokens = view.index.tokens[: chain.size]
    sizes = np.array([sum(map(str.isalnum, view.label(token))) for token in range(len(view.vocabulary))])[
        tokens
    ]
    truth = np.where(sizes > 0, labels[np.minimum(np.cumsum(sizes) - sizes, len(labels) - 1)], None)
    totals = Counter(label for label in truth if label)
    busiest, right, given, found = dict(totals.most_common(6)), 0, 0, {}
    aliases = {name: {bare(alias) for alias in [name, *book["aliases"].get(name, [])]} for name in busiest}
    for speaker in cast_of(view).speakers:
        spans = np.concatenate(speaker.quotations)
        said = Counter(label for start, end, _, _ in spans for label in truth[start:end] if label is not None)
        # A speaker counts as the person whose name it has; the narrator, who has none, as whom it mostly is.
        named = [name for name in busiest if bare(speaker.name) in aliases[name]]
        named = named or [name for name in busiest if aliases[name] & set(map(bare, speaker.names))]
        if speaker.name == "the narrator" and said.most_common(1)[0][0] in busiest:
            named = [said.most_common(1)[0][0]]
        if named:
            name = max(named, key=said.__getitem__)
            right, given = right + said[name], given + said.total()
            found.setdefault(name, speaker)
    return right / given, right / sum(busiest.values()), list(found.values())


def bare(name):
    return " ".join(WORD.findall(name.lower())).removeprefix("the ")


def told_apart(chain, speakers):
    """Naive Bayes learns from half of each one's lines, and judges the rest and a voice made of those."""
    view, rng, counts, real, made = chain.view(), random.Random(1), [], [], []
    for speaker in speakers:
        lines = speeches(view.vocabulary, view.index.tokens, np.concatenate(speaker.quotations))
        rng.shuffle(lines)
        counts.append(Counter(WORD.findall(" ".join(lines[::2]).lower())))
        voice = Voice([Text(Chain.of(Message(line, Kind.PROSE) for line in lines[1::2]))])
        made.append([each.text for each in voice.say(Request(), 200, seed=1)])
        sentences = [part for line in lines[1::2] for part in re.split(r"(?<=[a-z]{3}[.!?]) ", line)]
        real.append([sentence for sentence in sentences if len(sentence.split()) >= 6])
    pooled = sum(counts, Counter())

    def guess(sentence):
        words = [word for word in WORD.findall(sentence.lower()) if word in pooled]
        prior = {word: 1000 * pooled[word] / pooled.total() for word in words}
        return np.argmax(
            [
                sum(np.log((own[word] + prior[word]) / (own.total() + 1000)) for word in words)
                for own in counts
            ]
        )

    return [
        np.mean([np.mean([guess(each) == who for each in own]) for who, own in enumerate(sets) if own])
        for sets in (real, made)
    ]


def main():
    with gzip.open(sys.argv[1]) as file:
        books = json.load(file)
    print("| novel | precision | recall | real lines told apart | generated |\n|---|---|---|---|---|")
    for title, book in books.items():
        if title in DEVELOPMENT or "--development" not in sys.argv:
            chain = chain_of(book["text"])
            precision, recall, speakers = accuracy(book, chain)
            real, made = told_apart(chain, speakers)
            print(
                f"| {title}{' (development)' * (title in DEVELOPMENT)} | {precision:.2f} | {recall:.2f} | "
                f"{real:.0%} | {made:.0%} |"
            )


if __name__ == "__main__":
    main()
