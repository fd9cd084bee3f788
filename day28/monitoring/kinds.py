"""How each kind of site is monitored. A row of cement is a sample, and a row of concrete is a single test."""

from abc import ABC, abstractmethod
from collections.abc import Iterable
from datetime import datetime
from functools import partial
from typing import ClassVar

import numpy as np
import pandas as pd

from day28.domain.columns import AGE, STRENGTH, Kind, age_when_known, components
from day28.domain.kinds import CEMENT, CONCRETE, SiteKind
from day28.domain.mixes import has_recipe
from day28.monitoring.charts import draw_charts
from day28.monitoring.history import Arranged, History, build_history, numbers, numeric_inputs, texts
from day28.monitoring.measurands import Measurand
from day28.monitoring.mix_groups import mixes_and_names
from day28.monitoring.windows import (
    Basis,
    Window,
    answered_forecasts,
    due_results,
    recent_windows,
    source_windows,
)

_UNDATED_ROWS = 1000
_EARLY_AGES = 6
_DAYS_OFF_AGE = 2


class KindMonitoring(ABC):
    kind: ClassVar[SiteKind]

    def history(
        self, samples: pd.DataFrame, issued: pd.DataFrame, inputs: Iterable[str], as_of: datetime
    ) -> History | None:
        """The dated samples up to `as_of`, or None where there are none."""
        return build_history(self.kind, samples, issued, as_of, partial(self.arrange, inputs=list(inputs)))

    @abstractmethod
    def arrange(self, samples: pd.DataFrame, inputs: list[str]) -> Arranged:
        """The series to chart, and the groups that have a level of their own."""

    def arrived(self, samples: pd.DataFrame, inputs: list[str]) -> dict[Measurand, pd.Series]:
        """For each result that can go missing, which rows have it."""
        return {self._column(name): samples[name].notna() for name in inputs}

    @abstractmethod
    def quality_rows(self, past: History, today: int) -> tuple[pd.DataFrame, pd.DataFrame, list[Measurand]]:
        """The quality report's earlier and recent rows, and the columns whose gaps are missing results."""

    @abstractmethod
    def fallback_windows(
        self,
        past: History | None,
        samples: pd.DataFrame,
        issued: pd.DataFrame,
        inputs: list[str],
        as_of: datetime,
    ) -> tuple[Basis, list[Window]]:
        """What Evidently compares where recent results cannot be set against earlier ones."""

    def _column(self, name: str) -> Measurand:
        return Measurand(self.kind.target, name, age_when_known(name))


class CementMonitoring(KindMonitoring):
    kind = CEMENT

    def arrange(self, samples: pd.DataFrame, inputs: list[str]) -> Arranged:
        strength = self.kind.target.column
        names = [*numeric_inputs(samples, inputs), strength]
        types, mills = (texts(samples, name) for name in ("cement_type", "mill"))
        groups = pd.factorize(pd.factorize(types)[0] * len(samples) + pd.factorize(mills)[0])[0]
        measured = {self._column(name): numbers(samples, name) for name in names}
        return Arranged(measured, types, groups, numbers(samples, strength))

    def arrived(self, samples: pd.DataFrame, inputs: list[str]) -> dict[Measurand, pd.Series]:
        names = [*inputs, self.kind.target.column]
        return super().arrived(samples.reindex(columns=names), names)

    def quality_rows(self, past: History, today: int) -> tuple[pd.DataFrame, pd.DataFrame, list[Measurand]]:
        reference, current = due_results(past, today)
        return reference, current, [each for each in past.quantities if each.name in current]

    def fallback_windows(
        self,
        past: History | None,
        samples: pd.DataFrame,
        issued: pd.DataFrame,
        inputs: list[str],
        as_of: datetime,
    ) -> tuple[Basis, list[Window]]:
        if past is not None:
            return "row order", []
        latest = samples.tail(_UNDATED_ROWS)
        dated = latest.assign(**{self.kind.date_column: pd.date_range(end=as_of, periods=len(latest))})
        in_order = self.history(dated, issued, inputs, as_of)
        return "row order", recent_windows(in_order, draw_charts(in_order)) if in_order else []


class ConcreteMonitoring(KindMonitoring):
    kind = CONCRETE

    def arrange(self, samples: pd.DataFrame, inputs: list[str]) -> Arranged:
        ages, strength, due = numbers(samples, AGE), numbers(samples, STRENGTH), self.kind.target.age_days
        ages = np.where(ages >= 1, ages.round(), ages)
        usual = pd.Series(ages[ages < due]).value_counts().index[:_EARLY_AGES]
        measured = {self._at(age): np.where(ages == age, strength, np.nan) for age in [*sorted(usual), due]}
        mixes, names = mixes_and_names(samples)
        # A forecast is issued for a batch, under the key of any one of its tests.
        in_recipe = (AGE, *components(samples.columns))
        conditions = [
            samples[name].to_numpy() for name in inputs if name in samples and name not in in_recipe
        ]
        batches = pd.Series(measured[self._at(due)]).groupby(
            [mixes, samples[self.kind.date_column].to_numpy(), *conditions], dropna=False
        )
        return Arranged(measured, names, pd.factorize(names)[0], batches.transform("mean").to_numpy())

    def arrived(self, samples: pd.DataFrame, inputs: list[str]) -> dict[Measurand, pd.Series]:
        tests, due = samples.reindex(columns=[STRENGTH, AGE]), self.kind.target.age_days
        broken, ages = tests[STRENGTH].notna(), tests[AGE].fillna(due)
        # A test that is broken a day or two off its age has arrived all the same.
        early = ages < due - _DAYS_OFF_AGE
        found = super().arrived(samples, inputs)
        if early.any():
            found[self._at(ages[early].mode().iloc[-1])] = broken & early
        return found | {self._at(due): broken & ~early}

    def quality_rows(self, past: History, today: int) -> tuple[pd.DataFrame, pd.DataFrame, list[Measurand]]:
        # Nothing is missing from a single test.
        return *answered_forecasts(past), []

    def fallback_windows(
        self,
        past: History | None,
        samples: pd.DataFrame,
        issued: pd.DataFrame,
        inputs: list[str],
        as_of: datetime,
    ) -> tuple[Basis, list[Window]]:
        from day28.models.concrete.source import uci_concrete

        mixes = samples[has_recipe(samples)]
        return "source", source_windows(mixes, uci_concrete()) if len(mixes) else []

    def _at(self, age_days: float) -> Measurand:
        return Measurand(self.kind.target, STRENGTH, float(age_days), split_by_age=True)


KINDS: dict[Kind, KindMonitoring] = {
    each.kind.name: each for each in (CementMonitoring(), ConcreteMonitoring())
}
