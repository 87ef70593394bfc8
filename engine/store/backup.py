"""Backups, restoring and encryption in place. A backup is a SQLite database with the same tables."""

import os
import secrets
import tempfile
from collections.abc import AsyncIterator
from pathlib import Path
from typing import Any

from sqlalchemy import URL, Table, bindparam, delete, insert, select, tuple_, update

from engine.errors import StoreError, UserError
from engine.store import erasure, tables
from engine.store.cipher import Cipher, KeyedCipher
from engine.store.database import Database, Transaction
from engine.store.migrate import open_database
from engine.store.queries import Reader
from engine.store.tables import chains, exclusions, messages, meta, texts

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


async def _copy(source: Reader, target: Transaction) -> None:
    for table in _DATA:
        async for rows in _pages(source, table, target.cipher):
            await target.insert(table, rows)
    target.clock = max(target.clock, (await source.first(select(meta))).clock)


def _url(path: Path) -> str:
    return URL.create("sqlite", database=str(path)).render_as_string()


def is_sqlite_file(path: Path) -> bool:
    with path.open("rb") as file:
        return file.read(16) == b"SQLite format 3\0"


async def back_up(database: Database, path: Path) -> None:
    """Writes one moment of the database to a new file, which appears only when it is whole."""
    if path.exists():
        raise UserError(f"{path} exists already. Choose another name, or remove it first.")
    if not path.parent.is_dir():
        raise UserError(f"There is no folder {path.parent}. Create it first.")
    with tempfile.TemporaryDirectory(dir=path.parent, prefix=".backup-") as folder:
        partial = Path(folder) / "partial.db"
        async with database.frozen() as source:
            backup = await open_database(_url(partial), database.key if source.cipher.check else None)
            try:
                async with backup.writing() as target:
                    await _copy(source, target)
                async with backup.reading() as reader:
                    await reader.connection.exec_driver_sql("PRAGMA journal_mode=DELETE")
            finally:
                await backup.close()
        os.replace(partial, path)


async def restore(database: Database, path: Path, replace: bool) -> None:
    """Makes the database hold what the backup does, less the text of anyone who has opted out since."""
    if not is_sqlite_file(path):
        raise UserError(f"{path} is not a Ravenry backup.")
    backup = await open_database(_url(path), database.key, "The backup", plain_too=True)
    try:
        async with backup.frozen() as source, database.writing() as target:
            in_use = [await target.first(select(table).limit(1)) for table in (chains, tables.channels)]
            if any(in_use) and not replace:
                raise UserError("The database is not empty. Add --replace to overwrite all that it holds.")
            opt_outs = await target.rows(select(exclusions).where(exclusions.c.chain.is_(None)))
            for table in _DATA:
                await target.run(delete(table))
            await _copy(source, target)
            await target.run(update(meta).values(epoch=secrets.randbits(62), blanked=0))
            await _reapply(target, list(opt_outs))
    finally:
        await backup.close()
    await database.flush_log()


async def _reapply(target: Transaction, opt_outs: list[Any]) -> None:
    if not opt_outs:
        return
    # The database's own record of a user is the later one.
    for entry in opt_outs:
        await target.run(
            delete(exclusions).where(exclusions.c.chain.is_(None), exclusions.c.author_id == entry.author_id)
        )
        await target.run(
            insert(exclusions).values(id=target.tick(), author_id=entry.author_id, until=entry.until)
        )
    covered = select(exclusions).where(
        exclusions.c.chain.is_(None), exclusions.c.author_id == messages.c.author_id
    )
    await erasure.forget(
        target, covered.where(exclusions.c.until.is_(None) | (messages.c.sent <= exclusions.c.until)).exists()
    )


async def encrypt(database: Database) -> bool:
    """Encrypts all that is stored, in one transaction. Returns False if it was encrypted already."""
    if not database.key:
        raise UserError("Set MARKOV_ENCRYPTION_KEY first, to a long random text that you keep safe.")
    cipher = KeyedCipher(database.key)
    async with database.writing() as transaction:
        plain = transaction.cipher.check is None
        for table in _DATA if plain else ():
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
        if plain:
            await transaction.run(update(meta).values(salt=cipher.salt, key_check=cipher.check))
    # Also if it was encrypted already, in case the last run was stopped before this.
    await database.reclaim(always=True)
    return plain
