"""Retrains many sites side by side. One site's failure does not stop the others."""

from collections.abc import Sequence
from contextvars import ContextVar
from dataclasses import dataclass
from datetime import UTC, datetime
from queue import SimpleQueue
from typing import Any, Literal

from prefect import flow, task
from prefect.cache_policies import NO_CACHE

from day28.domain.errors import InputError, NotEnoughDataError, WorkspaceError, cause_of
from day28.domain.messages import Message
from day28.domain.progress import Progress, silent
from day28.flows.workers import task_runner
from day28.storage.environment import own_workspace
from day28.storage.sites import Site, find_site, get_site
from day28.storage.workspace import Workspace

# Prefect sends a flow's parameters and closure along with every task, and sites' settings hold secrets.
_running: ContextVar[tuple[Sequence[Site], Progress]] = ContextVar("retraining")


@dataclass(frozen=True)
class Retrained:
    """`outcome` is trained, unchanged, waiting (for results) or failed."""

    site: str
    outcome: str
    model: str | None = None
    reason: Message | Literal[""] = ""

    def line(self) -> Message:
        state = self.reason or Message("running.serves", model=self.model)
        return Message("running.retrained", site=self.site, outcome=self.outcome, state=state)


def retrain_sites(
    workspace: Workspace, sites: Sequence[Site], force: bool, workers: int | None, progress: Progress = silent
) -> list[Retrained]:
    settings = workspace.settings
    if settings.dask_address not in ("", "local") and not settings.shares_stores:
        raise InputError("running.dask_needs_stores")

    token = _running.set((sites, progress))
    try:
        return flow(_fan_out, name="day28-retrain-sites", task_runner=task_runner(workspace, workers))(force)
    finally:
        _running.reset(token)


def _fan_out(force: bool) -> list[Retrained]:
    sites, progress = _running.get()
    finished, outcomes = SimpleQueue[tuple[Site, Any]](), {}
    for site in sites:
        future = retrain_site.submit(site.name, site.created_at, force)
        future.add_done_callback(lambda _, site=site, future=future: finished.put((site, future)))
    for _ in sites:
        site, future = finished.get()
        outcomes[site.id] = _outcome(site, future)
        progress(outcomes[site.id].line())
    return [outcomes[site.id] for site in sites]


@task(task_run_name="{name}", cache_policy=NO_CACHE)
def retrain_site(name: str, created_at: datetime, force: bool) -> Retrained:
    """On the worker's own settings, so that no password travels with the task."""
    from day28.operations.locks import site_lock
    from day28.operations.running.loop import Steps, follow_results
    from day28.services.alarms import notifying, sound_alarms, sound_first_alarms
    from day28.storage import registry

    workspace = own_workspace()
    site = find_site(workspace, name)
    if site is None or site.created_at != created_at:
        raise WorkspaceError("running.other_database")

    def newest() -> registry.ModelVersion | None:
        with workspace.read() as connection:
            return registry.newest(connection, site, target=site.target)

    with site_lock(workspace, name):
        now, before = datetime.now(UTC), newest()
        with notifying(workspace, name, "retraining", now, silent):
            steps = Steps(first_alarms=sound_first_alarms, alarms=sound_alarms, retrain_days=0)
            follow_results(workspace, name, now, "", silent, steps, retrain=force)
        outcome = "unchanged" if newest() == before else "trained"
        return Retrained(name, outcome, get_site(workspace, name).champion)


def _outcome(site: Site, future: Any) -> Retrained:
    try:
        return future.result()
    except Exception as error:
        outcome = "waiting" if isinstance(error, NotEnoughDataError) else "failed"
        return Retrained(site.name, outcome, site.champion, cause_of(error))
