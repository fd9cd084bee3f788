"""The alerts on record."""

from dataclasses import dataclass
from datetime import date, datetime
from typing import Any, Literal

import sqlalchemy as sa

from day28.storage.schema import alerts
from day28.storage.sites import Site

# Settled: the change lasted, and is the new normal. Withdrawn: corrected results no longer show it.
State = Literal["ongoing", "ended", "settled", "withdrawn"]


@dataclass(frozen=True)
class Alert:
    id: int
    key: str
    raised_at: datetime
    column: str
    product: str | None
    direction: Literal["up", "down"]
    since: date
    shift_mpa: float | None  # at 28 days; None for a change of scatter, or where the history cannot tell
    sentence: str
    state: State
    historic: bool
    action: str  # what was done about it, as a sentence
    answered_at: datetime | None  # when a retraining answered it
    acknowledged_at: datetime | None
    acknowledged_by: str | None
    kind: str = "change"
    facts: dict[str, Any] | None = None

    @property
    def open(self) -> bool:
        """Whether it waits for a person."""
        return not (self.acknowledged_at or self.historic or self.state == "withdrawn")


def read(connection: sa.Connection, site: Site) -> list[Alert]:
    """Newest first."""
    fields = [column for column in alerts.c if column.name != "site_id"]
    query = sa.select(*fields).where(alerts.c.site_id == site.id)
    rows = connection.execute(query.order_by(alerts.c.raised_at.desc(), alerts.c.id.desc()))
    return [Alert(**row._asdict()) for row in rows]


def add(connection: sa.Connection, site: Site, **values: Any) -> None:
    connection.execute(alerts.insert().values(site_id=site.id, **values))


def update(connection: sa.Connection, alert: Alert, **changes: Any) -> None:
    connection.execute(alerts.update().where(alerts.c.id == alert.id).values(**changes))
