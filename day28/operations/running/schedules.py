"""A site's scheduled jobs, and which of them are owed. The site's setting JOB_cron says when one runs."""

from datetime import datetime
from functools import cache

from day28.domain.cron import is_runnable, next_time
from day28.domain.settings import SiteSettings
from day28.storage import unattended
from day28.storage.sites import Site
from day28.storage.workspace import Workspace

_SUFFIX = "_cron"
_runs = cache(is_runnable)


def cron_of(site: Site, job: str) -> str | None:
    """None for a job that is off. The default stands in for a stored expression that Prefect refuses."""
    setting = job + _SUFFIX
    cron: str | None = getattr(site.settings, setting)
    return SiteSettings.model_fields[setting].default if cron and not _runs(cron) else cron


def refused_crons(site: Site) -> dict[str, str]:
    """The settings that an earlier release took, and Prefect does not."""
    return {name: cron for name, cron in site.settings if name.endswith(_SUFFIX) and cron and not _runs(cron)}


def was_missed(workspace: Workspace, site: Site, job: str, now: datetime) -> bool:
    """Whether the job has fallen due, once or many times, since it last ran."""
    if not (cron := cron_of(site, job)):
        return False
    since = _last_run(workspace, site, job) or site.created_at
    # A time in the future comes from a wrong clock, and says nothing of what has been done.
    return since > now or next_time(cron, since.astimezone(site.zone)) <= now


def is_covered(workspace: Workspace, site: Site, job: str, due_at: datetime, now: datetime) -> bool:
    """Whether the job has run since `due_at`, so that a backlog of missed runs does the work once."""
    last = _last_run(workspace, site, job)
    return last is not None and due_at <= last <= now


def note_run(workspace: Workspace, site: Site, job: str, started_at: datetime) -> None:
    with workspace.write() as connection:
        unattended.note_run(connection, site, job, started_at)


def _last_run(workspace: Workspace, site: Site, job: str) -> datetime | None:
    with workspace.read() as connection:
        return unattended.last_run(connection, site, job)
