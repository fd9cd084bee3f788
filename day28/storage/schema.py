"""The tables of the system of record. A change here needs a migration."""

from datetime import UTC, datetime
from typing import Any

import sqlalchemy as sa


class UtcTime(sa.TypeDecorator[datetime]):
    """An aware time, stored as UTC because SQLite keeps no zone."""

    impl = sa.DateTime
    cache_ok = True

    def process_bind_param(self, value: datetime | None, dialect: sa.Dialect) -> datetime | None:
        return value and value.astimezone(UTC).replace(tzinfo=None)

    def process_result_value(self, value: datetime | None, dialect: sa.Dialect) -> datetime | None:
        return value and value.replace(tzinfo=UTC)


metadata = sa.MetaData(
    naming_convention={
        "pk": "pk_%(table_name)s",
        "fk": "fk_%(table_name)s_%(column_0_name)s",
        "uq": "uq_%(table_name)s_%(column_0_N_name)s",
        "ix": "ix_%(table_name)s_%(column_0_N_name)s",
    }
)


def _id() -> sa.Column[int]:
    return sa.Column("id", sa.Integer, primary_key=True)


def _required(name: str, holds: Any) -> sa.Column[Any]:
    return sa.Column(name, holds, nullable=False)


def _link(name: str, table: str) -> sa.Column[int]:
    return sa.Column(name, sa.ForeignKey(f"{table}.id"), nullable=False, index=True)


def _only(rows: str) -> dict[str, Any]:
    return {"sqlite_where": sa.text(rows), "postgresql_where": sa.text(rows)}


sites = sa.Table(
    "sites",
    metadata,
    _id(),
    sa.Column("name", sa.Text, nullable=False, unique=True),
    _required("kind", sa.Text),
    _required("created_at", UtcTime),
    _required("settings", sa.JSON),
    # How the site's files are read: headers, units and conventions.
    _required("reading", sa.JSON),
    # The site's own columns that were mapped as model inputs.
    _required("own_inputs", sa.JSON),
    sa.Column("champion", sa.Text),
    sa.Column("pinned", sa.Boolean, nullable=False, default=False),
)

loads = sa.Table(
    "loads",
    metadata,
    _id(),
    _link("site_id", "sites"),
    _required("file", sa.Text),
    _required("digest", sa.Text),
    _required("loaded_at", UtcTime),
    _required("loaded_by", sa.Text),
    _required("summary", sa.JSON),
    sa.Column("undone_at", UtcTime),
)

# A cement sample, or one strength test of a concrete mix. All that is known of it is in `results`.
samples = sa.Table("samples", metadata, _id(), _link("site_id", "sites"))

# Every version of every cell. Rows are only ever added.
results = sa.Table(
    "results",
    metadata,
    _id(),
    _link("sample_key", "samples"),
    _link("load_id", "loads"),
    _required("name", sa.Text),
    sa.Column("number", sa.Double),
    sa.Column("text", sa.Text),
    # The cell as typed, where that says more than the value: "<0.01", or something unreadable.
    sa.Column("written", sa.Text),
    _required("known_at", UtcTime),
    # accepted, flagged (unusual, but used), quarantined (impossible, and never used), confirmed (used on
    # a person's word, whatever the checks say) or withdrawn (empty: the version before it no longer holds).
    _required("status", sa.Text),
    sa.Column("reason", sa.Text),
    sa.Column("sheet", sa.Text),
    sa.Column("row", sa.Integer),
    # Empty for a value that came from no file.
    sa.Column("cell", sa.Text),
    # PostgreSQL's usual kind of index refuses a long remark.
    sa.Index("ix_results_text", "text", postgresql_using="spgist", **_only("text IS NOT NULL")),
    sa.Index("ix_results_reason", "status", **_only("reason IS NOT NULL")),
    sa.Index("ix_results_withdrawn", "status", "load_id", **_only("status = 'withdrawn'")),
    sa.Index("ix_results_written", "written", postgresql_using="spgist", **_only("written IS NOT NULL")),
)

# The samples that a file held, as runs of keys: [[first, last], ...]. The save `covered_in` held all too.
# A `partial` file left cells empty that are on record, as a second person's copy of a template does.
saves = sa.Table(
    "saves",
    metadata,
    _id(),
    _link("load_id", "loads"),
    _required("sample_keys", sa.JSON),
    _required("partial", sa.Boolean),
    sa.Column("covered_in", sa.ForeignKey("loads.id")),
)

# What Great Expectations found in a load.
validations = sa.Table(
    "validations", metadata, _id(), _link("load_id", "loads"), _required("result", sa.JSON)
)

# What a load left for a person to decide. An answer is a load too, so an undo takes either back.
questions = sa.Table(
    "questions",
    metadata,
    _id(),
    _link("load_id", "loads"),
    _required("topic", sa.Text),
    _required("details", sa.JSON),
    sa.Column("answer", sa.Text),
    sa.Column("answered_in", sa.ForeignKey("loads.id")),
)

# The cells that wait for an answer. One with no value would be withdrawn; with no name, its whole sample.
# `position` tells the rows of a file apart, and `dropped_in` is the load that made the cell moot.
held_cells = sa.Table(
    "held_cells",
    metadata,
    _id(),
    _link("question_id", "questions"),
    sa.Column("sample_key", sa.ForeignKey("samples.id")),
    sa.Column("position", sa.Integer),
    _required("name", sa.Text),
    sa.Column("number", sa.Double),
    sa.Column("text", sa.Text),
    sa.Column("written", sa.Text),
    # The number that was meant, if a decimal point or a unit slipped.
    sa.Column("likely", sa.Double),
    sa.Column("sheet", sa.Text),
    sa.Column("row", sa.Integer),
    sa.Column("cell", sa.Text),
    sa.Column("dropped_in", sa.ForeignKey("loads.id")),
)

# The files that an answer would load, each with the options under which it was read.
held_files = sa.Table(
    "held_files",
    metadata,
    _id(),
    _link("question_id", "questions"),
    _link("load_id", "loads"),
    _required("options", sa.JSON),
    _required("content", sa.LargeBinary),
    sa.Column("dropped_in", sa.ForeignKey("loads.id")),
)

models = sa.Table(
    "models",
    metadata,
    _id(),
    _link("site_id", "sites"),
    _required("version", sa.Text),
    _required("method", sa.Text),
    _required("trained_at", UtcTime),
    # The model's tag in the BentoML store, and the SHA-256 of its files.
    _required("tag", sa.Text),
    _required("checksum", sa.Text),
    _required("data_hash", sa.Text),
    _required("trained_on", sa.Integer),
    _required("provisional", sa.Boolean),
    _required("evidence", sa.JSON),
    sa.UniqueConstraint("site_id", "version"),
)

# Versions that were never served, and whose files have been removed. Their evidence stays.
pruned_models = sa.Table(
    "pruned_models", metadata, _id(), _link("model_id", "models"), _required("pruned_at", UtcTime)
)

# Versions that learned from a value that was since undone or withdrawn. They are never served.
withdrawn_models = sa.Table(
    "withdrawn_models",
    metadata,
    _id(),
    _link("model_id", "models"),
    _required("withdrawn_at", UtcTime),
    _required("cause", sa.Text),
    _required("reason", sa.Text),
)

# Why each version was promoted, refused, rolled back to or pinned.
decisions = sa.Table(
    "decisions",
    metadata,
    _id(),
    _link("site_id", "sites"),
    _required("decided_at", UtcTime),
    _required("decided_by", sa.Text),
    _required("version", sa.Text),
    _required("action", sa.Text),
    _required("reason", sa.Text),
)

# The ledger of issued forecasts. Rows are only ever added.
forecasts = sa.Table(
    "forecasts",
    metadata,
    _id(),
    _link("site_id", "sites"),
    _link("sample_key", "samples"),
    _required("issued_at", UtcTime),
    _required("model", sa.Text),
    _required("stage_days", sa.Double),
    _required("inputs", sa.JSON),
    _required("forecast_mpa", sa.Double),
    _required("lower_mpa", sa.Double),
    _required("upper_mpa", sa.Double),
    _required("confidence", sa.Double),
    sa.Column("limit_mpa", sa.Double),
    sa.Column("probability_below", sa.Double),
    _required("outside_range", sa.JSON),
    _required("late", sa.Boolean),
)

# Forecasts that rest on a value that was since undone or withdrawn.
withdrawn_forecasts = sa.Table(
    "withdrawn_forecasts",
    metadata,
    _id(),
    _link("forecast_id", "forecasts"),
    _required("withdrawn_at", UtcTime),
)

# One row an episode that the monitors found. It follows the episode until that is over.
alerts = sa.Table(
    "alerts",
    metadata,
    _id(),
    _link("site_id", "sites"),
    _required("key", sa.Text),
    _required("raised_at", UtcTime),
    _required("column", sa.Text),
    sa.Column("product", sa.Text),
    _required("direction", sa.Text),
    _required("since", sa.Date),
    sa.Column("shift_mpa", sa.Double),
    _required("sentence", sa.Text),
    _required("state", sa.Text),
    # It was long over when the history that shows it was loaded.
    _required("historic", sa.Boolean),
    _required("action", sa.Text),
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
    _id(),
    _link("site_id", "sites"),
    _required("channel", sa.Text),
    _required("topic", sa.Text),
    _required("key", sa.Text),
    _required("text", sa.Text),
    _required("queued_at", UtcTime),
    sa.Column("sent_at", UtcTime),
    sa.UniqueConstraint("site_id", "channel", "topic", "key"),
)

# When each of a site's scheduled jobs last ran to its end.
scheduled_runs = sa.Table(
    "scheduled_runs",
    metadata,
    _id(),
    _link("site_id", "sites"),
    _required("job", sa.Text),
    _required("ran_at", UtcTime),
    sa.UniqueConstraint("site_id", "job"),
)

# The state in which each file in an inbox was last taken. A refused file may have no site yet.
inbox_files = sa.Table(
    "inbox_files",
    metadata,
    _id(),
    _required("inbox", sa.Text),
    _required("name", sa.Text),
    _required("stamp", sa.Text),
    sa.UniqueConstraint("inbox", "name"),
)

# Users and API tokens. A revoked one stays, since the changes that it made bear its name.
credentials = sa.Table(
    "credentials",
    metadata,
    _id(),
    _required("name", sa.Text),
    _required("holder", sa.Text),
    _required("role", sa.Text),
    _required("secret_hash", sa.Text),
    _required("created_at", UtcTime),
    _required("created_by", sa.Text),
    sa.Column("revoked_at", UtcTime),
)

# Each request that changed something, as its method and address.
audit = sa.Table(
    "audit",
    metadata,
    _id(),
    _required("changed_at", UtcTime),
    _required("changed_by", sa.Text),
    _required("request", sa.Text),
)
