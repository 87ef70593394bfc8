"""What a chain has gained and lost since a version."""

from collections import defaultdict
from collections.abc import AsyncIterator, Sequence
from typing import Any, NamedTuple

from sqlalchemy import BigInteger, bindparam, case, func, select, tuple_

from engine.messages import Kind
from engine.selection import Content
from engine.store.bodies import split_bodies
from engine.store.chains import ChainState
from engine.store.cipher import Cipher
from engine.store.database import Database
from engine.store.tables import chains, erasures, messages, texts
from engine.text.secrets import drop_secrets

# The key by which a chain in memory knows a message.
MESSAGE_KEY = func.coalesce(messages.c.discord_id, -messages.c.seq)

_PAGE = 4000
_AFTER = bindparam("version", type_=BigInteger), bindparam("key", type_=BigInteger)
_ERASED = (
    select(erasures.c.version, erasures.c.key)
    .where(erasures.c.chain_id == bindparam("chain"), erasures.c.version <= bindparam("last"))
    .where(tuple_(erasures.c.version, erasures.c.key) > tuple_(*_AFTER), ~erasures.c.final)
    .order_by(erasures.c.version, erasures.c.key)
    .limit(_PAGE)
)
_HORIZON = select(chains.c.horizon).where(chains.c.id == bindparam("chain"))
_MESSAGES = (
    select(
        messages.c.seq,
        MESSAGE_KEY,
        case((messages.c.verified, messages.c.author_id), else_=-messages.c.author_id),
        messages.c.kind,
        texts.c.body,
        messages.c.channel_id,
        messages.c.source_id,
        messages.c.sent,
        messages.c.reply_to,
        messages.c.screened,
    )
    .join(texts, texts.c.seq == messages.c.seq)
    .where(messages.c.size > 0)
)
_ADDED = (
    _MESSAGES.where(messages.c.chain_id == bindparam("chain"))
    .where(messages.c.seq.between(bindparam("first"), bindparam("last")))
    .where(func.coalesce(messages.c.source_id, 0) < bindparam("staged", type_=BigInteger))
    .order_by(messages.c.seq)
    .limit(_PAGE)
)
_HEARD = (
    _MESSAGES.add_columns(messages.c.chain_id)
    .where(messages.c.seq > bindparam("after", type_=BigInteger), messages.c.source_id.is_(None))
    .limit(_PAGE)
)


class Page(NamedTuple):
    """Stored messages by column, as yet undecoded."""

    seqs: Sequence[int]
    keys: Sequence[int]
    authors: Sequence[int]
    kinds: Sequence[int]
    bodies: Sequence[bytes]
    channels: Sequence[int | None]
    sources: Sequence[int | None]
    times: Sequence[int]
    replies: Sequence[int | None]
    screened: Sequence[bool | None]

    def opened(self, cipher: Cipher) -> tuple[list[bytes], list[str]]:
        """The texts, as they are stored, and their speakers."""
        if not cipher.check:
            return split_bodies(list(self.bodies))
        pairs = zip(self.seqs, self.bodies, strict=True)
        return split_bodies([cipher.open(body, f"texts {seq}") for seq, body in pairs])

    def columns(self, cipher: Cipher) -> list[Any]:
        """The fields of a `Batch`."""
        bodies, speakers = self.opened(cipher)
        if not all(self.screened):
            bodies = [
                body if screened or kind != Kind.CHAT else drop_secrets(body.decode()).encode()
                for body, kind, screened in zip(bodies, self.kinds, self.screened, strict=True)
            ]
        of_file, heard = {int(kind): int(Content.of_file(kind)) for kind in Kind}, int(Content.HEARD)
        sorts = zip(self.channels, self.kinds, strict=True)
        contents = [heard if channel else of_file[kind] for channel, kind in sorts]
        places = [own or source or 0 for own, source in zip(self.channels, self.sources, strict=True)]
        replies = [key or 0 for key in self.replies]
        return [self.keys, self.authors, self.kinds, bodies, contents, self.times, replies, places, speakers]


async def added(
    database: Database, chain: ChainState, after: int = 0, few: bool = False
) -> AsyncIterator[Page]:
    """The messages that were added after a version, up to the given state, and are still there."""
    bounds = {"chain": chain.id, "last": chain.version, "staged": chain.staged or 2**63 - 1}
    while True:
        async with database.fast_read(few) as reader:
            rows = await reader.rows(_ADDED, bounds | {"first": after + 1})
        if not rows:
            return
        yield Page._make(zip(*rows, strict=True))
        if len(rows) < _PAGE:
            return
        after, few = rows[-1][0], False


async def heard(
    database: Database, spans: Sequence[tuple[ChainState, ChainState]], after: int
) -> dict[int, Page]:
    """What `added` would give between two states of each chain, in one query; by the chain's id.

    It looks only for messages heard after a tick, and leaves out a chain whose growth they do not explain.
    """
    found = defaultdict(list)
    async with database.fast_read() as reader:
        ids = [now.id for _, now in spans]
        for row in await reader.having(_HEARD, messages.c.chain_id, ids, {"after": after}):
            found[row[-1]].append(row[:-1])
    pages = {}
    for then, now in spans:
        rows = sorted(row for row in found[now.id] if then.version < row[0] <= now.version)
        if now.erased <= then.version and len(rows) == now.messages - then.messages > 0:
            pages[now.id] = Page._make(zip(*rows, strict=True))
    return pages


async def erased(database: Database, chain_id: int, after: int, version: int) -> list[int] | None:
    """The keys that were erased between two versions, or None if the log no longer goes back so far."""
    keys: list[int] = []
    place = after, 2**63 - 1
    while True:  # by pages, so that a large erasure does not hold up the event loop
        bounds = {"chain": chain_id, "last": version, "version": place[0], "key": place[1]}
        async with database.fast_read(not keys) as reader:
            rows = await reader.rows(_ERASED, bounds)
            keys += [key for _, key in rows]
            if len(rows) < _PAGE:
                # Read last, as the log may have been pruned meanwhile.
                chain = await reader.first(_HORIZON, {"chain": chain_id})
                return keys if chain and chain.horizon <= after else None
        place = rows[-1]
