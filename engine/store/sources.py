"""The files that a chain was trained on, and where its messages came from."""

from collections.abc import AsyncIterator, Iterable, Sequence
from typing import Any, NamedTuple

from sqlalchemy import select

from engine.keys import ChainKey
from engine.store.bodies import split_bodies
from engine.store.database import Database, Transaction
from engine.store.queries import Reader, Source
from engine.store.tables import chains, messages, sources, texts

# Raise this when files come to be read or cleaned differently: see `overlap.py`.
READING = 1
DIGEST_BYTES = 16

_MESSAGES = select(messages)


class StoredFile(NamedTuple):
    id: int
    name: str
    channel: int  # in which it was uploaded, or 0
    reading: int
    length: int  # messages read from it
    digest: bytes  # of those
    fingerprint: bytes  # of its bytes


class Origin(NamedTuple):
    """Where a message came from: a file, or a channel or thread."""

    file: str | None
    channel: int | None
    message: int | None


class Kept(NamedTuple):
    """One of an author's messages."""

    chain: ChainKey
    channel: int | None  # None if a file brought it
    message: int | None
    time: int
    speaker: str
    text: str


async def files(reader: Reader, chain_id: int) -> list[StoredFile]:
    found = []
    for row in await reader.rows(
        select(sources).where(sources.c.chain_id == chain_id).order_by(sources.c.id)
    ):
        about, end = (
            reader.cipher.open(row.about, f"sources {row.id}"),
            DIGEST_BYTES * (2 if row.reading else 1),
        )
        digests = about[:DIGEST_BYTES], about[DIGEST_BYTES:end]
        found.append(
            StoredFile(row.id, about[end:].decode(), row.channel_id, row.reading, row.length, *digests)
        )
    return found


async def record(transaction: Transaction, chain_id: int, file: StoredFile) -> None:
    about = file.digest + file.fingerprint + file.name.encode(errors="replace")
    sealed = transaction.cipher.seal(about, f"sources {file.id}")
    await transaction.insert(sources, [(file.id, chain_id, file.channel, file.reading, file.length, sealed)])


async def with_ids(reader: Source, ids: Iterable[int]) -> Sequence[Any]:
    """Messages of any chain. Naming the chain too would tempt the planner to scan it."""
    return await reader.having(_MESSAGES, messages.c.discord_id, ids)


async def origin(database: Database, chain_id: int, key: int) -> Origin | None:
    async with database.reading() as reader:
        by_seq = select(messages).where(messages.c.chain_id == chain_id, messages.c.seq == -key)
        for row in await (with_ids(reader, [key]) if key > 0 else reader.rows(by_seq)):
            if row.chain_id == chain_id:
                names = (
                    {file.id: file.name for file in await files(reader, chain_id)} if row.source_id else {}
                )
                return Origin(names.get(row.source_id), row.channel_id, row.discord_id)
    return None


async def written_by(database: Database, author: int) -> AsyncIterator[list[Kept]]:
    """All that is stored under an author's id, a chain at a time."""
    own = (messages.c.author_id == author) & (messages.c.size > 0)
    holding = select(chains.c.id, chains.c.name).where(
        chains.c.id.in_(select(messages.c.chain_id).where(own))
    )
    query = (
        select(messages, texts.c.body).join(texts, texts.c.seq == messages.c.seq).order_by(messages.c.sent)
    )
    for chain_id, name in await database.rows(holding):
        rows = await database.rows(query.where(own, messages.c.chain_id == chain_id))
        bodies, speakers = split_bodies([database.cipher.open(row.body, f"texts {row.seq}") for row in rows])
        yield [
            Kept(ChainKey(name), row.channel_id, row.discord_id, row.sent, speaker, body.decode())
            for row, body, speaker in zip(rows, bodies, speakers or [""] * len(rows), strict=True)
        ]
