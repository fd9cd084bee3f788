"""A study from its plan to its findings."""

import hashlib
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from importlib.metadata import version
from typing import Literal

import pandas as pd
from filelock import FileLock, Timeout
from slugify import slugify

from day28.domain.errors import Day28Error, NotEnoughDataError, WorkspaceError
from day28.domain.messages import Message, verbatim
from day28.evaluation.hashing import data_hash
from day28.storage.workspace import Workspace
from day28.studies.fits import Fits
from day28.studies.plan import Experiment, Finding, Plan, Study


@dataclass(frozen=True)
class Outcome:
    """An experiment is `skipped` where the data cannot support it. `reason` says why it is not `done`."""

    experiment: Experiment
    status: Literal["done", "skipped", "failed"]
    reason: Message | None = None
    finding: Finding = field(default_factory=Finding)


def run_study(
    workspace: Workspace,
    study: Study,
    experiments: Sequence[Experiment],
    run_fits: Callable[[Fits], None],
) -> list[Outcome]:
    """`run_fits` is called only where some fit is still to do."""
    plans: dict[str, Plan] = {}
    outcomes = {}
    for experiment in experiments:
        try:
            plans[experiment.name] = experiment.plan(study)
        except NotEnoughDataError as error:
            outcomes[experiment.name] = Outcome(experiment, "skipped", error.message)
    if not plans:
        raise NotEnoughDataError("studies.none_can_run", reason=outcomes[experiments[0].name].reason)

    place = ("studies", folder_name(study))
    jobs = [job for plan in plans.values() for group in plan.jobs for job in group]
    fits = Fits(workspace.folder(*place, "fits"), jobs)
    try:
        with FileLock(workspace.folder("locks") / f"{place[1]}.study.lock", blocking=False):
            if fits.waiting:
                run_fits(fits)
    except Timeout:
        raise WorkspaceError("studies.running") from None

    return [outcomes.get(each.name) or _concluded(each, plans[each.name], fits) for each in experiments]


def folder_name(study: Study) -> str:
    """Differs with all that decides the results: the data, the seed, the budget and day28's version."""
    tables = [study.table, study.source, study.external, *study.plants.values()]
    hashes = [None if table is None else data_hash(table) for table in tables]
    identity = repr([hashes, study.name, list(study.plants), study.seed, study.budget, version("day28")])
    digest = hashlib.sha256(identity.encode()).hexdigest()[:8]
    return slugify(f"{study.kind} {study.name[:40]} {study.budget.name} {digest}")


def _concluded(experiment: Experiment, plan: Plan, fits: Fits) -> Outcome:
    try:
        results = [pd.concat(map(fits.result, group), ignore_index=True) for group in plan.jobs]
        return Outcome(experiment, "done", finding=plan.conclude(*results))
    except NotEnoughDataError as error:
        return Outcome(experiment, "skipped", error.message)
    except Day28Error as error:
        return Outcome(experiment, "failed", error.message)
    except Exception as error:  # The other experiments are still reported, and the command fails.
        return Outcome(experiment, "failed", verbatim(f"{type(error).__name__}: {error}"))
