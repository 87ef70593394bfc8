"""`train`."""

import sys
from collections.abc import Iterator
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from engine.errors import UserError
from engine.limits import Limits
from engine.readers.formats import FORMATS
from engine.reports import training_report
from trainer.session import Chain, Channel, key_from, with_library
from trainer.terminal import result, status

if TYPE_CHECKING:
    from engine.readers import Document

app = typer.Typer()

Format = Annotated[str, typer.Option("--format", metavar="FORMAT", help=f"One of: {', '.join(FORMATS)}.")]


def documents(paths: list[Path], format: str, limits: Limits) -> Iterator[Document]:
    from engine.readers import read_path, read_stream

    for path in paths:
        if str(path) == "-":
            yield from read_stream(sys.stdin.buffer, "standard input", format.lower(), limits)
        else:
            yield from read_path(path, format.lower(), limits)


@app.command()
def train(
    paths: Annotated[list[Path], typer.Argument(help="Files, folders or archives; - is standard input.")],
    format: Format = "auto",
    chain: Chain = None,
    channel: Channel = None,
) -> None:
    """Add books or chat exports to a chain: all of them, or none."""
    key = key_from(chain, channel)
    for path in paths:
        if str(path) != "-" and not path.exists():
            raise UserError(f"{path}: there is no such file or folder.")
    with status() as show:
        files = with_library(
            lambda library: library.train(key, documents(paths, format, library.limits), None, True, show)
        )
    for line in training_report(files):
        result(line)
