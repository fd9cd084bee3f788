"""Alerts and notices as messages. What the monitors once read from a sentence becomes a code or a fact."""

import json
import re
from typing import Any

import sqlalchemy as sa
from alembic import op

revision = "0005"
down_revision = "0004"

_EPISODE_ENDINGS = {
    "It is still going on.": "ongoing",
    "It has since gone back.": "ended",
    "There are no recent results.": "untested",
    "It lasted, and now counts as the normal level.": "settled",
}
_CHART_TITLES = {
    "Blaine fineness": "blaine_m2_kg",
    "Sieve residue": "residue_pct",
    "Loss on ignition": "loi_pct",
    "Chloride": "cl_pct",
    "Initial set": "initial_set_min",
    "Final set": "final_set_min",
    "Soundness": "soundness_mm",
}
_PERCENTAGE_TITLE = re.compile(
    r"[A-Z][a-z]?\d?O\d?|C3[SA]|Free lime|Insoluble residue|Water demand|Clinker|Limestone|Slag|Fly ash"
    r"|Pozzolan|Calcined clay|Silica fume|Gypsum"
)


def upgrade() -> None:
    with op.batch_alter_table("alerts") as batch:
        batch.alter_column("action", existing_type=sa.Text, nullable=True)
    _alerts_as_messages()
    _notices_as_messages()
    # A notice is sent once a topic, and those about models have one of their own now.
    op.execute(
        "UPDATE notices SET topic = 'model' WHERE topic = 'alert' AND EXISTS (SELECT 1 FROM alerts"
        " WHERE alerts.site_id = notices.site_id AND alerts.key = notices.key"
        " AND alerts.kind IN ('damage', 'error', 'misses'))"
    )


def _alerts_as_messages() -> None:
    connection = op.get_bind()
    texts = (sa.column(name, sa.Text) for name in ("kind", "sentence", "action"))
    alerts = sa.table("alerts", sa.column("id"), *texts, sa.column("facts", sa.JSON))
    for alert in connection.execute(sa.select(alerts)).all():
        sentence = _episode(alert.sentence) if alert.kind == "change" else _verbatim(alert.sentence)
        facts = _by_chart_name(alert.facts or {})
        if "fine-tuned toward the change" in alert.action:
            facts["tuned"] = True
        values = {"sentence": json.dumps(sentence), "action": _action(alert.action), "facts": facts}
        connection.execute(alerts.update().where(alerts.c.id == alert.id).values(values))


def _notices_as_messages() -> None:
    connection = op.get_bind()
    notices = sa.table("notices", sa.column("id"), sa.column("text"))
    rows = connection.execute(sa.select(notices)).all()
    if wrapped := [{"row": row.id, "text": json.dumps(_verbatim(row.text))} for row in rows]:
        connection.execute(notices.update().where(notices.c.id == sa.bindparam("row")), wrapped)


def _verbatim(text: str) -> dict[str, Any]:
    return {"code": "common.verbatim", "params": {"text": text}}


def _episode(sentence: str) -> dict[str, Any]:
    """Its state is kept apart, so that it does not claim to go on once it is withdrawn."""
    for ending, state in _EPISODE_ENDINGS.items():
        if sentence.endswith(f" {ending}"):
            what = _verbatim(sentence.removesuffix(f" {ending}"))
            params: dict[str, Any] = {"what": what, "effect": None, "others": [], "state": state}
            return {"code": "drift.episode", "params": params}
    return _verbatim(sentence)


def _action(text: str) -> str | None:
    if text == "Nothing was done, since it was over when it was found.":
        return json.dumps({"code": "alerts.over_when_found", "params": {}})
    return json.dumps(_verbatim(text)) if text else None


def _by_chart_name(facts: dict[str, Any]) -> dict[str, Any]:
    """How far each chart had reached was kept under the chart's title."""
    renamed = dict(facts)
    for name in {"told", "seen"} & facts.keys():
        renamed[name] = {_chart_name(title): day for title, day in facts[name].items()}
    if "before" in facts:
        renamed["before"] = _by_chart_name(facts["before"])
    return renamed


def _chart_name(title: str) -> str:
    if title == "Actual minus forecast":
        return "error"
    if match := re.fullmatch(r"([\d.]+)-day (?:(compressive|flexural) )?strength", title):
        return f"{match[2] or 'strength'}_{match[1]}d_mpa level"
    if match := re.fullmatch(r"Residue on (\d+) µm", title):
        return f"residue_{match[1]}um_pct level"
    if _PERCENTAGE_TITLE.fullmatch(title):
        return f"{title.lower().replace(' ', '_')}_pct level"
    return f"{_CHART_TITLES.get(title, title)} level"
