"""Chains' own rows, and what a transaction adds to them."""

from collections.abc import Iterable
from typing import Any, NamedTuple, Self

from sqlalchemy import bindparam, exists, func, insert, select, true, update

from engine.keys import ChainKey
from engine.limits import Limits
from engine.messages import Kind
from engine.store.database import Database, Transaction
from engine.store.queries import Reader, Source
from engine.store.tables import chains, messages, meta

EVERYWHERE = "*"


class ChainState(NamedTuple):
    """A row of `tables.chains`, which says what each field is; then the database's `epoch` and cipher."""

    id: int
    name: str
    guild_id: int | None
    messages: int
    size: int
    newest: int
    version: int
    erased: int
    scrubbed: int
    forgotten: int
    snapshot: int
    vectors: int
    recipe: str | None
    retrain_after: int
    horizon: int
    shared: str | None
    staged: int
    heartbeat: int
    epoch: int
    salt: bytes | None
    key_check: bytes | None

    @property
    def key(self) -> ChainKey:
        return ChainKey(self.name)

    def is_shared_with(self, server: int) -> bool:
        return not {EVERYWHERE, str(server)}.isdisjoint((self.shared or "").split())


class Stamp(NamedTuple):
    """Sums up the rows of some chains."""

    versions: int  # changes whenever their text does
    size: int
    history: tuple[int, ...]  # changes whenever it does by anything but a newly heard message

    @classmethod
    def of(cls, state: ChainState) -> Self:
        return cls(state.version, state.size, (state.id, state.erased, state.heartbeat, state.epoch))


class Listing(NamedTuple):
    key: ChainKey
    messages: int
    size: int
    has_vectors: bool
    server: int  # 0 if it belongs to none, or none is known
    shared: list[str]  # servers' ids, or EVERYWHERE

    @classmethod
    def of(cls, state: ChainState) -> Self:
        shared = (state.shared or "").split()
        return cls(state.key, state.messages, state.size, state.vectors > 0, state.guild_id or 0, shared)


_STATES = select(chains, meta.c.epoch, meta.c.salt, meta.c.key_check).join(meta, true())
_STAMP = select(
    *(func.sum(chains.c[name]) for name in ("version", "size", "id", "erased", "heartbeat")),
    select(meta.c.epoch).scalar_subquery(),
).where((chains.c.guild_id == bindparam("guild")) | chains.c.guild_id.is_(None))
_CLOCK = select(meta.c.clock)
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


async def named(reader: Source, keys: Iterable[ChainKey]) -> dict[ChainKey, ChainState]:
    """Those of these chains that exist."""
    states = map(ChainState._make, await reader.having(_STATES, chains.c.name, keys))
    return {state.key: state for state in states}


async def matching(reader: Reader, *conditions: Any) -> list[ChainState]:
    return list(map(ChainState._make, await reader.rows(_STATES.where(*conditions).order_by(chains.c.name))))


async def states_of(database: Database, keys: Iterable[ChainKey]) -> dict[ChainKey, ChainState]:
    async with database.fast_read() as reader:
        states = await named(reader, keys)
    if states:
        database.check_cipher(next(iter(states.values())))
    return states


async def state_of(database: Database, key: ChainKey) -> ChainState | None:
    return (await states_of(database, [key])).get(key)


async def server_stamp(database: Database, guild: int) -> Stamp:
    """Of all of a server's chains. It is quicker to read than their rows."""
    async with database.fast_read() as reader:
        versions, size, *history = (int(total or 0) for total in await reader.first(_STAMP, {"guild": guild}))
    return Stamp(versions, size, tuple(history))


async def clock(database: Database) -> int:
    async with database.fast_read() as reader:
        return int((await reader.first(_CLOCK))[0])


async def ensure(transaction: Transaction, guilds: dict[ChainKey, int | None]) -> dict[ChainKey, ChainState]:
    """The rows of these chains, which are created if need be."""
    found = await named(transaction, guilds)
    missing = [key for key in guilds if key not in found]
    if missing:
        rows = [{"id": transaction.tick(), "name": key, "guild_id": guilds[key]} for key in missing]
        await transaction.run(insert(chains), rows)
        found |= await named(transaction, missing)
    return found


async def change(transaction: Transaction, chain_id: int, *conditions: Any, **values: Any) -> bool:
    """Set some of a chain's fields, if the conditions hold."""
    return (
        await transaction.run(update(chains).where(chains.c.id == chain_id, *conditions).values(values)) > 0
    )


async def listing(database: Database, guild: int | None = None) -> list[Listing]:
    """The chains that hold text: all, or a server's and those that belong to none."""
    own = true() if guild is None else (chains.c.guild_id == guild) | chains.c.guild_id.is_(None)
    async with database.reading() as reader:
        return list(map(Listing.of, await matching(reader, chains.c.size > 0, own)))


async def unshared_chat(database: Database) -> list[ChainKey]:
    """The installed chains that hold chat which may speak in no server."""
    chat = exists().where(messages.c.chain_id == chains.c.id, messages.c.kind == int(Kind.CHAT))
    installed = chains.c.guild_id.is_(None) & ~chains.c.name.startswith("#")
    async with database.reading() as reader:
        return [state.key for state in await matching(reader, installed, chains.c.shared.is_(None), chat)]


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

    def add(self, chain: ChainState, guild: int | None, count: int, size: int, heard: int = 0) -> None:
        guild = guild or chain.guild_id
        blank = {"chain": chain.id, "added": 0, "bytes": 0, "heard": chain.newest, "guild": guild}
        change = self._changes.get(chain.id, blank)
        self._limits.check_chain(
            chain.size + change["bytes"] + size, chain.messages + change["added"] + count
        )
        if guild:
            self._limits.check_server(self._guild_sizes.get(guild, 0) + size)
            self._guild_sizes[guild] = self._guild_sizes.get(guild, 0) + size
        self._changes[chain.id] = change
        change["added"] += count
        change["bytes"] += size
        change["heard"] = max(change["heard"], heard)

    async def record(self, transaction: Transaction) -> None:
        if self._changes:
            await transaction.run(
                _GROW, [change | {"tick": transaction.clock} for change in self._changes.values()]
            )
