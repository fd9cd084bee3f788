"""Alerts that need no model: after any change at once, and as time passes. Nothing is sent from here."""

from datetime import datetime

from day28.operations.lims.status import troubles
from day28.operations.locks import SiteLock, site_lock
from day28.operations.monitoring.breaches import failed_rules, record_breaches
from day28.operations.monitoring.findings import Finding, record_findings
from day28.operations.monitoring.model_health import renew_model_alerts, stopped_forecasts, worse_model
from day28.operations.monitoring.silence import silences
from day28.operations.sites.recall import current_samples
from day28.storage.sites import Site, get_site, site_time
from day28.storage.workspace import Workspace


def check_alarms(workspace: Workspace, site_name: str, now: datetime) -> None:
    """Bring the alerts up to date. Call it outside a write transaction; it waits for no training."""
    with _alone(workspace, site_name):
        site = get_site(workspace, site_name)
        _check_results(workspace, site, now)
        record_findings(workspace, site, "forecasts", stopped_forecasts(workspace, site, now), now)
        record_findings(workspace, site, "error", worse_model(workspace, site, now), now)
        renew_model_alerts(workspace, site)


def check_results(workspace: Workspace, site_name: str, now: datetime) -> None:
    """The same ahead of a run, which is about to see to the forecasts: a breach must not wait for it."""
    with _alone(workspace, site_name):
        _check_results(workspace, get_site(workspace, site_name), now)


def _check_results(workspace: Workspace, site: Site, now: datetime) -> None:
    record_breaches(workspace, site, current_samples(workspace, site), now)
    record_findings(workspace, site, "rule", failed_rules(workspace, site, now), now)
    record_findings(workspace, site, "silence", silences(workspace, site, now), now)
    record_findings(workspace, site, "lims", _pull_findings(workspace, site, now), now)


def _pull_findings(workspace: Workspace, site: Site, now: datetime) -> list[Finding]:
    return [
        Finding(subject, site.target.column, None, site_time(site, since).date(), sentence, action)
        for subject, (since, sentence, action) in troubles(workspace, site, now).items()
    ]


def _alone(workspace: Workspace, site_name: str) -> SiteLock:
    return site_lock(workspace, f"{site_name}.alarms")
