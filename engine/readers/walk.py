"""Walks from what the user named, through any containers, to documents."""

from collections import Counter
from collections.abc import Collection, Iterator
from contextlib import contextmanager
from itertools import accumulate, chain
from pathlib import Path
from typing import IO, NamedTuple

from engine.errors import UserError
from engine.limits import Limits
from engine.readers import epub, package
from engine.readers.containers import Budget, Entry, folder_entries, gunzip, read_blocks, zip_entries
from engine.readers.decoding import decode
from engine.readers.detection import read_text
from engine.readers.document import Batches, Document, FileError, NotTextError, Reading
from engine.readers.formats import FORMATS
from engine.readers.signatures import reason_to_skip, refuse_foreign_bytes, refuse_office_zip


class _Place(NamedTuple):
    """Where a file is: the input that the user named, and the way from there."""

    root: str
    inner: str = ""
    depth: int = 0  # archives around it

    @property
    def name(self) -> str:
        return _printable(self.inner or self.root)

    def __str__(self) -> str:
        return _printable(f"{self.inner} in {self.root}" if self.inner else self.root)

    def child(self, path: str) -> _Place:
        return self._replace(inner=f"{self.inner}/{path}".strip("/"))


class Walk:
    def __init__(self, format: str, limits: Limits) -> None:
        if format not in FORMATS:
            raise UserError(f"“{format[:40]}” is not a format. Use one of: {', '.join(FORMATS)}.")
        self._format = format
        self._limits = limits

    def path(self, path: Path) -> Iterator[Document]:
        place = _Place(path.name or path.resolve().name)
        with _blaming(_Place(str(path))):
            if path.is_dir():
                entries = folder_entries(path, self._budget(place))
                with _blaming(place):
                    yield from self._container(entries, place)
            else:
                with path.open("rb") as stream:
                    yield from self.stream(stream, place.root)

    def stream(self, stream: IO[bytes], name: str) -> Iterator[Document]:
        place = _Place(name)
        with _blaming(place):
            seekable = stream if stream.seekable() else None
            yield from self._file(read_blocks(stream), seekable, place, self._budget(place))

    def _budget(self, place: _Place) -> Budget:
        return Budget(place.name, self._limits.unpacked_mb)

    def _file(
        self, blocks: Iterator[bytes], seekable: IO[bytes] | None, place: _Place, budget: Budget
    ) -> Iterator[Document]:
        start = next(blocks, b"")
        blocks = chain([start], blocks)
        if start.startswith(b"\x1f\x8b"):
            # Packed bytes count when they come out of an archive: padding unpacks to nothing.
            packed = budget.counted(blocks) if place.depth else blocks
            yield from self._file(gunzip(packed), None, self._deeper(place), budget)
        elif start.startswith((b"PK\3\4", b"PK\5\6")):
            inside = self._deeper(place)
            with zip_entries(blocks, seekable, budget) as entries:
                yield from self._container(entries, inside)
        else:
            refuse_foreign_bytes(start)
            reading = Reading(self._limits.token_length)
            text = decode(budget.counted(blocks))
            yield _document(read_text(text, place.name, self._format, reading), reading, place)

    def _deeper(self, place: _Place) -> _Place:
        if place.depth >= self._limits.archive_depth:
            raise FileError(
                f"has archives nested more than {self._limits.archive_depth} deep. "
                "Unpack it, or raise MARKOV_MAX_ARCHIVE_DEPTH."
            )
        return place._replace(depth=place.depth + 1)

    def _container(self, entries: list[Entry], place: _Place) -> Iterator[Document]:
        files = {entry.path: entry for entry in entries}
        refuse_office_zip(files)
        folders = _bundle_folders(files)
        if "" in folders:
            yield self._bundle(files, place)
            return
        reasons: Counter[str] = Counter()
        usable = False
        for path, source in _sources(entries, folders):
            inner = place.child(path)
            with _blaming(inner):
                try:
                    if isinstance(source, Entry):
                        yield from self._entry(source, inner)
                    else:
                        yield self._bundle(source, inner)
                    usable = True
                except NotTextError as error:
                    reasons[error.reason] += 1
                    yield Document(inner.name, "skipped", iter(()), Counter([error.reason]))
        if not usable:
            raise _nothing_usable(reasons)

    def _entry(self, entry: Entry, place: _Place) -> Iterator[Document]:
        if reason := reason_to_skip(entry.path):
            raise NotTextError(f"is {reason}.", reason)
        with entry.open() as stream:
            # Seeking in an archive's member unpacks it again from the start.
            seekable = None if place.depth else stream
            yield from self._file(read_blocks(stream), seekable, place, entry.budget)

    def _bundle(self, files: dict[str, Entry], place: _Place) -> Document:
        if epub.CONTAINER in files:
            reading = Reading(self._limits.token_length, "epub")
            return _document(epub.read_epub(files, reading), reading, place)
        reading = Reading(self._limits.token_length, "discord-package")
        return _document(package.read_package(files, reading), reading, place)


def _bundle_folders(paths: Collection[str]) -> set[str]:
    """The folders that are one document each: EPUBs and data packages."""
    books = {path.removesuffix(epub.CONTAINER) for path in paths if f"/{path}".endswith(f"/{epub.CONTAINER}")}
    return books | package.package_folders(paths)


def _sources(entries: list[Entry], folders: set[str]) -> Iterator[tuple[str, Entry | dict[str, Entry]]]:
    """Each file outside the folders, then each folder with its files."""
    bundles: dict[str, dict[str, Entry]] = {}
    for entry in entries:
        parents = accumulate(part + "/" for part in entry.path.split("/", 50))
        folder = next((parent for parent in parents if parent in folders), None)
        if folder is None:
            yield entry.path, entry
        else:
            bundles.setdefault(folder, {})[entry.path.removeprefix(folder)] = entry
    yield from bundles.items()


def _document(batches: Batches, reading: Reading, place: _Place) -> Document:
    """Reads as far as the first message, which settles the format and that there is any text."""
    first = next(filter(None, batches), None)
    if first is None:
        raise _nothing_usable(reading.skipped)

    def all_batches() -> Batches:
        yield first
        with _blaming(place):
            yield from batches

    return Document(place.name, reading.format, chain.from_iterable(all_batches()), reading.skipped)


def _nothing_usable(skipped: Counter[str]) -> NotTextError:
    counts = "; ".join(f"{reason}: {count:,}" for reason, count in skipped.most_common(5))
    detail = f" (skipped {counts})" if counts else ""
    return NotTextError(f"has no text to learn from{detail}. Choose another file.", "no usable text")


@contextmanager
def _blaming(place: _Place) -> Iterator[None]:
    """Puts the file's name to whatever goes wrong with it."""
    try:
        yield
    except FileError as error:
        raise UserError(f"{place} {error}") from None
    except OSError as error:
        raise UserError(f"{place} cannot be read: {error.strerror or error}.") from None


def _printable(name: str) -> str:
    return name if name.isprintable() else "".join(mark if mark.isprintable() else "?" for mark in name)
