"""Backups, restoring and encryption in place. A backup is a SQLite database with the same tables."""

import os
import secrets
import shutil
import sqlite3
import tempfile
from collections.abc import AsyncIterator
from contextlib import ExitStack, asynccontextmanager, closing
from pathlib import Path
from typing import Any, BinaryIO

from sqlalchemy import URL, Table, bindparam, delete, insert, select, tuple_, update

from engine.errors import StoreError, UserError
from engine.store import erasure, tables
from engine.store.cipher import Cipher, KeyedCipher
from engine.store.database import Database, Transaction
from engine.store.engines import explain
from engine.store.exclusions import PERSONAL
from engine.store.migrate import needs_migration, open_database
from engine.store.queries import Reader
from engine.store.tables import chains, exclusions, messages, meta, texts

_HEADER = b"SQLite format 3\0"
_DATA = [table for table in tables.metadata.tables.values() if table is not meta]


async def _pages(reader: Reader, table: Table, cipher: Cipher) -> AsyncIterator[list[list[Any]]]:
    """A table's rows in key order, sealed anew with `cipher`. Erased texts are left out."""
    keys = list(table.primary_key)
    query = select(table).order_by(*keys).limit(8 if table is tables.blobs else 2000)
    sealed = [place for place, column in enumerate(table.c) if column.info.get("sealed")]
    page = await reader.rows(query)
    while page:
        rows = []
        for row in map(list, page):
            place = " ".join([table.name, *map(str, row[: len(keys)])])
            if table is texts and row[1] and not row[1].strip(b"\0"):
                continue
            try:
                for column in sealed:
                    row[column] = cipher.seal(reader.cipher.open(row[column], place), place)
            except StoreError:
                if table is tables.blobs:
                    continue  # derived, and rebuilt when it is found missing
                raise
            rows.append(row)
        yield rows
        page = await reader.rows(query.where(tuple_(*keys) > tuple(page[-1][: len(keys)])))


def _url(path: Path) -> str:
    return URL.create("sqlite", database=str(path)).render_as_string()


def is_sqlite_file(path: Path) -> bool:
    with path.open("rb") as file:
        return file.read(16) == _HEADER


async def back_up(database: Database, path: Path) -> None:
    """Writes one moment of the database to a new file, which is a backup only once it is whole."""
    if path.exists():
        raise UserError(f"{path} exists already. Choose another name, or remove it first.")
    if not path.parent.is_dir():
        raise UserError(f"There is no folder {path.parent}. Create it first.")
    async with database.frozen() as source:
        with ExitStack() as stack:
            # The copy is made in a file that has lost its name, so that no kill can leave it behind.
            with tempfile.TemporaryDirectory(dir=path.parent, ignore_cleanup_errors=True) as folder:
                partial = Path(folder) / "partial.db"
                empty = await open_database(_url(partial), database.key if source.cipher.check else None)
                await empty.close()
                target = stack.enter_context(closing(sqlite3.connect(partial)))
                target.execute("PRAGMA journal_mode=OFF")
                made = stack.enter_context(partial.open("rb"))
            try:
                await _fill(target, source, empty.cipher)
            except sqlite3.Error as error:
                raise (explain(error) or error) from None
            _publish(made, path)


async def _fill(target: sqlite3.Connection, source: Reader, cipher: Cipher) -> None:
    for table in _DATA:
        names, marks = ", ".join(f'"{column.name}"' for column in table.c), ", ".join("?" * len(table.c))
        async for rows in _pages(source, table, cipher):
            target.executemany(f"INSERT INTO {table.name} ({names}) VALUES ({marks})", rows)
    state = await source.first(select(meta))
    target.execute("UPDATE meta SET clock = ?, application = ?", (state.clock, state.application))
    target.commit()


def _publish(made: BinaryIO, path: Path) -> None:
    """Write the header last, so that a file which was cut short is never taken for a backup."""
    with open(path, "xb", opener=lambda name, flags: os.open(name, flags, 0o600)) as file:
        try:
            file.seek(made.seek(len(_HEADER)))
            shutil.copyfileobj(made, file)
            file.flush()
            os.fsync(file.fileno())
            file.seek(0)
            file.write(_HEADER)
        except BaseException:
            path.unlink()
            raise


async def restore(database: Database, path: Path, replace: bool) -> None:
    """Make the database hold what the backup does, less the text of anyone who has opted out since."""
    if not is_sqlite_file(path):
        raise UserError(f"{path} is not a Ravenry backup.")
    async with _opened(path, database.key) as backup, backup.frozen() as source, database.writing() as target:
        in_use = [await target.first(select(table).limit(1)) for table in (chains, tables.channels)]
        if any(in_use) and not replace:
            raise UserError("The database is not empty. Add --replace to overwrite all that it holds.")
        opt_outs = await target.rows(select(exclusions).where(PERSONAL))
        for table in _DATA:
            await target.run(delete(table))
            async for rows in _pages(source, table, target.cipher):
                await target.insert(table, rows)
        state = await source.first(select(meta))
        target.clock = max(target.clock, state.clock)
        fresh = {"epoch": secrets.randbits(62), "blanked": 0, "application": state.application}
        await target.run(update(meta).values(fresh))
        await _reapply(target, list(opt_outs))
    await database.flush_log()


@asynccontextmanager
async def _opened(path: Path, key: str | None) -> AsyncIterator[Database]:
    """The backup itself or, if it needs migrating, a copy: the release that wrote it can still read it."""
    with tempfile.TemporaryDirectory() as folder:
        if await needs_migration(_url(path), "The backup"):
            with (
                closing(sqlite3.connect(path)) as old,
                closing(sqlite3.connect(Path(folder, "copy"))) as copy,
            ):
                old.backup(copy)
            path = Path(folder, "copy")
        backup = await open_database(_url(path), key, "The backup", plain_too=True)
        try:
            yield backup
        finally:
            await backup.close()


async def _reapply(target: Transaction, opt_outs: list[Any]) -> None:
    if not opt_outs:
        return
    # The database's own record of a user is the later one.
    for entry in opt_outs:
        await target.run(
            delete(exclusions).where(
                exclusions.c.chain == entry.chain, exclusions.c.author_id == entry.author_id
            )
        )
        await target.run(
            insert(exclusions).values(
                id=target.tick(), chain=entry.chain, author_id=entry.author_id, until=entry.until
            )
        )
    covered = select(exclusions).where(
        exclusions.c.chain.is_(None), exclusions.c.author_id == messages.c.author_id
    )
    await erasure.forget(
        target, covered.where(exclusions.c.until.is_(None) | (messages.c.sent <= exclusions.c.until)).exists()
    )


async def encrypt(database: Database, new_key: str | None = None) -> bool:
    """Encrypt all that is stored, in one transaction. Returns False if there was no need."""
    if not database.key:
        raise UserError("Set MARKOV_ENCRYPTION_KEY first, to a long random text that you keep safe.")
    cipher = KeyedCipher(new_key or database.key)
    async with database.writing() as transaction:
        due = transaction.cipher.check is None or new_key is not None
        for table in _DATA if due else ():
            for column in (column for column in table.c if column.info.get("sealed")):
                keys = [key == bindparam(f"own_{place}") for place, key in enumerate(table.primary_key)]
                statement = update(table).where(*keys).values({column: bindparam("sealed")})
                async for rows in _pages(transaction, table, cipher):
                    changes = [
                        {"sealed": row[-1]} | {f"own_{at}": row[at] for at in range(len(keys))}
                        for row in rows
                    ]
                    if changes:
                        await transaction.run(statement, changes)
        if due:
            await transaction.run(update(meta).values(salt=cipher.salt, key_check=cipher.check))
    database.key = new_key or database.key
    # Also if it was encrypted already, in case the last run was stopped before this.
    await database.reclaim(always=True)
    return due
