"""The report of a run: forecasts, accuracy, reasons, drift and quarantine, in one offline file."""

from datetime import datetime
from typing import Any

import pandas as pd

from day28.domain.wording import shown
from day28.operations.data.quarantine import quarantined
from day28.operations.forecasting.champion import Champion, load_champion
from day28.operations.forecasting.explain import explain, explain_site, inputs_for_28_days
from day28.operations.forecasting.forecast import open_forecasts
from day28.operations.forecasting.knowledge import for_forecast
from day28.operations.monitoring.attention import attention
from day28.operations.monitoring.monitor import Monitoring
from day28.operations.records import as_records
from day28.operations.running.run_summary import RunSummary, remember, report_path, site_state
from day28.presentation.figures import shap as shap_figures
from day28.presentation.figures import strength as strength_figures
from day28.presentation.html import write_report
from day28.storage import registry, results
from day28.storage.shared_files import publish
from day28.storage.sites import Site, get_site, site_time
from day28.storage.workspace import Workspace

_LISTED_FORECASTS = 60
_LISTED_CELLS = 100
_SUMMARISED_FORECASTS = 5


def write_run_report(
    workspace: Workspace, site_name: str, monitoring: Monitoring, now: datetime
) -> RunSummary:
    site = get_site(workspace, site_name)
    champion = load_champion(workspace, site)
    with workspace.read() as connection:
        state = site_state(connection, site)
        samples = results.samples(connection, site)
        waiting = open_forecasts(connection, site, samples)
        known = for_forecast(connection, site, samples)
        decisions = registry.decision_log(connection, site)
    heading = attention(workspace, site, now)
    first = [*heading.today.risky.index, *heading.today.far_outside.index, *waiting.index]
    listed = waiting.loc[pd.Index(first).intersection(waiting.index, sort=False)[:_LISTED_FORECASTS]]
    cells = quarantined(workspace, site)
    today = site_time(site, now)
    report = write_report(
        report_path(workspace, site, now),
        "run.html",
        site=site,
        attention=heading,
        today=today,
        samples=len(samples),
        champion=champion.version,
        why_champion=next(past.reason for past in decisions if past.version == champion.version.version),
        waiting=len(waiting),
        strength_plots=strength_figures.overview(site, champion.model, known, listed),
        monitoring=monitoring,
        cells=cells.tail(_LISTED_CELLS),
        quarantined=len(cells),
        **_explanations(site, champion, known, listed),
    )
    publish(workspace, report)
    fields = [
        "sample",
        "date",
        "stage_days",
        "forecast_mpa",
        "lower_mpa",
        "upper_mpa",
        "limit_mpa",
        "probability_below",
        "late",
        "outside_range",
    ]
    newest = waiting[fields].head(_SUMMARISED_FORECASTS).round(3)
    newest["date"] = newest["date"].dropna().map(shown)
    summary = RunSummary(
        site=site.name,
        kind=site.kind,
        simulated=site.settings.simulated,
        samples=len(samples),
        quarantined=len(cells),
        model=champion.version.version,
        method=champion.version.method,
        provisional=champion.version.provisional,
        accuracy=champion.version.evidence["overall"],
        open_samples=len(waiting),
        newest_forecasts=as_records(newest),
        drift=monitoring.lines(),
        attention=heading.lines(),
        open_alerts=len(heading.alerts),
        questions=len(heading.questions),
        at_risk=heading.today.at_risk,
        not_judged=heading.gaps,
        report=report,
    )
    remember(workspace, site, state, summary, now)
    return summary


def write_report_without_model(workspace: Workspace, site_name: str, reason: str, now: datetime) -> None:
    """The day's report where no model could be trained, since a breach needs none."""
    site = get_site(workspace, site_name)
    context = {"site": site, "today": site_time(site, now), "attention": attention(workspace, site, now)}
    publish(
        workspace, write_report(report_path(workspace, site, now), "no_model.html", reason=reason, **context)
    )


def _explanations(
    site: Site, champion: Champion, samples: pd.DataFrame, listed: pd.DataFrame
) -> dict[str, Any]:
    overall = explain_site(site, champion.model, samples)
    own = (
        explain(champion.model, inputs_for_28_days(site, samples.loc[listed.index])) if len(listed) else None
    )
    return {
        "forecasts": listed.assign(why=own.reasons(site.kind) if own else ""),
        "waterfall": own and shap_figures.waterfall(own, site.kind),
        "beeswarm": overall and shap_figures.beeswarm(overall, site.kind),
    }
