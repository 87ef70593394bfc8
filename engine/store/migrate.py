"""Opens a database: creates or migrates its tables, and checks its key."""

import asyncio
import secrets
from pathlib import Path

from sqlalchemy import Connection, insert, inspect, select
lazy from alembic import command, config

from engine.errors import StoreError
from engine.store.cipher import Cipher, KeyedCipher
from engine.store.database import Database
from engine.store.queries import Reader
from engine.store.tables import REVISION, meta


async def open_database(
    url: str, key: str | None, what: str = "The database", plain_too: bool = False
) -> Database:
    """With a key, a database that is not encrypted is refused, unless `plain_too`."""
    database = Database(url, key, what)
    try:
        async with database.reading() as reader:
            current = await _is_current(reader, what)
        if not current:
            await _upgrade(database)
        database.check_cipher((await database.rows(select(meta)))[0])
        if key and database.cipher.check is None and not plain_too:
            raise StoreError(
                f"MARKOV_ENCRYPTION_KEY is set, but {what.lower()} is not encrypted. "
                "Run `markov encrypt` once."
            )
    except BaseException:
        await database.close()
        raise
    return database


async def needs_migration(url: str, what: str) -> bool:
    database = Database(url, None, what)
    try:
        async with database.reading() as reader:
            return not await _is_current(reader, what)
    finally:
        await database.close()


async def _is_current(reader: Reader, what: str) -> bool:
    names = await reader.connection.run_sync(lambda connection: inspect(connection).get_table_names())
    if "ravenry_version" not in names:
        if names and (reader.is_sqlite or {"meta", "messages", "channels"} & set(names)):
            raise StoreError(f"{what} holds another program's tables. Give Ravenry one of its own.")
        return False
    revision = (
        await reader.connection.exec_driver_sql("SELECT version_num FROM ravenry_version")
    ).scalar_one()
    if revision > REVISION:
        raise StoreError(
            f"{what} was written by a newer release of Ravenry, and was left as it is. Upgrade Ravenry."
        )
    return bool(revision == REVISION)


async def _upgrade(database: Database) -> None:
    if database.is_sqlite:
        await _start_log(database)
    async with database.locked() as reader:
        # Another process may have done it while this one waited for the lock.
        if await _is_current(reader, database.what):
            return
        await reader.connection.run_sync(_migrate)
        if not await reader.first(select(meta)):
            cipher = KeyedCipher(database.key) if database.key else Cipher()
            row = insert(meta).values(
                id=1, epoch=secrets.randbits(62), salt=cipher.salt, key_check=cipher.check
            )
            await reader.connection.execute(row)


async def _start_log(database: Database) -> None:
    # Changing the journal mode does not wait for a lock, as other statements do.
    for tries_left in reversed(range(50)):
        try:
            async with database.reading() as reader:
                await reader.connection.exec_driver_sql("PRAGMA journal_mode=WAL")
            return
        except StoreError as error:
            if not tries_left or "busy" not in str(error):
                raise
            await asyncio.sleep(0.1)


def _migrate(connection: Connection) -> None:
    settings = config.Config(attributes={"connection": connection})
    settings.set_main_option(
        "script_location", str(Path(__file__).with_name("migrations")).replace("%", "%%")
    )
    command.upgrade(settings, REVISION)
