"""The `-o` option, checked before any work is done."""

from pathlib import Path
from typing import Annotated

import typer

from engine.errors import UserError


def _writable(path: Path) -> Path:
    from engine.store.backup import is_sqlite_file

    if path.is_file() and is_sqlite_file(path):
        raise UserError(f"{path} is a database or a backup. Give -o another name.")
    return path


def _png(path: Path) -> Path:
    if path.suffix.lower() not in (".png", ""):
        raise UserError("The picture is a PNG. Give -o a name that ends in .png.")
    return _writable(path)


Output = Annotated[
    Path, typer.Option("-o", "--output", metavar="FILE", callback=_writable, help="The file to write.")
]
Picture = Annotated[
    Path, typer.Option("-o", "--output", metavar="FILE", callback=_png, help="The PNG to write.")
]
