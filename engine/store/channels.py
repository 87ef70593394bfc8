"""What the bot keeps about Discord: channels' settings, unfinished jobs, and servers that removed it."""

import json
from collections.abc import Iterable, Mapping
from typing import Any, NamedTuple

from sqlalchemy import ColumnElement, Table, bindparam, delete, select, union, update

from engine.keys import ChainKey
from engine.store.database import Database, Transaction
from engine.store.queries import Reader
from engine.store.tables import chains, channels, departures, jobs, messages

Json = dict[str, Any]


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

    async def all_settings(self) -> list[Record]:
        async with self._database.frozen() as reader:
            return await _read(reader, channels)

    async def change_settings(self, changes: Iterable[Record]) -> list[Record]:
        """Sets the given fields and keeps the rest, which another process may have set. Returns all."""
        wanted = {change.channel: change for change in changes}
        async with self._database.writing() as transaction:
            records = await _read(transaction, channels, channels.c.id.in_(wanted))
            stored = {record.channel: record.fields for record in records}
            merged = [
                change._replace(fields=stored.get(channel, {}) | change.fields)
                for channel, change in wanted.items()
            ]
            await _replace(transaction, channels, merged)
        return merged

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
        query = union(select(channels.c.guild_id), select(chains.c.guild_id))
        return {guild for (guild,) in await self._database.rows(query) if guild}

    async def all_departures(self) -> dict[int, int]:
        """When each server was first found to have removed the bot, in Unix time."""
        return dict(map(tuple, await self._database.rows(select(departures))))

    async def change_departures(self, left: Mapping[int, int], returned: Iterable[int]) -> None:
        async with self._database.writing() as transaction:
            one = delete(departures).where(departures.c.guild_id == bindparam("guild"))
            await transaction.run(one, [{"guild": guild} for guild in (*left, *returned)])
            await transaction.insert(departures, list(left.items()))
