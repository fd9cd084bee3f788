"""Work that takes too long for a request. Each job is a file, so any process can show how far it is."""

from contextlib import suppress
from datetime import datetime, timedelta
from pathlib import Path
from typing import Literal
from uuid import UUID, uuid4

from filelock import BaseFileLock, FileLock
from pydantic import BaseModel, Field, ValidationError

from day28.storage.files import replace_atomically
from day28.storage.sites import Site
from day28.storage.workspace import Workspace

Task = Literal["load", "update", "train", "rollback", "pin", "unpin"]
Tone = Literal["good", "attention", "problem"]

_LULL, _TOO_NEAR = timedelta(seconds=20), timedelta(seconds=2)


class Job(BaseModel):
    """`subject` is an upload's token or a model's version.

    `outcome` says what came of it and `tone` what kind of news that is. `loads` are those that it stored.
    """

    id: UUID = Field(default_factory=uuid4)
    site: str
    site_id: int
    task: Task
    subject: str = ""
    by: str
    asked_at: datetime
    starts_at: datetime
    state: Literal["waiting", "running", "done", "failed"] = "waiting"
    steps: list[str] = []
    outcome: list[str] = []
    tone: Tone = "good"
    loads: list[int] = []
    ended_at: datetime | None = None

    @property
    def unfinished(self) -> bool:
        return self.state in ("waiting", "running")

    @property
    def follows_entries(self) -> bool:
        """Whether it waits for a lull. Such a job speaks only of a new model or a failure."""
        return self.starts_at > self.asked_at


def ask_for(
    workspace: Workspace,
    site: Site,
    task: Task,
    now: datetime,
    by: str,
    subject: str = "",
    pause: bool = False,
) -> Job:
    """Queue a job, unless the same one is waiting. Earlier successes and tries are then old news.

    With `pause` it waits for a lull, so that a run of entries is not held up by a training after each.
    """
    job = Job(site=site.name, site_id=site.id, task=task, subject=subject, by=by, asked_at=now, starts_at=now)
    job.starts_at += _LULL if pause else timedelta()
    for earlier in list_jobs(workspace, site):
        if earlier.state == "done" or (earlier.state, earlier.task) == ("failed", task):
            dismiss(workspace, site, earlier.id)
        elif (earlier.state, earlier.task, earlier.subject) == ("waiting", task, subject):
            # Once it may start, only the worker writes to it.
            if earlier.starts_at < now + _TOO_NEAR:
                return earlier
            job.id = earlier.id
    save_job(workspace, job)
    return job


def list_jobs(workspace: Workspace, site: Site | None = None) -> list[Job]:
    """A site's jobs or everyone's, oldest first."""
    jobs = []
    for path in (workspace.root / "jobs").glob(f"{site.id if site else '[0-9]*'}-*.json"):
        # It may have been dismissed since the folder was listed.
        with suppress(FileNotFoundError, ValidationError):
            jobs.append(Job.model_validate_json(path.read_bytes()))
    return sorted(jobs, key=lambda job: job.asked_at)


def save_job(workspace: Workspace, job: Job) -> None:
    with replace_atomically(_file(workspace, job)) as draft:
        draft.write_text(job.model_dump_json(), encoding="utf-8")


def dismiss(workspace: Workspace, site: Site, job_id: UUID) -> None:
    """Stop showing a job that has ended."""
    for job in list_jobs(workspace, site):
        if job.id == job_id and not job.unfinished:
            _file(workspace, job).unlink(missing_ok=True)


def worker_lock(workspace: Workspace) -> BaseFileLock:
    """Held by the one process that does a workspace's jobs, for as long as it lives."""
    return FileLock(workspace.folder("jobs") / "worker.lock")


def _file(workspace: Workspace, job: Job) -> Path:
    return workspace.folder("jobs") / f"{job.site_id}-{job.id.hex}.json"
