"""The connections to a LIMS, and what has been pulled through them."""

import sqlalchemy as sa

from day28.storage.schema.base import StoredMessage, UtcTime, id_column, link, metadata, required

# A site has one in use, and may have a draft that is being previewed. `source` holds the password.
lims_connections = sa.Table(
    "lims_connections",
    metadata,
    id_column(),
    link("site_id", "sites"),
    required("draft", sa.Boolean),
    required("source", sa.JSON),
    required("bookmark", sa.JSON),
    sa.Column("tried_at", UtcTime),
    sa.Column("pulled_at", UtcTime),
    sa.Column("failing_since", UtcTime),
    required("failures", sa.Integer),
    sa.Column("failure", StoredMessage),
    sa.UniqueConstraint("site_id", "draft"),
)

# Each state in which a sample's rows were pulled, with the load that this made, if any.
pulled_samples = sa.Table(
    "pulled_samples",
    metadata,
    id_column(),
    sa.Column("site_id", sa.ForeignKey("sites.id"), nullable=False),
    required("label", sa.Text),
    required("print", sa.BigInteger),
    required("row_count", sa.Integer),
    sa.Column("load_id", sa.ForeignKey("loads.id"), index=True),
    sa.Index("ix_pulled_samples_site_id_label", "site_id", "label"),
)
