"""What people are told, and that they are told once: the outbox."""

from collections import defaultdict
from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass
from datetime import datetime, timedelta
from typing import Literal, get_args

from day28.domain.errors import InputError
from day28.domain.messages import Message
from day28.domain.progress import Progress
from day28.operations.data.questions import open_questions
from day28.operations.forecasting.today import site_today
from day28.operations.locks import SiteLock, site_lock
from day28.operations.mill_samples.bad_spots import spot_news
from day28.operations.monitoring.alerts import alerts_to_tell
from day28.operations.monitoring.delivery import Channel, channels
from day28.operations.monitoring.notices import risk_notices, risks, unfamiliar_notices
from day28.operations.monitoring.quarantined import quarantine_notices
from day28.operations.monitoring.shortfalls import shortfalls
from day28.operations.sites.open_samples import is_late
from day28.storage import unattended
from day28.storage.alerts import AlertKind
from day28.storage.sites import Site, site_time
from day28.storage.workspace import Workspace

# The most urgent first.
Topic = Literal[
    "breach",
    "shortfall",
    "alert",
    "model",
    "silence",
    "risk",
    "spots",
    "unfamiliar",
    "question",
    "quarantine",
    "failure",
    "brief",
]
Post = Callable[[Channel, Topic, list[Message]], Iterator[int]]
"""Words and sends a topic's lines. Yields how many are delivered so far, or raises an `InputError`."""

_TOPICS: dict[AlertKind, Topic] = {
    "breach": "breach",
    "rule": "breach",
    "silence": "silence",
    "forecasts": "silence",
    "lims": "silence",
    "error": "model",
    "misses": "model",
    "damage": "model",
    "early_training": "failure",
    "early_forecasts": "failure",
}
_RETRIED_FOR = timedelta(days=7)


def queue(
    workspace: Workspace, site: Site, topic: Topic, texts: Mapping[str, Message], now: datetime
) -> bool:
    """Put lines in the outbox, each under a key that is never sent twice. Returns whether any was new."""
    with workspace.read() as connection:
        behind = [
            channel.key
            for channel in channels(site)
            if texts and texts.keys() - unattended.queued_keys(connection, site, channel.key, topic)
        ]
    for channel in behind:
        with workspace.write() as connection:
            unattended.queue_notices(connection, site, channel, topic, texts, now)
    return bool(behind)


def queue_alerts(workspace: Workspace, site: Site, now: datetime) -> bool:
    """All news but that of the open samples."""
    texts: dict[Topic, dict[str, Message]] = defaultdict(dict)
    for key, alert in alerts_to_tell(workspace, site).items():
        texts[_TOPICS.get(alert.kind, "alert")][key] = alert.text
    texts["shortfall"] = _shortfall_notices(workspace, site, now)
    texts["quarantine"] = quarantine_notices(workspace, site, now)
    texts["question"] = {
        str(each.id): Message("notices.question", question=each.text, site=site.name)
        for each in open_questions(workspace, site)
    }
    return sum(queue(workspace, site, topic, lines, now) for topic, lines in texts.items()) > 0


def queue_samples(workspace: Workspace, site: Site, now: datetime) -> bool:
    """The open samples that are at risk or unfamiliar, while their test is still to come."""
    local = site_time(site, now)
    today = site_today(workspace, site, local.date())
    with workspace.read() as connection:
        told = set.union(
            *(unattended.queued_keys(connection, site, each.key, "risk") for each in channels(site))
        )
    at_risk: dict[str, Message] = {}
    for target, risky in risks(site, today).items():
        at_risk |= risk_notices(site, target, risky[~is_late(risky, local)], told)
    new, far = (rows[~is_late(rows, local)] for rows in (today.new_products, today.far_outside))
    unfamiliar = unfamiliar_notices(site, new, far)
    spots = _spot_notices(workspace, site, now)
    texts: dict[Topic, dict[str, Message]] = {"risk": at_risk, "spots": spots, "unfamiliar": unfamiliar}
    return sum(queue(workspace, site, topic, lines, now) for topic, lines in texts.items()) > 0


def empty_outbox(workspace: Workspace, site: Site, now: datetime, post: Post, progress: Progress) -> None:
    """One notification a channel and topic, the most urgent first. What cannot be delivered waits."""
    for channel in channels(site):
        with outbox(workspace, site):
            with workspace.read() as connection:
                unsent = unattended.unsent_notices(connection, site, now - _RETRIED_FOR)
            waiting = [each for each in unsent if each.channel == channel.key]
            try:
                for topic in get_args(Topic):
                    if notices := [each for each in waiting if each.topic == topic]:
                        for count in post(channel, topic, [each.text for each in notices]):
                            with workspace.write() as connection:
                                unattended.mark_sent(connection, [each.id for each in notices[:count]], now)
            except InputError as error:
                with workspace.write() as connection:
                    unattended.mark_failed(connection, [each.id for each in waiting], error.message)
                progress(Message("notices.tried_again", error=error.message))


@dataclass(frozen=True)
class Undelivered:
    summary: Message
    failure: Message


def undelivered(workspace: Workspace, site: Site, now: datetime) -> list[Undelivered]:
    """One for each channel that is failing."""
    found = []
    for channel in channels(site):
        with workspace.read() as connection:
            failed = unattended.failed_notices(connection, site, channel.key, now - _RETRIED_FOR)
        if failed:
            since = site_time(site, failed[0][0]).date()
            found.append(
                Undelivered(Message("notices.undelivered", count=len(failed), since=since), failed[-1][1])
            )
    return found


def bad_news(workspace: Workspace, site: Site, now: datetime) -> dict[str, Message]:
    """For a terminal: the open alerts, breaches first, the shortfalls and the risks, by notice key."""
    raised = sorted(alerts_to_tell(workspace, site).items(), key=lambda pair: not pair[1].urgent)
    lines = {key: Message("alerts.numbered", number=alert.id, alert=alert.text) for key, alert in raised}
    lines |= _shortfall_notices(workspace, site, now) | _spot_notices(workspace, site, now)
    if site.champion:
        today = site_today(workspace, site, site_time(site, now).date())
        for target, risky in risks(site, today).items():
            for key, line in risk_notices(site, target, risky, ()).items():
                lines[key] = Message("notices.at_risk", risk=line)
    return lines


def outbox(workspace: Workspace, site: Site) -> SiteLock:
    """A lock of its own, so that sending never waits for a training."""
    return site_lock(workspace, f"{site.name}.outbox")


def _spot_notices(workspace: Workspace, site: Site, now: datetime) -> dict[str, Message]:
    return {each.notice: each.line for each in spot_news(workspace, site, site_time(site, now).date()).bad}


def _shortfall_notices(workspace: Workspace, site: Site, now: datetime) -> dict[str, Message]:
    found = shortfalls(workspace, site, site_time(site, now).date())
    return {f"shortfall {each.key} {each.target.key}": each.line for each in found}
