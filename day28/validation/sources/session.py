"""One visit to a LIMS: the questions that day28 puts to it, all built around the saved query."""

import hashlib
import threading
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from datetime import date, datetime, timedelta
from decimal import Decimal
from functools import cached_property
from pathlib import Path
from typing import Any, TypeVar

import sqlalchemy as sa

from day28.domain.errors import Day28Error, InputError
from day28.domain.lims import Source
from day28.validation.sources.addresses import without_password
from day28.validation.sources.databases import database_of, file_of

Result = TypeVar("Result")

RETRY_AFTER_SECONDS: tuple[float, ...] = (1, 4)
_CELLS_AT_ONCE = 400_000
# Every release's database has these, under whichever name or address it is reached.
_OWN_TABLES = {"alembic_version", "credentials", "inbox_files", "scheduled_runs"}
_OWN_FOLDERS = ("bentoml", "cache", "features", "prefect")
_TESTS_A_SAMPLE = 50
_DAY_SECONDS = 86_400
_COUNTER_OVERLAP = 1000


class UnreachableError(Day28Error):
    """A lost connection or a timeout, which may pass."""


@dataclass(frozen=True)
class Glance:
    """What the database says of its rows without sending them.

    `since` is an SQL literal. The rows that changed from then on are the recent ones, and `checksum` is of
    those; without `since` it is of all. It is None where the database cannot work one out.
    """

    rows: int
    since: str | None
    checksum: str | None


class Session:
    def __init__(self, source: Source, connection: sa.Connection) -> None:
        self._source, self._connection, self._database = source, connection, database_of(source.url)
        self._quoted = connection.dialect.identifier_preparer.quote_identifier
        self._table = f"(\n{source.query}\n) q"

    @cached_property
    def columns(self) -> list[str]:
        with self._run(self._database.first(0, self._table)) as result:
            names = list(result.keys())
        # SQLite renames the second of two namesakes.
        for name in (name.removesuffix(":1") for name in names):
            if names.count(name) > 1 or f"{name}:1" in names:
                raise InputError("lims.column_twice", column=name)
        return names

    @cached_property
    def changed(self) -> str | None:
        """The column with the time of change, as the database spells it."""
        if not (said := self._source.changed):
            return None
        for name in self.columns:
            if name.casefold() == said.casefold():
                return name
        raise InputError("lims.no_such_column", column=said, columns=self.columns)

    def glance(self, now: datetime) -> Glance:
        """Take it before the rows are read: what changes in between then shows at the next glance."""
        summed = self._database.checksum([self._of(name) for name in self.columns])
        if not self.changed:
            rows, *sums = self._one(f"SELECT count(*), {summed or 'NULL'} FROM {self._table}")
            return Glance(rows, None, summed and _digest(sums))
        rows, newest = self._one(f"SELECT count(*), max({self._of(self.changed)}) FROM {self._table}")
        since = None if newest is None else self._overlapping(newest, now)
        recent = f"{self._table} WHERE {self._recent(since)}" if since else self._table
        return Glance(rows, since, summed and _digest(self._one(f"SELECT count(*), {summed} FROM {recent}")))

    def everything(self) -> Iterator[Sequence[Any]]:
        """As the query is written, since a database may drop the order of a subquery."""
        return self._chunks(self._source.query)

    def first_samples(self, count: int, sample_column: str | None) -> Iterator[Sequence[Any]]:
        """About `count` rows. A query may list one test of every sample before it comes to the next."""
        table = self._table
        if sample_column:
            sample, first = self._of(sample_column), self._database.first(count // _TESTS_A_SAMPLE, table)
            table = f"({self._rows_of(sample, f'SELECT {sample} FROM ({first}) q')}) q"
        return self._chunks(self._database.first(count, table))

    def changed_samples(self, since: str, sample_column: str) -> Iterator[Sequence[Any]]:
        """Every row of each sample that has a recent one."""
        sample = self._of(sample_column)
        recent = f"SELECT {sample} FROM {self._table} WHERE {self._recent(since)}"
        return self._chunks(self._rows_of(sample, recent))

    def _rows_of(self, sample: str, chosen: str) -> str:
        # With OR in place of the union, a database may run the subquery once for each row.
        rows = f"SELECT * FROM {self._table} WHERE {sample}"
        return f"{rows} IN ({chosen}) UNION ALL {rows} IS NULL"

    def refuse_own_database(self) -> None:
        with self._run(self._database.tables) as result:
            if {*result.scalars()} >= _OWN_TABLES:
                raise InputError("lims.own_database")

    def _overlapping(self, newest: Any, now: datetime) -> str:
        """At least a day before the newest change, which covers ties, late commits, summer time and zones.

        The LIMS's own values decide. Our clock only keeps a date in the future from hiding all before it.
        """
        if isinstance(newest, int | float | Decimal):
            for ticks in (1, 1000):  # Unix time, in seconds or milliseconds
                if 1e9 <= newest / ticks < 1e10:
                    day = int(min(newest // ticks, now.timestamp()) // _DAY_SECONDS)
                    return str((day - 1) * _DAY_SECONDS * ticks)
            return str(int(newest) - _COUNTER_OVERLAP)
        with suppress(ValueError):
            if (text := str(newest))[4:5] == "-":
                since = min(date.fromisoformat(text[:10]), now.date()) - timedelta(days=1)
                return self._database.day(since)
        raise InputError("lims.no_time_of_change", column=self.changed, example=str(newest)[:40])

    def _recent(self, since: str) -> str:
        changed = self._of(self.changed or "")
        return f"({changed} >= {since} OR {changed} IS NULL)"

    def _of(self, column: str) -> str:
        # SQLAlchemy doubles a % for the driver's parameters, and these statements have none.
        quoted = self._quoted(column)
        return "q." + (quoted.replace("%%", "%") if quoted.count("%") > column.count("%") else quoted)

    def _run(self, statement: str) -> sa.CursorResult[Any]:
        # Always through a cursor on the server: only then does PostgreSQL refuse a second statement.
        options = {"no_parameters": True, "stream_results": True}
        return self._connection.exec_driver_sql(statement, execution_options=options)

    def _one(self, statement: str) -> Sequence[Any]:
        return self._run(statement).one()

    def _chunks(self, statement: str) -> Iterator[Sequence[Any]]:
        size = _CELLS_AT_ONCE // len(self.columns)
        with self._run(statement) as result:
            yield from result.partitions(size)


def _digest(sums: Sequence[Any]) -> str:
    digest = hashlib.sha256()
    for each in sums:
        digest.update(each if isinstance(each, bytes) else str(each).encode())
        digest.update(b"\0")
    return digest.hexdigest()


def visit(source: Source, workspace: Path, work: Callable[[Session], Result], retry: bool = True) -> Result:
    """Do some reading, from the start again if the connection is lost or time runs out."""
    for pause in RETRY_AFTER_SECONDS if retry else ():
        with suppress(UnreachableError), _session(source, workspace) as session:
            return work(session)
        time.sleep(pause)
    with _session(source, workspace) as session:
        return work(session)


@contextmanager
def _session(source: Source, workspace: Path) -> Iterator[Session]:
    database, timeout = database_of(source.url), source.timeout_seconds
    if any(file_of(source.url).resolve().is_relative_to(workspace / name) for name in _OWN_FOLDERS):
        raise InputError("lims.own_database")

    def why(error: Exception) -> str:
        return without_password(str(getattr(error, "orig", None) or error), source.password)

    try:
        connection = database.engine(source.url, source.password, timeout).connect()
    except ImportError:
        raise Day28Error("lims.no_driver", extra=database.extra) from None
    except Exception as error:  # Drivers raise all kinds here, and none may reach a log unscreened.
        raise UnreachableError("lims.unreachable", url=source.url, why=why(error)) from None
    driver, deadline = connection.connection.driver_connection, time.monotonic() + timeout
    watch = threading.Timer(timeout, _interrupt, [database.interrupt, driver])
    watch.start()
    try:
        database.restrain(connection, timeout)
        session = Session(source, connection)
        session.refuse_own_database()
        yield session
    except sa.exc.DBAPIError as error:
        if time.monotonic() >= deadline:
            raise UnreachableError("lims.timed_out", url=source.url, seconds=timeout) from None
        if database.may_pass(error):
            raise UnreachableError("lims.connection_lost", url=source.url, why=why(error)) from None
        raise InputError("lims.query_failed", why=why(error)) from None
    finally:
        watch.cancel()
        watch.join()
        database.abandon(driver)
        # Closed without a word, so the database rolls back, and a dead line is not waited for.
        connection.invalidate()
        connection.close()


def _interrupt(interrupt: Callable[[Any], None], driver: Any) -> None:
    with suppress(Exception):  # The connection may have just been lost.
        interrupt(driver)
