"""What people are told, and that they are told once."""

from collections import defaultdict
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from datetime import datetime, timedelta
from typing import Literal

from day28.domain.errors import InputError, NotEnoughDataError
from day28.domain.wording import chance, number, stage
from day28.operations.forecasting.forecast import open_forecasts
from day28.operations.locks import site_lock
from day28.operations.monitoring.alerts import list_alerts
from day28.operations.monitoring.delivery import Message, channels, send
from day28.operations.progress import Progress
from day28.operations.sites.open_samples import is_late
from day28.storage import results, unattended
from day28.storage.sites import Site, find_site, site_time
from day28.storage.workspace import Workspace

Topic = Literal["alert", "risk", "failure"]
_SUBJECTS = {"alert": "a change was found", "risk": "strength at risk", "failure": "something failed"}
_RETRIED_FOR = timedelta(days=7)
_LINES_SHOWN = 30


def queue(workspace: Workspace, site: Site, topic: Topic, texts: Mapping[str, str], now: datetime) -> None:
    """Put lines in the outbox, each under a key that is never sent twice."""
    for channel in channels(site) if texts else ():
        with workspace.write() as connection:
            unattended.queue_notices(connection, site, channel, topic, texts, now)


@contextmanager
def notifying(
    workspace: Workspace, site_name: str, job: str, now: datetime, progress: Progress
) -> Iterator[None]:
    """Send the site's news after the block, and the block's failure with it, once a day at most."""
    try:
        yield
    except Exception as error:
        # A young site that waits for results has not failed.
        if (site := find_site(workspace, site_name)) and not isinstance(error, NotEnoughDataError):
            queue(workspace, site, "failure", {f"{job} {now:%Y-%m-%d}": f"The {job} failed: {error}"}, now)
        raise
    finally:
        if site := find_site(workspace, site_name):
            notify(workspace, site, now, progress)


def notify(workspace: Workspace, site: Site, now: datetime, progress: Progress) -> None:
    """One message a channel and topic, with all that is new. What cannot be delivered waits."""
    if not channels(site):
        return
    # Its own lock, so that sending never waits for a training.
    with site_lock(workspace, f"{site.name}.outbox"):
        raised = reversed(list_alerts(workspace, site, open_only=True))
        queue(workspace, site, "alert", {each.key: f"{each.sentence} {each.action}" for each in raised}, now)
        queue(workspace, site, "risk", _at_risk(workspace, site, now), now)
        batches = defaultdict(list)
        with workspace.read() as connection:
            for notice in unattended.unsent_notices(connection, site, now - _RETRIED_FOR):
                batches[notice.channel, notice.topic].append(notice)
        for (channel, topic), notices in batches.items():
            if channel not in channels(site):
                continue
            try:
                send(site, _message(site, channel, topic, notices))
            except InputError as error:
                progress(f"{error}. It will be tried again.")
                continue
            with workspace.write() as connection:
                unattended.mark_sent(connection, [notice.id for notice in notices], now)


def _message(site: Site, channel: str, topic: str, notices: list[unattended.Notice]) -> Message:
    lines = [notice.text for notice in notices[:_LINES_SHOWN]]
    if len(notices) > _LINES_SHOWN:
        lines.append(f"The dashboard shows {len(notices) - _LINES_SHOWN} more.")
    name = site.name + (" (simulated data)" if site.settings.simulated else "")
    return Message(channel, f"day28, {name}: {_SUBJECTS[topic]}", "\n".join(lines))


def _at_risk(workspace: Workspace, site: Site, now: datetime) -> dict[str, str]:
    with workspace.read() as connection:
        waiting = open_forecasts(connection, site, results.samples(connection, site))
    in_time = ~is_late(waiting["date"], site_time(site, now))
    return {
        str(row.Index): f"{row.sample}: {chance(row.probability_below)} chance of less than "
        f"{number(row.limit_mpa)} MPa at 28 days. The forecast at {stage(row.stage_days)} is "
        f"{number(row.forecast_mpa)} MPa ({number(row.lower_mpa)} to {number(row.upper_mpa)})."
        for row in waiting[in_time & (waiting["probability_below"] >= site.settings.notify_risk)].itertuples()
    }
