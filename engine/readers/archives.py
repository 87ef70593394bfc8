"""What the archives that services send their users share: many files, of which few hold public messages."""

from collections.abc import Callable, Mapping
from dataclasses import replace
from json import loads
from typing import Any

from engine.readers.containers import Entry
from engine.readers.document import Batches, FileError, NotTextError, Reading
from engine.readers.formats import csv, json
from engine.readers.textfile import TextFile

OTHER_FILES = "files other than messages"


def read_parts(files: Mapping[str, Entry], reading: Reading, objection: Callable[[str], str]) -> Batches:
    """The messages of each file against which there is no objection."""
    for path, entry in files.items():
        if reason := objection(path):
            reading.skipped[reason] += 1
            continue
        reader = csv if path.lower().endswith(".csv") else json
        try:
            yield from reader.read(TextFile(path, entry.blocks()), replace(reading, format=""))
        except NotTextError:
            reading.skipped["channels without messages"] += 1
        except FileError as error:
            raise FileError(f"holds {path[-80:]}, which {error}") from None


def small_json[Shape](
    files: Mapping[str, Entry], path: str, shape: Callable[[Any], Shape], absent: Shape
) -> Shape:
    """What `shape` takes from a small JSON file of an archive."""
    if path not in files:
        return absent
    try:
        return shape(loads(files[path].whole()))
    except ValueError, LookupError, TypeError, AttributeError, RecursionError:
        raise FileError(f"holds a damaged {path[-80:]}. Download it again.") from None
