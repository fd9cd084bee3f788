"""A site's Feast stores in a fleet: registry and offline store in PostgreSQL, online store in Redis."""

import hashlib
import json
import weakref
from collections.abc import Iterator
from contextlib import contextmanager
from datetime import datetime
from typing import Any
from uuid import uuid4

import pandas as pd
import psycopg
import redis
import sqlalchemy as sa
from feast.infra.offline_stores.contrib.postgres_offline_store.postgres_source import PostgreSQLSource
from redis.connection import parse_url

from day28.features.places import Places
from day28.features.snapshots import KNOWN_AT
from day28.storage.engines import postgres_engine, postgres_url
from day28.storage.errors import UnavailableError
from day28.storage.results import KEY
from day28.storage.sites import Site
from day28.storage.workspace import Workspace

_TYPES = {"i": "bigint", "f": "double precision", "M": "timestamptz", "O": "text"}
_REDIS_WAITS = {"socket_connect_timeout": 10, "socket_timeout": 60}


class OnServers(Places):
    """Each site has a schema of its own, since opening a Feast registry loads every project in it."""

    def __init__(self, workspace: Workspace, site: Site) -> None:
        super().__init__(workspace, site)
        self._url = postgres_url(workspace.settings.database_url)
        self._schema = f"feast_site_{site.id}"
        # Several workspaces may use one Redis.
        origin = f"{self._url.database} {site.created_at.isoformat()}".encode()
        self._project = f"site_{site.id}_{hashlib.sha256(origin).hexdigest()[:10]}"
        self._redis = redis.Redis.from_url(workspace.settings.redis_url, **_REDIS_WAITS)
        # Feast's registry shares this pool, which it would otherwise leave open.
        self._engine = postgres_engine(workspace.settings.database_url, self._schema)
        weakref.finalize(self, self._engine.dispose)

    @contextmanager
    def explained(self) -> Iterator[None]:
        settings = self._workspace.settings
        try:
            yield
        except (redis.RedisError, psycopg.OperationalError) as error:
            where = settings.shown()["redis_url" if isinstance(error, redis.RedisError) else "database_url"]
            raise UnavailableError(
                "workspace.feature_server_down", where=where, why=settings.reason(error)
            ) from None

    def built(self) -> dict[str, Any]:
        """Both servers hold the mark, so that one which was emptied or set back is noticed."""
        with self._engine.connect() as connection:
            query = sa.text("SELECT obj_description(to_regclass('snapshots'), 'pg_class')")
            mark = connection.scalar(query)
        same = mark and self._redis.get(f"day28:{self._project}") == mark.encode()
        return json.loads(mark) if same else {}

    def mark(self, built: dict[str, Any]) -> None:
        mark = json.dumps({**built, "build": uuid4().hex})
        with self._cursor() as cursor:
            cursor.execute(psycopg.sql.SQL("COMMENT ON TABLE snapshots IS {}").format(mark))
        self._redis.set(f"day28:{self._project}", mark)

    def unmark(self) -> None:
        self._redis.delete(f"day28:{self._project}")

    def write_offline(self, rows: pd.DataFrame) -> None:
        columns = ", ".join(f'"{name}" {_TYPES[dtype.kind]}' for name, dtype in rows.dtypes.items())
        with self._cursor() as cursor:
            cursor.execute(f"DROP TABLE IF EXISTS snapshots; CREATE TABLE snapshots ({columns})")
            with cursor.copy("COPY snapshots FROM STDIN") as copy:
                for row in rows.astype(object).where(rows.notna(), None).itertuples(index=False, name=None):
                    copy.write_row(row)
            cursor.execute("ANALYZE snapshots")

    def keys(self, until: datetime | None = None) -> list[int]:
        table = sa.table("snapshots", sa.column(KEY), sa.column(KNOWN_AT, sa.DateTime(timezone=True)))
        query = sa.select(table.c[KEY]).distinct().order_by(table.c[KEY])
        with self._engine.connect() as connection:
            return list(connection.scalars(query.where(table.c[KNOWN_AT] <= until) if until else query))

    def source(self) -> Any:
        return PostgreSQLSource(name="snapshots", table="snapshots", timestamp_field=KNOWN_AT)

    def _config(self) -> dict[str, Any]:
        url = self._url
        registry = {
            "registry_type": "sql",
            "path": f"{url.drivername}://",
            "sqlalchemy_config_kwargs": {"pool": self._engine.pool},
        }
        offline = {
            "type": "postgres",
            "host": url.host,
            "port": url.port or 5432,
            "database": url.database,
            "db_schema": self._schema,
            "user": url.username,
            "password": url.password or "",
            "sslmode": url.query.get("sslmode"),
            **{f"{name}_path": url.query.get(name) for name in ("sslkey", "sslcert", "sslrootcert")},
        }
        # Without skip_dedup, Redis would drop a correction that bears the same time as the row before it.
        online = {"type": "redis", "connection_string": self._redis_for_feast(), "skip_dedup": True}
        stores = {"registry": registry, "offline_store": offline, "online_store": online}
        return {"project": self._project, **stores}

    def _redis_for_feast(self) -> str:
        """Feast splits this at commas and colons, and reads each value as JSON."""
        options = parse_url(self._workspace.settings.redis_url) | _REDIS_WAITS
        options["ssl"] = bool(options.pop("connection_class", None))
        address = f"{options.pop('host')}:{options.pop('port', 6379)}"
        values = {name: json.dumps(value).replace(",", r"\u002c") for name, value in options.items()}
        return ",".join([address, *(f"{name}={value}" for name, value in values.items())])

    def _remove(self) -> None:
        """Redis keeps its rows: all that are asked for are about to be rewritten."""
        with self._cursor() as cursor:
            cursor.execute(f"DROP SCHEMA IF EXISTS {self._schema} CASCADE; CREATE SCHEMA {self._schema}")

    @contextmanager
    def _cursor(self) -> Iterator[Any]:
        with self._engine.begin() as connection, connection.connection.cursor() as cursor:  # type: ignore[attr-defined]
            yield cursor
