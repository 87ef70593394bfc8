"""Commands that question a chain: `stats`, `predict`, `score`, `perplexity`, `graph` and `matrix`."""

import json
from pathlib import Path
from typing import Annotated, Any

import typer
lazy import numpy as np

from engine.limits import Limits
from engine.options import MAX_K, MAX_MODEL_K
from engine.reports import typicality_in_words
from engine.selection import Selection
from trainer.outputs import Output, Picture, write_picture
from trainer.session import Chain, Channel, Json, ask, key_from, through, with_library
from trainer.terminal import note, result
from trainer.train import Format, documents
lazy from config.settings import load_settings
lazy from engine.plots.pictures import draw_graph

app = typer.Typer()

K = Annotated[int, typer.Option("-k", min=1, max=MAX_K, help="Tokens in a state.")]
ModelK = Annotated[
    int, typer.Option("-k", min=0, max=MAX_MODEL_K, help="Tokens of context: 0 for unigrams, 4 for 5-grams.")
]


def _show(facts: dict[str, Any], as_json: bool) -> None:
    if as_json:
        print(json.dumps(facts))
        return
    for name, value in facts.items():
        text = f"{value:,}" if type(value) is int else f"{value:.6g}" if type(value) is float else str(value)
        result(f"{name:<13}{text}")


@app.command()
def stats(k: K = 2, as_json: Json = False, chain: Chain = None, channel: Channel = None) -> None:
    """Count a chain's messages, tokens, vocabulary, states and transitions."""
    selection = Selection.of(key_from(chain, channel))
    found = with_library(lambda library: through(library, selection, lambda voice: voice.stats(k)))
    assert found.counts.shape
    facts = {name: getattr(found.counts, name) for name in ("messages", "sentences", "tokens", "vocabulary")}
    facts |= found.counts.shape._asdict()
    facts["files"] = found.files if as_json else ", ".join(found.files) or "none"
    facts["vectors"] = found.has_vectors if as_json else "trained" if found.has_vectors else "none"
    _show(facts, as_json)


@app.command()
def predict(
    words: Annotated[
        list[str] | None, typer.Argument(help="The words so far; none for a sentence's start.")
    ] = None,
    k: ModelK = MAX_MODEL_K,
    count: Annotated[int, typer.Option("-n", min=1, help="How many to list.")] = 8,
    chain: Chain = None,
    channel: Channel = None,
) -> None:
    """List the likeliest next words, with their probabilities."""
    text = " ".join(words or [])
    for word, chance in ask(key_from(chain, channel), lambda voice: voice.predict(text, k, count)):
        result(f"{word}\t{chance:.4g}")


@app.command()
def score(
    text: Annotated[list[str], typer.Argument(help="The text to score.")],
    k: ModelK = MAX_MODEL_K,
    as_json: Json = False,
    chain: Chain = None,
    channel: Channel = None,
) -> None:
    """Give a text's probability, word by word, and its perplexity."""
    scored = ask(key_from(chain, channel), lambda voice: voice.score(" ".join(text), k))
    if as_json:
        _show(scored._asdict() | {"tokens": [token._asdict() for token in scored.tokens]}, True)
        return
    for token, probability, known in scored.tokens:
        result(f"{token}\t{probability:.4g}" + ("" if known else "\tunknown"))
    result(f"log10 probability\t{scored.log10_probability:.2f}")
    result(f"perplexity\t{scored.perplexity:.1f}")
    note(typicality_in_words(scored.typicality))


@app.command()
def perplexity(
    file: Annotated[
        Path, typer.Argument(help="Text that the chain was not trained on; - is standard input.")
    ],
    k: ModelK = MAX_MODEL_K,
    format: Format = "auto",
    as_json: Json = False,
    chain: Chain = None,
    channel: Channel = None,
) -> None:
    """Measure how well the chain predicts a file."""
    read = documents([file], format, Limits(**load_settings().limits))
    messages = (message for document in read for message in document.messages)
    values = ask(key_from(chain, channel), lambda voice: voice.perplexity(messages, k), sample=False)
    _show(dict(zip(("perplexity", "tokens", "unknown"), values, strict=True)), as_json)


@app.command()
def graph(word: str, output: Picture, chain: Chain = None, channel: Channel = None) -> None:
    """Draw the weighted graph around a word, as a PNG."""
    write_picture(output, draw_graph(*ask(key_from(chain, channel), lambda voice: voice.graph(word))))


@app.command()
def matrix(output: Output, k: K = 2, chain: Chain = None, channel: Channel = None) -> None:
    """Write the order-k counts as a scipy.sparse matrix, with its labels.

    scipy.sparse.load_npz reads the matrix. In the same file, numpy.load finds `words`, the label of each
    column, and `states`, each row's k tokens as places in `words`.
    """
    counts, words, states = ask(key_from(chain, channel), lambda voice: voice.matrix(k))
    sparse = {"data": counts.data, "indices": counts.indices, "indptr": counts.indptr, "shape": counts.shape}
    with output.open("wb") as file:
        np.savez(file, format=b"csr", words=np.array(words), states=states, **sparse)
    note(f"Wrote {output}: {counts.shape[0]:,} x {counts.shape[1]:,}, with {counts.nnz:,} transitions.")
