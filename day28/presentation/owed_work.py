"""What the dashboard says after a change, and of the work that follows it."""

from dataclasses import dataclass
from datetime import datetime
from typing import NamedTuple

from day28.domain.messages import Message
from day28.operations.data.ingest_report import IngestReport
from day28.operations.running.owed import is_due
from day28.storage.owed_work import Tone, Work


class Confirmation(NamedTuple):
    """News that is neither good nor bad has no `tone`."""

    words: Message
    tone: Tone | None = "good"


CONFIRMATIONS = {
    "saved": Confirmation(Message("changes.saved")),
    "settings": Confirmation(Message("changes.settings_saved")),
    "unchanged": Confirmation(Message("changes.unchanged"), None),
    "acknowledged": Confirmation(Message("changes.acknowledged"), None),
    "created": Confirmation(Message("changes.site_created")),
}


@dataclass(frozen=True)
class ShownWork:
    id: int
    unfinished: bool
    failed: bool
    title: Message | None
    step: Message | None
    outcome: list[Message]
    tone: Tone
    loads: list[int]


def shown_work(work: Work, now: datetime) -> ShownWork:
    title = step = None
    if failed := work.state == "failed":
        title = Message("running.title_failed", task=work.task)
    elif work.unfinished:
        title = Message("running.title", task=work.task)
        starting = work.state == "running" or is_due([work], now)
        step = work.step or Message("running.waiting" if starting else "running.waiting_for_lull")
    tone = "problem" if failed else work.tone
    return ShownWork(work.id, work.unfinished, failed, title, step, work.outcome, tone, work.loads)


def upload_outcome(report: IngestReport) -> tuple[list[Message], Tone]:
    if not report.changed:
        return [Message("changes.nothing_uploaded"), *report.notes], "good"
    outcome = [Message("changes.upload_stored", news=report.news())]
    if report.quarantined:
        outcome.append(Message("changes.upload_quarantined", count=report.quarantined))
    if report.flagged:
        outcome.append(Message("changes.upload_flagged", count=report.flagged))
    doubtful = report.quarantined or report.flagged or report.questions
    return [*outcome, *report.notes], "attention" if doubtful else "good"
