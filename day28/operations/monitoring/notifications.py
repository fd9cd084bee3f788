"""What people are told, and that they are told once."""

from collections import defaultdict
from collections.abc import Mapping
from datetime import datetime, timedelta
from typing import Literal

from day28.domain.errors import InputError
from day28.domain.progress import Progress
from day28.operations.data.questions import open_questions
from day28.operations.forecasting.today import site_today
from day28.operations.locks import SiteLock, site_lock
from day28.operations.monitoring.alerts import alerts_to_tell
from day28.operations.monitoring.delivery import Message, channels, send
from day28.operations.monitoring.notices import risk_notices, unfamiliar_notices
from day28.operations.monitoring.quarantined import quarantine_notices
from day28.operations.sites.open_samples import is_late
from day28.storage import unattended
from day28.storage.alerts import Alert
from day28.storage.sites import Site, site_time
from day28.storage.workspace import Workspace

Topic = Literal["breach", "alert", "silence", "risk", "unfamiliar", "question", "quarantine", "failure"]
_SUBJECTS: dict[Topic, str] = {
    "breach": "results outside a limit",
    "alert": "a change was found",
    "silence": "results or forecasts are missing",
    "risk": "strength at risk",
    "unfamiliar": "unfamiliar samples",
    "question": "a question waits for an answer",
    "quarantine": "results are in quarantine",
    "failure": "something failed",
}
_RETRIED_FOR = timedelta(days=7)
_LINES_SHOWN = 30


def queue(workspace: Workspace, site: Site, topic: Topic, texts: Mapping[str, str], now: datetime) -> bool:
    """Put lines in the outbox, each under a key that is never sent twice. Returns whether any was new."""
    with workspace.read() as connection:
        behind = [
            channel
            for channel in channels(site)
            if texts and texts.keys() - unattended.queued_keys(connection, site, channel, topic)
        ]
    for channel in behind:
        with workspace.write() as connection:
            unattended.queue_notices(connection, site, channel, topic, texts, now)
    return bool(behind)


def notify(workspace: Workspace, site: Site, now: datetime, progress: Progress, retry: bool = True) -> None:
    """Queue what is new, and send it. Without `retry`, no channel is tried unless something is."""
    if channels(site):
        with _outbox(workspace, site):
            if _queue_alerts(workspace, site, now) | _queue_samples(workspace, site, now) or retry:
                send_waiting(workspace, site, now, progress)


def notify_alerts(workspace: Workspace, site: Site, now: datetime, progress: Progress) -> None:
    """All news but that of the open samples, where they are about to be forecast."""
    if channels(site):
        with _outbox(workspace, site):
            if _queue_alerts(workspace, site, now):
                send_waiting(workspace, site, now, progress)


def send_waiting(workspace: Workspace, site: Site, now: datetime, progress: Progress) -> None:
    """One message a channel and topic, the most urgent first. What cannot be delivered waits."""
    for channel in channels(site):
        with _outbox(workspace, site):
            with workspace.read() as connection:
                waiting = unattended.unsent_notices(connection, site, now - _RETRIED_FOR)
            try:
                for topic in _SUBJECTS:
                    if notices := [
                        each for each in waiting if (each.channel, each.topic) == (channel, topic)
                    ]:
                        send(site, _message(site, channel, topic, notices))
                        with workspace.write() as connection:
                            unattended.mark_sent(connection, [notice.id for notice in notices], now)
            except InputError as error:
                progress(f"{error}. It will be tried again.")


def bad_news(workspace: Workspace, site: Site, now: datetime) -> dict[str, str]:
    """For a terminal: the open alerts, breaches first, and the samples at risk, by their notices' keys."""
    raised = sorted(alerts_to_tell(workspace, site).items(), key=lambda pair: not pair[1].urgent)
    lines = {key: f"Alert {alert.id}: {alert.text}" for key, alert in raised}
    if site.champion:
        risks = risk_notices(site, site_today(workspace, site, site_time(site, now).date()).risky, ())
        lines |= {key: f"At risk: {line}" for key, line in risks.items()}
    return lines


def _outbox(workspace: Workspace, site: Site) -> SiteLock:
    """A lock of its own, so that sending never waits for a training."""
    return site_lock(workspace, f"{site.name}.outbox")


def _queue_alerts(workspace: Workspace, site: Site, now: datetime) -> bool:
    where = f"Answer it at /sites/{site.name}/quarantine in the dashboard, or with day28 questions."
    texts: dict[Topic, dict[str, str]] = defaultdict(dict)
    for key, alert in alerts_to_tell(workspace, site).items():
        texts[_topic(alert)][key] = alert.text
    texts["quarantine"] = quarantine_notices(workspace, site, now)
    texts["question"] = {str(each.id): f"{each.text} {where}" for each in open_questions(workspace, site)}
    return sum(queue(workspace, site, topic, lines, now) for topic, lines in texts.items()) > 0


def _queue_samples(workspace: Workspace, site: Site, now: datetime) -> bool:
    local = site_time(site, now)
    today = site_today(workspace, site, local.date())
    risky, new, far = (
        rows[~is_late(rows["date"], local)] for rows in (today.risky, today.new_products, today.far_outside)
    )
    with workspace.read() as connection:
        told = set.union(*(unattended.queued_keys(connection, site, each, "risk") for each in channels(site)))
    risks = queue(workspace, site, "risk", risk_notices(site, risky, told), now)
    return queue(workspace, site, "unfamiliar", unfamiliar_notices(site, new, far), now) or risks


def _topic(alert: Alert) -> Topic:
    return "breach" if alert.urgent else "silence" if alert.kind in ("silence", "forecasts") else "alert"


def _message(site: Site, channel: str, topic: Topic, notices: list[unattended.Notice]) -> Message:
    lines = [notice.text for notice in notices[:_LINES_SHOWN]]
    if len(notices) > _LINES_SHOWN:
        lines.append(f"The dashboard shows {len(notices) - _LINES_SHOWN} more.")
    name = site.name + (" (simulated data)" if site.settings.simulated else "")
    return Message(channel, f"day28, {name}: {_SUBJECTS[topic]}", "\n".join(lines))
