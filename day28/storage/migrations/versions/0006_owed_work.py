"""The work that a change leaves owed, and its audit entry."""

import sqlalchemy as sa
from alembic import op

revision = "0006"
down_revision = "0005"


def upgrade() -> None:
    with op.batch_alter_table("audit") as audit:
        audit.add_column(sa.Column("site_id", sa.Integer))
        audit.add_column(sa.Column("kind", sa.Text))
        audit.add_column(sa.Column("old", sa.JSON, nullable=False, server_default="{}"))
        audit.add_column(sa.Column("new", sa.JSON, nullable=False, server_default="{}"))
        audit.add_column(sa.Column("loads", sa.JSON, nullable=False, server_default="[]"))
        audit.create_foreign_key("fk_audit_site_id", "sites", ["site_id"], ["id"])
    op.create_index("ix_audit_site_id", "audit", ["site_id"])
    op.create_table(
        "owed_work",
        sa.Column("id", sa.Integer, nullable=False),
        sa.Column("site_id", sa.Integer, nullable=False),
        sa.Column("asked_at", sa.DateTime, nullable=False),
        sa.Column("asked_by", sa.Text, nullable=False),
        sa.Column("task", sa.Text, nullable=False),
        sa.Column("state", sa.Text, nullable=False),
        sa.Column("followed", sa.Boolean, nullable=False),
        sa.Column("urgent", sa.Boolean, nullable=False),
        sa.Column("step", sa.Text),
        sa.Column("outcome", sa.JSON, nullable=False),
        sa.Column("tone", sa.Text, nullable=False),
        sa.Column("loads", sa.JSON, nullable=False),
        sa.Column("ended_at", sa.DateTime),
        sa.PrimaryKeyConstraint("id", name="pk_owed_work"),
        sa.ForeignKeyConstraint(["site_id"], ["sites.id"], name="fk_owed_work_site_id"),
        # A page may still show a row that has gone, so its id is never given again.
        sqlite_autoincrement=True,
    )
    op.create_index("ix_owed_work_site_id", "owed_work", ["site_id"])
    # The first release judged no result against a limit, so each site's results count as newly loaded.
    op.execute(
        "INSERT INTO owed_work"
        " (site_id, asked_at, asked_by, task, state, followed, urgent, outcome, tone, loads)"
        " SELECT sites.id, (SELECT max(loaded_at) FROM loads WHERE site_id = sites.id),"
        " '', 'load', 'waiting', FALSE, FALSE, '[]', 'good', '[]'"
        " FROM sites WHERE sites.id IN (SELECT site_id FROM loads) ORDER BY sites.id"
    )
