"""What a replay came to: its alerts and models, and its forecasts beside a model never retrained."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from datetime import date, datetime
from pathlib import Path
from typing import Any

import pandas as pd
from slugify import slugify

from day28.domain.columns import DATE
from day28.evaluation.backtest import scores
from day28.operations.data.export import save
from day28.operations.forecasting.forecast import issued_forecasts, measured_28d
from day28.operations.monitoring.alerts import list_alerts
from day28.operations.monitoring.monitor import watch_site
from day28.operations.records import as_records
from day28.presentation.figures import control_charts as chart_figures
from day28.presentation.figures import plots
from day28.presentation.html import write_report
from day28.storage import ledger, registry, results
from day28.storage.alerts import Alert
from day28.storage.model_store import load_model
from day28.storage.registry import Decision, ModelVersion
from day28.storage.results import KEY
from day28.storage.sites import Site, site_time
from day28.storage.workspace import Workspace

LOOP, FROZEN = "day28", "never retrained"
_PLOTTED_POINTS = 3000


@dataclass(frozen=True)
class Replay:
    start: date
    end: date
    timezone: str
    forecasts: int
    accuracy: list[dict[str, Any]]
    by_stage: list[dict[str, Any]]
    alerts: list[Alert]  # oldest first, as are the promotions
    alerts_a_year: float
    promotions: list[Decision]
    report: Path
    forecasts_file: Path


def report_replay(
    scratch: Workspace, site: Site, file_names: Sequence[str], evenings: Sequence[datetime], folder: Path
) -> Replay:
    with scratch.read() as connection:
        decisions = registry.decision_log(connection, site)[::-1]
        promotions = [decision for decision in decisions if decision.action == "promoted"]
        first = registry.get_version(connection, site, promotions[0].version)
    outcomes = _outcomes(scratch, site, first)
    raised = [alert for alert in list_alerts(scratch, site)[::-1] if not alert.historic]
    alerts = [replace(alert, id=number) for number, alert in enumerate(raised, 1)]
    start, end = evenings[0].date(), evenings[-1].date()
    name = slugify(Path(file_names[0]).stem, max_length=60, allow_unicode=True) or "replay"
    issued = issued_forecasts(scratch, site, latest_only=False)
    done = Replay(
        start=start,
        end=end,
        timezone=site.settings.timezone,
        forecasts=len(issued),
        accuracy=as_records(scores(outcomes).round(4)),
        by_stage=as_records(scores(outcomes, ["day"]).round(4)),
        alerts=alerts,
        alerts_a_year=round(len(alerts) * 365.25 / ((end - start).days + 1), 2),
        promotions=promotions,
        report=folder / f"{name}.html",
        forecasts_file=folder / f"{name}-forecasts.csv",
    )
    save(issued, done.forecasts_file, "Forecasts")
    write_report(
        done.report,
        "replay.html",
        site=site,
        files=file_names,
        replay=done,
        errors={row["method"]: row for row in done.accuracy},
        local=lambda moment: site_time(site, moment).date(),
        timeline=_timeline(site, outcomes[outcomes["method"] == LOOP], alerts),
        by_quarter=_by_quarter(outcomes),
        charts=chart_figures.overview(watch_site(scratch, site, evenings[-1]), whole_history=True),
    )
    return done


def _outcomes(scratch: Workspace, site: Site, first: ModelVersion) -> pd.DataFrame:
    """Each sample's first forecast at each stage: a later model's reissue, nearer day 28, would flatter."""
    with scratch.read() as connection:
        samples = results.samples(connection, site)
        entries = ledger.entries(connection, site, with_inputs=True)
    measured = measured_28d(site, samples)
    entries = entries.drop_duplicates([KEY, "stage_days"]).assign(
        measured=lambda rows: rows[KEY].map(measured)
    )
    entries = entries[~entries["late"] & entries["measured"].notna()]
    shared = pd.DataFrame(
        {
            "unit": entries[KEY],
            "day": entries["stage_days"],
            "date": samples[DATE[site.kind]].loc[entries[KEY]].to_numpy(),
            "measured": entries["measured"],
        }
    )
    made = {LOOP: entries}
    if len(entries):
        inputs = pd.DataFrame(entries["inputs"].tolist())
        made[FROZEN] = vars(load_model(scratch, site, first).forecast(inputs))
    return pd.concat(
        [
            shared.assign(
                method=method, forecast=its["forecast_mpa"], lower=its["lower_mpa"], upper=its["upper_mpa"]
            )
            for method, its in made.items()
        ],
        ignore_index=True,
    )


def _timeline(site: Site, outcomes: pd.DataFrame, alerts: Sequence[Alert]) -> plots.Figure:
    """Each sample's last stage, with the alerts by number."""
    rows = outcomes.drop_duplicates("unit", keep="last").sort_values("date")
    rows = rows.iloc[:: len(rows) // _PLOTTED_POINTS + 1]
    hollow = {"symbol": "circle-open", "size": 5}
    traces = [
        plots.points(rows["date"], rows["forecast"].round(1), "Forecast", plots.BLUE, marker=hollow),
        plots.points(rows["date"], rows["measured"], "Measured", marker={"size": 4}),
    ]
    days = [site_time(site, alert.raised_at).isoformat() for alert in alerts]
    upright = {"type": "line", "yref": "paper", "y0": 0, "y1": 1, "line": {"color": plots.RED, "width": 1}}
    label = {"yref": "paper", "y": 1, "yanchor": "bottom", "showarrow": False, "font": {"color": plots.RED}}
    return plots.figure(
        traces,
        y="28-day strength, MPa",
        shapes=[{**upright, "x0": day, "x1": day} for day in days],
        annotations=[{**label, "x": day, "text": str(number)} for number, day in enumerate(days, 1)],
        legend={"y": 1.07},
        margin={"t": 56},
        height=400,
    )


def _by_quarter(outcomes: pd.DataFrame) -> plots.Figure:
    quarterly = scores(outcomes.assign(quarter=outcomes["date"].dt.to_period("Q").astype(str)), ["quarter"])
    return plots.by_method(
        quarterly, "quarter", "rmse_mpa", "", "Error (RMSE), MPa", yaxis={"rangemode": "tozero"}
    )
