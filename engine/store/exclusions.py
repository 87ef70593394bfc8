"""What must never be learned: opt-outs, what `forget` erased, and messages deleted on Discord."""

import time
from collections import defaultdict
from collections.abc import Iterable
from typing import Any, NamedTuple

from sqlalchemy import delete, select, update

from engine.keys import ChainKey
from engine.store.database import Transaction
from engine.store.queries import Source
from engine.store.tables import erasures, exclusions

_TOMBSTONES = select(erasures).where(erasures.c.final)
_ALL = select(exclusions)
_IMITATION = "(imitation)"  # in place of a chain: the author may be learned from, but not imitated
PERSONAL = exclusions.c.chain.is_(None) | (exclusions.c.chain == _IMITATION)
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
        return any(
            span.since <= sent and (span.until is None or sent <= span.until)
            for scope in ((None, author), (key, author), (key, None))
            for span in self._spans.get(scope, ())
            if span.author_id or span.since or span.id > asked
        )


async def relevant(reader: Source, keys: Iterable[ChainKey], authors: Iterable[int]) -> Exclusions:
    by_author = await reader.having(_ALL, exclusions.c.author_id, authors)
    return Exclusions([*by_author, *await reader.having(_ALL, exclusions.c.chain, keys)])


async def tombstones(reader: Source, ids: Iterable[int]) -> dict[tuple[int, int], Any]:
    """The rows that keep these messages out, by a chain's id and the message's."""
    return {(row.chain_id, row.key): row for row in await reader.having(_TOMBSTONES, erasures.c.key, ids)}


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


async def forbid_imitation(transaction: Transaction, author: int) -> None:
    await _allow_imitation(transaction, author)
    await transaction.insert(exclusions, [(transaction.tick(), _IMITATION, author, 0, None)])


async def _allow_imitation(transaction: Transaction, author: int) -> bool:
    own = exclusions.c.chain == _IMITATION, exclusions.c.author_id == author
    return await transaction.run(delete(exclusions).where(*own)) > 0


async def opt_in(transaction: Transaction, author: int) -> bool:
    """What they wrote until now stays out. Returns whether they had opted out of anything."""
    query = update(exclusions).where(_OPTED_OUT, exclusions.c.author_id == author)
    lifted = await transaction.run(query.values(until=int(time.time()) - 1)) > 0
    return await _allow_imitation(transaction, author) or lifted


async def forbidding_imitation(reader: Source) -> frozenset[int]:
    return frozenset(row.author_id for row in await reader.having(_ALL, exclusions.c.chain, [_IMITATION]))


class Choices(NamedTuple):
    opted_out: set[int]
    not_imitated: set[int]  # which includes those


async def choices_of(reader: Source, authors: Iterable[int]) -> Choices:
    """What these authors have chosen."""
    rows = [row for row in await reader.having(_ALL, exclusions.c.author_id, authors) if row.until is None]
    return Choices(
        *({row.author_id for row in rows if row.chain in own} for own in ([None], [None, _IMITATION]))
    )
