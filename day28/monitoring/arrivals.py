"""Results that should have arrived and have not, judged by what each product usually gets.

Only tests of samples on record can be missed, so a kiln stop or a retired product misses none.
"""

from collections.abc import Iterable
from dataclasses import dataclass
from datetime import date
from functools import cached_property

import numpy as np
import pandas as pd

from day28.domain.columns import SPECIFIED_AGE, Kind
from day28.monitoring.cusum import climb
from day28.monitoring.history import day_number, numeric_inputs
from day28.monitoring.kinds import KINDS
from day28.monitoring.measurands import Measurand
from day28.monitoring.windows import GRACE_DAYS

_LOOKED_BACK_DAYS = 730
_LEAST_FOR_A_HABIT = 5
_ROUTINE = 0.75
_RETIRED_DAYS = 28
# The Bernoulli CUSUM (Reynolds and Stoumbos, 1999) looks for a fall to this share of the usual rate.
_FALLEN = 0.4
# No test is taken to be surer than this, so that six missed days in a row reach the limit.
_SUREST, _LIMIT, _LEAST_MISSED = 0.9, 11.0, 6
_CEILING = 1.3 * _LIMIT


@dataclass(frozen=True)
class Shortfall:
    """Days count from 1970, and are days of sampling. `product` is None for the whole site."""

    quantity: Measurand
    product: str | None
    since: int
    crossed: int
    last: int  # the newest day that lacks the result
    missing_share: float


@dataclass(frozen=True)
class Arrivals:
    """`measured` has a row for each `day` and `product`, in time order, and a column for each quantity.

    `longer` has the days by which each row's target is due later than usual, as a 56-day pour's is.
    """

    quantities: list[Measurand]
    measured: pd.DataFrame
    longer: np.ndarray

    @cached_property
    def habit(self) -> pd.DataFrame:
        """The share of the product's earlier days that had each result."""
        had = self.measured.astype(float)
        by_product = had.groupby("product")
        earlier = by_product.cumcount()
        own = (by_product.cumsum() - had).div(earlier.where(earlier >= _LEAST_FOR_A_HABIT), axis="index")
        # Products differ in their early tests and their chemistry, but a new one is broken at 28 days too.
        target = next(each.name for each in self.quantities if each.is_target)
        return own.fillna({target: had[target].expanding(_LEAST_FOR_A_HABIT).mean().shift()})

    def shortfalls(self, today: date) -> list[Shortfall]:
        """What is missing far more often than before, of the products that are still made."""
        days, products = (self.measured.index.get_level_values(name) for name in ("day", "product"))
        made = products.isin(products[days > days[-1] - _RETIRED_DAYS])
        found = []
        for quantity in self.quantities:
            due = self._due(quantity) <= day_number(today) - GRACE_DAYS
            rows = made & due & (self.habit[quantity.name] > 0).to_numpy()
            lacking = products[rows & ~self.measured[quantity.name].to_numpy()].value_counts()
            suspects = lacking.index[lacking >= _LEAST_MISSED] if products[rows].nunique() > 1 else []
            own = [self._shortfall(quantity, name, rows & (products == name)) for name in suspects if name]
            alone = list(filter(None, own))
            # One product's campaign must not pass for the whole site.
            others = rows & (products != alone[0].product) if len(alone) == 1 else rows
            whole = self._shortfall(quantity, None, others) and self._shortfall(quantity, None, rows)
            found += [whole] if whole else alone
        return found

    def due_days(self, after: date, before: date) -> int:
        """On how many days between the two a routine test fell due that has no result."""
        awaited = (self.habit >= _ROUTINE) & ~self.measured
        due = np.unique(np.concatenate([self._due(each)[awaited[each.name]] for each in self.quantities]))
        return int(((due > day_number(after)) & (due < day_number(before))).sum())

    def _due(self, quantity: Measurand) -> np.ndarray:
        days = self.measured.index.get_level_values("day").to_numpy()
        return days + quantity.age_days + self.longer * quantity.is_target

    def _shortfall(self, quantity: Measurand, product: str | None, rows: np.ndarray) -> Shortfall | None:
        had = self.measured[quantity.name].to_numpy()[rows]
        if had.all():
            return None
        usual = self.habit[quantity.name].to_numpy()[rows].clip(max=_SUREST)
        days, on_day = np.unique(self.measured.index.get_level_values("day")[rows], return_inverse=True)
        evidence = np.where(had, np.log(_FALLEN), np.log((1 - _FALLEN * usual) / (1 - usual)))
        signal = _standing_signal(np.bincount(on_day, evidence) / np.bincount(on_day))
        if signal is None:
            return None
        onset, crossed = signal
        last, share = days[on_day[~had].max()], 1 - had[on_day >= onset].mean()
        return Shortfall(quantity, product, int(days[onset]), int(days[crossed]), int(last), float(share))


def arrivals(
    kind: Kind, samples: pd.DataFrame, products: pd.Series, inputs: Iterable[str]
) -> Arrivals | None:
    """None where no sample has a date."""
    dated_by = KINDS[kind].kind.date_column
    dates = pd.to_datetime(samples.reindex(columns=[dated_by])[dated_by])
    recent = dates > dates.max() - pd.Timedelta(days=_LOOKED_BACK_DAYS)
    if not recent.any():
        return None
    results = KINDS[kind].arrived(samples[recent], numeric_inputs(samples, inputs))
    days = dates[recent].to_numpy("datetime64[D]").astype(int)
    table = pd.DataFrame({quantity.name: had for quantity, had in results.items()})
    measured = table.assign(day=days, product=products[recent]).groupby(["day", "product"]).any()
    specified = samples[recent].reindex(columns=[SPECIFIED_AGE])[SPECIFIED_AGE].astype(float)
    longer = specified.groupby([days, products[recent]]).min() - KINDS[kind].kind.target.age_days
    return Arrivals(list(results), measured, longer.fillna(0).to_numpy())


def _standing_signal(steps: np.ndarray) -> tuple[int, int] | None:
    """Where the sum left zero and where it crossed the limit, if it has not come back to zero since."""
    if climb(steps).max() < _LIMIT:
        return None
    total, onset, crossed = 0.0, 0, None
    for at, step in enumerate(steps):
        # The ceiling lets a long outage end as soon as a short one.
        total = min(max(total + step, 0.0), _CEILING)
        if total == 0:
            onset, crossed = at + 1, None
        elif total >= _LIMIT and crossed is None:
            crossed = at
    return None if crossed is None else (onset, crossed)
