"""Alerts for conditions that hold for a while: raised when one is first found, and ended when it is gone."""

from collections.abc import Iterable
from dataclasses import dataclass
from datetime import date, datetime, timedelta

from day28.domain.errors import Day28Error
from day28.domain.messages import Message, verbatim
from day28.domain.targets import Target
from day28.storage import alerts
from day28.storage.alerts import Alert, AlertKind, State
from day28.storage.sites import Site, site_time
from day28.storage.workspace import Workspace

OVER = Message("alerts.over")
_RELAPSE = timedelta(days=14)


@dataclass(frozen=True)
class Finding:
    """`subject` tells it from others of its kind. One that is no `news` only keeps its alert going."""

    subject: str
    column: str
    product: str | None
    since: date
    sentence: Message
    action: Message | None
    news: bool = True
    state: State = "ongoing"


def cause_of(error: Exception) -> Message:
    return error.message if isinstance(error, Day28Error) else verbatim(repr(error))


def failure(site: Site, target: Target, sentence: Message, now: datetime) -> Finding:
    """Work on one target has failed, and the run went on without it."""
    return Finding(target.key, target.column, None, site_time(site, now).date(), sentence, None)


def record_findings(
    workspace: Workspace, site: Site, kind: AlertKind, findings: Iterable[Finding], now: datetime
) -> None:
    """`findings` are all of this kind that hold now."""
    with workspace.read() as connection:
        known, facts = alerts.read(connection, site, kind), alerts.facts(connection, site, kind)
    latest = {facts[alert.id]["subject"]: alert for alert in reversed(known)}

    def goes_on(alert: Alert, finding: Finding) -> bool:
        ended = facts[alert.id].get("ended_at")
        lull = ended and alert.open and now - datetime.fromisoformat(ended) <= _RELAPSE
        return alert.state == "ongoing" or bool(lull and finding.news)

    changes = alerts.Changes()
    for finding in findings:
        told = {"sentence": finding.sentence, "action": finding.action, "state": finding.state}
        alert = latest.pop(finding.subject, None)
        if alert and goes_on(alert, finding):
            changes.update(alert, **told)
        elif finding.news:
            about = {"column": finding.column, "product": finding.product, "since": finding.since}
            changes.add(kind, now, **told, **about, facts={"subject": finding.subject})
    for subject, alert in latest.items():
        if alert.state == "ongoing":
            ended = {"subject": subject, "ended_at": now.isoformat()}
            changes.update(alert, state="ended", action=OVER, facts=ended)
    changes.store(workspace, site)
