"""Lets a training store its files in many short transactions, and still count all at once or not at all.

While `chains.staged` is set, the files from that id up are invisible to readers, though erasure reaches them.
It is also the chain's lock against other trainings.
"""

import asyncio
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager

from sqlalchemy import ColumnElement, func, select

from engine.errors import UserError
from engine.keys import ChainKey
from engine.store import chains, erasure, tables
from engine.store.chains import ChainState
from engine.store.database import Database, Transaction
from engine.store.tables import messages

_POLL = 0.05  # seconds
_PATIENCE = 40  # polls without a heartbeat, after which a training is taken for dead
_TAKEOVERS = 8  # ticks left unused below a training's own
_DISCARDED = 5000  # messages a transaction


class Interrupted(UserError):
    def __init__(self) -> None:
        super().__init__("The chain was erased or taken over during the training, so nothing was added.")


@asynccontextmanager
async def claim(
    database: Database, key: ChainKey, guild: int | None
) -> AsyncIterator[tuple[Transaction, ChainState]]:
    """Wait for the chain's other training, and begin one."""
    while True:
        async with database.writing([key]) as transaction:
            state = (await chains.ensure(transaction, {key: guild}))[key]
            if not state.staged:
                state = state._replace(staged=transaction.tick(_TAKEOVERS) + _TAKEOVERS - 1)
                await chains.change(transaction, state.id, staged=state.staged, heartbeat=state.staged)
                yield transaction, state
                return
        await discard_if_dead(database, state)


@asynccontextmanager
async def step(database: Database, state: ChainState, ticks: int = 0) -> AsyncIterator[Transaction]:
    """A transaction of the training that `state` began."""
    async with database.writing([state.key], ticks) as transaction:
        own = tables.chains.c.staged == state.staged
        if not await chains.change(transaction, state.id, own, heartbeat=transaction.tick()):
            raise Interrupted
        yield transaction


def _own(state: ChainState) -> ColumnElement[bool]:
    later = (messages.c.seq > state.staged) & (messages.c.source_id > state.staged)
    return (messages.c.chain_id == state.id) & later


async def publish(transaction: Transaction, begun: ChainState, count: int, size: int) -> bool:
    """Let the files count. Returns whether nothing else has changed the chain since the training began."""
    now, tick, row = (
        (await chains.named(transaction, [begun.key]))[begun.key],
        transaction.tick(),
        tables.chains.c,
    )
    if now.erased > begun.staged:
        totals = select(func.count(), func.coalesce(func.sum(messages.c.size), 0)).where(_own(begun))
        count, size = await transaction.first(totals)
    alone = now.version < begun.staged
    grown = {"messages": row.messages + count, "size": row.size + int(size), "version": tick}
    await chains.change(transaction, now.id, staged=0, **(grown if count else {}))
    if count and not alone:
        # The new messages are numbered below versions that copies of the chain have seen, so those load
        # again.
        await chains.change(transaction, now.id, horizon=tick, erased=tick)
        await erasure.drop_snapshots(transaction, [now.id])
    return alone


async def discard(database: Database, state: ChainState) -> None:
    """Erase what a training has stored, unless another has done so."""
    try:
        while True:
            async with step(database, state) as transaction:
                some = select(messages.c.seq).where(_own(state)).order_by(messages.c.seq).limit(_DISCARDED)
                if not (seqs := await transaction.rows(some)):
                    await chains.change(transaction, state.id, staged=0)
                    return
                await erasure.erase(transaction, _own(state) & (messages.c.seq <= seqs[-1][0]), logged=False)
    except Interrupted:
        return


async def discard_if_dead(database: Database, seen: ChainState) -> None:
    """Return when the training takes a step or ends. If it does neither, take it over and discard it."""
    for _ in range(_PATIENCE):
        await asyncio.sleep(_POLL)
        # Under the lock, so that time in which the training could not get it does not count.
        async with database.writing([seen.key]) as transaction:
            now = (await chains.named(transaction, [seen.key])).get(seen.key)
        if not now or (now.staged, now.heartbeat) != (seen.staged, seen.heartbeat):
            return
    async with database.writing([seen.key]) as transaction:
        # One lower hides the same files, and ends the old training if it is only slow.
        stalled = tables.chains.c.staged == seen.staged, tables.chains.c.heartbeat == seen.heartbeat
        taken = await chains.change(transaction, seen.id, *stalled, staged=seen.staged - 1)
    if taken:
        await discard(database, seen._replace(staged=seen.staged - 1))
