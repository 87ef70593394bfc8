"""`train`."""

import sys
from collections.abc import Iterator
from pathlib import Path
from typing import Annotated

import typer

from engine.errors import UserError
from engine.limits import Limits
from engine.readers.formats import FORMATS
from engine.reports import examples, training_report
from trainer.session import Chain, Channel, key_from, share_hint, with_library
from trainer.terminal import note, result, status
lazy from engine.library import Upload
lazy from engine.readers import Document, read_path, read_stream

app = typer.Typer()

Format = Annotated[str, typer.Option("--format", metavar="FORMAT", help=f"One of: {', '.join(FORMATS)}.")]


def documents(paths: list[Path], format: str, limits: Limits, field: str = "") -> Iterator[Document]:
    for path in paths:
        if str(path) == "-":
            yield from read_stream(sys.stdin.buffer, "standard input", format.lower(), limits, field)
        else:
            yield from read_path(path, format.lower(), limits, field)


@app.command()
def train(
    paths: Annotated[list[Path], typer.Argument(help="Files, folders or archives; - is standard input.")],
    format: Format = "auto",
    field: Annotated[
        str, typer.Option(metavar="NAME", help="The column or JSON key that holds the text.")
    ] = "",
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
            lambda library: library.train(
                Upload(key, verified=True), documents(paths, format, library.limits, field), show
            )
        )
    for line in training_report(files):
        result(line)
    if shown := examples(files):
        note("Some messages, as they were read:")
        for line in shown:
            note(f"  {line}")
    if key.is_installed and any(file.has_chat for file in files):
        note(share_hint(key))
