"""What the commands share: the options that name a chain, and opening the library."""

from collections.abc import Awaitable, Callable
from contextlib import suppress
from functools import cache
from typing import Annotated
lazy import asyncio

import typer

from engine.errors import NoChainError, NoVectorsError, StoreError, UserError
from engine.keys import DEFAULT, SAMPLE, ChainKey
from engine.limits import Limits
from engine.reports import forgery_note
from engine.selection import Selection
from trainer.terminal import note
lazy from config.settings import load_settings
lazy from engine.jit import on_first_compile
lazy from engine.library import AsyncVoice, Database, Library, open_database
lazy from engine.voice import Voice

MAX_ID = 2**63 - 1

Chain = Annotated[
    str | None, typer.Option("--chain", metavar="NAME", help="A named chain. [default: default]")
]
Channel = Annotated[
    int | None, typer.Option("--channel", metavar="ID", help="A Discord channel's own chain, instead.")
]
Seed = Annotated[int | None, typer.Option(metavar="N", help="Repeat a run.")]
Json = Annotated[bool, typer.Option("--json", help="Print one JSON object.")]


def discord_id(number: int) -> int:
    if not 0 < number <= MAX_ID:
        raise UserError(f"{number} is not a Discord id. Copy one in Discord, with Developer Mode on.")
    return number


def key_from(chain: str | None, channel: int | None) -> ChainKey:
    if chain is not None and channel is not None:
        raise UserError("Give --chain or --channel, not both.")
    return (
        ChainKey.of_channel(discord_id(channel))
        if channel is not None
        else ChainKey.named(DEFAULT if chain is None else chain)
    )


def describe(key: ChainKey) -> str:
    return f"channel {key.channel}'s chain" if key.channel else f"the chain “{key}”"


def share_hint(key: ChainKey) -> str:
    return f"The chat in “{key}” is silent in Discord until you run: markov share {key} --server ID"


def with_database[Result](work: Callable[[Database], Awaitable[Result]], plain_too: bool = False) -> Result:
    async def run() -> Result:
        settings = load_settings()
        database = await open_database(settings.database_url, settings.encryption_key, plain_too=plain_too)
        try:
            return await work(database)
        finally:
            await database.close()

    return asyncio.run(run())


def with_library[Result](work: Callable[[Library], Awaitable[Result]]) -> Result:
    async def run(database: Database) -> Result:
        library = Library(database, Limits(**settings.limits), settings.memory_mb)
        result = await work(library)
        with suppress(StoreError):  # then the next command builds the index again
            await library.snapshots.save_builds()
        return result

    settings = load_settings()
    on_first_compile(lambda: note("Compiling for this machine. That happens once for each kind of command."))
    return with_database(run)


async def through[Result](
    library: Library,
    selection: Selection,
    work: Callable[[AsyncVoice], Awaitable[Result]],
    sample: bool = True,
) -> Result:
    """With `sample`, the built-in text stands in for an untrained default chain."""
    keys = list(dict.fromkeys(part.key for part in selection.parts))
    voice = library.voice(selection, *[selection.moved_to(SAMPLE)] * (sample and keys == [DEFAULT]))
    try:
        answer = await work(voice)
    except NoChainError:
        empty = [key for key in keys if not getattr(await library.summary(key), "size", 0)]
        what = describe(empty[0]) if empty else "that member's name"
        raise UserError(
            f"There is no text in {what}. Add some with `markov train`, or see `markov chains`."
        ) from None
    except NoVectorsError as error:
        raise UserError(f"{error} Run `markov vectors train`.") from None
    if voice.key == SAMPLE:
        _note_sample()
    if voice.real_speakers:
        note(forgery_note(voice.real_speakers))
    return answer


@cache
def _note_sample() -> None:
    note("That was the built-in sample, a model-written chronicle. Add your own: markov train FILE")


def ask[Result](
    source: ChainKey | Selection,
    question: Callable[[Voice], Result],
    sample: bool = True,
    vectors: bool = False,
) -> Result:
    selection = source if isinstance(source, Selection) else Selection.of(source)
    return with_library(
        lambda library: through(library, selection, lambda voice: voice.ask(question, vectors), sample)
    )
