"""`say` and `chat`."""

import signal
import sys
from typing import TYPE_CHECKING, Annotated

import typer

from engine.errors import NoChainError, UserError
from engine.options import SAY_OPTIONS, Request, parse_number, split_options
from trainer.session import Chain, Channel, key_from, with_voice
from trainer.terminal import note, result

if TYPE_CHECKING:
    from engine.library import AsyncVoice

app = typer.Typer()

_MOST = 100_000
_CHAT_HELP = "Type start words and options (Holmes k=3 n=2), `about WORDS`, or just Enter. `quit` leaves."


async def _speak(voice: AsyncVoice, text: str, given: dict[str, str], about: bool, seed: int | None) -> None:
    start, typed = split_options(text, SAY_OPTIONS)
    options = given | typed
    request = Request(start, about).with_options(options)
    utterances = await voice.say(request, parse_number("n", options.get("n", "1"), int, 1, _MOST), seed)
    for utterance in utterances:
        result(utterance.text)
    if lowered := [utterance.lowered_k for utterance in utterances if utterance.lowered_k]:
        note(f"k={request.k} could only quote, so k was lowered to {min(lowered)}. --copies allows quoting.")
    if any(utterance.quotation for utterance in utterances):
        note("Quotation: the chain has too little text to say anything new here.")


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
    seed: Annotated[int | None, typer.Option(metavar="N", help="Repeat a run.")] = None,
    chain: Chain = None,
    channel: Channel = None,
) -> None:
    """Speak from a chain."""
    given = {"k": k, "n": count, "alpha": alpha, "greedy": str(greedy), "copies": str(copies)}
    given |= {} if length is None else {"words": length}
    text = " ".join(words or [])
    with_voice(key_from(chain, channel), lambda voice: _speak(voice, text, given, about, seed), sample=True)


@app.command()
def chat(chain: Chain = None, channel: Channel = None) -> None:
    """Try a chain at a prompt."""

    async def converse(voice: AsyncVoice) -> None:
        await voice.stats()
        note(_CHAT_HELP)
        while (line := _prompt()) not in ("quit", "exit"):
            if line == "help":
                note(_CHAT_HELP)
                continue
            try:
                await _speak(voice, line.removeprefix("about "), {}, line.startswith("about "), None)
            except NoChainError:
                raise
            except UserError as error:
                note(str(error))

    with_voice(key_from(chain, channel), converse, sample=True)


def _prompt() -> str:
    # asyncio holds back the first Ctrl-C until its loop runs again, which it cannot while this waits.
    signal.signal(signal.SIGINT, signal.default_int_handler)
    try:
        return input("> " if sys.stdin.isatty() else "").strip()
    except EOFError, KeyboardInterrupt:
        return "quit"
