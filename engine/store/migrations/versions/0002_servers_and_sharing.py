"""Servers' settings, sharing, reply links, trainings in steps, and what tells a known file."""

import sqlalchemy as sa
from alembic import op

revision = "0002"
down_revision = "0001"


def upgrade() -> None:
    for table, names in {
        "meta": "application",
        "chains": "horizon staged heartbeat",
        "sources": "channel_id reading length",
        "departures": "waited",
    }.items():
        for name in names.split():
            op.add_column(table, sa.Column(name, sa.BigInteger, nullable=False, server_default="0"))
    op.add_column("chains", sa.Column("shared", sa.Text))
    op.add_column("messages", sa.Column("reply_to", sa.BigInteger))
    op.add_column("messages", sa.Column("screened", sa.Boolean))
    op.add_column("erasures", sa.Column("forgotten", sa.Boolean))
    op.create_table(
        "servers",
        sa.Column(
            "id", sa.BigInteger().with_variant(sa.Integer, "sqlite"), primary_key=True, autoincrement=False
        ),
        sa.Column("guild_id", sa.BigInteger),
        sa.Column("settings", sa.LargeBinary, nullable=False),
    )
