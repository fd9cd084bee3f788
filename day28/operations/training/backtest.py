"""A backtest over a site's whole history, with its report."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import pandas as pd

from day28.domain.errors import InputError, NotEnoughDataError
from day28.domain.progress import Progress, silent
from day28.evaluation import folds
from day28.evaluation.backtest import RIVALS, Learner, backtest, scores
from day28.models.kinds import regressor_for
from day28.operations.training.evidence import announced
from day28.operations.training.recipes import Recipe, learning_table, recipes, without_transfer
from day28.presentation.figures import plots
from day28.presentation.html import write_report
from day28.storage.shared_files import publish
from day28.storage.sites import Site
from day28.storage.workspace import Workspace

_PLOTTED_POINTS = 3000


@dataclass(frozen=True)
class Backtest:
    """Scores overall, by stage (concrete: by age) and, where the site has them, by type and by month."""

    tables: dict[str, pd.DataFrame]
    report: Path


def backtest_site(
    workspace: Workspace, site: Site, methods: Sequence[str], refit_days: int, progress: Progress = silent
) -> Backtest:
    known = {recipe.name: recipe for recipe in recipes(workspace, site)}
    for method in set(methods) - known.keys():
        raise InputError(f"{method!r} is no method for site {site.name}; choose from {', '.join(known)}")
    chosen = [known[method] for method in methods]
    table = folds.in_time_order(learning_table(workspace, site))
    if table.empty:
        splits = []
    elif site.kind == "cement":
        origins = folds.calendar_origins(table, refit_days)
        splits = list(folds.forward_folds(table, origins, regressor_for("cement").MIN_RESULTS))
    else:
        splits = list(folds.held_out_mixes(table))
        chosen.append(without_transfer(site))
    if not splits:
        raise NotEnoughDataError(f"site {site.name} has too few results to hold any back; load more history")

    learners = {recipe.name: _learner(recipe) for recipe in chosen}
    outcomes = backtest(site.kind, announced(splits, progress), learners | RIVALS[site.kind])
    outcomes["month"] = pd.to_datetime(outcomes["date"]).dt.strftime("%Y-%m")
    groupings = {"stage" if site.kind == "cement" else "age": "day", "type": "type", "month": "month"}
    tables = {"overall": scores(outcomes).sort_values("rmse_mpa")} | {
        name: scores(outcomes, [column])
        for name, column in groupings.items()
        if outcomes[column].notna().any()
    }
    report = write_report(
        workspace.folder("reports", site.name) / "backtest.html",
        "backtest.html",
        site=site,
        tables=tables,
        method=methods[0],
        refit_days=refit_days,
        plots=_plots(site, outcomes[outcomes["method"] == methods[0]], tables),
    )
    publish(workspace, report)
    return Backtest(tables, report)


def _learner(recipe: Recipe) -> Learner:
    return lambda inputs, strength: recipe.unfitted().fit(inputs, strength)


def _plots(site: Site, own: pd.DataFrame, tables: dict[str, pd.DataFrame]) -> dict[str, list[plots.Figure]]:
    if site.kind == "cement":
        own = own.sort_values("day", kind="stable").drop_duplicates("unit", keep="last")
    own = own.sample(min(len(own), _PLOTTED_POINTS), random_state=0)
    by_day = tables["stage" if site.kind == "cement" else "age"]
    across = "Days since sampling" if site.kind == "cement" else "Age, days"
    sections = {
        "Error and agreement": [
            plots.by_method(by_day, "day", "rmse_mpa", across, "Error (RMSE), MPa"),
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
