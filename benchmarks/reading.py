"""Writes blind sheets of sentences and replies for a reader to label, and counts the labels.

python -m benchmarks.reading DATA FOLDER writes NAME.txt, a numbered line for each item, and NAME.key.
The reader writes NAME.labels, with a number and a label on each line. Run it again to count them.
"""

import json
import random
import re
from collections import Counter, defaultdict
from itertools import islice, pairwise
from pathlib import Path

import markovify
import numpy as np

from benchmarks.common import header, messages_of, parser_of, row
from benchmarks.peers import ask_peer
from engine.chain.chain import Chain
from engine.chain.render import as_text
from engine.options import Request
from engine.voice import Text, Voice

OURS, OTHERS, LARGE, SMALL = 300, 100, 59_000, 2000
CHAT, NOVELS = (
    "ubuntu",
    ("pride-and-prejudice", "the-adventures-of-sherlock-holmes", "moby-dick-or-the-whale"),
)
LABELS = {"sentences": ("fine", "odd", "broken"), "replies": ("fits", "related", "irrelevant")}
# Model-written.
SMALL_TALK = [
    "hey there", "hello everyone", "good morning!", "hi all", "yo", "evening folks", "thanks a lot",
    "thank you!", "cheers mate", "ty", "how are you?", "how's it going?", "anyone here?", "what's up?",
    "are you a bot?", "see you later", "good night", "bye all", "brb", "i'm back", "sorry about that",
    "that's awesome", "haha", "can you help me?", "it works!",
]  # fmt: skip


def real_sentences(chain):
    text = np.append(chain.view().running_text(), np.int32(0))
    return [
        as_text(chain.vocabulary, text[start + 1 : end]) for start, end in pairwise(np.flatnonzero(text == 0))
    ]


def sentences(chain, order, rng):
    real = real_sentences(chain)
    model = markovify.NewlineText("\n".join(real), state_size=order, well_formed=False)
    theirs = islice(filter(None, iter(model.make_sentence, 0)), OTHERS)
    ours = Voice([Text(chain)]).say(Request(), OURS, seed=rng.randrange(2**32))
    return [
        *(("Ravenry", each.text) for each in ours),
        *((f"markovify, k={order}", text) for text in theirs),
        *(
            ("real text", text)
            for text in rng.sample([text for text in real if len(text.split()) > 5], OTHERS)
        ),
    ]


def without_address(text):
    return re.sub(r"^(@\S+|\S+:) +", "", text).replace("\n", " ")


def replies(learned, later, rng):
    """The prompts come after all that was learned, and each was followed by somebody else's message."""
    pairs = [(one, two) for one, two in pairwise(later) if one.author != two.author and len(one.text) < 300]
    pairs = [tuple(without_address(each.text) for each in pair) for pair in rng.sample(pairs, OURS)]
    prompts, voice = [prompt for prompt, _ in pairs], Voice([Text(Chain.of(learned))])
    asked = prompts[:OTHERS] + SMALL_TALK * 2
    theirs = ask_peer("cobe", texts=[message.text for message in learned], prompts=asked)

    def ours(prompt):
        return voice.replies(prompt, Request(), seed=rng.randrange(2**32))[0].utterance.text

    items = [
        *(("Ravenry", prompt, ours(prompt)) for prompt in prompts),
        *(("Ravenry, small talk", prompt, ours(prompt)) for prompt in SMALL_TALK * 4),
        *(("cobe" + ", small talk" * (at >= OTHERS), asked[at], text) for at, text in enumerate(theirs)),
        *(("the next message", *pair) for pair in pairs[-OTHERS:]),
    ]
    short = sum(len(answer.split()) <= 3 for _, _, answer in items[:OURS]) / OURS
    print(f"{short:.0%} of Ravenry's replies have three words or fewer.")
    return [(who, f"{prompt}  =>  {without_address(answer)}") for who, prompt, answer in items]


def write(data, folder):
    rng, chat = random.Random(1), messages_of(data / "chat" / f"{CHAT}.json.gz")
    random.seed(1)
    books = Chain.of(*(messages_of(data / "novels" / f"{name}.txt") for name in NOVELS))
    sheets = {
        "sentences-59000": sentences(Chain.of(chat[:LARGE]), 3, rng),
        "sentences-2000": sentences(Chain.of(chat[LARGE : LARGE + SMALL]), 2, rng),
        "sentences-novels": sentences(books, 3, rng),
        "replies": replies(chat[:LARGE], chat[LARGE:], rng),
    }
    folder.mkdir(parents=True)
    for name, items in sheets.items():
        rng.shuffle(items)
        lines = (f"{number}\t{text}\n" for number, (_, text) in enumerate(items))
        (folder / f"{name}.txt").write_text("".join(lines), encoding="utf-8")
        (folder / f"{name}.key").write_text(json.dumps([who for who, _ in items]))


def count(folder):
    for file in sorted(folder.glob("*.labels")):
        key, labels = json.loads(file.with_suffix(".key").read_text()), LABELS[file.stem.split("-")[0]]
        given, counts = dict(line.split() for line in file.read_text().splitlines()), defaultdict(Counter)
        for number, who in enumerate(key):
            counts[who][labels.index(given[str(number)])] += 1
        header(file.stem, "lines", *labels)
        for who, own in sorted(counts.items()):
            row(who, own.total(), *(f"{own[at] / own.total():.0%}" for at in range(len(labels))))


if __name__ == "__main__":
    parser = parser_of(__doc__)
    parser.add_argument("folder", type=Path)
    options = parser.parse_args()
    count(options.folder) if options.folder.exists() else write(options.data, options.folder)
