"""A study's fits as Prefect tasks."""

from collections.abc import Callable
from contextvars import ContextVar

import pandas as pd
from prefect import flow, task
from prefect.cache_policies import NO_CACHE

from day28.domain.progress import Progress
from day28.flows.workers import task_runner
from day28.storage.workspace import Workspace
from day28.studies.fits import Fits

# Prefect sends the flow, with its parameters and its closure, along with every task: here all jobs' data.
_running: ContextVar[tuple[Fits, Progress]] = ContextVar("study")


def run_fits(workspace: Workspace, fits: Fits, workers: int | None, progress: Progress) -> None:
    token = _running.set((fits, progress))
    try:
        flow(_study, name="day28-study", task_runner=task_runner(workspace, workers))()
    finally:
        _running.reset(token)


def _study() -> None:
    fits, progress = _running.get()
    fits.run(task(_fit, name="fit", task_run_name="{name}", cache_policy=NO_CACHE).submit, progress)


def _fit(name: str, work: Callable[[], pd.DataFrame]) -> pd.DataFrame:
    return work()
