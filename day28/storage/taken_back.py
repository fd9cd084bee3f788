"""Which model versions and forecasts rest on a value that was since undone or withdrawn."""

from collections.abc import Collection
from dataclasses import dataclass
from datetime import datetime
from functools import cached_property
from typing import Any, Literal

import pandas as pd
import sqlalchemy as sa

from day28.domain.columns import AGE, STRENGTH
from day28.storage import questions
from day28.storage.evidence import LoadsSeen
from day28.storage.frames import listed
from day28.storage.ledger import EARLY_TESTS
from day28.storage.loads import IS_WITHDRAWN
from day28.storage.registry import ModelVersion
from day28.storage.results import KEY
from day28.storage.schema import forecasts, held_cells, loads, results, samples
from day28.storage.schema import questions as asked
from day28.storage.sites import Site
from day28.storage.unlearned import all_set_apart

Cause = Literal["undo", "withdrawal"]
Cell = tuple[int, str]


def loads_now(connection: sa.Connection, site: Site) -> LoadsSeen:
    """A model keeps this of each site that it learns from."""
    own = sa.select(loads.c.id).where(loads.c.site_id == site.id)
    return LoadsSeen(
        newest=connection.scalar(own.with_only_columns(sa.func.max(loads.c.id))) or 0,
        undone=sorted(connection.scalars(own.where(loads.c.undone_at.is_not(None)))),
    )


@dataclass(frozen=True)
class TakenBack:
    """What has gone out of use at a site."""

    connection: sa.Connection
    site: Site

    def loads_seen(self, version: ModelVersion) -> LoadsSeen | None:
        """This site's `loads_now` as the version learned from it; None if it did not."""
        if version.evidence.learned_from is not None:
            return version.evidence.learned_from.get(self.site.name)
        # Version 0.1 kept only the time of a training, and the names of its sources.
        then = [row for row in self._loads if row.loaded_at <= version.trained_at]
        undone = [row.id for row in then if row.undone_at and row.undone_at < version.trained_at]
        return LoadsSeen(newest=max((row.id for row in then), default=0), undone=undone)

    def seen_by(self, version: ModelVersion) -> tuple[Cause, int] | None:
        """How, and in which load, something that the version learned was taken back."""
        if not (seen := self.loads_seen(version)):
            return None
        target = self.site.target_of(version.target)
        own = {self.site.date_column, target.column, *version.evidence.basis.settings.inputs}

        def learned(name: str) -> bool:
            return name in own or (self.site.is_input(name) and target.sees(name))

        for load, names in self._undone.items():
            if load <= seen.newest and load not in seen.undone and any(map(learned, names)):
                cells = self._cells_of(load, [*filter(learned, names)])
                if not all_set_apart(self.connection, self.site, version, seen, cells):
                    return "undo", load
        lost: dict[int, list[Cell]] = {}
        for (key, name), history in self._withdrawn.items():
            usable = [row for row in history if row.status != "quarantined"]
            then = [each for each in usable if _known(each, seen.newest, version.trained_at)]
            if not then or not learned(name) or _value(then[-1]) in (None, _value(usable[-1])):
                continue
            if later := [row for row in _withdrawals(history) if row.id > then[-1].id]:
                lost.setdefault(later[0].load_id, []).append((key, name))
        for load, cells in lost.items():
            if not all_set_apart(self.connection, self.site, version, seen, cells):
                return "withdrawal", load
        return None

    def forecasts(self) -> set[int]:
        """The ledger's entries that rest on a value that was taken back, and has not been restored."""
        return self._with_lost_input() | self._with_lost_test()

    def _with_lost_test(self) -> set[int]:
        """For the forecasts of concrete that version 0.1 issued, which do not list their early tests."""
        lost = {
            key: taken[-1].known_at
            for (key, name), history in self._withdrawn.items()
            if name == STRENGTH and _value(history[-1]) is None and (taken := _withdrawals(history))
        }
        tests: dict[int, dict[str, Any]] = {key: {} for key in lost}
        for (key, name), history in self._histories(lost).items():
            for row in history:
                if _value(row) is not None and row.status != "quarantined":
                    tests[key][name] = self._plain(name, _value(row))
        query = sa.select(*forecasts.c["id", "inputs"]).where(forecasts.c.site_id == self.site.id)
        return {
            entry
            for key, test in tests.items()
            for entry, inputs in self.connection.execute(
                query.where(forecasts.c.stage_days == test.get(AGE), forecasts.c.issued_at < lost[key])
            )
            if all(
                self._plain(name, value) == test.get(name) for name, value in inputs.items() if name != AGE
            )
        }

    def _with_lost_input(self) -> set[int]:
        cells = self._cells_that_lost_a_value()
        keys = {key for key, _ in cells}
        if not keys:
            return set()
        standing = self._standing_values(keys)
        query = sa.select(*forecasts.c["id", KEY, "inputs"]).where(forecasts.c.site_id == self.site.id)
        # An early test of concrete counts in the forecast of its batch, which may have another key.
        if all(name != STRENGTH for _, name in cells):
            query = query.where(forecasts.c.sample_key.in_(listed(keys)))
        return {
            entry
            for entry, own, inputs in self.connection.execute(query)
            for key, name, value in _cells_behind(own, inputs)
            # A forecast for concrete is for 28 days, whatever the age of the test that stands for its batch.
            if (key, name) in cells and name != AGE and (key, name, self._plain(name, value)) not in standing
        }

    @cached_property
    def _loads(self) -> list[sa.Row[Any]]:
        query = sa.select(*loads.c["id", "loaded_at", "undone_at"]).where(loads.c.site_id == self.site.id)
        return list(self.connection.execute(query.order_by(loads.c.id)))

    @cached_property
    def _undone(self) -> dict[int, list[str]]:
        """The columns in which each undone load had values in use."""
        used = (
            sa.select(results.c.name).distinct().where(results.c.status.not_in(["quarantined", "withdrawn"]))
        )
        # A concrete's model learns the low reading of an early strength that is in question.
        held = sa.select(held_cells.c.name).join(asked).where(held_cells.c.name == STRENGTH)
        return {
            row.id: list(
                self.connection.scalars(
                    used.where(results.c.load_id == row.id).union(held.where(asked.c.load_id == row.id))
                )
            )
            for row in self._loads
            if row.undone_at
        }

    @cached_property
    def _withdrawn(self) -> dict[Cell, list[sa.Row[Any]]]:
        """All versions of the cells that were ever withdrawn."""
        query = sa.select(*results.c[KEY, "name"]).where(
            IS_WITHDRAWN, results.c.load_id.in_(self._ids(False))
        )
        cells = {(key, name) for key, name in self.connection.execute(query)}
        histories = self._histories({key for key, _ in cells})
        return {cell: history for cell, history in histories.items() if cell in cells}

    def _cells_of(self, load: int, names: list[str]) -> list[Cell]:
        query = sa.select(*results.c[KEY, "name"]).where(results.c.load_id == load, results.c.name.in_(names))
        return [(key, name) for key, name in self.connection.execute(query)]

    def _ids(self, undone: bool) -> sa.Select[Any]:
        state = loads.c.undone_at.is_not(None) if undone else loads.c.undone_at.is_(None)
        return sa.select(loads.c.id).where(loads.c.site_id == self.site.id, state)

    def _histories(self, keys: Collection[int]) -> dict[Cell, list[sa.Row[Any]]]:
        query = sa.select(*results.c["id", KEY, "name", "load_id", "number", "text", "status", "known_at"])
        query = query.join(loads).where(results.c.sample_key.in_(listed(keys)), loads.c.undone_at.is_(None))
        histories: dict[Cell, list[sa.Row[Any]]] = {}
        for row in self.connection.execute(query.order_by(results.c.id)):
            histories.setdefault((row.sample_key, row.name), []).append(row)
        return histories

    def _cells_that_lost_a_value(self) -> set[Cell]:
        """That a forecast may rest on. A value in question counts, since forecasts believe a low one."""
        forecast = sa.select(forecasts.c.sample_key).where(forecasts.c.site_id == self.site.id)
        undone = sa.select(*results.c[KEY, "name"]).where(results.c.load_id.in_(self._ids(True)))
        held = sa.select(*held_cells.c[KEY, "name"]).where(held_cells.c.number.is_not(None))
        own = sa.select(samples.c.id).where(samples.c.site_id == self.site.id)
        keys = set(self.connection.scalars(forecast.distinct()))
        cells = {
            (key, name)
            for (key, name), history in self._withdrawn.items()
            if (key in keys or name == STRENGTH) and _withdrawals(history)
        }
        for query in (undone, held):
            columns = query.selected_columns
            is_test = (columns["name"] == STRENGTH) & columns[KEY].in_(own)
            rows = self.connection.execute(query.where(columns[KEY].in_(forecast) | is_test))
            cells |= {(key, name) for key, name in rows}
        return cells

    def _standing_values(self, keys: Collection[int]) -> set[tuple[int, str, Any]]:
        """Each cell's values since its last withdrawal. A forecast stands if its input was only corrected."""
        standing = set()
        for (key, name), history in self._histories(keys).items():
            last = max((row.id for row in _withdrawals(history)), default=0)
            standing |= {
                (key, name, self._plain(name, _value(row)))
                for row in history
                if row.id > last and row.status not in ("quarantined", "withdrawn")
            }
        asked = questions.cells_of(self.connection, questions.unanswered(self.connection, self.site))
        for cell in asked.dropna(subset=[KEY, "number"]).itertuples():
            standing |= {(int(cell.sample_key), cell.name, value) for value in (cell.number, cell.likely)}
        return standing

    def _plain(self, name: str, value: Any) -> Any:
        return pd.Timestamp(value) if name == self.site.date_column else value


def _cells_behind(key: int, inputs: dict[str, Any]) -> list[tuple[int, str, Any]]:
    tests = [(test, STRENGTH, strength) for test, strength in inputs.get(EARLY_TESTS, ())]
    return [(key, name, value) for name, value in inputs.items()] + tests


def _value(version: sa.Row[Any]) -> float | str | None:
    return version.number if version.text is None else version.text


def _known(version: sa.Row[Any], newest_load: int, time: datetime) -> bool:
    return bool(version.load_id <= newest_load and version.known_at <= time)


def _withdrawals(history: list[sa.Row[Any]]) -> list[sa.Row[Any]]:
    """A value that makes way for a quarantined one is being corrected, and not taken back."""
    replaced_in = {row.load_id for row in history if row.status == "quarantined"}
    return [row for row in history if row.status == "withdrawn" and row.load_id not in replaced_in]
