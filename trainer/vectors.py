"""`markov vectors`."""

import io
import time
from collections.abc import Callable
from typing import Annotated

import typer

from engine.vectors.recipe import Recipe
from trainer.outputs import Output, Picture, write_picture
from trainer.session import Chain, Channel, ask, key_from, with_library
from trainer.terminal import note, result, status
lazy from engine.plots.pictures import draw_map
lazy from engine.voice import Voice, words_of

app = typer.Typer()

Count = Annotated[int, typer.Option("-n", min=1, help="How many to list.")]


@app.command()
def train(
    mode: Annotated[str, typer.Option(help="skipgram or cbow.")] = "skipgram",
    dimensions: Annotated[int | None, typer.Option(help="Numbers in a vector.")] = None,
    window: Annotated[int | None, typer.Option(help="Words of context on either side.")] = None,
    negatives: Annotated[int | None, typer.Option(help="Noise words a step.")] = None,
    epochs: Annotated[int | None, typer.Option(help="Passes over the text.")] = None,
    vocabulary: Annotated[int | None, typer.Option(help="How many of the commonest words to keep.")] = None,
    sample: Annotated[float | None, typer.Option(help="The subsampling threshold; 0 for none.")] = None,
    threads: Annotated[int | None, typer.Option(help="One thread and a seed repeat exactly.")] = None,
    seed: Annotated[int | None, typer.Option(help="Of the random numbers.")] = None,
    chain: Chain = None,
    channel: Channel = None,
) -> None:
    """Train word2vec on a chain's text. What is not given adapts to the corpus."""
    recipe = Recipe(mode.lower(), dimensions, window, negatives, epochs, vocabulary, sample, threads, seed)
    with status() as show:
        started: list[tuple[float, float]] = []

        def progress(done: float) -> None:
            if not started:
                started.append((time.monotonic(), done))
            since, first = started[0]
            if done > first:
                left = (time.monotonic() - since) * (1 - done) / (done - first)
                show(f"Training vectors: {done:.0%}, {left:.0f} s left")

        key = key_from(chain, channel)
        ask(key, lambda voice: None, sample=False)
        vectors = with_library(lambda library: library.vectors.train(key, recipe, progress))
    result(f"Trained {len(vectors.words):,} words in {vectors.matrix.shape[1]} dimensions.")


def _ask[Result](chain: str | None, channel: int | None, question: Callable[[Voice], Result]) -> Result:
    return ask(key_from(chain, channel), question, sample=False, vectors=True)


def _list(neighbours: list[tuple[str, float]]) -> None:
    for word, cosine in neighbours:
        result(f"{word}\t{cosine:.3f}")


@app.command()
def similar(word: str, count: Count = 8, chain: Chain = None, channel: Channel = None) -> None:
    """List a word's nearest neighbours, with their cosines."""
    _list(_ask(chain, channel, lambda voice: voice.similar(word, count)))


@app.command()
def analogy(a: str, b: str, c: str, count: Count = 8, chain: Chain = None, channel: Channel = None) -> None:
    """A is to B as C is to what?"""
    _list(_ask(chain, channel, lambda voice: voice.analogy(f"{a} {b} {c}", count)))


@app.command("map")
def map_(
    output: Picture,
    words: Annotated[list[str] | None, typer.Argument(help="Map the neighbourhood of these.")] = None,
    commonest: Annotated[bool, typer.Option("--commonest", help="Map the 100 commonest words.")] = False,
    chain: Chain = None,
    channel: Channel = None,
) -> None:
    """Draw a t-SNE map of what the text talks about, as a PNG."""
    given = words_of(" ".join(words or []))
    write_picture(
        output, draw_map(*_ask(chain, channel, lambda voice: voice.map_points(given, commonest)), given)
    )


@app.command()
def export(output: Output, chain: Chain = None, channel: Channel = None) -> None:
    """Write the vectors in word2vec's text format."""
    text = io.StringIO()
    _ask(chain, channel, lambda voice: voice.export_vectors(text))
    output.write_text(text.getvalue(), encoding="utf-8")
    note(f"Wrote {output}.")
