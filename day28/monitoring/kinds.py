"""How each kind of site is monitored. Cement is charted by sample, and concrete by pour."""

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
from day28.domain.pours import RESULT, pour_keys, pour_table, strength_column
from day28.monitoring.baseline import LEAST_RESULTS
from day28.monitoring.charts import draw_charts
from day28.monitoring.episodes import Episode
from day28.monitoring.history import Arranged, History, build_history, numbers, numeric_inputs, texts
from day28.monitoring.measurands import Measurand
from day28.monitoring.mix_groups import charted_names
from day28.monitoring.multigrade import with_mixes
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
_WEEK_DAYS = 7
_HARDENING = 0.25  # s of EN 1992-1-1, for a normal cement


class KindMonitoring(ABC):
    kind: ClassVar[SiteKind]

    @abstractmethod
    def history(
        self, samples: pd.DataFrame, issued: pd.DataFrame, inputs: Iterable[str], as_of: datetime
    ) -> History | None:
        """The dated samples up to `as_of`, or None where there are none."""

    def advised(self, episode: Episode, past: History, cement_kg_per_mpa: float | None) -> Episode:
        """The episode with whatever more can be said of it at this kind of site."""
        return episode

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

    def history(
        self, samples: pd.DataFrame, issued: pd.DataFrame, inputs: Iterable[str], as_of: datetime
    ) -> History | None:
        return build_history(self.kind, samples, issued, as_of, partial(self._arranged, inputs=list(inputs)))

    def _arranged(self, samples: pd.DataFrame, inputs: list[str]) -> Arranged:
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

    def history(
        self, samples: pd.DataFrame, issued: pd.DataFrame, inputs: Iterable[str], as_of: datetime
    ) -> History | None:
        if self.kind.date_column not in samples or samples[self.kind.date_column].isna().all():
            return None
        in_recipe = (AGE, *components(samples.columns))
        conditions = [name for name in inputs if name in samples and name not in in_recipe]
        keys = pour_keys(samples, conditions)
        tests = _at_usual_ages(samples)
        if len(issued):  # A forecast may stand under the key of any of its pour's tests.
            issued = issued.assign(sample_key=issued["sample_key"].map(keys)).dropna(subset="sample_key")
        pours = pour_table(tests, conditions, keys=keys)
        ages = self._charted_ages(tests, keys)
        return build_history(self.kind, pours, issued, as_of, partial(self._arranged, ages=ages))

    def _charted_ages(self, tests: pd.DataFrame, keys: pd.Series) -> list[float]:
        """The commonest early age, others with enough results for a chart, and the target's."""
        ages, due = pd.Series(numbers(tests, AGE), tests.index), self.kind.target.age_days
        early = (ages > 0) & (ages < due - _DAYS_OFF_AGE) & np.isfinite(numbers(tests, STRENGTH))
        pours = keys[early].groupby(ages[early]).nunique().nlargest(_EARLY_AGES)
        return [*sorted({*pours.index[:1], *pours.index[pours > LEAST_RESULTS]}), due]

    def _arranged(self, pours: pd.DataFrame, ages: list[float]) -> Arranged:
        measured = {each: numbers(pours, strength_column(each.age_days)) for each in map(self._at, ages)}
        names = charted_names(pours)
        return Arranged(measured, names, pd.factorize(names)[0], numbers(pours, RESULT))

    def advised(self, episode: Episode, past: History, cement_kg_per_mpa: float | None) -> Episode:
        return with_mixes(episode, past, cement_kg_per_mpa)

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
        # Not every pour is tested at every age.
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


def _at_usual_ages(tests: pd.DataFrame) -> pd.DataFrame:
    """Ages in whole days, and a break on day 6 or 8 as it would have been on day 7.

    Strength goes with exp(s (1 - sqrt(28 / age))), as in EN 1992-1-1.
    """
    if AGE not in tests:
        return tests
    ages = numbers(tests, AGE)
    ages = np.where(ages >= 1, ages.round(), ages.round(2))
    near = np.abs(ages - _WEEK_DAYS) <= 1
    behind = np.sqrt(28 / np.where(near, ages, _WEEK_DAYS)) - np.sqrt(28 / _WEEK_DAYS)
    strength = numbers(tests, STRENGTH) * np.exp(_HARDENING * behind)
    return tests.assign(**{AGE: np.where(near, _WEEK_DAYS, ages), STRENGTH: strength})


KINDS: dict[Kind, KindMonitoring] = {
    each.kind.name: each for each in (CementMonitoring(), ConcreteMonitoring())
}
