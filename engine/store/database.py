"""An open database: its reads and its transactions. Where SQLite and PostgreSQL differ, they differ here."""

import asyncio
import math
import os
import sqlite3
import time
from collections.abc import AsyncIterator, Callable, Collection, Coroutine, Sequence
from contextlib import asynccontextmanager, closing, suppress
from itertools import chain
from pathlib import Path
from typing import Any, cast

from sqlalchemy import (
    Executable,
    Select,
    Table,
    bindparam,
    delete,
    func,
    select,
    text,
    update,
)
from sqlalchemy.ext.asyncio import AsyncConnection

from engine.errors import StoreError
from engine.store.cipher import Cipher, cipher_for
from engine.store.engines import LOCK_SECONDS, PAGE_SIZE, explain, make_engine, make_pool
from engine.store.queries import PostgresFastReader, Reader, Source, SqliteFastReader
from engine.store.tables import meta, texts

_LOG_SECONDS = 5
_META = select(meta)
_SPARE_TICKS = 16
_WHOLE_LOCK = 7286369  # PostgreSQL's advisory lock: a writer of some chains shares it
_BEGIN = "BEGIN", f"SET LOCAL lock_timeout = '{LOCK_SECONDS}s'"
# In one order for everyone, so that no two writers wait for each other.
_CHAIN_LOCKS = text(
    f"SELECT pg_advisory_xact_lock({_WHOLE_LOCK}, number) FROM "
    "(SELECT DISTINCT hashtext(name) AS number FROM unnest(CAST(:names AS text[])) "
    "AS name ORDER BY 1) AS locks"
)
_RESERVE = update(meta).values(clock=meta.c.clock + bindparam("ticks")).returning(*meta.c)
_RECLAIM = [
    "CREATE TABLE kept AS SELECT * FROM texts WHERE seq IN (SELECT seq FROM messages) ORDER BY seq",
    "DELETE FROM texts",
    "INSERT INTO texts SELECT * FROM kept",
    "DROP TABLE kept",
    "UPDATE meta SET blanked = 0",
]


class Transaction(Reader):
    """Holds the write lock of the whole database or of some chains, across all processes."""

    def __init__(
        self, connection: AsyncConnection, cipher: Cipher, state: Any, ticks: int | None = None
    ) -> None:
        """`ticks`, up to the state's clock, have been set aside for it.

        Without them, the clock is its own.
        """
        super().__init__(connection, cipher)
        self.clock: int = state.clock - (ticks or 0)
        self.epoch: int = state.epoch
        self._last = math.inf if ticks is None else state.clock

    def tick(self, count: int = 1) -> int:
        """Takes `count` ticks of the clock, and returns the first."""
        self.clock += count
        assert self.clock <= self._last
        return self.clock - count + 1

    async def run(self, statement: Executable, parameters: Any = None) -> int:
        return (await self.connection.execute(statement, parameters)).rowcount

    async def insert(self, table: Table, rows: Sequence[Sequence[Any]]) -> None:
        """Inserts whole rows, many a statement: several times as fast as SQLAlchemy's own way."""
        width = len(table.c)
        names = ", ".join(f'"{name}"' for name in table.c.keys())  # noqa: SIM118
        done = 0
        for height in (512, 32, 1):
            end = len(rows) - (len(rows) - done) % height
            marks = ["?" if self.is_sqlite else f"${place + 1}" for place in range(width * height)]
            values = ", ".join(f"({', '.join(marks[at : at + width])})" for at in range(0, len(marks), width))
            flat = [tuple(chain.from_iterable(rows[at : at + height])) for at in range(done, end, height)]
            if flat:
                await self.connection.exec_driver_sql(
                    f"INSERT INTO {table.name} ({names}) VALUES {values}", flat
                )
            done = end

    async def blank_texts(self, seqs: Select[Any], size: int) -> None:
        # Deleting rows makes SQLite move their neighbours between pages, which leaves stale copies that
        # secure_delete never reaches. Overwriting in place moves nothing; `reclaim` frees the space later.
        if self.is_sqlite:
            await self.run(
                update(texts)
                .where(texts.c.seq.in_(seqs))
                .values(body=func.zeroblob(func.length(texts.c.body)))
            )
            await self.run(update(meta).values(blanked=meta.c.blanked + size))
        else:
            await self.run(delete(texts).where(texts.c.seq.in_(seqs)))


class Database:
    """Made by `migrate.open_database`."""

    def __init__(self, url: str, key: str | None, what: str = "The database") -> None:
        self.engine = make_engine(url)
        self.is_sqlite = self.engine.dialect.name == "sqlite"
        self.file = Path(str(self.engine.url.database)) if self.is_sqlite else None
        self.key = key
        self.what = what
        self.cipher = Cipher()
        self._writer = asyncio.Lock()  # first come, first served, which SQLite's own lock is not
        self._direct: sqlite3.Connection | None = None
        self._url, self._pooling = url, asyncio.Lock()
        self._pool: Any = None
        self._inode = self._identity()

    def _identity(self) -> int | None:
        with suppress(OSError):
            return os.stat(self.file).st_ino if self.file else None
        return None

    def _require_file(self) -> None:
        """SQLite would go on writing to a deleted file, or make an empty one."""
        if self._identity() != self._inode:
            raise StoreError(
                "The database file was deleted or replaced while in use. Put it back, or restart to begin "
                "anew."
            )

    async def close(self) -> None:
        if self._direct:
            self._direct.close()
        if self._pool is not None:
            await self._pool.close()
        await self.engine.dispose()

    @asynccontextmanager
    async def reading(self) -> AsyncIterator[Reader]:
        """Each statement sees what was committed when it began."""
        self._require_file()
        try:
            async with self.engine.connect() as connection:
                yield Reader(connection, self.cipher)
        except Exception as error:
            raise (explain(error) or error) from None

    @asynccontextmanager
    async def fast_read(self, little: bool = True) -> AsyncIterator[Source]:
        """Like `reading`, for constant queries; and quicker, if they will return `little`."""
        if not little:
            async with self.reading() as reader:
                yield reader
            return
        try:
            if self.is_sqlite:
                if not self._direct:
                    self._require_file()
                    self._direct = sqlite3.connect(str(self.file), timeout=1)
                yield SqliteFastReader(self._direct, self.cipher)
            else:
                if self._pool is None:
                    async with self._pooling:
                        self._pool = self._pool or await make_pool(self._url)
                async with self._pool.acquire(timeout=LOCK_SECONDS) as connection:
                    yield PostgresFastReader(connection, self.cipher)
        except Exception as error:
            raise (explain(error) or error) from None

    async def bulk_read[Result](
        self, read: Callable[[Source], Coroutine[Any, Any, Result]], little: bool = False
    ) -> Result:
        """Run constant queries that return much. On SQLite all of `read` runs in one trip to a thread."""
        if little or not self.is_sqlite:
            async with self.fast_read(little) as reader:
                return await read(reader)

        def in_thread() -> Result:
            with closing(sqlite3.connect(str(self.file), timeout=1)) as connection:
                try:
                    read(SqliteFastReader(connection, self.cipher)).send(None)
                except StopIteration as done:
                    return cast(Result, done.value)
            raise RuntimeError("A bulk read may await only its reader.")

        try:
            self._require_file()
            return await asyncio.to_thread(in_thread)
        except Exception as error:
            raise (explain(error) or error) from None

    async def rows(self, statement: Executable, parameters: Any = None) -> Sequence[Any]:
        async with self.reading() as reader:
            return await reader.rows(statement, parameters)

    @asynccontextmanager
    async def _transaction(self, begin: Sequence[str]) -> AsyncIterator[Reader]:
        async with self.reading() as reader:
            connection = reader.connection
            try:
                for statement in begin:
                    await connection.exec_driver_sql(statement)
                yield reader
                await connection.exec_driver_sql("COMMIT")
                self._require_file()
            except BaseException:
                # Closing the connection rolls back whatever state it is in.
                with suppress(Exception):
                    await connection.invalidate()
                raise

    @asynccontextmanager
    async def frozen(self) -> AsyncIterator[Reader]:
        """All statements see the same moment."""
        async with self._transaction(
            ["BEGIN" if self.is_sqlite else "BEGIN ISOLATION LEVEL REPEATABLE READ"]
        ) as reader:
            reader.cipher = self.check_cipher(await reader.first(_META))
            yield reader

    @asynccontextmanager
    async def locked(self) -> AsyncIterator[Reader]:
        """The write lock alone, which needs no tables."""
        postgres = *_BEGIN, f"SELECT pg_advisory_xact_lock({_WHOLE_LOCK})"
        async with (
            self._writer,
            self._transaction(["BEGIN IMMEDIATE"] if self.is_sqlite else postgres) as reader,
        ):
            yield reader

    @asynccontextmanager
    async def writing(self, chains: Collection[str] = (), ticks: int = 0) -> AsyncIterator[Transaction]:
        """A transaction. One that names the `chains` that it changes runs beside others, on PostgreSQL.

        It must then say how many `ticks` it takes, if more than a few.
        """
        if chains and not self.is_sqlite:
            async with self._transaction(
                [*_BEGIN, f"SELECT pg_advisory_xact_lock_shared({_WHOLE_LOCK})"]
            ) as reader:
                await reader.rows(_CHAIN_LOCKS, {"names": list(chains)})
                # On another connection, or the clock's row would stay locked until the end.
                async with self.fast_read() as other:
                    state = await other.first(_RESERVE, {"ticks": ticks + _SPARE_TICKS})
                yield Transaction(reader.connection, self.check_cipher(state), state, ticks + _SPARE_TICKS)
            return
        async with self.locked() as reader:
            state = await reader.first(_META)
            transaction = Transaction(reader.connection, self.check_cipher(state), state)
            yield transaction
            if transaction.clock != state.clock:
                await transaction.run(update(meta).values(clock=transaction.clock))

    def check_cipher(self, state: Any) -> Cipher:
        """Follows `meta`, in case another process has encrypted the database."""
        if state.key_check != self.cipher.check:
            self.cipher = cipher_for(self.key, state.salt, state.key_check, self.what)
        return self.cipher

    async def flush_log(self) -> bool:
        """Empties SQLite's write-ahead log, which still holds the pages as they were before an erasure.

        Returns False if another program is still reading from it.
        """
        if not self.is_sqlite:
            return True
        deadline = time.monotonic() + _LOG_SECONDS
        while time.monotonic() < deadline:
            # It waits for readers, such as a backup. Short tries let other writes in between.
            async with self._writer, self.reading() as reader:
                run = reader.connection.exec_driver_sql
                try:
                    await run("PRAGMA busy_timeout=100")
                    if not (await run("PRAGMA wal_checkpoint(TRUNCATE)")).scalar():
                        return True
                finally:
                    await run(f"PRAGMA busy_timeout={LOCK_SECONDS * 1000}")
            await asyncio.sleep(0.3)
        return False

    async def reclaim(self, always: bool = False) -> None:
        """Rewrites a SQLite file once erased text takes up a quarter of it. PostgreSQL sees to itself."""
        if not self.is_sqlite:
            if always:
                async with self.reading() as reader:
                    await reader.connection.exec_driver_sql(
                        "VACUUM FULL texts, blobs, sources, channels, servers, jobs"
                    )
            return
        async with self.reading() as reader:
            pages = (await reader.connection.exec_driver_sql("SELECT * FROM pragma_page_count")).scalar_one()
            blanked = (await reader.first(_META)).blanked
        if always or blanked > max(8 << 20, pages * PAGE_SIZE // 4):
            async with self.writing() as transaction:
                # Copied, not thinned out, so that no row moves: see `blank_texts`.
                for statement in _RECLAIM:
                    await transaction.connection.exec_driver_sql(statement)
            async with self._writer, self.reading() as reader:
                await reader.connection.exec_driver_sql("VACUUM")
            await self.flush_log()
