"""What the bot keeps about Discord: settings, unfinished jobs, and servers that removed it."""

import json
import time
from collections.abc import Iterable, Mapping
from typing import Any, NamedTuple

from sqlalchemy import ColumnElement, Table, bindparam, delete, select, union, update

from engine.keys import ChainKey
from engine.store.database import Database, Transaction
from engine.store.queries import Reader
from engine.store.tables import chains, channels, departures, jobs, messages, meta, servers

Json = dict[str, Any]
UNSET = sentinel("UNSET")


class Record(NamedTuple):
    channel: int
    guild: int
    fields: Json


def _seal(reader: Reader, table: Table, record: Record) -> bytes:
    return reader.cipher.seal(json.dumps(record.fields).encode(), f"{table.name} {record.channel}")


async def _read(reader: Reader, table: Table, *conditions: ColumnElement[bool]) -> list[Record]:
    return [
        Record(channel, guild, json.loads(reader.cipher.open(sealed, f"{table.name} {channel}")))
        for channel, guild, sealed in await reader.rows(select(table).where(*conditions))
    ]


async def _replace(transaction: Transaction, table: Table, records: list[Record]) -> None:
    await transaction.run(delete(table).where(table.c[0].in_([record.channel for record in records])))
    rows = [(record.channel, record.guild, _seal(transaction, table, record)) for record in records]
    await transaction.insert(table, rows)


class ChannelStore:
    def __init__(self, database: Database) -> None:
        self._database = database

    async def all_settings(self) -> tuple[list[Record], list[Record]]:
        """Those of channels, and those of servers. A server's record has its id as its `channel`."""
        async with self._database.frozen() as reader:
            return await _read(reader, channels), await _read(reader, servers)

    async def change_settings(self, changes: Iterable[Record], of_servers: bool = False) -> list[Record]:
        """Set the given fields and keep the rest, which another process may have set. Returns all.

        A field given as UNSET is removed.
        """
        wanted, table = {change.channel: change for change in changes}, servers if of_servers else channels
        async with self._database.writing() as transaction:
            records = await _read(transaction, table, table.c.id.in_(wanted))
            stored = {record.channel: record.fields for record in records}
            merged = []
            for channel, change in wanted.items():
                fields = (stored.get(channel, {}) | change.fields).items()
                merged.append(
                    change._replace(fields={name: value for name, value in fields if value is not UNSET})
                )
            await _replace(transaction, table, merged)
        return merged

    async def claim(self, owners: Mapping[int, int]) -> None:
        """Record which server these channels' chains belong to, which the trainer cannot know."""
        claims = [{"key": ChainKey.of_channel(channel), "guild": guild} for channel, guild in owners.items()]
        async with self._database.writing() as transaction:
            own = update(chains).where(chains.c.name == bindparam("key"))
            await transaction.run(own.values(guild_id=bindparam("guild")), claims)

    async def application(self) -> int:
        """The Discord application whose servers the database holds, or 0."""
        return int((await self._database.rows(select(meta.c.application)))[0][0])

    async def bind(self, application: int) -> None:
        """Tie the database to an application. Every server's week to invite it starts anew."""
        async with self._database.writing() as transaction:
            await transaction.run(update(meta).values(application=application))
            await transaction.run(delete(departures))

    async def jobs_of(self, guild: int) -> list[Record]:
        async with self._database.reading() as reader:
            return await _read(reader, jobs, jobs.c.guild_id == guild)

    async def begin_job(self, job: Record) -> None:
        async with self._database.writing() as transaction:
            await _replace(transaction, jobs, [job])

    async def advance_job(self, job: Record) -> bool:
        """False if another process has ended the job."""
        async with self._database.writing() as transaction:
            own = update(jobs).where(jobs.c.channel_id == job.channel)
            return await transaction.run(own.values(state=_seal(transaction, jobs, job))) > 0

    async def end_job(self, channel: int) -> None:
        async with self._database.writing() as transaction:
            await transaction.run(delete(jobs).where(jobs.c.channel_id == channel))

    async def threads_read(self, channel: int) -> set[int]:
        """The threads whose messages are in a channel's chain."""
        chain = select(chains.c.id).where(chains.c.name == ChainKey.of_channel(channel)).scalar_subquery()
        query = select(messages.c.channel_id).where(messages.c.chain_id == chain).distinct()
        return {place for (place,) in await self._database.rows(query)} - {None, channel}

    async def known_guilds(self) -> set[int]:
        query = union(select(channels.c.guild_id), select(chains.c.guild_id), select(servers.c.id))
        return {guild for (guild,) in await self._database.rows(query) if guild}

    async def all_departures(self) -> dict[int, int]:
        """For each server that has removed the bot, how many seconds the bot has run since."""
        return dict(map(tuple, await self._database.rows(select(departures.c.guild_id, departures.c.waited))))

    async def change_departures(self, waited: Mapping[int, int], returned: Iterable[int]) -> None:
        async with self._database.writing() as transaction:
            one = delete(departures).where(departures.c.guild_id == bindparam("guild"))
            await transaction.run(one, [{"guild": guild} for guild in (*waited, *returned)])
            now = int(time.time())
            await transaction.insert(
                departures, [(guild, now - long, long) for guild, long in waited.items()]
            )
