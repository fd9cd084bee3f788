"""Reading the results on record, as they were known at any time."""

from collections.abc import Collection
from dataclasses import dataclass
from datetime import datetime
from functools import cached_property
from weakref import WeakKeyDictionary

import pandas as pd
import sqlalchemy as sa

from day28.domain.bounds import BOUND_SIGNS, operator_of
from day28.domain.columns import describe
from day28.storage.frames import fetch_frame
from day28.storage.schema import loads, results
from day28.storage.sites import Site

KEY = "sample_key"
UNDONE_LOADS = sa.select(loads.c.id).where(loads.c.undone_at.is_not(None)).correlate(None)


def revision(connection: sa.Connection, site: Site) -> tuple[int, int]:
    """The site's newest load and its count of undone ones: changes whenever its results do."""
    query = sa.select(sa.func.max(loads.c.id), sa.func.count(loads.c.undone_at))
    newest, undone = connection.execute(query.where(loads.c.site_id == site.id)).one()
    return newest or 0, undone


def changed_since(connection: sa.Connection, site: Site, load_id: int) -> list[int]:
    """The samples that gained a result from a load after `load_id`."""
    query = sa.select(results.c.sample_key).join(loads).distinct()
    return list(connection.scalars(query.where(loads.c.site_id == site.id, loads.c.id > load_id)))


def history(connection: sa.Connection, site: Site, keys: Collection[int] | None = None) -> pd.DataFrame:
    """Every usable version of every value, oldest first: sample_key, name, number, text, known_at (UTC).

    A version with neither number nor text withdraws the one before it.
    """
    if keys is None:
        return _record(connection, site).versions.copy()
    listed: sa.BindParameter[int] = sa.bindparam("keys", list(keys), literal_execute=True)
    return _read(connection, site, results.c.sample_key.in_(listed))


def samples(connection: sa.Connection, site: Site, as_of: datetime | None = None) -> pd.DataFrame:
    """One row a sample, indexed by its key, with the latest version of each value known at `as_of`."""
    record = _record(connection, site)
    if as_of is None or (known := record.versions["known_at"] <= as_of).all():
        return record.samples.copy()
    return latest(record.versions[known], site)


def operators(connection: sa.Connection, site: Site) -> pd.DataFrame:
    """The values in use that were written as bounds, such as "<0.09": sample_key, name, operator."""
    newer = results.alias()
    replaced = sa.exists().where(
        newer.c.sample_key == results.c.sample_key,
        newer.c.name == results.c.name,
        newer.c.id > results.c.id,
        newer.c.load_id.not_in(UNDONE_LOADS),
    )
    query = sa.select(*results.c[KEY, "name", "written"]).join(loads)
    query = query.where(
        loads.c.site_id == site.id,
        loads.c.undone_at.is_(None),
        results.c.written.is_not(None),
        sa.func.substr(results.c.written, 1, 1).in_(list(BOUND_SIGNS)),
        results.c.number.is_not(None),
        results.c.status != "quarantined",
        ~replaced,
    )
    cells = fetch_frame(connection, query, {KEY: "int64"})
    cells["operator"] = cells.pop("written").map(operator_of)
    return cells[cells["operator"] != ""]


def latest(versions: pd.DataFrame, site: Site) -> pd.DataFrame:
    """Some of the `history` as one row a sample."""
    last = versions.drop_duplicates([KEY, "name"], keep="last")
    return widen(last.dropna(subset=["number", "text"], how="all"), site, [KEY])


@dataclass(frozen=True)
class _Record:
    """A site's history up to the load `newest`. It is still true while the `basis` is."""

    basis: tuple[int, datetime, int]
    newest: int
    site: Site
    versions: pd.DataFrame

    @cached_property
    def samples(self) -> pd.DataFrame:
        return latest(self.versions, self.site)


# A run's steps each ask for the whole record, so the one that a database gave last is kept.
_last_read: WeakKeyDictionary[sa.Engine, _Record] = WeakKeyDictionary()


def _record(connection: sa.Connection, site: Site) -> _Record:
    newest, undone = revision(connection, site)
    basis, kept = (site.id, site.created_at, undone), _last_read.get(connection.engine)
    if kept is None or kept.basis != basis or kept.newest > newest:
        versions = _read(connection, site)
    elif kept.newest < newest:
        added = _read(connection, site, loads.c.id > kept.newest)
        versions = pd.concat([kept.versions, added], ignore_index=True)
    else:
        return kept
    record = _Record(basis, newest, site, versions)
    # A writer may roll back, and the next load would then take the same number.
    if not connection.get_execution_options().get("writes"):
        _last_read[connection.engine] = record
    return record


def _read(connection: sa.Connection, site: Site, *wanted: sa.ColumnElement[bool]) -> pd.DataFrame:
    query = (
        sa.select(*results.c[KEY, "name", "number", "text", "known_at"])
        .join(loads)
        .where(loads.c.site_id == site.id, loads.c.undone_at.is_(None), results.c.status != "quarantined")
        .order_by(results.c.id)
    )
    versions = fetch_frame(connection, query.where(*wanted), {KEY: "int64", "number": float})
    codes, times = pd.factorize(versions["known_at"].to_numpy())
    versions["known_at"] = pd.to_datetime(times, utc=True, format="ISO8601")[codes]
    return versions


def carried_forward(versions: pd.DataFrame, site: Site, index: list[str]) -> pd.DataFrame:
    """As `widen`, with each of a sample's values kept in its later rows until it is withdrawn."""
    empty = versions[["number", "text"]].isna().all(axis="columns").astype(float)
    withdrawn = versions.assign(empty=empty).pivot(index=index, columns="name", values="empty")
    with pd.option_context("future.no_silent_downcasting", True):
        filled = widen(versions, site, index).groupby(KEY).ffill()
    return filled.mask(withdrawn.groupby(KEY).ffill().eq(1)) if empty.any() else filled


def widen(versions: pd.DataFrame, site: Site, index: list[str]) -> pd.DataFrame:
    """One column a name, typed as the catalogue says. Dates are naive, in the site's time zone."""
    columns = {}
    for name, values in versions.set_index(index).groupby("name", sort=False):
        column = describe(str(name), site.kind)
        if column and column.holds == "time":
            columns[name] = pd.to_datetime(values["text"], format="ISO8601")
        elif values["text"].notna().any():
            columns[name] = values["text"].where(values["text"].notna(), values["number"])
        else:
            columns[name] = values["number"]
    return pd.DataFrame(columns).sort_index().rename_axis(index) if columns else versions.set_index(index)[[]]
