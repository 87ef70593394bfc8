"""Today's schema. A change here needs a revision in migrations/versions.

Every change takes a tick of `meta.clock`, which orders a chain's messages, erasures and versions.
A column whose `info` says "sealed" is encrypted when the operator has set a key.
"""

from typing import Any

from sqlalchemy import (
    BigInteger,
    Boolean,
    Column,
    Index,
    Integer,
    LargeBinary,
    MetaData,
    SmallInteger,
    Table,
    Text,
)

REVISION = "0002"

metadata = MetaData()
# SQLite keeps a table in key order only if the key's type is spelled INTEGER.
_ROW_ID = BigInteger().with_variant(Integer, "sqlite")


def _key(name: str) -> Column[Any]:
    return Column(name, _ROW_ID, primary_key=True, autoincrement=False)


def _number(name: str) -> Column[Any]:
    return Column(name, BigInteger, nullable=False, server_default="0")


def _sealed(name: str) -> Column[Any]:
    return Column(name, LargeBinary, nullable=False, info={"sealed": True})


meta = Table(
    "meta",
    metadata,
    _key("id"),
    _number("clock"),
    _number("epoch"),  # changes when the whole database is replaced
    _number("blanked"),  # bytes of erased text whose space is not yet reclaimed
    Column("salt", LargeBinary),
    Column("key_check", LargeBinary),
    _number("application"),  # the Discord application whose servers it holds, or 0
)

chains = Table(
    "chains",
    metadata,
    _key("id"),
    Column("name", Text, nullable=False, unique=True),
    Column("guild_id", BigInteger, index=True),
    _number("messages"),
    _number("size"),  # bytes of text
    _number("newest"),  # the newest Discord message that it has heard
    _number("version"),  # the tick of its last change
    _number("erased"),  # of its last erasure
    _number("scrubbed"),  # of the last erasure that has reached its snapshot and vectors
    _number("forgotten"),  # of its last `forget` or opt-out
    _number("snapshot"),  # the version that its stored index shows, or 0
    _number("vectors"),  # the tick at which its vectors were stored, or 0
    Column("recipe", Text),  # how its vectors are trained; outlives them, so that they can be retrained
    _number("retrain_after"),  # Unix time; keeps two processes from retraining at once
    _number("horizon"),  # the oldest version from which its log of erasures is whole
    Column("shared", Text),  # where an installed chain's chat may speak: servers' ids, or "*"
    _number("staged"),  # files from this id up belong to an unfinished training, and do not count; or 0
    _number("heartbeat"),  # the tick of that training's last step
)

sources = Table(
    "sources",
    metadata,
    _key("id"),
    Column("chain_id", BigInteger, nullable=False, index=True),
    _number("channel_id"),  # in which it was uploaded
    _number("reading"),  # the `sources.READING` that read it
    _number("length"),  # messages read from it, stored or not
    _sealed("about"),  # the digest of its messages; unless `reading` is 0, that of its bytes; then its name
)

messages = Table(
    "messages",
    metadata,
    _key("chain_id"),
    _key("seq"),
    Column("source_id", BigInteger),  # of a file
    Column("channel_id", BigInteger),  # of the channel or thread in which the bot itself read it
    Column("discord_id", BigInteger),
    _number("author_id"),
    Column("verified", Boolean, nullable=False),  # false if only an uploaded file names the author
    _number("sent"),  # Unix time; for text that has none, when it was trained
    _number("revision"),  # when it was last edited, in milliseconds
    Column("kind", SmallInteger, nullable=False),
    _number("size"),
    Column("reply_to", BigInteger),  # the key of the message that it answers
    Column("screened", Boolean),  # false or null for chat that may still hold secrets
    sqlite_with_rowid=False,
)
# Its revision leaves out the rows without an id. Saying so here would import each database's dialect.
Index("ix_messages_discord_id", messages.c.discord_id, messages.c.channel_id)

# Apart from `messages` so that it is only ever appended to: see `Transaction.blank_texts`.
# A body may start with its speaker's name: see `bodies.py`.
texts = Table("texts", metadata, _key("seq"), _sealed("body"))

erasures = Table(
    "erasures",
    metadata,
    _key("chain_id"),
    _key("version"),
    Column("key", BigInteger, primary_key=True, autoincrement=False, index=True),  # Discord's id, or -seq
    Column("final", Boolean, nullable=False),  # a tombstone, which keeps the message out
    Column("forgotten", Boolean),  # by a manager, so that finding it on Discord does not lift the tombstone
    sqlite_with_rowid=False,
)

# What must not be learned: an opt-out (no chain) or what `forget` erased. Times are when it was sent.
exclusions = Table(
    "exclusions",
    metadata,
    _key("id"),
    Column("chain", Text, index=True),
    Column("author_id", BigInteger, index=True),
    _number("since"),
    Column("until", BigInteger),
)

blobs = Table(
    "blobs",
    metadata,
    _key("chain_id"),
    Column("kind", Text, primary_key=True),
    _key("part"),
    _sealed("data"),
)

channels = Table(
    "channels", metadata, _key("id"), Column("guild_id", BigInteger, index=True), _sealed("settings")
)

jobs = Table(
    "jobs", metadata, _key("channel_id"), Column("guild_id", BigInteger, index=True), _sealed("state")
)

servers = Table("servers", metadata, _key("id"), Column("guild_id", BigInteger), _sealed("settings"))

# `waited` counts seconds of running time, which no jump of the clock can add to.
departures = Table("departures", metadata, _key("guild_id"), _number("left_at"), _number("waited"))
