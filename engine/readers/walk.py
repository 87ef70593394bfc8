"""Walks from what the user named, through any containers, to documents."""

from collections import Counter
from collections.abc import Collection, Iterator
from contextlib import contextmanager
from itertools import accumulate, chain
from pathlib import Path
from types import ModuleType
from typing import IO, NamedTuple

from engine.errors import UserError
from engine.limits import Limits
from engine.readers.containers import Budget, Entry, folder_entries, gunzip, read_blocks, zip_entries
from engine.readers.document import Batches, Document, FileError, NotTextError, Reading
from engine.readers.formats import BY_SUFFIX, FOLDER_FORMATS, FORMATS, TEXT_FORMATS, modules
from engine.readers.signatures import reason_to_skip, refuse_foreign_bytes, refuse_office_zip
from engine.readers.textfile import TextFile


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
    def __init__(self, format: str, limits: Limits, field: str) -> None:
        if format not in FORMATS:
            raise UserError(f"“{format[:40]}” is not a format. Use one of: {', '.join(FORMATS)}.")
        self._format, self._field = format, field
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
            reading = self._reading(budget)
            file = TextFile(place.name, budget.counted(blocks))
            reading.format, module = _text_format(file, self._format)
            yield _document(module.read(file, reading), reading, place, budget)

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
        folders = {path: module for module in modules(FOLDER_FORMATS) for path in module.find_folders(files)}
        if "" in folders:
            yield self._folder(folders[""], files, place)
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
                        yield self._folder(folders[path], source, inner)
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

    def _folder(self, module: ModuleType, files: dict[str, Entry], place: _Place) -> Document:
        budget = next(iter(files.values())).budget
        reading = self._reading(budget)
        return _document(module.read_folder(files, reading), reading, place, budget)

    def _reading(self, budget: Budget) -> Reading:
        """Start on a document. Read in another way, the same bytes are another."""
        budget.hash.reset()
        budget.hash.update(f"{self._format} {self._field}".encode(errors="replace"))
        return Reading(self._limits.token_length, text_field=self._field)


def _text_format(file: TextFile, format: str) -> tuple[str, ModuleType]:
    """The first format that matches the file. The last module of a chosen format need not match."""
    chosen = BY_SUFFIX.get(file.suffix) if format == "auto" else format
    return next(
        (name, module)
        for name in ([chosen] if chosen else TEXT_FORMATS)
        for number, module in enumerate(modules(TEXT_FORMATS[name]), 1)
        if (chosen and number == len(TEXT_FORMATS[name])) or module.matches(file)
    )


def _sources(
    entries: list[Entry], folders: Collection[str]
) -> Iterator[tuple[str, Entry | dict[str, Entry]]]:
    """Each file outside the folders, then each folder with its files."""
    grouped: dict[str, dict[str, Entry]] = {}
    for entry in entries:
        parents = accumulate(part + "/" for part in entry.path.split("/", 50))
        folder = next((parent for parent in parents if parent in folders), None)
        if folder is None:
            yield entry.path, entry
        else:
            grouped.setdefault(folder, {})[entry.path.removeprefix(folder)] = entry
    yield from grouped.items()


def _document(batches: Batches, reading: Reading, place: _Place, budget: Budget) -> Document:
    """Reads as far as the first message, which settles the format and that there is any text."""
    first = next(filter(None, batches), None)
    if first is None:
        raise _nothing_usable(reading.skipped)

    def all_batches() -> Batches:
        yield first
        with _blaming(place):
            yield from batches

    messages = chain.from_iterable(all_batches())
    return Document(place.name, reading.format, messages, reading.skipped, budget.hash.digest)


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
