"""The advice that a site's mills were given, and their step trials."""

import sqlalchemy as sa

from day28.storage.schema.base import UtcTime, id_column, link, metadata, required

# The ledger of issued advice. Rows are only ever added.
mill_advice = sa.Table(
    "mill_advice",
    metadata,
    id_column(),
    link("site_id", "sites"),
    required("product", sa.Text),
    required("mill", sa.Text),
    required("issued_at", UtcTime),
    required("advice", sa.JSON),
)

mill_trials = sa.Table(
    "mill_trials",
    metadata,
    id_column(),
    link("site_id", "sites"),
    required("product", sa.Text),
    required("mill", sa.Text),
    required("plan", sa.JSON),
    required("cancelled", sa.Boolean),
)
