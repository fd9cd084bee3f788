"""The record's sentences become messages: reasons, the reader's doubts and what the checks found."""

import json
from collections.abc import Callable
from typing import Any

import sqlalchemy as sa
from alembic import op

revision = "0003"
down_revision = "0002"


def upgrade() -> None:
    _rewrite("results", "reason", sa.Text(), lambda reason: json.dumps(_verbatim(reason), sort_keys=True))
    _rewrite("questions", "details", sa.JSON(), _question)
    _rewrite("validations", "result", sa.JSON(), _validation)
    # The first release gave a discarded value no reason. Only its load's name told it from a moved one.
    discarded = json.dumps({"code": "record.discarded", "params": {}})
    op.execute(
        sa.text(
            "UPDATE results SET reason = :reason WHERE status = 'withdrawn' AND reason IS NULL "
            "AND load_id IN (SELECT id FROM loads WHERE file = 'discarded')"
        ).bindparams(reason=discarded)
    )


def _rewrite(name: str, column: str, holds: Any, convert: Callable[[Any], Any]) -> None:
    table, connection = sa.table(name, sa.column("id"), sa.column(column, holds)), op.get_bind()
    rows = connection.execute(sa.select(table).where(table.c[column].is_not(None))).all()
    if rows:
        statement = table.update().where(table.c.id == sa.bindparam("row_id"))
        connection.execute(statement, [{"row_id": row_id, column: convert(old)} for row_id, old in rows])


def _verbatim(text: str) -> dict[str, Any]:
    return {"code": "common.verbatim", "params": {"text": text}}


def _question(details: dict[str, Any]) -> dict[str, Any]:
    if "pairs" in details:
        details["pairs"] = [list(map(_verbatim, pair)) for pair in details["pairs"]]
    if "choices" in details:
        details["text"] = _verbatim(details["text"])
        details["evidence"] = list(map(_verbatim, details["evidence"]))
        details["choices"] = [each | {"label": _verbatim(each["label"])} for each in details["choices"]]
    return details


def _validation(result: dict[str, Any]) -> dict[str, Any]:
    for outcome in result["results"]:
        config, found = outcome["expectation_config"], outcome["result"]
        config["description"] = _verbatim(config["description"])
        found["partial_unexpected_list"] = list(map(_verbatim, found["partial_unexpected_list"]))
    return result
