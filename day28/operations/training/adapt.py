"""A first model for a new site, from other sites' results, with what to expect of it."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from datetime import datetime
from pathlib import Path
from typing import Any

import pandas as pd

from day28.domain.columns import TARGET, Kind
from day28.domain.errors import InputError, NotEnoughDataError
from day28.domain.progress import Progress, silent
from day28.evaluation.adaptation import learning_folds
from day28.evaluation.backtest import Learner, backtest, scores
from day28.evaluation.folds import in_time_order
from day28.models.kinds import regressor_for
from day28.operations.data.ingest import recording
from day28.operations.forecasting.forecast import issue_forecasts
from day28.operations.locks import site_lock
from day28.operations.records import as_records
from day28.operations.sites.settings import check_settings
from day28.operations.training.recipes import ADAPTED, learning_table, plant_model, without_copies
from day28.operations.training.train import train
from day28.presentation.figures import plots
from day28.presentation.html import write_report
from day28.storage.shared_files import publish
from day28.storage.sites import Site, check_name, get_site
from day28.storage.workspace import Workspace

ALONE = "own results alone"
OWN_RESULTS: dict[Kind, str] = {"cement": "Own 28-day results", "concrete": "Own mixes"}


@dataclass(frozen=True)
class Adaptation:
    """Both tables hold scores by `plant`; the curve's also by `own_results`, which for concrete are mixes."""

    site: str
    kind: Kind
    sources: list[str]
    model: str
    reason: str
    leave_one_plant_out: list[dict[str, Any]]
    learning_curve: list[dict[str, Any]]
    report: Path


def adapt(
    workspace: Workspace,
    site_name: str,
    source_names: Sequence[str],
    now: datetime,
    settings: Mapping[str, str],
    by: str = "",
    progress: Progress = silent,
) -> Adaptation:
    """Make the sources those of the site, which need not exist yet, and train it."""
    check_name(site_name)
    sources = list({site.id: site for site in (get_site(workspace, name) for name in source_names)}.values())
    if not sources:
        raise InputError("no source was given; name a site with --from")
    kind, names = sources[0].kind, [source.name for source in sources]
    changes = {**settings, "sources": ",".join(names)}
    check_settings(workspace, site_name, kind, changes)
    lessons = {source.name: _lesson(workspace, source) for source in sources}

    with site_lock(workspace, site_name):
        with recording(workspace, site_name, kind, now, changes, by) as recorder:
            site = recorder.site
        progress("Training")
        training = train(workspace, site.name, now, by, progress)
        issue_forecasts(workspace, site.name, now)

    parts = []
    for plant in [*sources, site]:
        progress(f"Treating {plant.name} as the new site")
        others = [lesson for name, lesson in lessons.items() if name != plant.name]
        table = in_time_order(learning_table(workspace, plant))
        parts += _curve(plant, table, without_copies(others, table) if kind == "concrete" else others)
    curve = pd.concat(parts) if parts else pd.DataFrame(columns=["plant", "own_results", "method"])
    left_out = as_records(curve[curve["own_results"] == 0].drop(columns="own_results"))
    reason = next((each.reason for each in training.decisions if each.action == "promoted"), "it is pinned")
    report = write_report(
        workspace.folder("reports", site.name) / "adapt.html",
        "adapt.html",
        site=site,
        sources=sources,
        model=training.champion,
        reason=reason,
        left_out=left_out,
        own_results=OWN_RESULTS[kind],
        curves={
            name: (_plot(kind, rows), as_records(rows)) for name, rows in curve.groupby("plant", sort=False)
        },
    )
    publish(workspace, report)
    return Adaptation(site.name, kind, names, training.champion, reason, left_out, as_records(curve), report)


def _lesson(workspace: Workspace, source: Site) -> Any:
    """The site in the form that its kind's estimator takes as a source."""
    if source.kind == "cement":
        return plant_model(workspace, source)
    table = learning_table(workspace, source)
    if not table[TARGET["concrete"]].count():
        raise NotEnoughDataError(f"site {source.name} has no strengths to learn from; name another source")
    return table


def _curve(plant: Site, table: pd.DataFrame, others: list[Any]) -> list[pd.DataFrame]:
    regressor = regressor_for(plant.kind)
    fewest, alone = (regressor.MIN_RESULTS, {}) if plant.kind == "cement" else (2, {"transfer": False})
    parts = []
    for size, folds in learning_folds(plant.kind, table):
        learners: dict[str, Learner] = {}
        if others:
            learners[ADAPTED] = lambda inputs, strength: regressor(source=others).fit(inputs, strength)
        if size >= fewest:
            learners[ALONE] = lambda inputs, strength: regressor(**alone).fit(inputs, strength)
        if learners:
            scored = scores(backtest(plant.kind, folds, learners)).round(3)
            parts.append(scored.assign(plant=plant.name, own_results=size))
    return parts


def _plot(kind: Kind, rows: pd.DataFrame) -> plots.Figure:
    axes = {"xaxis": {"type": "category"}, "yaxis": {"rangemode": "tozero"}, "showlegend": True}
    return plots.by_method(rows, "own_results", "rmse_mpa", OWN_RESULTS[kind], "Error (RMSE), MPa", **axes)
