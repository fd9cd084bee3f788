"""Monitoring a site: the control charts' alerts, and Evidently's reports."""

from dataclasses import dataclass
from datetime import datetime
from pathlib import Path

import pandas as pd

from day28.domain.columns import Kind
from day28.domain.wording import counted
from day28.monitoring.decision import Drift, decide
from day28.monitoring.episodes import Episode
from day28.monitoring.reports import Summary, run_reports
from day28.monitoring.watch import Watch, watch
from day28.operations.locks import site_lock
from day28.operations.monitoring.alerts import list_alerts, record_episodes
from day28.operations.monitoring.attention import attention
from day28.operations.monitoring.findings import record_findings
from day28.operations.monitoring.model_health import missed_intervals
from day28.operations.monitoring.worsening import record_deepenings, slow_losses
from day28.presentation.figures.control_charts import overview
from day28.presentation.figures.plots import Figure
from day28.storage import ledger, results
from day28.storage.alerts import Alert
from day28.storage.shared_files import publish
from day28.storage.sites import Site, get_site, site_time
from day28.storage.workspace import Workspace

_Record = tuple[Kind, pd.DataFrame, pd.DataFrame, list[str], datetime]


@dataclass(frozen=True)
class Monitoring:
    episodes: list[Episode]
    why_not: str | None
    evidently: Summary
    drift: Drift
    alerts: list[Alert]
    watched: Watch
    unjudged: list[str]

    def lines(self) -> list[str]:
        """What is going on now and what was done about it, in a few sentences."""
        ongoing = [alert.text for alert in self.alerts if alert.state == "ongoing" and not alert.urgent]
        return ongoing or list(self.drift.reasons) or [self.why_not or self._without_alert()]

    def _without_alert(self) -> str:
        """Evidently compares the newest results however old they are; an alert needs recent ones."""
        recent = self.evidently["columns"] if self.evidently["basis"] == "recent" else []
        waiting = sum(alert.open for alert in self.alerts)
        opened = f"{counted(waiting, 'alert is', 'alerts are')} open" if waiting else "No alert is open"
        if moved := ", ".join(each["label"] for each in recent if each["drifted"]):
            return f"{opened}, but the last results on record differ from earlier ones in: {moved}."
        if but := [opened] * bool(waiting) + self.unjudged:
            return f"The charts show no change, but {'; '.join(but)}."
        return "No change is going on."

    def figures(self) -> list[Figure]:
        return overview(self.watched)


def watch_site(workspace: Workspace, site: Site, now: datetime, known: pd.DataFrame | None = None) -> Watch:
    """The charts and their episodes. Writes nothing. A replay gives the samples as `known` at `now`."""
    return watch(*_record(workspace, site, now, known), _alerted(workspace, site))


def raise_alerts(
    workspace: Workspace, site_name: str, now: datetime, known: pd.DataFrame | None = None
) -> None:
    """Put what the charts show on record."""
    with site_lock(workspace, site_name):
        site = get_site(workspace, site_name)
        _put_on_record(workspace, site, watch_site(workspace, site, now, known), now)


def monitor(workspace: Workspace, site_name: str, now: datetime) -> Monitoring:
    """Raise the charts' alerts and run Evidently's reports."""
    get_site(workspace, site_name)
    with site_lock(workspace, site_name):
        site = get_site(workspace, site_name)
        record = _record(workspace, site, now)
        watched = watch(*record, _alerted(workspace, site))
        _put_on_record(workspace, site, watched, now)
        summary = run_reports(
            *record,
            site=site.name + (" (simulated)" if site.settings.simulated else ""),
            workspace=workspace.folder("evidently"),
            pages=workspace.folder("reports", site.name),
            watched=watched,
            simulated=site.settings.simulated,
        )
        for page in summary["html"].values():
            publish(workspace, Path(page))
    drift, alerts = decide(watched, summary), list_alerts(workspace, site)
    unjudged = attention(workspace, site, now).alert_gaps
    return Monitoring(watched.episodes, watched.why_not, summary, drift, alerts, watched, unjudged)


def _put_on_record(workspace: Workspace, site: Site, watched: Watch, now: datetime) -> None:
    record_episodes(workspace, site, watched.episodes, now)
    record_deepenings(workspace, site, watched.episodes, now)
    record_findings(workspace, site, "creep", slow_losses(workspace, site, watched, now), now)
    record_findings(workspace, site, "misses", missed_intervals(site, watched, now), now)


def _record(workspace: Workspace, site: Site, now: datetime, known: pd.DataFrame | None = None) -> _Record:
    """The results and the forecasts that were made in time, on the site's clock."""
    with workspace.read() as connection:
        samples = results.samples(connection, site, now) if known is None else known
        issued = ledger.entries(connection, site, in_time_only=True)
    issued_at = issued["issued_at"].dt.tz_convert(site.settings.timezone).dt.tz_localize(None)
    inputs = [name for name in samples if site.is_input(name)]
    return site.kind, samples, issued.assign(issued_at=issued_at), inputs, site_time(site, now)


def _alerted(workspace: Workspace, site: Site) -> list[str]:
    return [alert.key for alert in list_alerts(workspace, site) if alert.kind == "change"]
