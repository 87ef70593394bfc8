"""Finds how much of a file a chain holds already, because it was trained before or has grown since.

A stored file is known by the digest of its bytes, and by that of its messages, with which a longer file may
begin. One that was read under other rules is compared by its letters instead.
"""

import asyncio
import string
from collections.abc import Iterable, Iterator
from itertools import islice
from typing import NamedTuple

from sqlalchemy import func, select

from engine.messages import Kind
from engine.store.blocks import File
from engine.store.bodies import split_bodies
from engine.store.queries import Reader
from engine.store.sources import READING, StoredFile
from engine.store.tables import messages, texts
from engine.text.secrets import drop_secrets

_NO_LETTERS = bytes(set(range(128)) - set(string.ascii_letters.encode()))
_HEAD = 300  # messages compared first, which rules out most files
_TELLING = 12  # letters that are unlikely to be met by chance
_ANCHOR = 24  # letters sought of a message's start and of its end
_NEAR, _FAR = 60, 4000  # letters within which a short message and a telling one must come next


class Overlap(NamedTuple):
    messages: int = 0  # at the file's start
    outdated: StoredFile | None = None  # holds them, but was read under other rules


class Overlaps:
    """For one chain, within one transaction."""

    def __init__(self, reader: Reader, chain_id: int, stored: list[StoredFile]) -> None:
        self._reader, self._chain_id, self.stored = reader, chain_id, stored
        self._heads: dict[int, bytes] = {}

    async def of(self, file: File) -> Overlap:
        if not self.stored:
            return Overlap()
        if any(old.fingerprint == file.fingerprint for old in self.stored):
            return Overlap(file.length)
        digests = file.digests({old.length for old in self.stored})
        if known := max(
            (old.length for old in self.stored if digests.get(old.length) == old.digest), default=0
        ):
            return Overlap(known)
        best = Overlap()
        for old in (old for old in self.stored if old.reading != READING):
            if old.id not in self._heads:
                self._heads[old.id] = await self._letters(old, _HEAD)
            head = self._heads[old.id]
            if _align(islice(file.texts(), _HEAD), head)[1] * 5 >= min(len(head), _FAR):
                letters = await self._letters(old, None)
                count, matched, read = await asyncio.to_thread(_align, file.texts(), letters)
                # Not if either is only an excerpt of the other.
                if 2 * matched >= max(len(letters), read) and count > best.messages:
                    best = Overlap(count, old)
        return best

    async def is_whole(self, file: StoredFile) -> bool:
        """Whether nothing has been erased from amid a file whose messages were numbered in a row."""
        own = (messages.c.chain_id == self._chain_id) & (messages.c.source_id == file.id)
        count, last = await self._reader.first(select(func.count(), func.max(messages.c.seq)).where(own))
        return bool(file.id + count == last)

    async def _letters(self, file: StoredFile, most: int | None) -> bytes:
        later = min((old.id for old in self.stored if old.id > file.id), default=2**62)
        rows = await self._reader.rows(
            select(messages.c.seq, messages.c.kind, texts.c.body)
            .join(texts, texts.c.seq == messages.c.seq)
            .where(messages.c.chain_id == self._chain_id, messages.c.seq.between(file.id, later))
            .where(messages.c.source_id == file.id)
            .order_by(messages.c.seq)
            .limit(most)
        )

        def parts() -> Iterator[bytes]:
            bodies, _ = split_bodies([self._reader.cipher.open(row.body, f"texts {row.seq}") for row in rows])
            for row, body in zip(rows, bodies, strict=True):
                yield _letters_of(drop_secrets(body.decode()).encode() if row.kind == Kind.CHAT else body)

        return await asyncio.to_thread(b"".join, parts())


def _letters_of(text: bytes) -> bytes:
    return text.translate(None, _NO_LETTERS).lower()


def _align(texts: Iterable[bytes], stored: bytes) -> tuple[int, int, int]:
    """Follow messages through stored letters.

    Returns how many there are up to the last that is found; and of those, the letters found and in all.
    """
    at = count = matched = read = seen = 0
    for number, text in enumerate(texts, 1):
        letters = _letters_of(text)
        seen += len(letters)
        reach = _FAR if len(letters) >= _TELLING else _NEAR
        start = stored.find(letters[:_ANCHOR], at, at + reach)
        if start >= 0 and (letters or count == number - 1):
            tail = letters[-_ANCHOR:]
            end = stored.find(tail, start + max(0, len(letters) - 2 * _ANCHOR), start + len(letters) + _FAR)
            at = end + len(tail) if end >= 0 else start + min(len(letters), _ANCHOR)
            count, matched, read = number, matched + min(at - start, len(letters)), seen
    return count, matched, read
