"""How well default sentences read, as GPT-2 judges them, beside markovify's and the corpus's own."""

import math
import random
import re
import statistics
import time
from itertools import pairwise

import markovify
import numpy as np
import torch
from transformers import AutoModelForCausalLM, AutoTokenizer

from benchmarks.common import data_folder, duration, each, header, messages_of, row
from engine.chain.chain import Chain
from engine.chain.generator import Generator
from engine.chain.render import as_text
from engine.options import Request

SENTENCES = 500
MODEL = "openai-community/gpt2"


class Judge:
    def __init__(self):
        self.tokenizer = AutoTokenizer.from_pretrained(MODEL)
        self.tokenizer.pad_token = self.tokenizer.eos_token
        self.model = AutoModelForCausalLM.from_pretrained(MODEL).eval()

    @torch.inference_mode()
    def perplexity(self, sentences):
        """Over all tokens, with each sentence scored alone after the start-of-text token."""
        loss = count = 0
        ordered = sorted(sentences, key=len)
        for first in range(0, len(ordered), 16):
            texts = [self.tokenizer.bos_token + text for text in ordered[first : first + 16]]
            batch = self.tokenizer(texts, return_tensors="pt", padding=True)
            scored = batch.attention_mask[:, 1:].bool()
            logits = self.model(**batch).logits[:, :-1][scored]
            loss += torch.nn.functional.cross_entropy(
                logits, batch.input_ids[:, 1:][scored], reduction="sum"
            ).item()
            count += int(scored.sum())
        return math.exp(loss / count)


def words_of(text):
    return re.findall(r"\w+(?:'\w+)*", text.lower())


def distinct(sentences):
    """Distinct words in 2,000, averaged over successive stretches."""
    words = [word for sentence in sentences for word in words_of(sentence)]
    return statistics.mean(len(set(words[at : at + 2000])) for at in range(0, len(words) - 1999, 2000))


def real_sentences(chain):
    text = np.append(chain.running_text(), np.int32(0))
    bounds = np.flatnonzero(text == 0)
    return [as_text(chain.vocabulary, text[start + 1 : end]) for start, end in pairwise(bounds)]


class Corpus:
    """Checks the copy rule on the text itself, apart from either program, blind to case and punctuation."""

    def __init__(self, sentences):
        self.words = [word for sentence in sentences for word in [*words_of(sentence), ""]]
        self.places = {}
        for at in range(len(self.words)):
            self.places.setdefault(hash(tuple(self.words[at : at + 5])), []).append(at)

    def is_new(self, sentence):
        words = words_of(sentence)
        run = min(15, len(words) * 7 // 10) + 1
        return not any(
            self.words[place : place + run] == words[at : at + run]
            for at in range(len(words) - run + 1)
            for place in self.places.get(hash(tuple(words[at : at + 5])), ())
        )


def collect(make, corpus):
    """Sentences of 10-20 words that pass the copy rule."""
    kept = []
    while len(kept) < SENTENCES:
        sentence = make()
        if 10 <= len(sentence.split()) <= 20 and corpus.is_new(sentence):
            kept.append(sentence)
    return kept


def compare(name, messages, judge):
    chain, speaker = Chain.of(messages), Generator(1)
    view, real = chain.view(), real_sentences(chain)
    corpus = Corpus(real)
    random.shuffle(real)

    def report(who, sentences, answered, seconds=None):
        speed = duration(seconds) if seconds else ""
        row(name, who, f"{judge.perplexity(sentences):.0f}", f"{distinct(sentences):.0f}", answered, speed)

    report("real sentences", [text for text in real if 10 <= len(text.split()) <= 20][:SENTENCES], "")
    speaker.say(view, Request())
    ours = collect(lambda: speaker.say(view, Request(length=(10, 20))).text, corpus)
    report("Ravenry, words=10-20", ours, "100%")
    ours = collect(lambda: speaker.say(view, Request()).text, corpus)
    report("Ravenry, default", ours, "100%", each(lambda _: speaker.say(view, Request()), range(500)))
    for size in (1, 2, 3, 4)[name == "novels" :]:
        model = markovify.NewlineText("\n".join(real), state_size=size, well_formed=False).compile(
            inplace=True
        )
        started = time.perf_counter()
        answered = statistics.mean(model.make_sentence() is not None for _ in range(100))
        seconds = (time.perf_counter() - started) / 100
        if answered >= 0.05:
            theirs = collect(lambda model=model: " ".join(model.chain.walk()), corpus)
            report(f"markovify, state size {size}", theirs, f"{answered:.0%}", seconds)

    free = [speaker.say(view, Request()).text for _ in range(1000)]
    quartiles = [
        "/".join(f"{cut:.0f}" for cut in statistics.quantiles([len(text.split()) for text in texts]))
        for texts in (free, real)
    ]
    return (
        name,
        f"{distinct(free) / distinct(real[:3000]):.0%}",
        f"{1 - len(set(free)) / len(free):.1%}",
        *quartiles,
    )


def main():
    data, judge = data_folder(__doc__), Judge()
    random.seed(1)
    chat = messages_of(data / "chat")
    header("corpus", "sentences", "perplexity", "distinct in 2,000", "answered", "time each")
    corpora = {"novels": messages_of(data / "novels"), "chat": chat, "2,000 messages": chat[100_000:102_000]}
    varieties = [compare(name, messages, judge) for name, messages in corpora.items()]
    header("corpus", "distinct words, of real", "repeats in 1,000", "length quartiles", "the corpus's")
    for variety in varieties:
        row(*variety)


if __name__ == "__main__":
    main()
