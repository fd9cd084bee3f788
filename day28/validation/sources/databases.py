"""What differs between the databases: how each is opened for reading only, and how it sums up its rows."""

import socket
import sqlite3
from collections.abc import Sequence
from contextlib import suppress
from datetime import date
from pathlib import Path
from typing import Any

import sqlalchemy as sa

_CONNECT_SECONDS = 10
_SQLITE_READING = (
    sqlite3.SQLITE_SELECT,
    sqlite3.SQLITE_READ,
    sqlite3.SQLITE_FUNCTION,
    sqlite3.SQLITE_RECURSIVE,
)


class Database:
    """`extra` installs its driver, `dialect` is SQLGlot's name, and a URL may have its `options`."""

    extra = ""
    dialect = ""
    options: frozenset[str] = frozenset()
    tables = "SELECT table_name FROM information_schema.tables"

    def engine(self, url: str, password: str | None, timeout: int) -> sa.Engine:
        raise NotImplementedError

    def restrain(self, connection: sa.Connection, timeout: int) -> None:
        """Begins the transaction in which everything is read. It is never committed."""

    def interrupt(self, driver: Any) -> None:
        """Called from another thread when time is up, for a driver that has no timeout of its own."""

    def abandon(self, driver: Any) -> None:
        """The connection is about to be closed, perhaps in the middle of an answer."""

    def may_pass(self, error: sa.exc.DBAPIError) -> bool:
        """Whether a failed query is worth another try."""
        return error.connection_invalidated

    def checksum(self, columns: Sequence[str]) -> str | None:
        """An aggregate over the rows of `q` that changes when any of them does."""
        return None

    def day(self, day: date) -> str:
        return f"'{day.isoformat()}'"

    def first(self, count: int, table: str) -> str:
        return f"SELECT * FROM {table} LIMIT {count}"


def _engine(url: str, driver: str, password: str | None, **arguments: Any) -> sa.Engine:
    address = sa.make_url(url).set(drivername=driver, password=password)
    return sa.create_engine(address, connect_args=arguments, poolclass=sa.NullPool)


class _Sqlite(Database):
    dialect = "sqlite"
    tables = "SELECT name FROM sqlite_master"

    def engine(self, url: str, password: str | None, timeout: int) -> sa.Engine:
        def opened() -> sqlite3.Connection:
            # A share's host belongs to the path: SQLite takes no other authority than this computer.
            path = file_of(url).as_uri().removeprefix("file:").removeprefix("///")
            uri = f"file:{'//' if path.startswith('//') else '///'}{path}?mode=ro"
            return sqlite3.connect(uri, uri=True, timeout=min(timeout, _CONNECT_SECONDS))

        return sa.create_engine("sqlite://", creator=opened, poolclass=sa.NullPool)

    def restrain(self, connection: sa.Connection, timeout: int) -> None:
        # The file's mode alone would still let ATTACH and VACUUM INTO reach other files.
        driver: Any = connection.connection.driver_connection
        driver.set_authorizer(lambda action, *_: 0 if action in _SQLITE_READING else sqlite3.SQLITE_DENY)

    def interrupt(self, driver: Any) -> None:
        driver.interrupt()

    def may_pass(self, error: sa.exc.DBAPIError) -> bool:
        code = getattr(error.orig, "sqlite_errorcode", 0) & 0xFF
        return code in (sqlite3.SQLITE_BUSY, sqlite3.SQLITE_IOERR, sqlite3.SQLITE_CANTOPEN)

    def checksum(self, columns: Sequence[str]) -> str:
        # SQLite has no hash function, and one long text costs far less to fetch than its rows.
        return ", ".join(f"CAST(group_concat(ifnull({name}, ''), char(31)) AS BLOB)" for name in columns)


class _Postgres(Database):
    extra, dialect = "postgresql", "postgres"
    options = frozenset({"host", "port", "sslmode", "sslrootcert", "sslcert", "sslkey", "connect_timeout"})
    tables = "SELECT relname FROM pg_catalog.pg_class WHERE relkind = 'r'"

    def engine(self, url: str, password: str | None, timeout: int) -> sa.Engine:
        waiting = min(timeout, _CONNECT_SECONDS)
        return _engine(url, "postgresql+psycopg", password, connect_timeout=waiting, application_name="day28")

    def restrain(self, connection: sa.Connection, timeout: int) -> None:
        connection.exec_driver_sql("SET TRANSACTION ISOLATION LEVEL REPEATABLE READ, READ ONLY")
        connection.exec_driver_sql(f"SET LOCAL statement_timeout = {timeout * 1000}")

    def interrupt(self, driver: Any) -> None:
        # A server that has gone silent would not answer a request to cancel.
        line = socket.socket(fileno=driver.fileno())
        with suppress(OSError):
            line.shutdown(socket.SHUT_RDWR)
        line.detach()

    def may_pass(self, error: sa.exc.DBAPIError) -> bool:
        return error.connection_invalidated or isinstance(error, sa.exc.OperationalError)

    def checksum(self, columns: Sequence[str]) -> str:
        return f"sum(hashtextextended(ROW({', '.join(columns)})::text, 0))"


class _Mysql(Database):
    extra = dialect = "mysql"
    options = frozenset({"charset", "unix_socket", "ssl_ca", "ssl_cert", "ssl_key", "ssl_check_hostname"})

    def engine(self, url: str, password: str | None, timeout: int) -> sa.Engine:
        waits = {"connect_timeout": min(timeout, _CONNECT_SECONDS), "read_timeout": timeout}
        return _engine(url, "mysql+pymysql", password, **waits)

    def restrain(self, connection: sa.Connection, timeout: int) -> None:
        is_mariadb = getattr(connection.dialect, "is_mariadb", False)
        limit = f"max_statement_time = {timeout}" if is_mariadb else f"max_execution_time = {timeout * 1000}"
        connection.exec_driver_sql(f"SET SESSION {limit}")
        connection.exec_driver_sql("SET SESSION TRANSACTION READ ONLY")
        connection.exec_driver_sql("START TRANSACTION READ ONLY")

    def abandon(self, driver: Any) -> None:
        # PyMySQL would try to read the rest when it is collected, and print a traceback.
        if result := getattr(driver, "_result", None):
            result.unbuffered_active = False

    def may_pass(self, error: sa.exc.DBAPIError) -> bool:
        # A shutdown, a lock, a deadlock, a killed query or connection, and the two servers' timeouts.
        passing = (1053, 1205, 1213, 1317, 1927, 1969, 3024)
        return error.connection_invalidated or next(iter(getattr(error.orig, "args", ())), 0) in passing

    def checksum(self, columns: Sequence[str]) -> str:
        cells = ", ".join(f"IFNULL(CAST({name} AS BINARY), '')" for name in columns)
        return f"SUM(CRC32(CONCAT_WS(CHAR(31), {cells})))"


class _SqlServer(Database):
    """It has no read-only transaction. The login's rights, the check of the query and the rollback hold."""

    extra, dialect = "mssql", "tsql"
    options = frozenset({"charset", "tds_version", "encryption"})
    tables = "SELECT name FROM sys.tables"

    def engine(self, url: str, password: str | None, timeout: int) -> sa.Engine:
        waits = {"login_timeout": min(timeout, _CONNECT_SECONDS), "timeout": timeout}
        return _engine(url, "mssql+pymssql", password, appname="day28", **waits)

    def day(self, day: date) -> str:
        return f"CAST('{day.isoformat()}' AS date)"  # As a datetime, it would depend on the login's language.

    def first(self, count: int, table: str) -> str:
        return f"SELECT TOP {count} * FROM {table}"


DATABASES: dict[str, Database] = {
    "sqlite": _Sqlite(),
    "postgresql": _Postgres(),
    "mysql": _Mysql(),
    "mssql": _SqlServer(),
}


def database_of(url: str) -> Database:
    return DATABASES[url.partition(":")[0]]


def file_of(url: str) -> Path:
    """Of a SQLite database."""
    return Path(url.removeprefix("sqlite:///"))
