"""The report behind `day28 backtest`."""

from pathlib import Path

import pandas as pd

from day28.domain.production import Practice
from day28.evaluation.backtest import scores
from day28.evaluation.kinds import EVALUATION
from day28.operations.sites.pour_inputs import site_practice
from day28.presentation.figures import plots
from day28.presentation.html import write_report
from day28.presentation.kinds import KINDS
from day28.storage.shared_files import publish
from day28.storage.sites import Site
from day28.storage.workspace import Workspace

_PLOTTED_POINTS = 3000


def score_tables(practice: Practice, outcomes: pd.DataFrame) -> dict[str, pd.DataFrame]:
    """Overall, by stage (trial mixes: by age) and, where the site has them, by type and by month."""
    outcomes = outcomes.assign(month=pd.to_datetime(outcomes["date"]).dt.strftime("%Y-%m"))
    groupings = {KINDS[practice].testing.by_day: "day", "type": "type", "month": "month"}
    return {"overall": scores(outcomes).sort_values("rmse_mpa")} | {
        name: scores(outcomes, [column])
        for name, column in groupings.items()
        if outcomes[column].notna().any()
    }


def write_backtest_report(
    workspace: Workspace, site: Site, outcomes: pd.DataFrame, method: str, refit_days: int
) -> Path:
    practice = site_practice(workspace, site)
    tables, words = score_tables(practice, outcomes), KINDS[practice].testing
    report = write_report(
        workspace.folder("reports", site.name) / "backtest.html",
        "backtest.html",
        site=site,
        practice=practice,
        tables=tables,
        headings={words.by_day: words.day_heading, "type": "Type", "month": "Month"},
        method=method,
        refits=words.refits.format(days=refit_days),
        plots=_plots(practice, outcomes[outcomes["method"] == method], tables),
    )
    return publish(workspace, report)


def _plots(
    practice: Practice, own: pd.DataFrame, tables: dict[str, pd.DataFrame]
) -> dict[str, list[plots.Figure]]:
    shown, own = KINDS[practice], EVALUATION[practice].last_forecasts(own)
    own = own.sample(min(len(own), _PLOTTED_POINTS), random_state=0)
    sections = {
        "Error and agreement": [
            plots.by_method(
                tables[shown.testing.by_day], "day", "rmse_mpa", shown.day_axis, "Error (RMSE), MPa"
            ),
            plots.agreement(own["measured"].tolist(), own["forecast"].tolist()),
        ]
    }
    if "month" in tables:
        share = {"yaxis": {"tickformat": ".0%"}}
        sections["Over time"] = [
            plots.by_method(tables["month"], "month", "rmse_mpa", "", "Error (RMSE), MPa"),
            plots.by_method(tables["month"], "month", "coverage", "", "Inside the 90% interval", **share),
        ]
    return sections
