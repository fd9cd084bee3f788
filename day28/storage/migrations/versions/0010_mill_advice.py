"""The ledger of mill advice, and step trials."""

import sqlalchemy as sa
from alembic import op

revision = "0010"
down_revision = "0009"


def upgrade() -> None:
    _create(
        "mill_advice",
        sa.Column("issued_at", sa.DateTime, nullable=False),
        sa.Column("advice", sa.JSON, nullable=False),
    )
    _create(
        "mill_trials",
        sa.Column("plan", sa.JSON, nullable=False),
        sa.Column("cancelled", sa.Boolean, nullable=False),
    )


def _create(table: str, *columns: sa.schema.SchemaItem) -> None:
    op.create_table(
        table,
        sa.Column("id", sa.Integer, nullable=False),
        sa.Column("site_id", sa.Integer, nullable=False),
        sa.Column("product", sa.Text, nullable=False),
        sa.Column("mill", sa.Text, nullable=False),
        *columns,
        sa.PrimaryKeyConstraint("id", name=f"pk_{table}"),
        sa.ForeignKeyConstraint(["site_id"], ["sites.id"], name=f"fk_{table}_site_id"),
    )
    op.create_index(f"ix_{table}_site_id", table, ["site_id"])
