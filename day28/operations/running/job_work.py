"""Doing the queued jobs, and telling of each in sentences for a page."""

import logging
from collections.abc import Callable
from datetime import datetime
from uuid import UUID

from day28.domain.errors import Day28Error, NotEnoughDataError
from day28.domain.wording import counted
from day28.operations.data.ingest import IngestReport
from day28.operations.data.uploads import load_upload
from day28.operations.forecasting.today import site_today
from day28.operations.locks import site_lock
from day28.operations.monitoring.alerts import list_alerts
from day28.operations.running.jobs import Job, list_jobs, save_job
from day28.operations.running.loop import keep_up
from day28.operations.training import versions
from day28.operations.training.train import train
from day28.storage.sites import get_site, site_time
from day28.storage.workspace import Workspace

Clock = Callable[[], datetime]


def work_off(workspace: Workspace, clock: Clock) -> bool:
    """Do the jobs whose time has come. Call it under `worker_lock`. Returns whether there were any."""
    worked = False
    while job := next(
        (job for job in list_jobs(workspace) if job.unfinished and job.starts_at <= clock()), None
    ):
        worked = True
        try:
            if job.state == "running":
                raise Day28Error(
                    "the work was cut off when day28 stopped; what was stored is safe, so ask again"
                )
            job.state = "running"
            save_job(workspace, job)
            # The clock is read under the lock, so that all that was stored meanwhile is known.
            with site_lock(workspace, job.site):
                _do(workspace, job, clock)
            job.state = "done"
        except Day28Error as error:
            job.state, job.outcome = "failed", [*job.outcome, str(error)]
        except Exception:
            logging.exception("the job %s of %s failed", job.task, job.site)
            fault = "day28 met a fault of its own; logs/service.log in the workspace has the details"
            job.state, job.outcome = "failed", [*job.outcome, fault]
        job.ended_at = clock()
        save_job(workspace, job)
    return worked


def _do(workspace: Workspace, job: Job, clock: Clock) -> None:
    def progress(step: str) -> None:
        job.steps.append(step.strip())
        save_job(workspace, job)

    if job.task in ("rollback", "pin"):
        progress("Changing the model, and forecasting the open samples with it")
        change = versions.rollback if job.task == "rollback" else versions.pin
        decision = change(workspace, job.site, clock(), job.by, job.subject or None)
        job.outcome.append(f"Model {decision.version} is in use, and stays so until you release it.")
        return
    before, began = get_site(workspace, job.site), clock()
    if job.task == "load":
        progress("Checking and storing the results")
        report = load_upload(workspace, before, UUID(job.subject), clock(), job.by)
        job.outcome, job.loads = _stored(report), report.loads
        if report.quarantined or report.flagged or report.questions:
            job.tone = "attention"
    elif job.task == "train":
        progress("Training")
        train(workspace, job.site, clock(), job.by, progress)
    elif job.task == "unpin":
        versions.unpin(workspace, job.site, clock(), job.by)
    try:
        keep_up(workspace, job.site, clock(), job.by, progress)
    except NotEnoughDataError as error:
        if not job.follows_entries:
            job.outcome.append(f"No model can be trained yet: {error}")
            job.tone = "attention"
    else:
        champion = get_site(workspace, job.site).champion
        if champion != before.champion or job.task == "train":
            job.outcome.append(
                f"Model {champion} {'stays' if champion == before.champion else 'is now'} in use."
            )
        if not job.follows_entries:
            job.outcome.append("The forecasts are up to date.")
    if job.outcome:
        _add_bad_news(workspace, job, began)


def _add_bad_news(workspace: Workspace, job: Job, began: datetime) -> None:
    site = get_site(workspace, job.site)
    raised = [alert for alert in list_alerts(workspace, site, open_only=True) if alert.raised_at >= began]
    at_risk = site_today(workspace, site, site_time(site, began).date()).at_risk
    if raised:
        job.outcome.append(f"Today shows {counted(len(raised), 'new alert')}.")
    if at_risk:
        job.outcome.append(f"{counted(at_risk, 'open sample is', 'open samples are')} at risk.")
    if raised or at_risk:
        job.tone = "problem"


def _stored(report: IngestReport) -> list[str]:
    if not report.changed:
        return ["Nothing in the upload is new.", *report.notes]
    lines = [f"Stored: {report.news()}."]
    if report.quarantined:
        lines.append(f"{counted(report.quarantined, 'impossible value')} went into quarantine.")
    if report.flagged:
        lines.append(f"{counted(report.flagged, 'unusual value')} kept and flagged.")
    return lines + report.notes
