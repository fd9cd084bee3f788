"""A study from its plan to its report."""

import hashlib
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from importlib.metadata import version
from pathlib import Path
from typing import Literal

import pandas as pd
from filelock import FileLock, Timeout
from slugify import slugify

from day28.domain.errors import NotEnoughDataError, WorkspaceError
from day28.operations.data.export import as_csv
from day28.operations.training.recipes import data_hash
from day28.presentation.figures.studies import draw
from day28.presentation.html import write_report
from day28.presentation.reports import study_tables as presentation
from day28.storage.files import replace_atomically
from day28.storage.shared_files import publish
from day28.storage.workspace import Workspace
from day28.studies.fits import Fits
from day28.studies.plan import Experiment, Finding, Plan, Study


@dataclass(frozen=True)
class Outcome:
    """An experiment is `skipped` where the data cannot support it. `reason` says why it is not `done`."""

    experiment: Experiment
    status: Literal["done", "skipped", "failed"]
    reason: str = ""
    finding: Finding = field(default_factory=Finding)

    @property
    def tables(self) -> dict[str, pd.DataFrame]:
        """By file name, without its ending."""
        headline = {} if self.finding.headline is None else {"": self.finding.headline}
        return {
            slugify(f"{self.experiment.name} {caption}"): table
            for caption, table in (headline | dict(self.finding.tables)).items()
        }


@dataclass(frozen=True)
class StudyReport:
    outcomes: list[Outcome]
    page: Path
    tables: dict[str, Path]


def run_study(
    workspace: Workspace,
    study: Study,
    experiments: Sequence[Experiment],
    run_fits: Callable[[Fits], None],
    notes: Sequence[str] = (),
    page: str = "report",
) -> StudyReport:
    """`run_fits` is called only where some fit is still to do."""
    plans: dict[str, Plan] = {}
    outcomes = {}
    for experiment in experiments:
        try:
            plans[experiment.name] = experiment.plan(study)
        except NotEnoughDataError as error:
            outcomes[experiment.name] = Outcome(experiment, "skipped", str(error))
    if not plans:
        raise NotEnoughDataError(f"no experiment can run: {outcomes[experiments[0].name].reason}")

    place = ("studies", folder_name(study))
    jobs = [job for plan in plans.values() for group in plan.jobs for job in group]
    fits = Fits(workspace.folder(*place, "fits"), jobs)
    try:
        with FileLock(workspace.folder("locks") / f"{place[1]}.study.lock", blocking=False):
            if fits.waiting:
                run_fits(fits)
    except Timeout:
        raise WorkspaceError("this very study is running already; wait for it to finish") from None

    ordered = [outcomes.get(each.name) or _concluded(each, plans[each.name], fits) for each in experiments]
    tables = {name: table for outcome in ordered for name, table in outcome.tables.items()}
    tables[page.replace("report", "claims", 1)] = claims_table(ordered)
    paths = {name: workspace.folder(*place, "tables") / f"{name}.csv" for name in tables}
    for name, table in tables.items():
        with replace_atomically(paths[name]) as draft:
            draft.write_bytes(as_csv(table.reset_index(drop=True)).encode("utf-8-sig"))
    written = write_report(
        workspace.folder(*place) / f"{page}.html",
        "study.html",
        study=study,
        outcomes=ordered,
        notes=notes,
        draw=lambda chart: draw(chart, study.kind),
        shown=lambda table: presentation.shown_table(table, study.kind),
    )
    for path in (*paths.values(), written):
        publish(workspace, path)
    return StudyReport(ordered, written, paths)


def folder_name(study: Study) -> str:
    """Differs with all that decides the results: the data, the seed, the budget and day28's version."""
    tables = [study.table, study.source, study.external, *study.plants.values()]
    hashes = [None if table is None else data_hash(table) for table in tables]
    identity = repr([hashes, study.name, list(study.plants), study.seed, study.budget, version("day28")])
    digest = hashlib.sha256(identity.encode()).hexdigest()[:8]
    return slugify(f"{study.kind} {study.name[:40]} {study.budget.name} {digest}")


def claims_table(outcomes: Sequence[Outcome]) -> pd.DataFrame:
    rows = [
        (outcome.experiment.name, claim.statement, claim.published, protocol, verdict.word, verdict.evidence)
        for outcome in outcomes
        for claim in outcome.finding.claims
        for protocol, verdict in claim.verdicts.items()
    ]
    return pd.DataFrame(rows, columns=["experiment", "claim", "published", "protocol", "verdict", "evidence"])


def _concluded(experiment: Experiment, plan: Plan, fits: Fits) -> Outcome:
    try:
        results = [pd.concat(map(fits.result, group), ignore_index=True) for group in plan.jobs]
        return Outcome(experiment, "done", finding=plan.conclude(*results))
    except NotEnoughDataError as error:
        return Outcome(experiment, "skipped", str(error))
    except Exception as error:  # The other experiments are still reported, and the command fails.
        return Outcome(experiment, "failed", f"{type(error).__name__}: {error}")
