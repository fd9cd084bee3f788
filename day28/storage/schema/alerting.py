"""Alerts, and the notifications that tell of them."""

import sqlalchemy as sa

from day28.storage.schema.base import StoredMessage, UtcTime, id_column, link, metadata, required

# One row an episode that the monitors found. It follows the episode until that is over.
alerts = sa.Table(
    "alerts",
    metadata,
    id_column(),
    link("site_id", "sites"),
    required("key", sa.Text),
    required("raised_at", UtcTime),
    required("column", sa.Text),
    sa.Column("product", sa.Text),
    required("direction", sa.Text),
    required("since", sa.Date),
    sa.Column("shift_mpa", sa.Double),
    required("sentence", StoredMessage),
    required("state", sa.Text),
    # It was long over when the history that shows it was loaded.
    required("historic", sa.Boolean),
    sa.Column("action", StoredMessage),
    sa.Column("answered_at", UtcTime),
    sa.Column("acknowledged_at", UtcTime),
    sa.Column("acknowledged_by", sa.Text),
    sa.Column("kind", sa.Text, nullable=False, server_default="change"),
    sa.Column("facts", sa.JSON),
    sa.UniqueConstraint("site_id", "key"),
)

# The outbox. A row waits until its channel has taken it, and its key keeps it from being sent twice.
notices = sa.Table(
    "notices",
    metadata,
    id_column(),
    link("site_id", "sites"),
    required("channel", sa.Text),
    required("topic", sa.Text),
    required("key", sa.Text),
    required("text", StoredMessage),
    required("queued_at", UtcTime),
    sa.Column("sent_at", UtcTime),
    # Why the last attempt failed.
    sa.Column("failure", StoredMessage),
    sa.UniqueConstraint("site_id", "channel", "topic", "key"),
)
