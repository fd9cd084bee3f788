"""The types and the kinds of column that the tables share."""

import json
from datetime import UTC, datetime
from typing import Any

import sqlalchemy as sa

from day28.domain.messages import Message


class UtcTime(sa.TypeDecorator[datetime]):
    """An aware time, stored as UTC because SQLite keeps no zone."""

    impl = sa.DateTime
    cache_ok = True

    def process_bind_param(self, value: datetime | None, dialect: sa.Dialect) -> datetime | None:
        return value and value.astimezone(UTC).replace(tzinfo=None)

    def process_result_value(self, value: datetime | None, dialect: sa.Dialect) -> datetime | None:
        return value and value.replace(tzinfo=UTC)


class StoredMessage(sa.TypeDecorator[Message]):
    """A message as its code and parameters, in JSON. Equal messages are equal texts."""

    impl = sa.Text
    cache_ok = True

    def process_bind_param(self, value: Message | None, dialect: sa.Dialect) -> str | None:
        return None if value is None else json.dumps(value.stored(), sort_keys=True)

    def process_result_value(self, value: str | None, dialect: sa.Dialect) -> Message | None:
        return None if value is None else Message.from_stored(json.loads(value))


metadata = sa.MetaData(
    naming_convention={
        "pk": "pk_%(table_name)s",
        "fk": "fk_%(table_name)s_%(column_0_name)s",
        "uq": "uq_%(table_name)s_%(column_0_N_name)s",
        "ix": "ix_%(table_name)s_%(column_0_N_name)s",
    }
)


def id_column() -> sa.Column[int]:
    return sa.Column("id", sa.Integer, primary_key=True)


def required(name: str, holds: Any) -> sa.Column[Any]:
    return sa.Column(name, holds, nullable=False)


def link(name: str, table: str) -> sa.Column[int]:
    return sa.Column(name, sa.ForeignKey(f"{table}.id"), nullable=False, index=True)


def only_rows(rows: str) -> dict[str, Any]:
    return {"sqlite_where": sa.text(rows), "postgresql_where": sa.text(rows)}
