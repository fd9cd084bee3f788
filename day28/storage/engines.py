"""SQLite and PostgreSQL, set up to behave alike: a reader sees one moment, and writers take turns."""

import sqlite3
from contextlib import closing
from pathlib import Path
from typing import Any

import sqlalchemy as sa

from day28.domain.errors import WorkspaceError

_BUSY_SECONDS = 60
# SQLite's user_version of a database whose rows have gone to PostgreSQL.
_MOVED = 1
# The first number of day28's advisory locks; the second is 0 for the writers' turn.
LOCK_SPACE = 28
# The server frees the locks of a machine that has gone silent within a minute.
_SESSION = "-c tcp_keepalives_idle=30 -c tcp_keepalives_interval=10 -c tcp_keepalives_count=3"


def sqlite_engine(path: Path) -> sa.Engine:
    engine = sa.create_engine(
        sa.URL.create("sqlite", database=str(path)),
        connect_args={"timeout": _BUSY_SECONDS, "isolation_level": None},
        hide_parameters=True,
    )
    sa.event.listen(engine, "connect", _configure_sqlite)
    sa.event.listen(engine, "begin", _begin_sqlite)
    return engine


def postgres_url(url: str) -> sa.URL:
    return sa.make_url(url).set(drivername="postgresql+psycopg")


def postgres_engine(url: str, schema: str | None = None) -> sa.Engine:
    options = _SESSION + (f" -c search_path={schema}" if schema else "")
    engine = sa.create_engine(
        postgres_url(url),
        connect_args={"options": options, "connect_timeout": 10, "keepalives_idle": 30},
        isolation_level="REPEATABLE READ",
        pool_pre_ping=True,
        pool_size=3,
        # A waiting lock holds a connection, so a limit could leave its holder without one.
        max_overflow=-1,
        json_serializer=strict_json,
        hide_parameters=True,
    )
    sa.event.listen(engine, "begin", _begin_postgres)
    return engine


def for_writing(engine: sa.Engine) -> sa.Connection:
    """A connection whose transactions wait for the other writers, and then see all that they wrote."""
    level = {"isolation_level": "READ COMMITTED"} if engine.name == "postgresql" else {}
    return engine.connect().execution_options(writes=True, **level)


def strict_json(value: Any) -> str:
    """PostgreSQL refuses NaN in JSON."""
    from pydantic_core import to_json

    return to_json(value, inf_nan_mode="null", bytes_mode="base64").decode()


def mark_moved(connection: sa.Connection) -> None:
    connection.exec_driver_sql(f"PRAGMA user_version={_MOVED}")


def has_moved(path: Path) -> bool:
    try:
        with closing(sqlite3.connect(path, timeout=_BUSY_SECONDS)) as connection:
            return _is_marked(connection)
    except sqlite3.Error as error:
        raise WorkspaceError("workspace.cannot_open", file=path, why=str(error)) from None


def _is_marked(connection: Any) -> bool:
    return bool(connection.execute("PRAGMA user_version").fetchone()[0] == _MOVED)


def _configure_sqlite(connection: Any, _record: Any) -> None:
    connection.execute("PRAGMA journal_mode=WAL")
    connection.execute("PRAGMA synchronous=FULL")
    connection.execute("PRAGMA foreign_keys=ON")


def _begin_sqlite(connection: sa.Connection) -> None:
    # A writer takes the lock at once, so that it waits for another instead of failing halfway.
    writes = connection.get_execution_options().get("writes")
    connection.exec_driver_sql("BEGIN IMMEDIATE" if writes else "BEGIN")
    # A process that was started before the move would otherwise store results where nobody looks.
    if _is_marked(driver := connection.connection.driver_connection):
        assert driver
        driver.rollback()
        raise WorkspaceError("workspace.moved")


def _begin_postgres(connection: sa.Connection) -> None:
    if connection.get_execution_options().get("writes"):
        connection.exec_driver_sql(f"SELECT pg_advisory_xact_lock({LOCK_SPACE}, 0)")
