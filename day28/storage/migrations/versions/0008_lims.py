"""Connections to a LIMS, and what has been pulled through them."""

import sqlalchemy as sa
from alembic import op

revision = "0008"
down_revision = "0007"


def upgrade() -> None:
    op.create_table(
        "lims_connections",
        sa.Column("id", sa.Integer, nullable=False),
        sa.Column("site_id", sa.Integer, nullable=False),
        sa.Column("draft", sa.Boolean, nullable=False),
        sa.Column("source", sa.JSON, nullable=False),
        sa.Column("bookmark", sa.JSON, nullable=False),
        sa.Column("tried_at", sa.DateTime),
        sa.Column("pulled_at", sa.DateTime),
        sa.Column("failing_since", sa.DateTime),
        sa.Column("failures", sa.Integer, nullable=False),
        sa.Column("failure", sa.Text),
        sa.PrimaryKeyConstraint("id", name="pk_lims_connections"),
        sa.ForeignKeyConstraint(["site_id"], ["sites.id"], name="fk_lims_connections_site_id"),
        sa.UniqueConstraint("site_id", "draft", name="uq_lims_connections_site_id_draft"),
    )
    op.create_index("ix_lims_connections_site_id", "lims_connections", ["site_id"])
    op.create_table(
        "pulled_samples",
        sa.Column("id", sa.Integer, nullable=False),
        sa.Column("site_id", sa.Integer, nullable=False),
        sa.Column("label", sa.Text, nullable=False),
        sa.Column("print", sa.BigInteger, nullable=False),
        sa.Column("row_count", sa.Integer, nullable=False),
        sa.Column("load_id", sa.Integer),
        sa.PrimaryKeyConstraint("id", name="pk_pulled_samples"),
        sa.ForeignKeyConstraint(["site_id"], ["sites.id"], name="fk_pulled_samples_site_id"),
        sa.ForeignKeyConstraint(["load_id"], ["loads.id"], name="fk_pulled_samples_load_id"),
    )
    op.create_index("ix_pulled_samples_load_id", "pulled_samples", ["load_id"])
    op.create_index("ix_pulled_samples_site_id_label", "pulled_samples", ["site_id", "label"])
