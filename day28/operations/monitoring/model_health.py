"""Alerts on the forecasts themselves: they have stopped, or their error has jumped."""

from collections.abc import Iterator
from datetime import datetime, timedelta
from statistics import median

from day28.domain.messages import Message, mpa
from day28.monitoring.history import COVERED, ERROR, as_date, day_number
from day28.monitoring.watch import Watch
from day28.operations.forecasting.today import site_today
from day28.operations.monitoring.alerts import NEWS
from day28.operations.monitoring.findings import Finding
from day28.operations.sites.open_samples import is_late
from day28.storage import alerts, registry, unattended
from day28.storage.model_files import served_versions
from day28.storage.sites import Site, site_time
from day28.storage.workspace import Workspace

_PATIENCE = timedelta(days=2)
_VERSIONS_READ, _VERSIONS_COMPARED = 30, 5
_JUMP, _LEAST_JUMP_MPA = 1.5, 0.5
_SCORED_DAYS = 20
_MOSTLY_MISSED, _OFTEN_MISSED = 0.55, 0.35


def stopped_forecasts(workspace: Workspace, site: Site, now: datetime) -> Iterator[Finding]:
    """Open samples have had new results for days, and the site has issued no forecast since."""
    today = site_time(site, now)
    waiting = site_today(workspace, site, today.date()).waiting
    behind = waiting[~waiting["current"] & ~is_late(waiting, today)]
    if behind.empty:
        return
    with workspace.read() as connection:
        issued_at = unattended.last_forecast_at(connection, site)
        loaded_at = issued_at and unattended.first_load_of(connection, behind.index.tolist(), issued_at)
    if issued_at and loaded_at and now - loaded_at > _PATIENCE:
        since = site_time(site, issued_at).date()
        yield Finding(
            subject="stopped",
            column=site.target.column,
            product=None,
            since=since,
            sentence=Message("alerts.forecasts_stopped", since=since, count=len(behind)),
            action=Message("alerts.update_the_forecasts"),
        )


def worse_model(workspace: Workspace, site: Site, now: datetime) -> Iterator[Finding]:
    """The champion's error on unseen results, against that of the versions served before it."""
    with workspace.read() as connection:
        served = served_versions(connection, site)
        versions = registry.versions(connection, site, _VERSIONS_READ, target=site.target)
    champion = next((each for each in versions if each.version == site.champion), None)
    if champion is None or not (error := champion.rmse_mpa):
        return
    earlier = [
        each.rmse_mpa
        for each in versions[versions.index(champion) + 1 :]
        if each.version in served and each.rmse_mpa and not each.provisional
    ]
    if not earlier or error < max(_JUMP * min(earlier), min(earlier) + _LEAST_JUMP_MPA):
        return
    usual = median(earlier[:_VERSIONS_COMPARED])
    jumped = error >= max(_JUMP * usual, usual + _LEAST_JUMP_MPA)
    yield Finding(
        subject="backtest",
        column=site.target.column,
        product=None,
        since=site_time(site, champion.trained_at).date(),
        sentence=Message(
            "alerts.model_error_jumped",
            version=champion.version,
            error=mpa(error),
            earlier=mpa(usual if jumped else min(earlier)),
        ),
        action=Message("alerts.check_the_loads"),
        news=jumped,
        state="ongoing" if jumped else "settled",
    )


def renew_model_alerts(workspace: Workspace, site: Site) -> None:
    """An alert about a lost champion goes on saying which model is in use in its place."""
    with workspace.read() as connection:
        lost = [alert for alert in alerts.read(connection, site, "damage") if alert.action]
        keys = registry.targets(connection, site) if lost else []
        targets = {
            each.version: site.target_of(key)
            for key in keys
            for each in registry.versions(connection, site, target=site.target_of(key))
        }
    changes = alerts.Changes()
    for alert in lost:
        # Its key names the version that was lost.
        target = next((targets[word] for word in alert.key.split() if word in targets), None)
        if target and alert.action and alert.action.params.get("version") != site.champions.get(target.key):
            age = None if target == site.target else target.age_days
            action = (
                Message("registry.in_use_now", version=site.champions[target.key])
                if target.key in site.champions
                else Message("registry.none_meanwhile", age=age)
            )
            changes.update(alert, action=action)
    changes.store(workspace, site)


def missed_intervals(site: Site, watched: Watch, now: datetime) -> Iterator[Finding]:
    """Most of the newest results fall outside their forecasts' intervals, which should hold nine in ten."""
    if watched.history is None:
        return
    scored = watched.history.samples.dropna(subset=[COVERED])
    days = scored.groupby("day")[COVERED].mean().tail(_SCORED_DAYS)
    age = day_number(site_time(site, now)) - days.index.max() - site.target.age_days
    if len(days) < _SCORED_DAYS or age > NEWS.days or (missed := 1 - days.mean()) < _OFTEN_MISSED:
        return
    errors, since = scored.loc[scored["day"] >= days.index[0], ERROR], as_date(int(days.index[0]))
    charted = any(each.ongoing and site.target.column in each.columns for each in watched.episodes)
    yield Finding(
        subject="intervals",
        column=site.target.column,
        product=None,
        since=since.date(),
        sentence=Message(
            "alerts.intervals_missed", error=mpa((errors**2).mean() ** 0.5), share=missed, since=since.date()
        ),
        action=Message("alerts.trust_less"),
        news=missed >= _MOSTLY_MISSED and not charted,
    )
