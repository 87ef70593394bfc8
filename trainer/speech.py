"""`say`, `reply` and `chat`."""

import signal
import sys
from collections import deque
from collections.abc import Sequence
from typing import Annotated

import typer

from engine.errors import UserError
from engine.keys import ChainKey
from engine.options import MAX_COUNT, SAY_OPTIONS, Request, parse_blend, parse_number, split_options
from engine.selection import Part, Scope, Selection
from trainer.session import Chain, Channel, Seed, discord_id, key_from, through, with_library
from trainer.terminal import note, result
lazy from engine.library import AsyncVoice, Library

app = typer.Typer()

As = Annotated[str, typer.Option("--as", metavar="NAME", help="Speak as a character, or a chat's speaker.")]
_CHAT_HELP = (
    "Type a message to get an answer. `say WORDS`, `about WORDS`, options (Holmes k=3) or just Enter make a "
    "sentence. `quit` leaves."
)


def _part(name: str, weight: float, home: ChainKey) -> Part:
    if not name.lstrip("#@").isdecimal() or name[0] not in "#@":
        return Part((Scope(home if name == "here" else ChainKey.named(name)),), weight=weight)
    number = discord_id(int(name[1:]))
    if name[0] == "@":
        return Part((Scope(home),), member=number, weight=weight)
    return Part((Scope(ChainKey.of_channel(number)),), weight=weight)


async def _speak(
    library: Library, key: ChainKey, text: str, given: dict[str, str], about: bool, seed: int | None
) -> None:
    start, typed = split_options(text, SAY_OPTIONS)
    options = given | typed
    request = Request(start, about).with_options(options)
    count = parse_number("n", options.get("n", "1"), int, 1, MAX_COUNT)
    parts = tuple(_part(name, weight, key) for name, weight in parse_blend(options.get("from") or "here"))

    async def speak(voice: AsyncVoice) -> None:
        utterances = await voice.ask(lambda own: own.say(request, count, seed), vectors=about)
        for utterance in utterances:
            result(utterance.text)
        if lowered := [utterance.lowered_k for utterance in utterances if utterance.lowered_k]:
            note(
                f"k={request.k} could only quote, so k was lowered to {min(lowered)}. --copies allows "
                "quoting."
            )
        if any(utterance.quotation for utterance in utterances):
            note("Quotation: the chain has too little text to say anything new here.")

    await through(library, Selection(parts).narrowed(speaker=options.get("as", "")), speak)


async def _reply(
    library: Library, key: ChainKey, text: str, context: Sequence[str], count: int, seed: int | None
) -> str:
    async def answer(voice: AsyncVoice) -> str:
        for each in (
            replies := await voice.ask(lambda own: own.replies(text, Request(), context, count, seed))
        ):
            result(each.utterance.text)
        return replies[-1].utterance.text

    return await through(library, Selection.of(key), answer)


@app.command()
def say(
    words: Annotated[list[str] | None, typer.Argument(help="Words to start with.")] = None,
    k: Annotated[
        str, typer.Option("-k", metavar="N", help="Tokens of context, from 1 to 16, or auto.")
    ] = "auto",
    count: Annotated[str, typer.Option("-n", metavar="N", help="How many results.")] = "1",
    alpha: Annotated[str, typer.Option(metavar="P", help="The chance of a random word at each step.")] = "0",
    length: Annotated[
        str | None, typer.Option("--words", metavar="N|MIN-MAX", help="The length in words.")
    ] = None,
    greedy: Annotated[bool, typer.Option("--greedy", help="Always take the likeliest token.")] = False,
    copies: Annotated[bool, typer.Option("--copies", help="Allow quoting the corpus.")] = False,
    about: Annotated[bool, typer.Option("--about", help="Put the words anywhere in the sentence.")] = False,
    speaker: As = "",
    blend: Annotated[
        str,
        typer.Option("--from", metavar="A:3,B:1", help="Blend chains, #CHANNEL ids or @USER ids, by weight."),
    ] = "",
    seed: Seed = None,
    chain: Chain = None,
    channel: Channel = None,
) -> None:
    """Speak from a chain."""
    given = {"k": k, "n": count, "alpha": alpha, "greedy": str(greedy), "copies": str(copies)}
    given |= {"as": speaker, "from": blend} | ({} if length is None else {"words": length})
    key, text = key_from(chain, channel), " ".join(words or [])
    with_library(lambda library: _speak(library, key, text, given, about, seed))


@app.command()
def reply(
    text: Annotated[list[str], typer.Argument(help="The message to answer.")],
    count: Annotated[int, typer.Option("-n", min=1, max=MAX_COUNT, help="How many answers.")] = 1,
    seed: Seed = None,
    chain: Chain = None,
    channel: Channel = None,
) -> None:
    """Answer a message, as the bot would a mention."""
    key = key_from(chain, channel)
    with_library(lambda library: _reply(library, key, " ".join(text), (), count, seed))


@app.command()
def chat(chain: Chain = None, channel: Channel = None) -> None:
    """Talk with a chain at a prompt."""

    async def converse(library: Library) -> None:
        await through(library, Selection.of(key), lambda voice: voice.stats())
        note(_CHAT_HELP)
        context: deque[str] = deque(maxlen=4)
        while (line := _prompt()) not in ("quit", "exit"):
            first, _, rest = line.partition(" ")
            try:
                if line == "help":
                    note(_CHAT_HELP)
                elif first in ("say", "about"):
                    await _speak(library, key, rest, {}, first == "about", None)
                elif not line or any(f"{name}=" in line.lower() for name in SAY_OPTIONS):
                    await _speak(library, key, line, {}, False, None)
                else:
                    context += line, await _reply(library, key, line, list(context), 1, None)
            except UserError as error:
                note(str(error))

    key = key_from(chain, channel)
    with_library(converse)


def _prompt() -> str:
    # asyncio holds back the first Ctrl-C until its loop runs again, which it cannot while this waits.
    signal.signal(signal.SIGINT, signal.default_int_handler)
    try:
        return input("> " if sys.stdin.isatty() else "").strip()
    except EOFError, KeyboardInterrupt:
        return "quit"
