"""A site's features in Feast. Its stores are views of the database, brought up to date on opening."""

import hashlib
import re
import warnings
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from datetime import datetime, timedelta
from typing import Any

import pandas as pd
from feast import Entity, FeatureView, Field, ValueType
from feast.types import Float64, String

from day28.domain.columns import describe, holds
from day28.domain.kinds import KINDS
from day28.features.choice import places_for
from day28.features.snapshots import KNOWN_AT, snapshots
from day28.storage import results
from day28.storage.results import KEY
from day28.storage.sites import Site
from day28.storage.workspace import Workspace

_VIEW = "sample"
_ONLINE_BATCH = 5000
# Set in every row: Feast answers for a row that Redis has lost as for one with nothing measured.
_PRESENT = "row_present"
_FIELD_NAME = re.compile(r"[a-z][a-z0-9_]{0,49}")


class SiteFeatures:
    """The inputs, date and target of each sample: as of any time for training, and as of now for serving."""

    def __init__(self, workspace: Workspace, site: Site, rebuild: bool = False) -> None:
        self._workspace, self._site = workspace, site
        self._places = places_for(workspace, site)
        self._open(rebuild)

    def as_of(self, time: datetime) -> pd.DataFrame:
        """Point-in-time retrieval of every sample that was known at `time`, indexed by its key."""
        if not self._columns:
            return pd.DataFrame(index=pd.Index([], name=KEY, dtype="int64"))
        with self._in_use():
            keys = self._places.keys(time)
            if not keys:
                return self._typed(pd.DataFrame(columns=[KEY, *self._fields]), keys)
            wanted = pd.DataFrame({KEY: keys, "event_timestamp": pd.Timestamp(time).tz_convert("UTC")})
            found = self._places.store.get_historical_features(wanted, self._references).to_df()
        # A sample that was withdrawn has a row with nothing in it.
        return self._typed(found, keys).dropna(how="all")

    def online(self, keys: Sequence[int]) -> pd.DataFrame:
        """The latest values of some samples, from the online store."""
        if not len(keys):
            return self._typed(pd.DataFrame(columns=[KEY, *self._fields]), keys)
        with self._in_use():
            found = self._read_online(keys)
            absent = found.loc[found[_PRESENT].isna(), KEY]
            if len(absent) and absent.isin(self._places.keys()).any():
                self._open(rebuild=True)
                found = self._read_online(keys)
        return self._typed(found, keys)

    def _read_online(self, keys: Sequence[int]) -> pd.DataFrame:
        batches = [
            self._places.store.get_online_features(
                [*self._references, f"{_VIEW}:{_PRESENT}"],
                {KEY: [int(key) for key in keys[start : start + _ONLINE_BATCH]]},
            ).to_df()
            for start in range(0, len(keys), _ONLINE_BATCH)
        ]
        return pd.concat([batch.astype(object) for batch in batches])

    @contextmanager
    def _in_use(self) -> Iterator[None]:
        with self._workspace.lock(f"{self._site.id}.features"), self._places.explained(), _quiet():
            yield

    def _open(self, rebuild: bool) -> None:
        with self._in_use():
            self._columns = self._catch_up({} if rebuild else self._places.built())

    def _catch_up(self, built: dict[str, Any]) -> list[str]:
        """Write what the database has gained since the stores were `built`, and return the view's columns."""
        site = self._site
        with self._workspace.read() as connection:
            newest, undone = results.revision(connection, site)
            basis = {"undone": undone, "own_inputs": site.own_inputs, "site": site.created_at.isoformat()}
            if grouping := KINDS[site.kind].grouping:
                basis["grouping"] = list(grouping)
            if built.get("basis") == basis and built["newest"] == newest:
                return built["columns"]
            versions = results.history(connection, site)
            changed = results.changed_since(connection, site, built.get("newest", 0))
        if versions.empty:
            return []

        inputs = [name for name in versions["name"].unique() if site.is_input(name) or name in grouping]
        self._columns = [site.date_column, *sorted(inputs), site.target.column]
        rows = self._as_fields(snapshots(versions, site))
        latest = rows.drop_duplicates(KEY, keep="last")
        # Until the mark is back, the stores count as lost: that is what a kill halfway leaves.
        self._places.unmark()
        if built.get("basis") == basis and built["columns"] == self._columns and built["newest"] < newest:
            self._places.write_offline(rows)
            latest = latest[latest[KEY].isin(changed)]
        else:
            self._places.clear()
            self._places.write_offline(rows)
            self._define_view()
        for start in range(0, len(latest), _ONLINE_BATCH):
            self._places.store.write_to_online_store(_VIEW, latest.iloc[start : start + _ONLINE_BATCH])
        self._places.mark({"basis": basis, "newest": newest, "columns": self._columns})
        return self._columns

    def _define_view(self) -> None:
        sample = Entity(name="sample", join_keys=[KEY], value_type=ValueType.INT64)
        schema = [
            Field(name=field, dtype=Float64 if holds(name, self._site.kind) == "number" else String)
            for field, name in self._fields.items()
        ]
        schema.append(Field(name=_PRESENT, dtype=Float64))
        source = self._places.source()
        view = FeatureView(name=_VIEW, entities=[sample], ttl=timedelta(0), schema=schema, source=source)
        self._places.store.apply([sample, view])

    @property
    def _fields(self) -> dict[str, str]:
        """Columns by their names in Feast."""
        return {self._field(name): name for name in self._columns}

    def _field(self, name: str) -> str:
        """Feast writes names into SQL, beside its own, so those that a site chose are replaced."""
        if describe(name, self._site.kind) and _FIELD_NAME.fullmatch(name):
            return name
        return f"own_{hashlib.sha256(name.encode()).hexdigest()[:16]}"

    @property
    def _references(self) -> list[str]:
        return [f"{_VIEW}:{field}" for field in self._fields]

    def _as_fields(self, rows: pd.DataFrame) -> pd.DataFrame:
        fields = {}
        for field, name in self._fields.items():
            values = rows[name] if name in rows else pd.Series(None, index=rows.index, dtype=object)
            if holds(name, self._site.kind) == "number":
                fields[field] = pd.to_numeric(values, errors="coerce").astype(float)
            else:
                fields[field] = values.astype("string")
        return rows[[KEY, KNOWN_AT]].assign(**fields, **{_PRESENT: 1.0})

    def _typed(self, found: pd.DataFrame, keys: Sequence[int]) -> pd.DataFrame:
        """Feast keeps neither the order of rows nor the type of an empty column."""
        found = found.astype({KEY: "int64"}).set_index(KEY).loc[list(keys)]
        columns = {}
        for field, name in self._fields.items():
            values, held = found[field], holds(name, self._site.kind)
            if held == "time":
                columns[name] = pd.to_datetime(values, format="ISO8601").astype("datetime64[ns]")
            elif held == "text":
                columns[name] = values.astype(object).where(values.notna(), None)
            else:
                columns[name] = values.astype(float)
        return pd.DataFrame(columns, index=found.index)


@contextmanager
def _quiet() -> Iterator[None]:
    # ibis resets the warning filters on every query, so its notices are collected rather than filtered.
    with warnings.catch_warnings(record=True):
        yield
