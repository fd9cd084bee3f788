"""A first model for a new site, from other sites' results, with what to expect of it."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from datetime import datetime
from typing import Any

import pandas as pd

from day28.domain.columns import Kind
from day28.domain.errors import InputError
from day28.domain.messages import Message
from day28.domain.progress import Progress, silent
from day28.evaluation.backtest import Learner, backtest, scores
from day28.evaluation.folds import in_time_order
from day28.models.kinds import KINDS
from day28.operations.data.ingest import recording
from day28.operations.forecasting.forecast import issue_forecasts
from day28.operations.kinds.adapting import ADAPTING
from day28.operations.locks import site_lock
from day28.operations.records import as_records
from day28.operations.sites.settings import check_settings
from day28.operations.training.recipes import ADAPTED, learning_table
from day28.operations.training.train import train
from day28.storage.sites import Site, check_name, get_site
from day28.storage.workspace import Workspace

ALONE = "own results alone"


@dataclass(frozen=True)
class Adaptation:
    """Both tables hold scores by `plant`; the curve's also by `own_results`, which for concrete are mixes."""

    site: str
    kind: Kind
    sources: list[str]
    model: str
    reason: Message
    leave_one_plant_out: list[dict[str, Any]]
    learning_curve: list[dict[str, Any]]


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
        raise InputError("adapting.no_source")
    kind, names = sources[0].kind, [source.name for source in sources]
    changes = {**settings, "sources": ",".join(names)}
    check_settings(workspace, site_name, kind, changes)
    learned = {source.name: ADAPTING[kind].as_source(workspace, source) for source in sources}

    with site_lock(workspace, site_name):
        with recording(workspace, site_name, kind, now, changes, by) as recorder:
            site = recorder.site
        progress(Message("adapting.training"))
        training = train(workspace, site.name, now, by, progress)
        issue_forecasts(workspace, site.name, now)

    parts = []
    for plant in [*sources, site]:
        progress(Message("adapting.as_new", site=plant.name))
        others = [source for name, source in learned.items() if name != plant.name]
        table = in_time_order(learning_table(workspace, plant))
        parts += _curve(plant, table, ADAPTING[kind].unseen(others, table))
    curve = pd.concat(parts) if parts else pd.DataFrame(columns=["plant", "own_results", "method"])
    left_out = as_records(curve[curve["own_results"] == 0].drop(columns="own_results"))
    promoted = (each.reason for each in training.decisions if each.action == "promoted")
    reason = next(promoted, Message("adapting.pinned"))
    return Adaptation(site.name, kind, names, training.champion, reason, left_out, as_records(curve))


def _curve(plant: Site, table: pd.DataFrame, others: list[Any]) -> list[pd.DataFrame]:
    adapting, parts = ADAPTING[plant.kind], []
    for size, folds in adapting.curve(plant, table):
        learners: dict[str, Learner] = {}
        if others:
            learners[ADAPTED] = KINDS[plant.kind].regressor(source=others).fit
        if alone := adapting.alone(size):
            learners[ALONE] = alone
        if learners:
            scored = scores(backtest(plant.target, folds, learners)).round(3)
            parts.append(scored.assign(plant=plant.name, own_results=size))
    return parts
