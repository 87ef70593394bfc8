"""`speakers`, `scene` and `invent`."""

from typing import Annotated

import typer

from engine.options import MAX_COUNT, MAX_K, Request
from engine.reports import counted
from engine.selection import Part, Scope, Selection
from trainer.session import Chain, Channel, Seed, ask, key_from
from trainer.speech import As
from trainer.terminal import note, result
lazy from engine.voice import Voice

app = typer.Typer()


@app.command()
def speakers(chain: Chain = None, channel: Channel = None) -> None:
    """List whom --as can name, busiest first, with their other names."""
    found = ask(key_from(chain, channel), lambda voice: voice.speakers())
    for speaker in found:
        result(f"{speaker.name}\t{counted(speaker.words, 'word')}\t{', '.join(speaker.names[1:])}".rstrip())
    if not found:
        note("This text has no speakers. Plays, novels with dialogue and chat exports do.")


@app.command()
def scene(
    names: Annotated[list[str], typer.Argument(help="Two or three speakers.")],
    about: Annotated[str, typer.Option(metavar="WORDS", help="What they talk about.")] = "",
    count: Annotated[int, typer.Option("-n", min=2, max=1000, help="How many lines.")] = 6,
    seed: Seed = None,
    chain: Chain = None,
    channel: Channel = None,
) -> None:
    """Write a short dialogue, in which each line picks up from the last."""

    def write(voice: Voice) -> list[str]:
        return [
            f"{voice.imitated[who].name}: {said.text}"
            for who, said in voice.scene(Request(about), count, seed)
        ]

    scopes = (Scope(key_from(chain, channel)),)
    for line in ask(Selection(tuple(Part(scopes, speaker=name or "?") for name in names)), write):
        result(line)


@app.command()
def invent(
    start: Annotated[str, typer.Argument(help="The first letters; a capital asks for names.")] = "",
    k: Annotated[
        int | None, typer.Option("-k", min=1, max=MAX_K, help="Letters of context. [default: 3]")
    ] = None,
    count: Annotated[int, typer.Option("-n", min=1, max=MAX_COUNT, help="How many words.")] = 5,
    speaker: As = "",
    seed: Seed = None,
    chain: Chain = None,
    channel: Channel = None,
) -> None:
    """Make up words and names in the text's style."""
    for word in ask(
        Selection.of(key_from(chain, channel), speaker=speaker),
        lambda voice: voice.invent(start, k, count, seed),
    ):
        result(word)
