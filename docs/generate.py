"""Writes docs/commands.md from the commands themselves: python -m docs.generate"""

import re
from collections.abc import Iterator
from pathlib import Path
from typing import Any
from unittest.mock import Mock

import typer

from bot.client import Ravenry
from bot.commands.command import Command
from bot.commands.usage import details, heading, option_help
from config.settings import Settings
from trainer.main import app

PAGE = Path(__file__).with_name("commands.md")

_TYPE = re.compile(r" <.*>")
_OPENING = """\
# Commands

<!-- Written by `python -m docs.generate`. Change the commands, not this page. -->

## In Discord

Each is also a slash command, such as `/markov say`. After the prefix, options are `name=value`, in any order
and letter case, before or after the words. Quote a value with spaces: `file="my book.txt"`.

Mentioning the bot, or replying to it, gets an answer like those that people gave to such messages. An
untrained channel speaks from the installed chain named `default` or, without one, from a built-in sample.
The buttons under a sentence ask again, ask for a wilder one, show its sources and delete it.

A sentence is new unless `copies=yes`: it shares with the text no run longer than 70% of its words, or than
15 words. The exception is an answer of up to three words that three members have written. `k=auto` varies
the context and keeps the best of many tries; with `alpha`, `greedy` or `copies` it means 2. A number from 1
to 16 is the plain chain of that order, lowered with a note if it can only quote."""

_TERMINAL = """\
## In a terminal

`markov-bot` runs the bot, and `markov` works on the same database, with the bot running or not. Results go to
standard output, one a line, and notes to standard error. A failure exits with a code other than 0.

Commands that work on one chain take `--chain NAME` (`default` if left out), or `--channel ID` for a Discord
channel's own."""


def _table(rows: list[tuple[str, str]]) -> str:
    lines = [f"| `{form}` | {meaning} |" for form, meaning in rows for form in [form.replace("|", "\\|")]]
    return "\n".join(["| option | meaning |", "|---|---|", *lines]) if rows else ""


def _discord() -> Iterator[str]:
    cogs = Ravenry(Settings(), Mock()).make_cogs()  # no command is run, so none needs the library
    for command in (each for cog in cogs for each in cog.get_commands() if isinstance(each, Command)):
        yield f"### `{heading('!markov', command.typed_name, command)}`"
        yield from (details(command), _table(option_help(command)))


def _terminal(name: str, command: Any, parent: Any = None) -> Iterator[str]:
    context = typer.Context(command, parent)
    if hasattr(command, "commands"):
        for word, inner in command.commands.items():
            yield from _terminal(f"{name} {word}", inner, context)
        return
    records = [
        each.get_help_record(context) for each in command.params if each.name not in ("chain", "channel")
    ]
    arguments = [
        piece.upper().replace("{", "").replace("}", "") for piece in command.collect_usage_pieces(context)
    ]
    yield f"### `{' '.join([name, *arguments[1:]])}`"
    yield " ".join(command.help.split())
    yield _table([(_TYPE.sub("", form), meaning) for form, meaning in records if meaning != "[required]"])


def commands_page() -> str:
    parts = _OPENING, *_discord(), _TERMINAL, *_terminal("markov", typer.main.get_command(app))
    return "\n\n".join(filter(None, parts)) + "\n"


if __name__ == "__main__":
    PAGE.write_text(commands_page(), encoding="utf-8")
