"""Chains' own rows, and what changed in a chain since a version."""

from collections.abc import AsyncIterator, Iterable, Sequence
from typing import Any, NamedTuple

from sqlalchemy import BigInteger, bindparam, case, func, insert, select, true, tuple_, update

from engine.keys import ChainKey
from engine.limits import Limits
from engine.store.database import Database, Transaction
from engine.store.queries import Reader, Source
from engine.store.tables import chains, erasures, messages, meta, sources, texts

DIGEST_BYTES = 16

# The key by which a chain in memory knows a message.
MESSAGE_KEY = func.coalesce(messages.c.discord_id, -messages.c.seq)

_STATE = (
    select(chains, meta.c.epoch, meta.c.salt, meta.c.key_check)
    .join(meta, true())
    .where(chains.c.name == bindparam("name"))
)
_CHAINS = select(chains)
_PAGE = 4000
_AFTER = bindparam("version", type_=BigInteger), bindparam("key", type_=BigInteger)
_ERASED = (
    select(erasures.c.version, erasures.c.key)
    .where(erasures.c.chain_id == bindparam("chain"), erasures.c.version <= bindparam("last"))
    .where(tuple_(erasures.c.version, erasures.c.key) > tuple_(*_AFTER))
    .order_by(erasures.c.version, erasures.c.key)
    .limit(_PAGE)
)
_MESSAGES = select(messages)
_ADDED = (
    select(
        messages.c.seq,
        MESSAGE_KEY,
        case((messages.c.verified, messages.c.author_id), else_=-messages.c.author_id),
        messages.c.kind,
        texts.c.body,
    )
    .join(texts, texts.c.seq == messages.c.seq)
    .where(messages.c.chain_id == bindparam("chain"), messages.c.size > 0)
    .where(messages.c.seq.between(bindparam("first"), bindparam("last")))
    .order_by(messages.c.seq)
    .limit(_PAGE)
)
_GROW = (
    update(chains)
    .where(chains.c.id == bindparam("chain"))
    .values(
        messages=chains.c.messages + bindparam("added"),
        size=chains.c.size + bindparam("bytes"),
        version=bindparam("tick"),
        newest=bindparam("heard"),
        guild_id=bindparam("guild"),
    )
)


class Origin(NamedTuple):
    """Where a message came from: a file, or a channel or thread."""

    file: str | None
    channel: int | None
    message: int | None


class Listing(NamedTuple):
    key: ChainKey
    messages: int
    size: int
    has_vectors: bool


async def state_in(reader: Source, key: ChainKey) -> Any:
    """The chain's row, with the database's `epoch`; or None."""
    return await reader.first(_STATE, {"name": key})


async def state_of(database: Database, key: ChainKey) -> Any:
    async with database.fast_read() as reader:
        state = await state_in(reader, key)
    if state:
        database.check_cipher(state)
    return state


async def named(reader: Reader, keys: Iterable[ChainKey]) -> dict[ChainKey, Any]:
    return {ChainKey(row.name): row for row in await reader.having(_CHAINS, chains.c.name, keys)}


async def ensure(transaction: Transaction, guilds: dict[ChainKey, int | None]) -> dict[ChainKey, Any]:
    """The rows of these chains, which are created if need be."""
    found = await named(transaction, guilds)
    missing = [key for key in guilds if key not in found]
    if missing:
        rows = [{"id": transaction.tick(), "name": key, "guild_id": guilds[key]} for key in missing]
        await transaction.run(insert(chains), rows)
        found |= await named(transaction, missing)
    return found


class Growth:
    """Counts what a transaction adds to chains, against the limits."""

    def __init__(self, limits: Limits) -> None:
        self._limits = limits
        self._changes: dict[int, dict[str, Any]] = {}
        self._guild_sizes: dict[int, int] = {}

    async def survey(self, reader: Reader, guilds: set[int]) -> None:
        query = select(chains.c.guild_id, func.sum(chains.c.size)).where(chains.c.guild_id.in_(guilds))
        self._guild_sizes = {
            guild: int(size) for guild, size in await reader.rows(query.group_by(chains.c.guild_id))
        }

    def add(self, chain: Any, guild: int | None, count: int, size: int, heard: int = 0) -> None:
        guild = guild or chain.guild_id
        blank = {"chain": chain.id, "added": 0, "bytes": 0, "heard": chain.newest, "guild": guild}
        change = self._changes.setdefault(chain.id, blank)
        self._limits.check_chain(chain.size + change["bytes"] + size)
        if guild:
            self._limits.check_server(self._guild_sizes.get(guild, 0) + size)
            self._guild_sizes[guild] = self._guild_sizes.get(guild, 0) + size
        change["added"] += count
        change["bytes"] += size
        change["heard"] = max(change["heard"], heard)

    async def record(self, transaction: Transaction) -> None:
        if self._changes:
            await transaction.run(
                _GROW, [change | {"tick": transaction.clock} for change in self._changes.values()]
            )


async def erased_keys(database: Database, chain_id: int, after: int, version: int) -> list[int]:
    """Read by pages, so that a large erasure does not hold up the event loop."""
    keys: list[int] = []
    place = after, 2**63 - 1
    while True:
        bounds = {"chain": chain_id, "last": version, "version": place[0], "key": place[1]}
        async with database.fast_read(not keys) as reader:
            rows = await reader.rows(_ERASED, bounds)
        keys += [key for _, key in rows]
        if len(rows) < _PAGE:
            return keys
        place = rows[-1]


async def added(
    database: Database, chain_id: int, after: int, version: int, few: bool = False
) -> AsyncIterator[list[list[Any]]]:
    """Pages of the messages added between two versions and still there: keys, authors, kinds and texts."""
    while True:
        async with database.fast_read(few) as reader:
            rows = await reader.rows(_ADDED, {"chain": chain_id, "first": after + 1, "last": version})
        if not rows:
            return
        few = False
        seqs, *columns, bodies = map(list, zip(*rows, strict=True))
        if database.cipher.check:
            bodies = [
                database.cipher.open(body, f"texts {seq}") for seq, body in zip(seqs, bodies, strict=True)
            ]
        yield [*columns, bodies]
        if len(rows) < _PAGE:
            return
        after = seqs[-1]


async def listing(database: Database) -> list[Listing]:
    rows = await database.rows(select(chains).where(chains.c.size > 0).order_by(chains.c.name))
    return [Listing(ChainKey(row.name), row.messages, row.size, row.vectors > 0) for row in rows]


async def files(reader: Reader, chain_id: int) -> list[tuple[int, bytes, str]]:
    """The id, digest and name of each file that a chain was trained on."""
    rows = await reader.rows(select(sources).where(sources.c.chain_id == chain_id).order_by(sources.c.id))
    opened = [(row.id, reader.cipher.open(row.about, f"sources {row.id}")) for row in rows]
    return [(source, about[:DIGEST_BYTES], about[DIGEST_BYTES:].decode()) for source, about in opened]


async def with_ids(reader: Source, ids: Iterable[int]) -> Sequence[Any]:
    """Messages of any chain. Naming the chain too would tempt the planner to scan it."""
    return await reader.having(_MESSAGES, messages.c.discord_id, ids)


async def origins(database: Database, chain_id: int, keys: list[int]) -> dict[int, Origin]:
    async with database.reading() as reader:
        names = {source: name for source, _, name in await files(reader, chain_id)}
        by_seq = select(messages).where(
            messages.c.chain_id == chain_id, messages.c.seq.in_([-key for key in keys])
        )
        rows = [*await reader.rows(by_seq), *await with_ids(reader, keys)]
    return {
        row.discord_id or -row.seq: Origin(names.get(row.source_id), row.channel_id, row.discord_id)
        for row in rows
        if row.chain_id == chain_id
    }
