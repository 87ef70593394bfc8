"""Stores named one-dimensional arrays: a JSON header as part 0, then their bytes in parts of 1 MB."""

import hashlib
import json
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import suppress
from typing import NamedTuple

import numpy as np
import xxhash
from sqlalchemy import bindparam, delete, select, true

from engine.arrays import Arrays, Layout, empty_arrays
from engine.errors import DamageError
from engine.store.database import Database, Transaction
from engine.store.engines import PAGE_SIZE
from engine.store.queries import Source
from engine.store.tables import blobs

INDEX, VECTORS = "index", "vectors"
# Raise the index's whenever its arrays or the tokeniser change: an older snapshot is then rebuilt.
_FORMATS = {INDEX: 4, VECTORS: 1}
_PART = 1 << 20
_LONGEST = 1 << 33  # items; a header that claims more is damaged
# SQLite may leave stale copies of the start of a row behind, but never of what overflows its page.
# It is noise so that PostgreSQL gives up at once on compressing a part, which is slow and gains little.
_PADDING = hashlib.shake_128().digest(PAGE_SIZE)
_DTYPES = {np.dtype(name).str for name in ("u1", "u4", "i2", "i4", "i8", "f4", "f8")}
_DAMAGE = ValueError, KeyError, TypeError, IndexError, DamageError

_HEADERS = select(blobs.c.chain_id, blobs.c.data).where(blobs.c.kind == INDEX, blobs.c.part == 0)
_PART_OF = (
    select(blobs.c.data)
    .where(blobs.c.chain_id == bindparam("chain"), blobs.c.kind == bindparam("kind"))
    .where(blobs.c.part == bindparam("part"))
)


def _parts(arrays: dict[str, np.ndarray]) -> Iterator[list[memoryview]]:
    """Each part as the views of the arrays that make it up."""
    part: list[memoryview] = []
    room = _PART
    for array in arrays.values():
        rest = array.view(np.uint8).data
        while len(rest):
            part.append(rest[:room])
            rest, room = rest[room:], room - len(part[-1])
            if not room:
                yield part
                part, room = [], _PART
    yield part


class Holding(NamedTuple):
    """One stored chain as a snapshot holds it."""

    chain: int
    name: str
    version: int
    messages: int
    size: int
    newest: int  # its highest message key


def parts_of(
    kind: str, stamp: int, arrays: dict[str, np.ndarray], holdings: Sequence[Holding] = ()
) -> Iterator[tuple[int, bytes]]:
    """Each with its number. The header comes last, so that no blob counts before it is whole."""
    checksum = xxhash.xxh3_64()
    for number, views in enumerate(_parts(arrays), 1):
        data = b"".join([_PADDING, *views])
        checksum.update(data)
        yield number, data
    layout = [(name, array.dtype.str, len(array)) for name, array in arrays.items()]
    checksum.update(repr(layout + list(map(tuple, holdings))).encode())
    header = {"format": _FORMATS[kind], "stamp": stamp, "arrays": layout, "xxh3": checksum.hexdigest()}
    yield 0, json.dumps(header | {"holdings": holdings}).encode()


async def save(
    transaction: Transaction, chain_id: int, kind: str, parts: Iterable[tuple[int, bytes]]
) -> None:
    """Store some of `parts_of`, in order. The first replaces the whole blob."""
    for number, data in parts:
        replaced = true() if number == 1 else blobs.c.part == number
        await transaction.run(
            delete(blobs).where(blobs.c.chain_id == chain_id, blobs.c.kind == kind, replaced)
        )
        sealed = transaction.cipher.seal(data, f"blobs {chain_id} {kind} {number}")
        await transaction.insert(blobs, [(chain_id, kind, number, sealed)])


async def holdings_of(reader: Source, chain_ids: Iterable[int]) -> dict[int, list[Holding]]:
    """What each chain's snapshot holds, where its header is whole and says so."""
    found = {}
    for chain_id, data in await reader.having(_HEADERS, blobs.c.chain_id, chain_ids):
        with suppress(*_DAMAGE):
            header = json.loads(reader.cipher.open(data, f"blobs {chain_id} {INDEX} 0"))
            found[chain_id] = list(map(Holding._make, header["holdings"]))
    return found


class Blob(NamedTuple):
    arrays: Arrays
    holdings: list[Holding]


async def load(
    database: Database,
    chain_id: int,
    kind: str,
    stamp: int,
    allocate: Callable[[Layout], Arrays] = empty_arrays,
    small: bool = False,
) -> Blob | None:
    """None if it is missing, damaged, of another format, or was replaced meanwhile."""
    try:
        return await database.bulk_read(lambda reader: _load(reader, chain_id, kind, stamp, allocate), small)
    except _DAMAGE:
        return None


async def _load(
    reader: Source, chain_id: int, kind: str, stamp: int, allocate: Callable[[Layout], Arrays]
) -> Blob | None:
    async def get(number: int) -> bytes:
        (data,) = await reader.first(_PART_OF, {"chain": chain_id, "kind": kind, "part": number})
        return reader.cipher.open(data, f"blobs {chain_id} {kind} {number}")

    header = json.loads(await get(0))
    layout = [tuple(entry) for entry in header["arrays"]]
    if (header["format"], header["stamp"]) != (_FORMATS[kind], stamp) or {
        entry[1] for entry in layout
    } - _DTYPES:
        return None
    if sum(length for _, _, length in layout) > _LONGEST:
        return None
    arrays, holdings = allocate(layout), list(map(Holding._make, header.get("holdings", ())))
    checksum = xxhash.xxh3_64()
    for number, views in enumerate(_parts(arrays), 1):
        data, at = memoryview(await get(number)), len(_PADDING)
        checksum.update(data)
        for view in views:
            view[:] = data[at : at + len(view)]
            at += len(view)
    checksum.update(repr(layout + list(map(tuple, holdings))).encode())
    return Blob(arrays, holdings) if checksum.hexdigest() == header["xxh3"] else None
