"""Commands on the whole database: `backup`, `restore`, `encrypt`, `rekey` and `bind`."""

import sys
from pathlib import Path
from typing import Annotated

import typer

from engine.errors import UserError
from trainer.session import discord_id, with_database, with_library
from trainer.terminal import note
lazy from engine import library

app = typer.Typer()

_SHORTEST_KEY = 16


@app.command()
def backup(file: Path) -> None:
    """Copy the whole database to a new file, even while the bot runs."""
    with_database(lambda database: library.back_up(database, file))
    note(f"Wrote {file}.")


@app.command()
def restore(
    file: Path,
    replace: Annotated[bool, typer.Option("--replace", help="Overwrite a database that is in use.")] = False,
) -> None:
    """Load a backup into the database that DATABASE_URL names. Its opt-outs and the backup's are kept."""
    with_database(lambda database: library.restore(database, file, replace))
    note(
        f"Restored {file}."
        + " A new database lacks later opt-outs: repeat them with `markov optout`." * (not replace)
    )


@app.command()
def encrypt() -> None:
    """Encrypt an existing database in place, with MARKOV_ENCRYPTION_KEY."""
    changed = with_database(library.encrypt, plain_too=True)
    note(
        "The database is now encrypted. Keep the key safe."
        if changed
        else "The database is encrypted already."
    )


@app.command()
def rekey() -> None:
    """Change the encryption key, to one that it asks for or reads from standard input.

    It is one transaction: after a kill, exactly one of the two keys opens all of the data.
    """
    key = (
        typer.prompt("New key", hide_input=True, confirmation_prompt=True, err=True)
        if sys.stdin.isatty()
        else sys.stdin.readline()
    )
    if len(key := key.strip()) < _SHORTEST_KEY:
        raise UserError(f"The new key must have at least {_SHORTEST_KEY} characters.")
    with_database(lambda database: library.encrypt(database, key))
    note(
        "The key is changed. Set MARKOV_ENCRYPTION_KEY to it, and restart the bot. Earlier backups keep "
        "the old one."
    )


@app.command()
def bind(application: Annotated[int, typer.Argument(help="The Discord application's id.")]) -> None:
    """Move the database to another Discord application.

    The servers that its bot is not in are erased a week later, unless they invite it.
    """
    with_library(lambda opened: opened.channels.bind(discord_id(application)))
    note(f"The database now belongs to application {application}.")
