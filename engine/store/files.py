"""Stores the messages of files."""

import hashlib
import time
from array import array
from collections import Counter
from collections.abc import Awaitable, Callable, Iterator
from dataclasses import dataclass, field
from itertools import accumulate, compress, pairwise, repeat
from typing import Any

import numpy as np

from engine.keys import ChainKey
from engine.limits import Limits
from engine.messages import Message
from engine.store import chains, exclusions
from engine.store.database import Transaction
from engine.store.tables import messages, sources, texts


class Block:
    """Some messages, packed, because a large export as Python objects is several times its text."""

    def __init__(self, listed: list[Message]) -> None:
        spoken, kinds, *numbers, _, _ = zip(*listed, strict=True)
        bodies = [text.encode() for text in spoken]
        self.data, self.sizes, self.kinds = b"".join(bodies), array("q", map(len, bodies)), bytes(kinds)
        self.ids, self.authors, self.times = (array("q", column) for column in numbers)

    def bodies(self) -> list[bytes]:
        return [self.data[start:end] for start, end in pairwise(accumulate(self.sizes, initial=0))]


@dataclass
class File:
    """A file that has been read, and then the report of what was learned from it."""

    name: str
    format: str
    skipped: Counter[str]
    blocks: list[Block] = field(default_factory=list, repr=False)
    messages: int = 0
    words: int = 0
    duplicate: bool = False  # the chain already had this text

    def digest(self) -> bytes:
        digest = hashlib.sha256()
        for block in self.blocks:
            digest.update(block.data)
            digest.update(block.ids)
        return digest.digest()[: chains.DIGEST_BYTES]


async def record(
    transaction: Transaction,
    key: ChainKey,
    guild: int | None,
    files: list[File],
    verified: bool,
    limits: Limits,
    on_stored: Callable[[list[Any]], Awaitable[None]] | None,
) -> None:
    """`on_stored` gets each block's messages as `chains.added` would give them."""
    chain = (await chains.ensure(transaction, {key: guild}))[key]
    growth = chains.Growth(limits)
    await growth.survey(transaction, {guild or chain.guild_id or 0})
    digests = {digest for _, digest, _ in await chains.files(transaction, chain.id)}
    for file in files:
        digest, source = file.digest(), transaction.tick()
        file.duplicate = bool(file.blocks) and digest in digests
        digests.add(digest)
        for block in _drain(file.blocks) if not file.duplicate else ():
            *columns, bodies = await _add(transaction, key, chain.id, source, file, block, verified)
            growth.add(chain, guild, len(bodies), sum(map(len, bodies)))
            if on_stored:
                await on_stored([*columns, bodies])
        if file.messages:
            about = transaction.cipher.seal(digest + file.name.encode(errors="replace"), f"sources {source}")
            await transaction.insert(sources, [(source, chain.id, about)])
    await growth.record(transaction)


def _count_words(text: bytes) -> int:
    """Space-separated words, and Chinese and Japanese characters (whose UTF-8 starts with E3 to E9)."""
    data = np.frombuffer(b" " + text, np.uint8)
    unspaced = data[1:] - np.uint8(0xE3) < 7
    return int(np.count_nonzero(unspaced | ((data[1:] > 32) & (data[:-1] <= 32))))


def _drain(blocks: list[Block]) -> Iterator[Block]:
    blocks.reverse()
    while blocks:
        yield blocks.pop()


async def _add(
    transaction: Transaction,
    key: ChainKey,
    chain_id: int,
    source: int,
    file: File,
    block: Block,
    verified: bool,
) -> list[Any]:
    now = int(time.time())
    columns: list[Any] = [block.bodies(), block.ids, block.authors, block.times, block.kinds, block.sizes]
    wanted = await _admitted(transaction, key, chain_id, block, file.skipped)
    if wanted is not None:
        columns = [list(compress(column, wanted)) for column in columns]
    bodies, ids, authors, times, kinds, sizes = columns
    seqs = range(transaction.tick(len(bodies)), transaction.clock + 1)
    ids, times = [number or None for number in ids], [sent or now for sent in times]
    rows = zip(
        repeat(chain_id), seqs, repeat(source), repeat(None), ids, authors,
        repeat(verified), times, repeat(0), kinds, sizes
    )  # fmt: skip
    await transaction.insert(messages, list(rows))
    file.messages += len(bodies)
    file.words += _count_words(b" ".join(bodies))
    sealed = bodies
    if transaction.cipher.check:
        sealed = [
            transaction.cipher.seal(body, f"texts {seq}") for seq, body in zip(seqs, bodies, strict=True)
        ]
    await transaction.insert(texts, list(zip(seqs, sealed, strict=True)))
    keys = [number or -seq for number, seq in zip(ids, seqs, strict=True)]
    return [keys, list(authors) if verified else [-author for author in authors], list(kinds), bodies]


async def _admitted(
    transaction: Transaction, key: ChainKey, chain_id: int, block: Block, skipped: Counter[str]
) -> list[bool] | None:
    """Which of a block's messages may be stored, or None for all."""
    if not (any(block.ids) or any(block.authors) or any(block.times)):
        return None
    ids = set(block.ids) - {0}
    excluded = await exclusions.relevant(transaction, [key], set(block.authors))
    gone = {number for owner, number in await exclusions.deleted(transaction, ids) if owner == chain_id}
    known = {row.discord_id for row in await chains.with_ids(transaction, ids) if row.chain_id == chain_id}
    if not (excluded or gone or known) and len(ids) == len(block.ids):
        return None
    wanted, now = [], int(time.time())
    for number, author, sent in zip(block.ids, block.authors, block.times, strict=True):
        reason = "already learned" if number in known else "deleted since" if number in gone else ""
        if not reason and excluded and excluded.covers(key, author, sent or now + 1, transaction.clock):
            reason = "opted out or forgotten"
        if reason:
            skipped[reason] += 1
        elif number:
            known.add(number)
        wanted.append(not reason)
    return wanted
