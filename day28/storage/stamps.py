"""The times on a site's rows, for when the clock that gave them was wrong. The audit trail is left alone."""

from collections.abc import Collection
from datetime import datetime

import sqlalchemy as sa

from day28.storage import schema
from day28.storage.loads import listed, live
from day28.storage.results import KEY
from day28.storage.schema import loads, results
from day28.storage.sites import Site

# Whatever a run writes, it writes to one of these too.
_TELLING = (
    loads.c.loaded_at,
    schema.models.c.trained_at,
    schema.alerts.c.raised_at,
    schema.alerts.c.answered_at,
    schema.owed_work.c.asked_at,
    schema.scheduled_runs.c.ran_at,
)


def newest(connection: sa.Connection, site: Site) -> datetime:
    latest = (sa.select(sa.func.max(each)).where(each.table.c.site_id == site.id) for each in _TELLING)
    times = connection.execute(sa.select(*(each.scalar_subquery() for each in latest))).one()
    return max([site.created_at, *filter(None, times)])


def bring_back(connection: sa.Connection, site: Site, now: datetime) -> None:
    """Every time in the future becomes the present: the latest that it can truly have been."""
    runs = schema.scheduled_runs
    connection.execute(runs.delete().where(runs.c.site_id == site.id, runs.c.ran_at > now))
    own = {
        schema.sites: schema.sites.c.id == site.id,
        results: results.c.load_id.in_(sa.select(loads.c.id).where(loads.c.site_id == site.id)),
    }
    for table, column in (
        (schema.sites, "created_at"),
        (results, "known_at"),
        (loads, "loaded_at"),
        (loads, "undone_at"),
        (schema.models, "trained_at"),
        (schema.decisions, "decided_at"),
        (schema.forecasts, "issued_at"),
        (schema.alerts, "raised_at"),
        (schema.alerts, "answered_at"),
        (schema.alerts, "acknowledged_at"),
        (schema.notices, "queued_at"),
        (schema.notices, "sent_at"),
        (schema.owed_work, "asked_at"),
        (schema.owed_work, "ended_at"),
    ):
        of_site = table.c.site_id == site.id if "site_id" in table.c else own[table]
        connection.execute(table.update().where(of_site, table.c[column] > now).values({column: now}))


def set_load_times(connection: sa.Connection, ids: Collection[int], time: datetime) -> None:
    connection.execute(loads.update().where(loads.c.id.in_(listed(ids))).values(loaded_at=time))


def quarantined_as_early(connection: sa.Connection, site: Site) -> list[sa.Row]:
    """The dates and strengths that came before their time by the clock, and that nothing has replaced."""
    later = results.alias()
    replaced = sa.exists().where(
        later.c.sample_key == results.c.sample_key, later.c.name == results.c.name, later.c.id > results.c.id
    )
    reason = sa.type_coerce(results.c.reason, sa.Text)
    query = sa.select(*results.c[KEY, "name", "text", "load_id"]).join(loads)
    query = query.where(live(site), results.c.reason.is_not(None), results.c.status == "quarantined")
    early = reason.contains('"checks.in_future"') | reason.contains('"checks.not_due"')
    return list(connection.execute(query.where(early, ~replaced)))
