"""What the commands share: the options that name a chain, and opening the library."""

from collections.abc import Awaitable, Callable
from typing import TYPE_CHECKING, Annotated, TypeVar

import typer

from engine.errors import NoChainError, NoVectorsError, UserError
from engine.keys import DEFAULT, SAMPLE, ChainKey
from engine.selection import Selection
from trainer.terminal import note

if TYPE_CHECKING:
    from engine.library import AsyncVoice, Library
    from engine.store.database import Database

Result = TypeVar("Result")
MAX_ID = 2**63 - 1

Chain = Annotated[
    str | None, typer.Option("--chain", metavar="NAME", help="A named chain. [default: default]")
]
Channel = Annotated[
    int | None, typer.Option("--channel", metavar="ID", help="A Discord channel's own chain, instead.")
]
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


def with_database[Result](work: Callable[[Database], Awaitable[Result]], plain_too: bool = False) -> Result:
    import asyncio

    from config.settings import load_settings
    from engine.store.migrate import open_database

    async def run() -> Result:
        settings = load_settings()
        database = await open_database(settings.database_url, settings.encryption_key, plain_too=plain_too)
        try:
            return await work(database)
        finally:
            await database.close()

    return asyncio.run(run())


def with_library[Result](work: Callable[[Library], Awaitable[Result]]) -> Result:
    from config.settings import load_settings
    from engine.jit import on_first_compile
    from engine.library import Library
    from engine.limits import Limits

    settings = load_settings()
    on_first_compile(lambda: note("Compiling for this machine. That happens once for each kind of command."))
    return with_database(
        lambda database: work(Library(database, Limits(**settings.limits), settings.memory_mb))
    )


def with_voice[Result](
    key: ChainKey, work: Callable[[AsyncVoice], Awaitable[Result]], sample: bool = False
) -> Result:
    """With `sample`, the built-in text stands in for an untrained default chain."""

    async def ask(library: Library) -> Result:
        voice = library.voice(*map(Selection.of, [key, SAMPLE] if sample and key == DEFAULT else [key]))
        try:
            answer = await work(voice)
        except NoChainError:
            raise UserError(
                f"There is no text in {describe(key)}. Add some with `markov train`, or see `markov chains`."
            ) from None
        except NoVectorsError as error:
            raise UserError(f"{error} Run `markov vectors train`.") from None
        if voice.key == SAMPLE:
            note("That was the built-in sample, a model-written chronicle. Add your own: markov train FILE")
        return answer

    return with_library(ask)
