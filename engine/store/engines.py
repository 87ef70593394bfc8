"""Connects to the database that a URL names, and says in plain words why that failed."""

import os
from pathlib import Path
from typing import Any
from urllib.parse import urlencode

from sqlalchemy import event, exc
from sqlalchemy.engine import URL, make_url
from sqlalchemy.ext.asyncio import AsyncEngine, create_async_engine
lazy import asyncpg

from engine.errors import BusyError, StoreError

PAGE_SIZE = 4096
LOCK_SECONDS = 30
_CONNECTIONS = 3  # in a pool: each holds a cache on SQLite, and small PostgreSQL plans allow few
_READERS = 4

# asyncpg would pass any other parameter to the server as a setting, which refuses the connection.
_CLIENT_OPTIONS = {"host", "port", "sslmode", "sslrootcert", "sslcert", "sslkey", "sslpassword", "sslcrl"}
_SERVER_OPTIONS = {"options", "application_name", "search_path", "target_session_attrs"}

_REMEDIES = {
    "disk is full": "The database's disk is full. Free some space, then try again.",
    "no space left": "The database's disk is full. Free some space, then try again.",
    "disk i/o": "The database's disk is full or failing. Free some space, then try again.",
    "readonly": "The database file is read-only. Make it and its folder writable, or change DATABASE_URL.",
    "unable to open": "The database file cannot be opened. Check DATABASE_URL and the folder's permissions.",
    "not a database": "The file is not a Ravenry database. Check its path.",
    "malformed": "The database file is damaged. Restore a backup.",
    "root certificate": (
        "That sslmode needs the server's root certificate. Add sslrootcert=FILE to DATABASE_URL."
    ),
    "certificate verify": (
        "PostgreSQL's certificate is not trusted. Check the host and sslrootcert in DATABASE_URL."
    ),
    "authentication": "PostgreSQL refused the user or password. Check DATABASE_URL.",
    "ssl": "The secure connection to PostgreSQL failed. Check sslmode in DATABASE_URL.",
    "does not exist": "PostgreSQL has no such database or user. Check DATABASE_URL.",
    "permission denied": "The database refused access. Give its user the right to create and change tables.",
}
_UNREACHABLE = "The database cannot be reached. Check that it is running and that DATABASE_URL is right."


def make_engine(url: str) -> AsyncEngine:
    """Its connections commit each statement, unless a caller begins a transaction."""
    parsed = _parse(url)
    options: dict[str, Any] = {"isolation_level": "AUTOCOMMIT", "skip_autocommit_rollback": True}
    options |= {"hide_parameters": True, "pool_size": _CONNECTIONS, "max_overflow": 0, "pool_use_lifo": True}
    if parsed.get_backend_name() == "sqlite" and parsed.database not in (None, "", ":memory:"):
        return _sqlite(Path(str(parsed.database)).expanduser(), options)
    if parsed.get_backend_name() in ("postgres", "postgresql"):
        unnamed = {"prepared_statement_cache_size": 0, "prepared_statement_name_func": lambda: ""}
        return create_async_engine(
            "postgresql+asyncpg://", connect_args=_postgres(parsed) | unnamed, pool_pre_ping=True, **options
        )
    raise StoreError(
        "DATABASE_URL must look like sqlite:///path/to/file.db or postgresql://user:password@host/name."
    )


async def make_pool(url: str) -> Any:
    """PostgreSQL connections for small reads, which thus never wait behind long ones."""

    async def keep(connection: Any) -> None:
        """Reads leave nothing to reset."""

    options = _postgres(_parse(url))
    probe = await asyncpg.connect(**options)
    try:
        # A pooler makes up the process id that it announces. Without one, keeping statements saves a trip.
        if await probe.fetchval("SELECT pg_backend_pid()", timeout=LOCK_SECONDS) == probe.get_server_pid():
            options["statement_cache_size"] = 100
    finally:
        probe.terminate()
    return await asyncpg.create_pool(
        **options, min_size=0, max_size=_READERS, reset=keep, command_timeout=LOCK_SECONDS
    )


def _parse(url: str) -> URL:
    try:
        return make_url(url.strip())
    except exc.ArgumentError, ValueError:
        return URL.create("unknown")


def _postgres(url: URL) -> dict[str, Any]:
    kept = {name: value for name, value in url.query.items() if name in _CLIENT_OPTIONS | _SERVER_OPTIONS}
    if url.query.get("ssl") in ("true", "require"):
        kept.setdefault("sslmode", "require")
    for name in ("sslrootcert", "sslcert", "sslkey", "sslcrl"):
        if name in kept and not Path(str(kept[name])).is_file():
            raise StoreError(f"The file that {name} names in DATABASE_URL does not exist. Correct its path.")
    dsn = url.set(drivername="postgresql", query={}).render_as_string(hide_password=False)
    # Behind PgBouncer, each transaction may get another server, which lacks a statement prepared before.
    return {"dsn": f"{dsn}?{urlencode(kept, doseq=True)}", "timeout": 10, "statement_cache_size": 0}


def _sqlite(path: Path, options: dict[str, Any]) -> AsyncEngine:
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        if not path.exists():
            os.close(os.open(path, os.O_CREAT | os.O_WRONLY, 0o600))  # it will hold people's messages
    except OSError as error:
        raise StoreError(
            f"The database {path} cannot be created: {error.strerror}. Change DATABASE_URL."
        ) from None
    url = URL.create("sqlite+aiosqlite", database=str(path))
    engine = create_async_engine(url, connect_args={"timeout": LOCK_SECONDS}, **options)

    @event.listens_for(engine.sync_engine, "connect")
    def configure(connection: Any, _: Any) -> None:
        cursor = connection.cursor()
        for pragma in (f"page_size={PAGE_SIZE}", "secure_delete=ON", "journal_size_limit=67108864"):
            cursor.execute(f"PRAGMA {pragma}")

    return engine


def explain(error: BaseException) -> StoreError | None:
    """The message for a failure of the database itself, or None for a bug. It never quotes stored text."""
    cause = error.orig if isinstance(error, exc.DBAPIError) else error
    from_driver = type(cause).__module__.startswith(("asyncpg", "sqlite3", "sqlalchemy.dialects"))
    if isinstance(error, exc.IntegrityError | exc.ProgrammingError) and "permission denied" not in str(cause):
        return None
    if not (from_driver or isinstance(error, OSError | exc.TimeoutError)):
        return None
    said = str(cause).lower()
    if "locked" in said or "lock timeout" in said or "deadlock" in said:
        return BusyError(
            "The database is busy: another process has held it for too long. Try again in a moment."
        )
    return StoreError(next((remedy for sign, remedy in _REMEDIES.items() if sign in said), _UNREACHABLE))
