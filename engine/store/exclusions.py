"""What must never be learned: opt-outs, what `forget` erased, and messages deleted on Discord."""

import time
from collections import defaultdict
from collections.abc import Iterable
from typing import Any

from sqlalchemy import delete, select, update

from engine.keys import ChainKey
from engine.store.database import Transaction
from engine.store.queries import Reader, Source
from engine.store.tables import erasures, exclusions

_DELETED = select(erasures.c.chain_id, erasures.c.key).where(erasures.c.final)
_ALL = select(exclusions)
_OPTED_OUT = exclusions.c.chain.is_(None) & exclusions.c.until.is_(None)


class Exclusions:
    def __init__(self, rows: Iterable[Any]) -> None:
        self._spans: dict[tuple[str | None, int | None], list[Any]] = defaultdict(list)
        for row in rows:
            self._spans[row.chain, row.author_id].append(row)

    def __bool__(self) -> bool:
        return bool(self._spans)

    def covers(self, key: ChainKey, author: int, sent: int, asked: int) -> bool:
        """`asked` is the tick at which an admin asked for this text, which undoes an earlier `forget all`."""
        name = key
        return any(
            span.since <= sent and (span.until is None or sent <= span.until)
            for scope in ((None, author), (name, author), (name, None))
            for span in self._spans.get(scope, ())
            if span.author_id or span.since or span.id > asked
        )


async def relevant(reader: Source, keys: Iterable[ChainKey], authors: Iterable[int]) -> Exclusions:
    by_author = await reader.having(_ALL, exclusions.c.author_id, authors)
    return Exclusions([*by_author, *await reader.having(_ALL, exclusions.c.chain, keys)])


async def deleted(reader: Source, ids: Iterable[int]) -> set[tuple[int, int]]:
    """Pairs of a chain's id and a deleted message's."""
    return {(chain_id, key) for chain_id, key in await reader.having(_DELETED, erasures.c.key, ids)}


async def exclude(transaction: Transaction, key: ChainKey, author: int | None, since: int) -> None:
    """Keeps what was sent until now out of a chain."""
    await transaction.insert(exclusions, [(transaction.tick(), key, author, since, int(time.time()))])


async def clear(transaction: Transaction, key: ChainKey) -> None:
    await transaction.run(delete(exclusions).where(exclusions.c.chain == key))


async def opt_out(transaction: Transaction, author: int) -> None:
    await transaction.run(
        delete(exclusions).where(exclusions.c.chain.is_(None), exclusions.c.author_id == author)
    )
    await transaction.insert(exclusions, [(transaction.tick(), None, author, 0, None)])


async def opt_in(transaction: Transaction, author: int) -> bool:
    """What they wrote until now stays out. Returns whether they had opted out."""
    query = update(exclusions).where(_OPTED_OUT, exclusions.c.author_id == author)
    return await transaction.run(query.values(until=int(time.time()) - 1)) > 0


async def has_opted_out(reader: Reader, author: int) -> bool:
    return (
        await reader.first(select(exclusions).where(_OPTED_OUT, exclusions.c.author_id == author)) is not None
    )
