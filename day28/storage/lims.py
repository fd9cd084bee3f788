"""A site's connection to its LIMS, and how its pulls have gone."""

from dataclasses import dataclass
from datetime import datetime
from typing import Any

import sqlalchemy as sa

from day28.domain.lims import Source
from day28.domain.messages import Message
from day28.storage.schema import lims_connections, loads, pulled_samples
from day28.storage.sites import Site


@dataclass(frozen=True)
class Link:
    """`bookmark` is how the LIMS stood at the last pull. `failures` counts the failed pulls in a row."""

    source: Source
    bookmark: dict[str, Any]
    tried_at: datetime | None
    pulled_at: datetime | None
    failing_since: datetime | None
    failures: int
    failure: Message | None


def find(connection: sa.Connection, site: Site, draft: bool = False) -> Link | None:
    columns = lims_connections.c[*Link.__dataclass_fields__]
    row = connection.execute(sa.select(*columns).filter_by(site_id=site.id, draft=draft)).first()
    return Link(Source.model_validate(row.source), *row[1:]) if row else None


def save(connection: sa.Connection, site: Site, source: Source, draft: bool = False) -> None:
    """The next pull is due at once. What earlier pulls have noted stays."""
    values = {"source": source.model_dump(), "tried_at": None}
    own = lims_connections.update().filter_by(site_id=site.id, draft=draft)
    if not connection.execute(own.values(**values)).rowcount:
        new = {"site_id": site.id, "draft": draft, "bookmark": {}, "failures": 0}
        connection.execute(lims_connections.insert().values(**new, **values))


def update(connection: sa.Connection, site: Site, **values: Any) -> None:
    connection.execute(lims_connections.update().filter_by(site_id=site.id, draft=False).values(**values))


def remove(connection: sa.Connection, site: Site, draft: bool = False) -> None:
    connection.execute(lims_connections.delete().filter_by(site_id=site.id, draft=draft))


def forget_pulls(connection: sa.Connection, site: Site) -> None:
    connection.execute(pulled_samples.delete().filter_by(site_id=site.id))
    update(connection, site, bookmark={})


def undone_loads(site: Site) -> sa.Select[Any]:
    return sa.select(loads.c.id).where(loads.c.site_id == site.id, loads.c.undone_at.is_not(None))


def count_undone(connection: sa.Connection, site: Site) -> int:
    """The samples of undone pulls that have not been pulled again."""
    count = sa.select(sa.func.count(pulled_samples.c.label.distinct()))
    return connection.execute(count.where(pulled_samples.c.load_id.in_(undone_loads(site)))).scalar_one()
