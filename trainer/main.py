"""Assembles the `markov` command. The engine is imported only by the command that runs."""

import gc
import os
import signal
import sys
from typing import Annotated
lazy from importlib.metadata import version

import typer

from config.errors import SettingsError
from engine.errors import UserError
from trainer import admin, analysis, characters, database, host, speech, train, vectors
from trainer.terminal import note

app = typer.Typer(
    help="Train Markov chains from books and chats, speak from them and question them.",
    context_settings={"help_option_names": ["-h", "--help"]},
    pretty_exceptions_enable=False,
    rich_markup_mode=None,
    no_args_is_help=True,
    add_completion=False,
)
for module in (train, speech, characters, analysis, admin, database, host):
    app.add_typer(module.app)
app.add_typer(vectors.app, name="vectors", help="Train and explore word vectors.", no_args_is_help=True)


def _show_version(wanted: bool) -> None:
    if wanted:
        print(f"ravenry {version('ravenry')}")
        raise typer.Exit


@app.callback()
def _options(
    _: Annotated[
        bool, typer.Option("--version", callback=_show_version, is_eager=True, help="Show the version.")
    ] = False,
) -> None:
    pass


def main() -> None:
    # Most of a short run is imports, which the collector would otherwise scan again and again.
    gc.set_threshold(200_000)
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    for stream in (sys.stdout, sys.stderr):
        stream.reconfigure(encoding="utf-8", errors="replace")  # type: ignore[union-attr]
    signal.signal(signal.SIGTERM, lambda number, _: sys.exit(128 + number))  # so that temporary files go
    try:
        app(prog_name="markov")
    except (UserError, SettingsError) as error:
        note(str(error))
        sys.exit(1)
    except OSError as error:
        note(f"{error.filename}: {error.strerror}." if error.filename else f"{error.strerror or error}.")
        sys.exit(1)
    finally:
        gc.freeze()  # spares the exit a last scan
