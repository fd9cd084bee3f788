"""Questions, saves, validation results, withdrawn models and forecasts, and the kinds of alert."""

from typing import Any

import sqlalchemy as sa
from alembic import op

revision = "0002"
down_revision = "0001"


def upgrade() -> None:
    _table(
        "saves",
        {"load_id": "loads"},
        {"covered_in": "loads"},
        _required("sample_keys", sa.JSON),
        _required("partial", sa.Boolean),
    )
    _workbooks_as_saves()
    _table("validations", {"load_id": "loads"}, {}, _required("result", sa.JSON))
    _table(
        "questions",
        {"load_id": "loads"},
        {"answered_in": "loads"},
        _required("topic", sa.Text),
        _required("details", sa.JSON),
        sa.Column("answer", sa.Text),
    )
    _table(
        "held_cells",
        {"question_id": "questions"},
        {"sample_key": "samples", "dropped_in": "loads"},
        _required("name", sa.Text),
        *(sa.Column(name, sa.Integer) for name in ("position", "row")),
        *(sa.Column(name, sa.Double) for name in ("number", "likely")),
        *(sa.Column(name, sa.Text) for name in ("text", "written", "sheet", "cell")),
    )
    _table(
        "held_files",
        {"question_id": "questions", "load_id": "loads"},
        {"dropped_in": "loads"},
        _required("options", sa.JSON),
        _required("content", sa.LargeBinary),
    )
    _table(
        "withdrawn_models",
        {"model_id": "models"},
        {},
        _required("withdrawn_at", sa.DateTime),
        _required("cause", sa.Text),
        _required("reason", sa.Text),
    )
    _table("withdrawn_forecasts", {"forecast_id": "forecasts"}, {}, _required("withdrawn_at", sa.DateTime))
    _results_index("withdrawn", ["status", "load_id"], "status = 'withdrawn'")
    _results_index("written", ["written"], "written IS NOT NULL", postgresql_using="spgist")

    op.add_column("alerts", sa.Column("kind", sa.Text, nullable=False, server_default="change"))
    op.add_column("alerts", sa.Column("facts", sa.JSON))
    op.execute("""UPDATE alerts SET kind = 'damage' WHERE "column" = 'model'""")


def _workbooks_as_saves() -> None:
    """A sample used to name its workbook. Each workbook becomes a save, of the last load that added to it."""
    rows = op.get_bind().exec_driver_sql(
        "SELECT samples.site_id, samples.workbook, samples.id, min(loads.id) FROM samples"
        " JOIN results ON results.sample_key = samples.id JOIN loads ON loads.id = results.load_id"
        " WHERE samples.workbook IS NOT NULL AND loads.undone_at IS NULL"
        " GROUP BY samples.site_id, samples.workbook, samples.id ORDER BY samples.id"
    )
    saves: dict[tuple[int, str], dict[str, Any]] = {}
    for site, workbook, key, load in rows:
        save = saves.setdefault((site, workbook), {"sample_keys": [[key, key]], "partial": False})
        save["load_id"] = load
        if key - save["sample_keys"][-1][1] > 1:
            save["sample_keys"].append([key, key])
        save["sample_keys"][-1][1] = key
    columns: list[Any] = [
        sa.column("load_id", sa.Integer),
        sa.column("sample_keys", sa.JSON),
        sa.column("partial", sa.Boolean),
    ]
    op.bulk_insert(sa.table("saves", *columns), sorted(saves.values(), key=lambda save: save["load_id"]))
    op.drop_column("samples", "workbook")


def _required(name: str, holds: Any) -> sa.Column[Any]:
    return sa.Column(name, holds, nullable=False)


def _table(
    name: str, links: dict[str, str], optional_links: dict[str, str], *columns: sa.Column[Any]
) -> None:
    linked = {**links, **optional_links}
    op.create_table(
        name,
        _required("id", sa.Integer),
        *(sa.Column(column, sa.Integer, nullable=column not in links) for column in linked),
        *columns,
        sa.PrimaryKeyConstraint("id", name=f"pk_{name}"),
        *(
            sa.ForeignKeyConstraint([column], [f"{table}.id"], name=f"fk_{name}_{column}")
            for column, table in linked.items()
        ),
    )
    for column in links:
        op.create_index(f"ix_{name}_{column}", name, [column])


def _results_index(name: str, columns: list[str], rows: str, **options: Any) -> None:
    only: dict[str, Any] = {"sqlite_where": sa.text(rows), "postgresql_where": sa.text(rows)}
    op.create_index(f"ix_results_{name}", "results", columns, **only, **options)
