"""What unattended running remembers: the outbox, when things last happened, and the inbox's files."""

from collections.abc import Collection, Mapping
from dataclasses import dataclass
from datetime import datetime

import sqlalchemy as sa

from day28.domain.messages import Message
from day28.storage.schema import forecasts, inbox_files, loads, notices, results, scheduled_runs
from day28.storage.sites import Site


@dataclass(frozen=True)
class Notice:
    id: int
    channel: str
    topic: str
    text: Message


def queued_keys(connection: sa.Connection, site: Site, channel: str, topic: str) -> set[str]:
    query = sa.select(notices.c.key).filter_by(site_id=site.id, channel=channel, topic=topic)
    return set(connection.scalars(query))


def queue_notices(
    connection: sa.Connection,
    site: Site,
    channel: str,
    topic: str,
    texts: Mapping[str, Message],
    now: datetime,
) -> None:
    """Add the `texts` whose keys the channel has not had under this topic."""
    fixed = {"site_id": site.id, "channel": channel, "topic": topic}
    had = queued_keys(connection, site, channel, topic)
    if new := [{"key": key, "text": text} for key, text in texts.items() if key not in had]:
        connection.execute(notices.insert().values(**fixed, queued_at=now), new)


def unsent_notices(connection: sa.Connection, site: Site, queued_after: datetime) -> list[Notice]:
    query = sa.select(notices.c.id, notices.c.channel, notices.c.topic, notices.c.text).where(
        notices.c.site_id == site.id, notices.c.sent_at.is_(None), notices.c.queued_at > queued_after
    )
    return [Notice(*row) for row in connection.execute(query.order_by(notices.c.id))]


def mark_sent(connection: sa.Connection, ids: Collection[int], now: datetime) -> None:
    connection.execute(notices.update().where(_among(ids)).values(sent_at=now, failure=None))


def mark_failed(connection: sa.Connection, ids: Collection[int], failure: Message) -> None:
    connection.execute(
        notices.update().where(_among(ids), notices.c.sent_at.is_(None)).values(failure=failure)
    )


def failed_notices(
    connection: sa.Connection, site: Site, channel: str, given_up_at: datetime
) -> list[tuple[datetime, Message]]:
    """When each was queued and why it failed, oldest first. One that was given up counts until a success."""
    own = notices.c.site_id == site.id, notices.c.channel == channel
    query = sa.select(notices.c.queued_at, notices.c.failure).where(*own, notices.c.failure.is_not(None))
    if last_sent := connection.scalar(sa.select(sa.func.max(notices.c.sent_at)).where(*own)):
        query = query.where(notices.c.queued_at > min(last_sent, given_up_at))
    return [(row.queued_at, row.failure) for row in connection.execute(query.order_by(notices.c.id))]


def _among(ids: Collection[int]) -> sa.ColumnElement[bool]:
    return notices.c.id.in_(sa.bindparam("ids", list(ids), literal_execute=True))


def load_times(connection: sa.Connection, site: Site) -> list[datetime]:
    query = sa.select(loads.c.loaded_at).filter_by(site_id=site.id, undone_at=None)
    return list(connection.scalars(query))


def last_forecast_at(connection: sa.Connection, site: Site) -> datetime | None:
    query = sa.select(forecasts.c.issued_at).filter_by(site_id=site.id, target=site.target.key)
    return connection.scalar(query.order_by(forecasts.c.id.desc()).limit(1))


def first_load_of(connection: sa.Connection, keys: Collection[int], after: datetime) -> datetime | None:
    """When the first load after a time brought a result of one of these samples."""
    listed = results.c.sample_key.in_(sa.bindparam(None, list(keys), literal_execute=True))
    query = sa.select(sa.func.min(loads.c.loaded_at)).select_from(results.join(loads))
    return connection.scalar(query.where(listed, loads.c.undone_at.is_(None), loads.c.loaded_at > after))


def last_run(connection: sa.Connection, site: Site, job: str) -> datetime | None:
    return connection.scalar(sa.select(scheduled_runs.c.ran_at).filter_by(site_id=site.id, job=job))


def note_run(connection: sa.Connection, site: Site, job: str, now: datetime) -> None:
    connection.execute(scheduled_runs.delete().filter_by(site_id=site.id, job=job))
    connection.execute(scheduled_runs.insert().values(site_id=site.id, job=job, ran_at=now))


def taken_files(connection: sa.Connection, inbox: str) -> dict[str, str]:
    """Each file's stamp when it was last taken."""
    query = sa.select(inbox_files.c.name, inbox_files.c.stamp).filter_by(inbox=inbox)
    return {row.name: row.stamp for row in connection.execute(query)}


def note_file(connection: sa.Connection, inbox: str, name: str, stamp: str) -> None:
    connection.execute(inbox_files.delete().filter_by(inbox=inbox, name=name))
    connection.execute(inbox_files.insert().values(inbox=inbox, name=name, stamp=stamp))
