"""Whether a site needs a new model. Quick, because the daily run asks before loading any framework."""

from collections.abc import Sequence
from datetime import datetime, timedelta
from typing import Any

import sqlalchemy as sa

from day28.domain.columns import STRENGTH
from day28.operations.forecasting.low_readings import low_readings
from day28.storage import alerts, registry, results
from day28.storage.schema import loads
from day28.storage.schema import results as result_rows
from day28.storage.sites import Site
from day28.storage.workspace import Workspace

GROWTH = 1.25
_MODEL_SETTINGS = {"method", "swarm", "sources"}


def training_basis(connection: sa.Connection, site: Site, now: datetime) -> dict[str, Any]:
    """What a training at `now` rests on; stored with its models."""
    measured = (result_rows.c.name == site.target.column) & (result_rows.c.status != "quarantined")
    counts = (
        sa.select(sa.func.count(), sa.func.count(sa.case((measured, result_rows.c.sample_key)).distinct()))
        .select_from(result_rows.join(loads))
        .where(loads.c.site_id == site.id, loads.c.undone_at.is_(None), result_rows.c.known_at <= now)
    )
    values, strengths = connection.execute(counts).one()
    doubted = low_readings(connection, site)
    return {
        "values": values,
        "in_question": doubted.loc[doubted["name"] == STRENGTH, "low"].tolist(),
        "results": strengths,
        "undone": results.revision(connection, site)[1],
        "settings": {
            **site.settings.model_dump(mode="json", include=_MODEL_SETTINGS),
            "inputs": site.own_inputs,
        },
    }


def training_due(
    workspace: Workspace, site: Site, now: datetime, after_days: float | None = None
) -> str | None:
    """The reason to train now, or None. `after_days` stands in for the site's `retrain_days`."""
    with workspace.read() as connection:
        latest = registry.versions(connection, site, limit=1)
        if latest and latest[0].withdrawn:
            return f"the newest model is withdrawn, since {latest[0].withdrawn}"
        if not latest or not site.champion:
            return "there is no model yet"
        then, today = latest[0].evidence["basis"], training_basis(connection, site, now)
    if today["settings"] != then["settings"]:
        return "the site's settings or inputs have changed"
    if today["undone"] != then["undone"]:
        return "a load was undone"
    if not site.pinned and site.champion != latest[0].evidence["winner"]:
        return "the model is no longer pinned, or stands in for a damaged one"
    if drift := drift_due(workspace, site, now):
        return drift
    if today["in_question"] != then.get("in_question", []):
        return "a strength is in question, or no longer is"
    if today["values"] == then["values"]:
        return None
    # A concrete lab's results are few, and a mix's early strength sharpens its own forecast.
    if site.kind == "concrete":
        return "there are new results"
    if today["results"] > then["results"] * GROWTH:
        return f"the results have grown from {then['results']} to {today['results']}"
    days = (now - latest[0].trained_at).days
    if days >= (site.settings.retrain_days if after_days is None else after_days):
        return f"there are new results, and the model is {days} days old"
    return None


def drift_due(
    workspace: Workspace, site: Site, now: datetime, failed_tests: Sequence[str] = ()
) -> str | None:
    """The drift that calls for a retraining now: an unanswered alert, or else Evidently's finding."""
    cooled = now - timedelta(days=site.settings.cooldown_days)
    with workspace.read() as connection:
        raised = [alert for alert in alerts.read(connection, site) if alert.kind == "change"]
        if any(alert.answered_at and alert.answered_at > cooled for alert in raised):
            return None
        if ongoing := [alert for alert in raised if alert.state == "ongoing"]:
            return next((f"drift. {alert.sentence}" for alert in ongoing if not alert.answered_at), None)
        for latest in registry.versions(connection, site, limit=1) if failed_tests else ():
            news = training_basis(connection, site, now)["values"] != latest.evidence["basis"]["values"]
            if news and latest.trained_at <= cooled:
                return f"drift. {failed_tests[0]}"
    return None
