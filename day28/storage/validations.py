"""What Great Expectations found in each load."""

from typing import Any

import sqlalchemy as sa

from day28.storage.schema import loads, validations
from day28.storage.sites import Site


def add(connection: sa.Connection, load_id: int, result: dict[str, Any] | None) -> None:
    """A load that had nothing to check has no result."""
    if result:
        connection.execute(validations.insert().values(load_id=load_id, result=result))


def result_of(connection: sa.Connection, load_id: int) -> dict[str, Any]:
    query = sa.select(validations.c.result).where(validations.c.load_id == load_id)
    return connection.execute(query).scalar_one()


def checked_loads(connection: sa.Connection, site: Site) -> set[int]:
    query = sa.select(validations.c.load_id).join(loads).where(loads.c.site_id == site.id)
    return set(connection.scalars(query))
