"""The first release kept the dashboard's jobs as files. Those that it left unfinished become rows."""

from contextlib import suppress
from datetime import datetime
from uuid import UUID

from pydantic import BaseModel, ValidationError

from day28.domain.errors import NotFoundError
from day28.domain.messages import Message
from day28.operations.data.uploads import get_upload
from day28.storage import owed_work
from day28.storage.owed_work import Work
from day28.storage.sites import Site, find_site
from day28.storage.workspace import Workspace


class _Job(BaseModel):
    site: str
    task: str
    subject: str
    by: str
    asked_at: datetime
    state: str


def adopt_old_jobs(workspace: Workspace) -> None:
    """An upload or a model decision is not made late, over newer ones: a note stays until it is dismissed."""
    for path in sorted((workspace.root / "jobs").glob("*.json")):
        with workspace.lock(".old-jobs"), suppress(FileNotFoundError, ValidationError):
            job = _Job.model_validate_json(path.read_bytes())
            if job.state != "done" and (site := find_site(workspace, job.site)):
                rows = _as_rows(workspace, site, job)
                with workspace.write() as connection:
                    for work in rows:
                        owed_work.add(connection, work)
            path.unlink()


def _as_rows(workspace: Workspace, site: Site, job: _Job) -> list[Work]:
    rows = [Work(site.id, job.asked_at, job.by, "train" if job.task == "train" else "load")]
    note = None
    if job.task == "load":
        note = _unloaded(workspace, site, job)
    elif job.task in ("rollback", "pin", "unpin"):
        note = Message("running.old_decision", by=job.by, day=job.asked_at.date())
    if note:
        told = {"state": "done", "followed": True, "outcome": [note], "tone": "problem"}
        rows.append(Work(site.id, job.asked_at, job.by, **told))  # type: ignore[arg-type]
    return rows


def _unloaded(workspace: Workspace, site: Site, job: _Job) -> Message:
    day = job.asked_at.date()
    try:
        names = get_upload(workspace, site, UUID(job.subject)).names
    except NotFoundError:
        return Message("running.old_upload_unknown", by=job.by, day=day)
    return Message("running.old_upload", files=names, by=job.by, day=day)
