"""Takes messages out of the store, and out of all that was derived from them."""

from collections.abc import Iterable

from sqlalchemy import (
    BigInteger,
    ColumnElement,
    bindparam,
    case,
    delete,
    exists,
    func,
    insert,
    literal,
    select,
    update,
)

from engine.keys import ChainKey
from engine.store.blobs import INDEX, VECTORS, Holding, holdings_of
from engine.store.changes import MESSAGE_KEY
from engine.store.database import Transaction
from engine.store.queries import Reader, Source
from engine.store.tables import blobs, chains, erasures, messages, sources

_OLDEST_ERASED = select(func.min(erasures.c.key)).where(
    erasures.c.chain_id == bindparam("chain"),
    erasures.c.version.between(bindparam("first"), bindparam("last")),
    ~erasures.c.final,
)
_STAGED = select(func.nullif(chains.c.staged, 0)).where(chains.c.id == messages.c.chain_id).scalar_subquery()
_IS_STAGED = messages.c.source_id.is_not(None) & (messages.c.source_id >= _STAGED)
_OWNERS = select(chains.c.id, chains.c.name, chains.c.guild_id, chains.c.snapshot, chains.c.horizon)
_SHRINK = (
    update(chains)
    .where(chains.c.id == bindparam("chain"))
    .values(
        messages=chains.c.messages - bindparam("gone"),
        size=chains.c.size - bindparam("bytes"),
        version=bindparam("tick"),
        erased=bindparam("tick"),
    )
)


async def erase(transaction: Transaction, which: ColumnElement[bool], logged: bool = True) -> dict[int, int]:
    """Returns how many messages each chain lost. Chains in memory follow the log."""
    size = case((_IS_STAGED, 0), else_=messages.c.size)  # which the chain does not count yet
    sums = select(
        messages.c.chain_id, func.count().filter(size > 0), func.sum(size), func.sum(messages.c.size)
    )
    losses = await transaction.rows(sums.where(which).group_by(messages.c.chain_id))
    if not losses:
        return {}
    which &= messages.c.chain_id.in_([chain_id for chain_id, *_ in losses])
    tick = transaction.tick()
    if logged:
        entries = select(messages.c.chain_id, literal(tick, BigInteger), MESSAGE_KEY, literal(False)).where(
            which
        )
        await transaction.run(insert(erasures).from_select(list(erasures.c)[:4], entries))
    await transaction.blank_texts(select(messages.c.seq).where(which), sum(int(size) for *_, size in losses))
    await transaction.run(delete(messages).where(which))
    changes = [
        {"chain": chain_id, "gone": gone, "bytes": int(size), "tick": tick}
        for chain_id, gone, size, _ in losses
    ]
    await transaction.run(_SHRINK, changes)
    if servers := await _server_rows(transaction, [chain_id for chain_id, *_ in losses]):
        await transaction.run(
            update(chains).where(chains.c.id.in_(servers), chains.c.erased < tick).values(erased=tick)
        )
    return {chain_id: gone for chain_id, gone, *_ in losses}


async def _server_rows(reader: Source, chain_ids: Iterable[int]) -> list[int]:
    """The rows that hold the snapshots and vectors of these channels' servers."""
    rows = await reader.having(_OWNERS, chains.c.id, chain_ids)
    names = {ChainKey.of_server(row.guild_id) for row in rows if row.guild_id and ChainKey(row.name).channel}
    return [row.id for row in await reader.having(_OWNERS, chains.c.name, names)]


async def stale_snapshots(reader: Source, erased: dict[int, int]) -> list[int]:
    """The chains and servers whose snapshots may hold what these chains had erased by the given ticks."""
    rows = await reader.having(_OWNERS, chains.c.id, {*erased, *await _server_rows(reader, erased)})
    horizons, stored = {row.id: row.horizon for row in rows}, [row.id for row in rows if row.snapshot]

    async def is_stale(held: Holding) -> bool:
        if erased.get(held.chain, 0) <= held.version:
            return False
        bounds = {"chain": held.chain, "first": held.version + 1, "last": erased[held.chain]}
        (oldest,) = await reader.first(_OLDEST_ERASED, bounds)
        # Most edits and deletions are of messages newer than the snapshot, with ids above all of its own.
        return horizons.get(held.chain, 0) > held.version or (oldest is not None and oldest <= held.newest)

    holdings = await holdings_of(reader, stored)
    return [
        row for row in stored if row not in holdings or any([await is_stale(each) for each in holdings[row]])
    ]


async def drop_snapshots(transaction: Transaction, chain_ids: list[int]) -> None:
    if chain_ids:
        await transaction.run(delete(blobs).where(blobs.c.kind == INDEX, blobs.c.chain_id.in_(chain_ids)))
        await transaction.run(update(chains).where(chains.c.id.in_(chain_ids)).values(snapshot=0))


async def drop_stale_snapshots(transaction: Transaction, erased: dict[int, int]) -> None:
    """Drops each snapshot that may hold an erased message, and marks the chains scrubbed to the given ticks.

    That mark keeps out any older snapshot that is still being built.
    """
    await drop_snapshots(transaction, await stale_snapshots(transaction, erased))
    own = chains.c.id == bindparam("chain")
    ticks = [{"chain": chain_id, "tick": tick} for chain_id, tick in erased.items()]
    behind = own & (chains.c.scrubbed < bindparam("tick"))
    await transaction.run(update(chains).where(behind).values(scrubbed=bindparam("tick")), ticks)


async def forget(transaction: Transaction, which: ColumnElement[bool]) -> int:
    """Erases messages together with the snapshots and vectors made from them, and returns how many."""
    losses = await erase(transaction, which)
    if losses:
        await drop_stale_snapshots(transaction, dict.fromkeys(losses, transaction.clock))
        await drop_vectors(transaction, [*losses, *await _server_rows(transaction, losses)])
        await drop_empty_sources(transaction, list(losses))
    return sum(losses.values())


async def drop_vectors(transaction: Transaction, chain_ids: list[int]) -> None:
    """Their recipe stays, so they are trained again. A training that is under way is not stored."""
    await transaction.run(delete(blobs).where(blobs.c.kind == VECTORS, blobs.c.chain_id.in_(chain_ids)))
    reset = {"vectors": 0, "retrain_after": 0, "forgotten": transaction.tick()}
    await transaction.run(update(chains).where(chains.c.id.in_(chain_ids)).values(reset))


async def keep_out(transaction: Transaction, which: ColumnElement[bool]) -> None:
    """Write tombstones for these messages that no page of history lifts."""
    tick = literal(transaction.tick(), BigInteger)
    entries = select(messages.c.chain_id, tick, messages.c.discord_id, literal(True), literal(True))
    with_ids = entries.where(which, messages.c.discord_id.is_not(None))
    await transaction.run(insert(erasures).from_select(list(erasures.c), with_ids))


async def prune_log(transaction: Transaction, chain_id: int, version: int) -> None:
    """Drop the entries up to a version that serve only replay. A copy that still needs them loads afresh."""
    old = (erasures.c.chain_id == chain_id) & (erasures.c.version <= version) & ~erasures.c.final
    if last := (await transaction.first(select(func.max(erasures.c.version)).where(old)))[0]:
        await transaction.run(delete(erasures).where(old))
        await transaction.run(
            update(chains).where(chains.c.id == chain_id, chains.c.horizon < last).values(horizon=last)
        )


async def prunable(reader: Reader, before: int) -> list[tuple[int, int]]:
    """Each chain with entries before a tick that no snapshot needs, and the last such version."""
    other = chains.alias()
    of_server = (other.c.guild_id == chains.c.guild_id) & other.c.name.startswith("@")
    needless = ((chains.c.snapshot == 0) | (erasures.c.version <= chains.c.snapshot)) & ~exists().where(
        of_server, other.c.snapshot > 0, other.c.snapshot < erasures.c.version
    )
    query = select(chains.c.id, func.max(erasures.c.version)).join(
        erasures, erasures.c.chain_id == chains.c.id
    )
    query = query.where(
        erasures.c.version > chains.c.horizon, erasures.c.version <= before, ~erasures.c.final
    )
    return list(map(tuple, await reader.rows(query.where(needless).group_by(chains.c.id))))


async def drop_empty_sources(transaction: Transaction, chain_ids: list[int]) -> None:
    in_use = exists().where(messages.c.chain_id == sources.c.chain_id, messages.c.source_id == sources.c.id)
    await transaction.run(delete(sources).where(sources.c.chain_id.in_(chain_ids), ~in_use))


async def drop_chains(transaction: Transaction, which: ColumnElement[bool]) -> int:
    """Erases whole chains, and returns how many messages they held."""
    chain_ids = [chain_id for (chain_id,) in await transaction.rows(select(chains.c.id).where(which))]
    losses = await erase(transaction, messages.c.chain_id.in_(chain_ids), logged=False)
    await drop_vectors(transaction, await _server_rows(transaction, losses))
    await drop_snapshots(transaction, await _server_rows(transaction, chain_ids))
    for table in (blobs, sources, erasures):
        await transaction.run(delete(table).where(table.c.chain_id.in_(chain_ids)))
    await transaction.run(delete(chains).where(which))
    return sum(losses.values())
