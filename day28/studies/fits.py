"""Runs a study's jobs in order of need, and keeps each result so that an interrupted study resumes."""

import hashlib
from collections.abc import Callable, Iterable
from functools import partial
from graphlib import TopologicalSorter
from pathlib import Path
from queue import SimpleQueue
from typing import Any, Protocol

import pandas as pd

from day28.domain.messages import Message
from day28.domain.progress import Progress
from day28.storage.files import replace_atomically
from day28.studies.catalogue import with_needs
from day28.studies.plan import Job

_PROGRESS_LINES = 50


class Future(Protocol):
    def result(self) -> Any: ...

    def add_done_callback(self, fn: Callable[[Any], None], /) -> None: ...


Submit = Callable[[str, Callable[[], pd.DataFrame]], Future]
"""Starts a named piece of work. The work carries its data and returns its result, so it can run anywhere."""


class Fits:
    """The jobs of one study. `failures` has the error of each that failed, or that needed one which did."""

    def __init__(self, folder: Path, jobs: Iterable[Job]) -> None:
        self._folder, self.jobs = folder, with_needs(jobs)
        self.failures: dict[str, Exception] = {}

    @property
    def waiting(self) -> list[Job]:
        return [job for job in self.jobs.values() if not self._path(job).exists()]

    def result(self, job: Job) -> pd.DataFrame:
        if job.name in self.failures:
            raise self.failures[job.name]
        return pd.read_parquet(self._path(job))

    def run(self, submit: Submit, progress: Progress) -> None:
        waiting = {job.name: job for job in self.waiting}
        order = TopologicalSorter(
            {name: [need.name for need in job.needs if need.name in waiting] for name, job in waiting.items()}
        )
        order.prepare()
        total, finished = len(self.jobs), SimpleQueue[tuple[Job, Future | None]]()
        if len(waiting) < total:
            progress(Message("studies.resuming", done=total - len(waiting), total=total))
        for count in range(total - len(waiting) + 1, total + 1):
            for job in (waiting[name] for name in order.get_ready()):
                self._start(job, submit, finished)
            job, future = finished.get()
            if future:
                self._keep(job, future)
            order.done(job.name)
            if count == total or count % -(-total // _PROGRESS_LINES) == 0:
                progress(Message("studies.fit_done", done=count, total=total, job=job.name))

    def _start(self, job: Job, submit: Submit, finished: "SimpleQueue[tuple[Job, Future | None]]") -> None:
        if failed := [need.name for need in job.needs if need.name in self.failures]:
            self.failures[job.name] = self.failures[failed[0]]
            return finished.put((job, None))
        future = submit(job.name, partial(job.run, *map(self.result, job.needs)))
        return future.add_done_callback(lambda _: finished.put((job, future)))

    def _keep(self, job: Job, future: Future) -> None:
        try:
            result = future.result()
        except Exception as error:  # One failed fit must not cost the other experiments.
            self.failures[job.name] = error
        else:
            with replace_atomically(self._path(job)) as draft:
                result.to_parquet(draft, index=False)

    def _path(self, job: Job) -> Path:
        return self._folder / f"{hashlib.sha256(job.name.encode()).hexdigest()[:20]}.parquet"
