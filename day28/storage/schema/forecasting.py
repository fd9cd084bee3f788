"""Model versions, the decisions about them, and the ledger of their forecasts."""

import sqlalchemy as sa

from day28.storage.schema.base import StoredMessage, UtcTime, id_column, link, metadata, required

models = sa.Table(
    "models",
    metadata,
    id_column(),
    link("site_id", "sites"),
    required("version", sa.Text),
    required("target", sa.Text),
    required("method", sa.Text),
    required("trained_at", UtcTime),
    # The model's tag in the BentoML store, and the SHA-256 of its files.
    required("tag", sa.Text),
    required("checksum", sa.Text),
    required("data_hash", sa.Text),
    required("trained_on", sa.Integer),
    required("provisional", sa.Boolean),
    required("evidence", sa.JSON),
    sa.UniqueConstraint("site_id", "version"),
)

# The version that a site serves for each target.
champions = sa.Table(
    "champions",
    metadata,
    id_column(),
    link("site_id", "sites"),
    required("target", sa.Text),
    required("version", sa.Text),
    required("pinned", sa.Boolean),
    sa.UniqueConstraint("site_id", "target"),
)

# Versions that were never served, and whose files have been removed. Their evidence stays.
pruned_models = sa.Table(
    "pruned_models", metadata, id_column(), link("model_id", "models"), required("pruned_at", UtcTime)
)

# Versions that learned from a value that was since undone or withdrawn. They are never served.
withdrawn_models = sa.Table(
    "withdrawn_models",
    metadata,
    id_column(),
    link("model_id", "models"),
    required("withdrawn_at", UtcTime),
    required("cause", sa.Text),
    required("reason", StoredMessage),
)

# Why each version was promoted, refused, rolled back to or pinned.
decisions = sa.Table(
    "decisions",
    metadata,
    id_column(),
    link("site_id", "sites"),
    required("decided_at", UtcTime),
    required("decided_by", sa.Text),
    required("version", sa.Text),
    required("action", sa.Text),
    required("reason", StoredMessage),
)

# The ledger of issued forecasts. Rows are only ever added.
forecasts = sa.Table(
    "forecasts",
    metadata,
    id_column(),
    link("site_id", "sites"),
    link("sample_key", "samples"),
    required("target", sa.Text),
    required("issued_at", UtcTime),
    required("model", sa.Text),
    required("stage_days", sa.Double),
    required("inputs", sa.JSON),
    required("forecast_mpa", sa.Double),
    required("lower_mpa", sa.Double),
    required("upper_mpa", sa.Double),
    required("confidence", sa.Double),
    sa.Column("limit_mpa", sa.Double),
    sa.Column("probability_below", sa.Double),
    required("outside_range", sa.JSON),
    required("late", sa.Boolean),
)

# Forecasts that rest on a value that was since undone or withdrawn.
withdrawn_forecasts = sa.Table(
    "withdrawn_forecasts",
    metadata,
    id_column(),
    link("forecast_id", "forecasts"),
    required("withdrawn_at", UtcTime),
)
