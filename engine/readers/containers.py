"""Lists and opens what is inside folders, zip archives and gzip files, within the size limit."""

import io
import os
import tempfile
import zipfile
import zlib
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from functools import partial
from pathlib import Path
from typing import IO, NamedTuple

import xxhash

# ISA-L inflates several times faster than zlib, which is much of a large export's reading time.
lazy from isal import isal_zlib

from engine.errors import UserError
from engine.readers.document import FileError

_BLOCK = 1 << 18
_LARGEST_INDEX = 1 << 23  # bytes in a file that is parsed whole, such as an EPUB's manifest
_ENTRY_COST = 4096  # charged for each entry, so that millions of empty ones also meet the limit
# Real exports shrink 10 to 30 times. What shrinks far more is padding, and slow to read to the size limit.
_SUSPECT_SIZE, _SUSPECT_RATIO = 256 << 20, 200


class Budget:
    """Counts the bytes that one input unpacks to."""

    def __init__(self, name: str, megabytes: int) -> None:
        self._name = name
        self._megabytes = megabytes
        self._left = megabytes << 20
        self.hash = xxhash.xxh3_128()  # of the document that is being read

    def require(self, size: int) -> None:
        if size > self._left:
            raise UserError(
                f"{self._name} holds more than {self._megabytes:,} MB once unpacked. "
                "Split it, or raise MARKOV_MAX_UNPACKED_MB."
            )

    def spend(self, size: int) -> None:
        self.require(size)
        self._left -= size

    def counted(self, blocks: Iterator[bytes]) -> Iterator[bytes]:
        for block in blocks:
            self.spend(len(block))
            self.hash.update(block)
            yield block


class Entry(NamedTuple):
    """A file in a folder or archive."""

    path: str
    open: Callable[[], IO[bytes]]
    budget: Budget

    def blocks(self) -> Iterator[bytes]:
        with self.open() as stream:
            yield from self.budget.counted(read_blocks(stream))

    def whole(self) -> bytes:
        data = b""
        for block in self.blocks():
            data += block
            if len(data) > _LARGEST_INDEX:
                raise FileError(f"is damaged: its {self.path[:80]} is far too large. Get a new copy.")
        return data


def read_blocks(stream: IO[bytes]) -> Iterator[bytes]:
    """Full blocks, however little a pipe hands over at a time."""
    while True:
        block = b""
        try:
            while len(block) < _BLOCK and (more := stream.read(_BLOCK - len(block))):
                block += more
        except EOFError, zipfile.BadZipFile, zlib.error:
            raise _damaged("zip") from None
        if block:
            yield block
        if len(block) < _BLOCK:
            return


def gunzip(blocks: Iterator[bytes]) -> Iterator[bytes]:
    member = isal_zlib.decompressobj(wbits=31)
    unpacked, taken, given = b"", 0, 0
    try:
        for packed in blocks:
            taken += len(packed)
            while True:
                if member.eof:  # another member may follow, perhaps after padding
                    if not (packed := packed.lstrip(b"\0")):
                        break
                    member = isal_zlib.decompressobj(wbits=31)
                more = member.decompress(packed, _BLOCK)
                packed = member.unused_data if member.eof else member.unconsumed_tail
                unpacked += more
                given += len(more)
                _check_ratio(given, taken - len(packed))
                if len(unpacked) >= _BLOCK:
                    yield unpacked
                    unpacked = b""
                if not (more or packed):
                    break
    except isal_zlib.error:  # type: ignore[misc]  # its stub declares an instance
        raise _damaged("gzip") from None
    if not member.eof:
        raise _damaged("gzip")
    if unpacked:
        yield unpacked


def folder_entries(root: Path, budget: Budget) -> list[Entry]:
    """The regular files under a folder, in order. Hidden folders such as .git are not entered."""

    def fail(error: OSError) -> None:
        raise error

    entries = []
    for folder, subfolders, names in os.walk(root, onerror=fail):
        subfolders[:] = [name for name in subfolders if not name.startswith(".")]
        for path in (Path(folder, name) for name in names):
            if path.is_file():
                entries.append(Entry(path.relative_to(root).as_posix(), partial(io.FileIO, path), budget))
    return sorted(entries, key=lambda entry: entry.path)


@contextmanager
def zip_entries(blocks: Iterator[bytes], file: IO[bytes] | None, budget: Budget) -> Iterator[list[Entry]]:
    """The files of an archive, in order. Without a seekable `file`, its blocks go to a temporary one."""
    with ExitStack() as stack:
        if file is None:
            file = stack.enter_context(tempfile.TemporaryFile())
            file.writelines(budget.counted(blocks))
        try:
            archive = stack.enter_context(zipfile.ZipFile(file))
        except zipfile.BadZipFile, NotImplementedError, ValueError, OverflowError:
            raise _damaged("zip") from None
        members = [member for member in archive.infolist() if not member.filename.endswith(("/", "\\"))]
        budget.spend(_ENTRY_COST * len(members))
        entries = [
            Entry(member.filename.replace("\\", "/"), partial(_open_member, archive, member, budget), budget)
            for member in members
        ]
        yield sorted(entries, key=lambda entry: entry.path)


def _open_member(archive: zipfile.ZipFile, member: zipfile.ZipInfo, budget: Budget) -> IO[bytes]:
    if member.flag_bits & 1:
        raise FileError("is protected by a password. Unpack it, or zip it again without one.")
    # zipfile puts no bound on what one read of the other methods unpacks to.
    if member.compress_type not in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED):
        raise FileError("is packed with an unusual zip method. Unpack it, or zip it again with Deflate.")
    budget.require(member.file_size)
    _check_ratio(member.file_size, member.compress_size)
    try:
        return archive.open(member)
    except zipfile.BadZipFile, NotImplementedError, ValueError, OverflowError, OSError:
        raise _damaged("zip") from None


def _check_ratio(unpacked: int, packed: int) -> None:
    if unpacked > max(_SUSPECT_SIZE, _SUSPECT_RATIO * packed):
        raise FileError(
            f"unpacks to over {_SUSPECT_RATIO} times its size, which no real text does. "
            "If it is what you want, unpack it yourself."
        )


def _damaged(kind: str) -> FileError:
    return FileError(f"is truncated or damaged: its {kind} data cannot be unpacked. Get a whole copy.")
