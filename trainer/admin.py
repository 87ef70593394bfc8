"""Commands that manage what is stored: `chains`, `forget`, `optout`, `backup`, `restore` and `encrypt`."""

import sys
from pathlib import Path
from typing import Annotated

import typer

from engine.errors import UserError
from engine.options import parse_duration
from engine.reports import counted
from trainer.session import Chain, Channel, describe, discord_id, key_from, with_database, with_library
from trainer.terminal import note, result

app = typer.Typer()


@app.command()
def chains() -> None:
    """List the stored chains."""
    from engine.store.chains import listing

    listed = with_database(listing)
    for key, messages, size, has_vectors in listed:
        name = f"channel {key.channel}" if key.channel else key
        result(f"{name}\t{counted(messages, 'message')}\t{size / 2**20:.1f} MB" + "\tvectors" * has_vectors)
    if not listed:
        note("There are no chains yet. Make one with `markov train FILE`.")


@app.command()
def forget(
    author: Annotated[int | None, typer.Option(metavar="ID", help="One Discord user's messages.")] = None,
    since: Annotated[str | None, typer.Option(metavar="SPAN", help="The last 30m, 2h, 7d and so on.")] = None,
    file: Annotated[str | None, typer.Option(metavar="NAME", help="One file, as `stats` names it.")] = None,
    everything: Annotated[bool, typer.Option("--all", help="The whole chain.")] = False,
    yes: Annotated[bool, typer.Option("--yes", "-y", help="Do not ask before --all.")] = False,
    chain: Chain = None,
    channel: Channel = None,
) -> None:
    """Erase text from a chain, and from the database's bytes."""
    key = key_from(chain, channel)
    if everything == any(given is not None for given in (author, since, file)):
        raise UserError("Say what to forget: --author, --since or --file (which combine), or else --all.")
    if not everything and key not in [each.key for each in with_library(lambda library: library.chains())]:
        raise UserError(f"There is no text in {describe(key)}. See `markov chains`.")
    if everything:
        if not yes and not sys.stdin.isatty():
            raise UserError(f"This erases all of {describe(key)}. Add --yes to confirm.")
        if not yes:
            typer.confirm(f"Erase all of {describe(key)}?", abort=True, err=True)
        count = with_library(lambda library: library.forget.everything(key))
    else:
        user = None if author is None else discord_id(author)
        seconds = None if since is None else parse_duration(since)
        count = with_library(lambda library: library.forget.messages(key, user, seconds, file))
        with_library(lambda library: library.prepare(key))
    result(f"Erased {counted(count, 'message')} from {describe(key)}.")


@app.command()
def optout(user: Annotated[int, typer.Argument(help="The user's Discord id.")]) -> None:
    """Erase one user from every chain, and never learn from them again."""
    count = with_library(lambda library: library.forget.opt_out(discord_id(user)))
    result(f"Erased {counted(count, 'message')}. User {user} is opted out.")


@app.command()
def backup(file: Path) -> None:
    """Copy the whole database to a new file, even while the bot runs."""
    from engine.store.backup import back_up

    with_database(lambda database: back_up(database, file))
    note(f"Wrote {file}.")


@app.command()
def restore(
    file: Path,
    replace: Annotated[bool, typer.Option("--replace", help="Overwrite a database that is in use.")] = False,
) -> None:
    """Load a backup into the database that DATABASE_URL names. Its opt-outs and the backup's are kept."""
    from engine.store import backup

    with_database(lambda database: backup.restore(database, file, replace))
    note(
        f"Restored {file}."
        + " A new database lacks later opt-outs: repeat them with `markov optout`." * (not replace)
    )


@app.command()
def encrypt() -> None:
    """Encrypt an existing database in place, with MARKOV_ENCRYPTION_KEY."""
    from engine.store import backup

    changed = with_database(backup.encrypt, plain_too=True)
    note(
        "The database is now encrypted. Keep the key safe."
        if changed
        else "The database is encrypted already."
    )
