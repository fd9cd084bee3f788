"""The sites, and every version of their results with its load, checks and questions."""

import sqlalchemy as sa

from day28.storage.schema.base import StoredMessage, UtcTime, id_column, link, metadata, only_rows, required

sites = sa.Table(
    "sites",
    metadata,
    id_column(),
    sa.Column("name", sa.Text, nullable=False, unique=True),
    required("kind", sa.Text),
    required("created_at", UtcTime),
    required("settings", sa.JSON),
    # How the site's files are read: headers, units and conventions.
    required("reading", sa.JSON),
    # The site's own columns that were mapped as model inputs.
    required("own_inputs", sa.JSON),
)

loads = sa.Table(
    "loads",
    metadata,
    id_column(),
    link("site_id", "sites"),
    required("file", sa.Text),
    required("digest", sa.Text),
    required("loaded_at", UtcTime),
    required("loaded_by", sa.Text),
    required("summary", sa.JSON),
    sa.Column("undone_at", UtcTime),
)

# A cement sample, or one strength test of a concrete mix. All that is known of it is in `results`.
samples = sa.Table("samples", metadata, id_column(), link("site_id", "sites"))

# Every version of every cell. Rows are only ever added.
results = sa.Table(
    "results",
    metadata,
    id_column(),
    link("sample_key", "samples"),
    link("load_id", "loads"),
    required("name", sa.Text),
    sa.Column("number", sa.Double),
    sa.Column("text", sa.Text),
    # The cell as typed, where that says more than the value: "<0.01", or something unreadable.
    sa.Column("written", sa.Text),
    required("known_at", UtcTime),
    # accepted, flagged (unusual, but used), quarantined (impossible, and never used), confirmed (used on
    # a person's word, whatever the checks say) or withdrawn (empty: the version before it no longer holds).
    required("status", sa.Text),
    sa.Column("reason", StoredMessage),
    sa.Column("sheet", sa.Text),
    sa.Column("row", sa.Integer),
    # Empty for a value that came from no file.
    sa.Column("cell", sa.Text),
    # PostgreSQL's usual kind of index refuses a long remark.
    sa.Index("ix_results_text", "text", postgresql_using="spgist", **only_rows("text IS NOT NULL")),
    sa.Index("ix_results_reason", "status", **only_rows("reason IS NOT NULL")),
    sa.Index("ix_results_withdrawn", "status", "load_id", **only_rows("status = 'withdrawn'")),
    sa.Index("ix_results_written", "written", postgresql_using="spgist", **only_rows("written IS NOT NULL")),
)

# The samples that a file held, as runs of keys: [[first, last], ...]. The save `covered_in` held all too.
# A `partial` file left cells empty that are on record, as a second person's copy of a template does.
saves = sa.Table(
    "saves",
    metadata,
    id_column(),
    link("load_id", "loads"),
    required("sample_keys", sa.JSON),
    required("partial", sa.Boolean),
    sa.Column("covered_in", sa.ForeignKey("loads.id")),
)

# What Great Expectations found in a load.
validations = sa.Table(
    "validations", metadata, id_column(), link("load_id", "loads"), required("result", sa.JSON)
)

# What a load left for a person to decide. An answer is a load too, so an undo takes either back.
questions = sa.Table(
    "questions",
    metadata,
    id_column(),
    link("load_id", "loads"),
    required("topic", sa.Text),
    required("details", sa.JSON),
    sa.Column("answer", sa.Text),
    sa.Column("answered_in", sa.ForeignKey("loads.id")),
)

# The cells that wait for an answer. One with no value would be withdrawn; with no name, its whole sample.
# `position` tells the rows of a file apart, and `dropped_in` is the load that made the cell moot.
held_cells = sa.Table(
    "held_cells",
    metadata,
    id_column(),
    link("question_id", "questions"),
    sa.Column("sample_key", sa.ForeignKey("samples.id")),
    sa.Column("position", sa.Integer),
    required("name", sa.Text),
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
    id_column(),
    link("question_id", "questions"),
    link("load_id", "loads"),
    required("options", sa.JSON),
    required("content", sa.LargeBinary),
    sa.Column("dropped_in", sa.ForeignKey("loads.id")),
)
