"""The target of each model, champion and forecast, and the reasons about models as messages."""

import json

import sqlalchemy as sa
from alembic import op

revision = "0004"
down_revision = "0003"

_AT_28_DAYS = "compressive_28d_mpa"


def upgrade() -> None:
    for table in ("models", "forecasts"):
        op.add_column(table, sa.Column("target", sa.Text, nullable=False, server_default=_AT_28_DAYS))
    op.create_table(
        "champions",
        sa.Column("id", sa.Integer, nullable=False),
        sa.Column("site_id", sa.Integer, nullable=False),
        sa.Column("target", sa.Text, nullable=False),
        sa.Column("version", sa.Text, nullable=False),
        sa.Column("pinned", sa.Boolean, nullable=False),
        sa.PrimaryKeyConstraint("id", name="pk_champions"),
        sa.ForeignKeyConstraint(["site_id"], ["sites.id"], name="fk_champions_site_id"),
        sa.UniqueConstraint("site_id", "target", name="uq_champions_site_id_target"),
    )
    op.create_index("ix_champions_site_id", "champions", ["site_id"])
    op.execute(
        "INSERT INTO champions (site_id, target, version, pinned)"
        f" SELECT id, '{_AT_28_DAYS}', champion, pinned FROM sites WHERE champion IS NOT NULL ORDER BY id"
    )
    op.drop_column("sites", "champion")
    op.drop_column("sites", "pinned")
    for table in ("decisions", "withdrawn_models"):
        _reasons_as_messages(sa.table(table, sa.column("id", sa.Integer), sa.column("reason", sa.Text)))


def _reasons_as_messages(table: sa.TableClause) -> None:
    connection = op.get_bind()
    for row_id, sentence in connection.execute(sa.select(table)).all():
        message = json.dumps({"code": "common.verbatim", "params": {"text": sentence}}, sort_keys=True)
        connection.execute(table.update().where(table.c.id == row_id).values(reason=message))
