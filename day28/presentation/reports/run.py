"""The reports of a run and of monitoring alone, each in one offline file."""

from datetime import datetime
from pathlib import Path
from typing import Any

from day28.domain.messages import Message
from day28.domain.unfamiliar import unfamiliar
from day28.operations.mill_samples.brief import morning_brief
from day28.operations.monitoring.attention import attention
from day28.operations.monitoring.monitor import Monitoring
from day28.operations.running.run_findings import RunFindings, run_findings
from day28.operations.running.run_summary import RunSummary, remember, report_path
from day28.presentation.figures import control_charts
from day28.presentation.figures import shap as shap_figures
from day28.presentation.figures import strength as strength_figures
from day28.presentation.html import write_report
from day28.storage.shared_files import publish
from day28.storage.sites import Site, get_site, site_time
from day28.storage.workspace import Workspace

_UNFOLDED_FORECASTS = 15
_LISTED_CELLS = 100


def write_run_report(
    workspace: Workspace, site_name: str, monitoring: Monitoring, now: datetime
) -> RunSummary:
    found = run_findings(workspace, site_name, monitoring, now)
    site, version = found.site, found.champion.version
    report = write_report(
        report_path(workspace, site, now),
        "run.html",
        site=site,
        today=site_time(site, now),
        run=found,
        attention=found.attention,
        brief=morning_brief(workspace, found.attention, now),
        champion=version,
        own_scores=version.evidence.score_of(version.method),
        strength_plots=strength_figures.overview(site, found.champion.model, found.inputs, found.listed),
        waterfall=found.listed_reasons and shap_figures.waterfall(found.listed_reasons, site.kind),
        beeswarm=found.site_reasons and shap_figures.beeswarm(found.site_reasons, site.kind),
        cells=found.quarantined.tail(_LISTED_CELLS).fillna({"sheet": ""}),
        **_forecasts(found),
        **_drift(monitoring),
    )
    publish(workspace, report)
    summary = found.summary(report)
    remember(workspace, site, found.state, summary, now)
    return summary


def write_report_without_model(workspace: Workspace, site_name: str, reason: Message, now: datetime) -> None:
    """The day's report where no model could be trained, since a breach needs none."""
    site = get_site(workspace, site_name)
    found = attention(workspace, site, now)
    brief = morning_brief(workspace, found, now)
    context = {"site": site, "today": site_time(site, now), "attention": found, "brief": brief}
    publish(
        workspace, write_report(report_path(workspace, site, now), "no_model.html", reason=reason, **context)
    )


def write_monitoring_report(workspace: Workspace, site: Site, monitoring: Monitoring) -> Path:
    page = workspace.folder("reports", site.name) / "monitor.html"
    return publish(workspace, write_report(page, "monitor.html", site=site, **_drift(monitoring)))


def _forecasts(found: RunFindings) -> dict[str, Any]:
    site, listed = found.site, found.listed
    rows = listed.assign(
        why=found.listed_reasons.reasons(site.kind) if found.listed_reasons else "",
        warning=[unfamiliar(names, site.kind) for names in listed["outside_range"]],
        at_risk=listed["probability_below"] >= site.settings.notify_risk,
    ).to_dict("records")
    return {
        "forecasts": rows[:_UNFOLDED_FORECASTS],
        "more_forecasts": rows[_UNFOLDED_FORECASTS:],
        "has": {
            "limit": listed["limit_mpa"].notna().any(),
            "date": listed["date"].notna().any(),
            "product": listed["product"].nunique() > 1,
            "late": listed["late"].any(),
        },
    }


def _drift(monitoring: Monitoring) -> dict[str, Any]:
    return {
        "monitoring": monitoring,
        "evidently": monitoring.evidently,
        "compared": sorted(monitoring.evidently["columns"], key=lambda row: not row["drifted"]),
        "charts": control_charts.overview(monitoring.watched),
    }
