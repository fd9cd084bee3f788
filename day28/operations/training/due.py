"""Whether a site needs a new model. Quick, because the daily run asks before loading any framework."""

from collections.abc import Sequence
from datetime import datetime, timedelta

import sqlalchemy as sa

from day28.domain.columns import PRODUCT_COLUMNS, STRENGTH
from day28.domain.messages import Message
from day28.operations.forecasting.low_readings import low_readings
from day28.operations.kinds.forecasting import FORECASTING
from day28.operations.sites.limits import limited_early_targets
from day28.storage import alerts, registry, results
from day28.storage.evidence import Basis, ModelSettings
from day28.storage.registry import ModelVersion
from day28.storage.schema import loads
from day28.storage.schema import results as result_rows
from day28.storage.sites import Site
from day28.storage.workspace import Workspace

GROWTH = 1.25
FEWEST_EARLY_RESULTS = 20


def training_basis(connection: sa.Connection, site: Site, now: datetime) -> Basis:
    """What a training at `now` rests on; stored with its models."""
    known = (
        sa.select()
        .select_from(result_rows.join(loads))
        .where(loads.c.site_id == site.id, loads.c.undone_at.is_(None), result_rows.c.known_at <= now)
    )
    named = known.add_columns(result_rows.c.text).where(result_rows.c.name.in_(PRODUCT_COLUMNS)).distinct()
    early = limited_early_targets(site, {"", *filter(None, connection.scalars(named))})

    def results_of(column: str) -> sa.ColumnElement[int]:
        measured = (result_rows.c.name == column) & (result_rows.c.status != "quarantined")
        return sa.func.count(sa.case((measured, result_rows.c.sample_key)).distinct())

    counts = known.add_columns(sa.func.count(), *(results_of(each.column) for each in (site.target, *early)))
    values, strengths, *early_results = connection.execute(counts).one()
    doubted, settings = low_readings(connection, site), site.settings
    return Basis(
        values=values,
        results=strengths,
        undone=results.revision(connection, site)[1],
        settings=ModelSettings(
            method=settings.method,
            swarm=settings.swarm,
            sources=list(settings.sources),
            inputs=site.own_inputs,
        ),
        in_question=doubted.loc[doubted["name"] == STRENGTH, "low"].tolist(),
        early_targets=[
            target.key
            for target, count in zip(early, early_results, strict=True)
            if count >= FEWEST_EARLY_RESULTS
        ],
        pours=FORECASTING[site.kind].has_pours(connection, site, now),
    )


def training_due(
    workspace: Workspace, site: Site, now: datetime, after_days: float | None = None
) -> Message | None:
    """The reason to train now, or None. `after_days` stands in for the site's `retrain_days`."""
    with workspace.read() as connection:
        latest = registry.newest(connection, site, target=site.target)
        if latest and latest.withdrawn:
            return Message("training.due_withdrawn", why=latest.withdrawn)
        if not latest or not site.champion:
            return Message("training.due_no_model")
        then, today = latest.evidence.basis, training_basis(connection, site, now)
        early = [registry.newest(connection, site, target=site.target_of(key)) for key in then.early_targets]
    if today.settings != then.settings:
        return Message("training.due_settings")
    if today.pours != then.pours:
        return Message("pour_models.due", pours=today.pours)
    if today.undone != then.undone:
        return Message("training.due_undo")
    # An early strength whose last training failed waits for the next, or every run would train.
    if any(
        _superseded(site, each) for each in (latest, *early) if each and each.trained_at >= latest.trained_at
    ):
        return Message("training.due_stand_in")
    if drift := drift_due(workspace, site, now):
        return drift
    if new := [key for key in today.early_targets if key not in then.early_targets]:
        return Message("training.due_early", age=site.target_of(new[0]).age_days)
    if today.in_question != then.in_question:
        return Message("training.due_question")
    if today.values == then.values:
        return None
    if FORECASTING[site.kind].learns_each_result:
        return Message("training.due_results")
    if today.results > then.results * GROWTH:
        return Message("training.due_growth", before=then.results, now=today.results)
    days = (now - latest.trained_at).days
    if days >= (site.settings.retrain_days if after_days is None else after_days):
        return Message("training.due_age", days=days)
    return None


def drift_due(
    workspace: Workspace, site: Site, now: datetime, failed_tests: Sequence[Message] = ()
) -> Message | None:
    """The drift that calls for a retraining now: an unanswered alert, or else Evidently's finding."""
    cooled = now - timedelta(days=site.settings.cooldown_days)
    with workspace.read() as connection:
        raised = [alert for alert in alerts.read(connection, site) if alert.kind == "change"]
        if any(alert.answered_at and alert.answered_at > cooled for alert in raised):
            return None
        if ongoing := [alert for alert in raised if alert.state == "ongoing"]:
            unanswered = next((alert for alert in ongoing if not alert.answered_at), None)
            return Message("training.due_drift", finding=unanswered.sentence) if unanswered else None
        if failed_tests and (latest := registry.newest(connection, site, target=site.target)):
            news = training_basis(connection, site, now).values != latest.evidence.basis.values
            if news and latest.trained_at <= cooled:
                return Message("training.due_drift", finding=failed_tests[0])
    return None


def _superseded(site: Site, newest: ModelVersion) -> bool:
    """Whether the site serves another version than the last winner, without a person's say."""
    return newest.target not in site.pins and site.champions.get(newest.target) != newest.evidence.winner
