"""Copies the whole record from one database to another, whichever kind each is."""

import hashlib
from collections.abc import Iterator, Sequence
from typing import Any

import sqlalchemy as sa

from day28.domain.messages import Message
from day28.storage.engines import strict_json
from day28.storage.schema import metadata

_ROWS_AT_ONCE = 10_000


def is_empty(connection: sa.Connection) -> bool:
    return not any(connection.execute(table.select().limit(1)).first() for table in metadata.sorted_tables)


def copy_record(source: sa.Connection, target: sa.Connection) -> None:
    """Into an empty `target`. Every row keeps its id."""
    for table in metadata.sorted_tables:
        for rows in _batches(source, table):
            target.execute(table.insert(), [row._asdict() for row in rows])
        if target.dialect.name == "postgresql" and (serial := table.autoincrement_column) is not None:
            sequence = sa.func.pg_get_serial_sequence(table.name, serial.name)
            target.execute(sa.select(sa.func.setval(sequence, sa.func.max(serial))))


def fingerprint(connection: sa.Connection) -> str:
    """Equal for two databases exactly when they hold the same rows."""
    digest = hashlib.sha256()
    for table in metadata.sorted_tables:
        digest.update(table.name.encode())
        for rows in _batches(connection, table):
            digest.update(strict_json([[_plain(cell) for cell in row] for row in rows]).encode())
    return digest.hexdigest()


def _plain(cell: Any) -> Any:
    return cell.stored() if isinstance(cell, Message) else cell


def _batches(connection: sa.Connection, table: sa.Table) -> Iterator[Sequence[sa.Row[Any]]]:
    query = table.select().order_by(*table.primary_key).execution_options(yield_per=_ROWS_AT_ONCE)
    with connection.execute(query) as rows:
        yield from rows.partitions()
