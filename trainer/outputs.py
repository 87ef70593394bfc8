"""The `-o` option, checked before any work is done."""

from collections.abc import Coroutine
from pathlib import Path
from typing import Annotated, Any
lazy import asyncio

import typer

from engine.errors import UserError
from trainer.terminal import note
lazy from engine.library import is_sqlite_file


def _writable(path: Path) -> Path:
    if path.is_file() and is_sqlite_file(path):
        raise UserError(f"{path} is a database or a backup. Give -o another name.")
    return path


def _png(path: Path) -> Path:
    if path.suffix.lower() not in (".png", ""):
        raise UserError("The picture is a PNG. Give -o a name that ends in .png.")
    return _writable(path)


def write_picture(output: Path, drawing: Coroutine[Any, Any, tuple[bytes, str]]) -> None:
    png, warning = asyncio.run(drawing)
    output.write_bytes(png)
    note(f"Wrote {output}. {warning}".strip())


Output = Annotated[
    Path, typer.Option("-o", "--output", metavar="FILE", callback=_writable, help="The file to write.")
]
Picture = Annotated[
    Path, typer.Option("-o", "--output", metavar="FILE", callback=_png, help="The PNG to write.")
]
