"""Erasure on request. Each call returns once the text is gone from the database's bytes."""

import time
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager

from sqlalchemy import delete, select

from engine.errors import UserError
from engine.keys import ChainKey
from engine.library.cache import ChainCache
from engine.library.learner import Learner
from engine.library.vectors import prune_vectors
from engine.store import chains, erasure, exclusions, tables
from engine.store.database import Database, Transaction
from engine.store.tables import messages


class Eraser:
    """The methods that erase return how many messages they did."""

    def __init__(self, database: Database, learner: Learner, cache: ChainCache) -> None:
        self._database = database
        self._learner = learner
        self._cache = cache

    @asynccontextmanager
    async def _erasing(self) -> AsyncIterator[Transaction]:
        await self._learner.flush()
        async with self._database.writing() as transaction:
            yield transaction
        # What was deleted a moment ago is in no row now, but may still be in a snapshot.
        await self.scrub()

    async def scrub(self) -> None:
        """Takes deleted and edited messages out of snapshots, vectors and the log."""
        async with self._database.reading() as reader:
            states = await erasure.unscrubbed(reader)
        for state in states:
            if state.vectors:
                await prune_vectors(self._database, self._cache, ChainKey(state.name))
        if states:
            async with self._database.writing() as transaction:
                await erasure.drop_stale_snapshots(transaction, {state.id: state.erased for state in states})
        await self._database.flush_log()

    async def messages(
        self, key: ChainKey, author: int | None = None, seconds: int | None = None, file: str | None = None
    ) -> int:
        """What matches all that is given: an author's, the last `seconds`' worth, a file's."""
        async with self._erasing() as transaction:
            chain = (await chains.named(transaction, [key])).get(key)
            which = messages.c.chain_id == (chain.id if chain else 0)
            since = max(1, int(time.time()) - seconds) if seconds else 0
            if file is not None:
                which &= messages.c.source_id.in_(await _sources(transaction, chain.id if chain else 0, file))
                await erasure.drop_empty_sources(transaction, [chain.id if chain else 0])
            elif author or since:
                await exclusions.exclude(transaction, key, author, since)
            else:
                raise ValueError("nothing to forget was named")
            if author:
                which &= messages.c.author_id == author
            return await erasure.forget(transaction, which & (messages.c.sent >= since) if since else which)

    async def thread(self, key: ChainKey, thread: int) -> int:
        async with self._erasing() as transaction:
            chain = select(tables.chains.c.id).where(tables.chains.c.name == key).scalar_subquery()
            return await erasure.forget(
                transaction, (messages.c.chain_id == chain) & (messages.c.channel_id == thread)
            )

    async def everything(self, key: ChainKey) -> int:
        async with self._erasing() as transaction:
            count = await erasure.drop_chains(transaction, tables.chains.c.name == key)
            await exclusions.clear(transaction, key)
            if key.channel:
                await exclusions.exclude(transaction, key, None, 0)
        await self._cache.drop(key)
        return count

    async def channel(self, channel: int) -> int:
        """A deleted channel's chain, settings and jobs."""
        async with self._erasing() as transaction:
            await transaction.run(delete(tables.channels).where(tables.channels.c.id == channel))
            await transaction.run(delete(tables.jobs).where(tables.jobs.c.channel_id == channel))
        return await self.everything(ChainKey.of_channel(channel))

    async def server(self, guild: int) -> int:
        """All that is known of a server."""
        async with self._erasing() as transaction:
            configured = await transaction.rows(
                select(tables.channels.c.id).where(tables.channels.c.guild_id == guild)
            )
            own = (tables.chains.c.guild_id == guild) | tables.chains.c.name.in_(
                [ChainKey.of_channel(row.id) for row in configured]
            )
            names = select(tables.chains.c.name).where(own)
            await transaction.run(delete(tables.exclusions).where(tables.exclusions.c.chain.in_(names)))
            for table in (tables.channels, tables.jobs, tables.departures):
                await transaction.run(delete(table).where(table.c.guild_id == guild))
            return await erasure.drop_chains(transaction, own)

    async def opt_out(self, author: int) -> int:
        """In every chain, and for all later learning and training."""
        async with self._erasing() as transaction:
            await exclusions.opt_out(transaction, author)
            return await erasure.forget(transaction, messages.c.author_id == author)

    async def opt_in(self, author: int) -> bool:
        """Lets what they write from now on be learned. Returns whether they had opted out."""
        await self._learner.flush()
        async with self._database.writing() as transaction:
            return await exclusions.opt_in(transaction, author)

    async def has_opted_out(self, author: int) -> bool:
        async with self._database.reading() as reader:
            return await exclusions.has_opted_out(reader, author)


async def _sources(transaction: Transaction, chain_id: int, name: str) -> list[int]:
    """The files of this name or, failing that, of this name in any case and folder."""
    files = await chains.files(transaction, chain_id)
    found = [source for source, _, own in files if own == name] or [
        source for source, _, own in files if f"/{own}".casefold().endswith(f"/{name}".casefold())
    ]
    if not found:
        names = sorted({own for _, _, own in files})
        known = (
            f"It has: {', '.join(names[:15])}{', …' * (len(names) > 15)}." if names else "It has no files."
        )
        raise UserError(f"The chain has no file named “{name[:100]}”. {known}")
    return found
