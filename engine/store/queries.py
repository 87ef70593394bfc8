"""Runs queries, the same way on SQLite and PostgreSQL."""

import functools
import json
import sqlite3
from collections import namedtuple
from collections.abc import Iterable, Sequence
from typing import Any

from sqlalchemy import ARRAY, ColumnElement, Executable, Select, any_, bindparam, func, make_url, select
from sqlalchemy.ext.asyncio import AsyncConnection

from engine.store.cipher import Cipher


class Source:
    """What a query needs to be run."""

    cipher: Cipher
    is_sqlite: bool

    async def rows(self, statement: Executable, parameters: Any = None) -> Sequence[Any]:
        raise NotImplementedError

    async def first(self, statement: Executable, parameters: Any = None) -> Any:
        return next(iter(await self.rows(statement, parameters)), None)

    async def having(
        self, query: Select[Any], column: ColumnElement[Any], values: Iterable[Any], parameters: Any = None
    ) -> Sequence[Any]:
        """A constant query's rows with one of these values. They go as one parameter, which binds faster."""
        if not (listed := list(values)):
            return []
        statement = _among(query, column, self.is_sqlite)
        bound = {"values": json.dumps(listed) if self.is_sqlite else listed}
        return await self.rows(statement, bound | (parameters or {}))


@functools.cache
def _among(query: Select[Any], column: ColumnElement[Any], is_sqlite: bool) -> Select[Any]:
    if is_sqlite:
        return query.where(column.in_(select(func.json_each(bindparam("values")).table_valued("value"))))
    return query.where(column == any_(bindparam("values", type_=ARRAY(column.type))))


class Reader(Source):
    def __init__(self, connection: AsyncConnection, cipher: Cipher) -> None:
        self.connection = connection
        self.cipher = cipher
        self.is_sqlite = connection.dialect.name == "sqlite"

    async def rows(self, statement: Executable, parameters: Any = None) -> Sequence[Any]:
        return (await self.connection.execute(statement, parameters)).all()


class SqliteFastReader(Source):
    """Runs constant queries for a few rows of a SQLite file, on the event loop.

    With a write-ahead log no reader waits for a writer, and a trip to a thread takes 15 times as long.
    """

    is_sqlite = True

    def __init__(self, connection: sqlite3.Connection, cipher: Cipher) -> None:
        self._connection = connection
        self.cipher = cipher

    async def rows(self, statement: Executable, parameters: Any = None) -> Sequence[Any]:
        text, values, row = _bound(statement, parameters, True)
        return list(map(row._make, self._connection.execute(text, values)))


class PostgresFastReader(Source):
    """Runs constant queries on the driver itself, in half the time that they take through SQLAlchemy."""

    is_sqlite = False

    def __init__(self, connection: Any, cipher: Cipher) -> None:
        self._connection = connection
        self.cipher = cipher

    async def rows(self, statement: Executable, parameters: Any = None) -> Sequence[Any]:
        text, values, row = _bound(statement, parameters, False)
        return list(map(row._make, await self._connection.fetch(text, *values)))


def _bound(statement: Executable, parameters: Any, is_sqlite: bool) -> tuple[str, list[Any], Any]:
    text, names, constants, row = _compiled(statement, is_sqlite)
    given = constants | (parameters or {})
    return text, [given[name] for name in names], row


@functools.cache
def _compiled(statement: Select[Any], is_sqlite: bool) -> tuple[str, list[str], dict[str, Any], Any]:
    dialect: Any = make_url("sqlite://" if is_sqlite else "postgresql+asyncpg://").get_dialect()
    compiled = statement.compile(dialect=dialect(paramstyle="qmark" if is_sqlite else "numeric_dollar"))
    row = namedtuple("row", statement.exported_columns.keys(), rename=True)  # type: ignore[misc]
    return str(compiled), compiled.positiontup or [], compiled.params, row
