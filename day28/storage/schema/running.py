"""Who changed what, and the work that runs unattended."""

import sqlalchemy as sa

from day28.storage.schema.base import UtcTime, id_column, link, metadata, required

# When each of a site's scheduled jobs last ran to its end.
scheduled_runs = sa.Table(
    "scheduled_runs",
    metadata,
    id_column(),
    link("site_id", "sites"),
    required("job", sa.Text),
    required("ran_at", UtcTime),
    sa.UniqueConstraint("site_id", "job"),
)

# The state in which each file in an inbox was last taken. A refused file may have no site yet.
inbox_files = sa.Table(
    "inbox_files",
    metadata,
    id_column(),
    required("inbox", sa.Text),
    required("name", sa.Text),
    required("stamp", sa.Text),
    sa.UniqueConstraint("inbox", "name"),
)

# Users and API tokens. A revoked one stays, since the changes that it made bear its name.
credentials = sa.Table(
    "credentials",
    metadata,
    id_column(),
    required("name", sa.Text),
    required("holder", sa.Text),
    required("role", sa.Text),
    required("secret_hash", sa.Text),
    required("created_at", UtcTime),
    required("created_by", sa.Text),
    sa.Column("revoked_at", UtcTime),
)

# Each request that changed something, as its method and address.
audit = sa.Table(
    "audit",
    metadata,
    id_column(),
    required("changed_at", UtcTime),
    required("changed_by", sa.Text),
    required("request", sa.Text),
)
