"""Which control charts a site has, and how the year's allowance of false alerts is shared among them."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Literal

import numpy as np
import pandas as pd

from day28.domain.columns import Kind
from day28.domain.messages import Message
from day28.monitoring.baseline import LEAST_OF_A_GROUP, LEAST_RESULTS, Sensitivity
from day28.monitoring.cusum import Trace, trace
from day28.monitoring.history import ERROR, History, as_dates
from day28.monitoring.measurands import Measurand

Measure = Literal["level", "spread", "error", "error spread"]

# False signals a year for all the site-wide charts of one sort together. Most go to a fall in early
# strength, which is the earliest sign of the fault that costs most.
EARLY = Sensitivity(0.8, falls_a_year=0.5, rises_a_year=0.02)
TARGET = Sensitivity(0.75, falls_a_year=0.08, rises_a_year=0.01)
ERRORS = Sensitivity(0.75, falls_a_year=0.04, rises_a_year=0.02, usual_inflation=3.0)
INPUTS = Sensitivity(1.25, falls_a_year=0.02, rises_a_year=0.02, usual_inflation=8.0, memory_days=30)
SPREADS = Sensitivity(0.5, falls_a_year=0, rises_a_year=0.003, usual_inflation=1.5)
# A fixed share for each product: were it divided among today's, a new one would rewrite past alerts.
_PRODUCT_SHARE = 0.06
# A lab may have hundreds of mixes, so together they get this share, each by its part in production.
_ALL_MIXES_SHARE = 0.15


@dataclass(frozen=True)
class Scheme:
    """How a kind of site is charted. `main` are the measures that are shown even while nothing moves."""

    early: Sensitivity
    target: Sensitivity
    errors: Sensitivity
    main: tuple[Measure, ...]
    by_product: tuple[Measure, ...]
    many_products: bool = False


SCHEMES: dict[Kind, Scheme] = {
    "cement": Scheme(EARLY, TARGET, ERRORS, ("level", "error"), ("level", "spread", "error", "error spread")),
    # Most of a pour's scatter is its own batch's, so neighbours hang together less than a mill's samples.
    # The limits come out cautious for pours: in simulation, 1.5 early falls a year asked for give about 0.3.
    "concrete": Scheme(
        Sensitivity(0.75, falls_a_year=1.5, rises_a_year=0.002, usual_inflation=2.0),
        replace(TARGET, rises_a_year=0.002, usual_inflation=2.5),
        replace(ERRORS, rises_a_year=0.005),
        main=("level", "spread", "error"),
        by_product=("level", "error"),
        many_products=True,
    ),
}


@dataclass(frozen=True, eq=False)
class Chart:
    """One CUSUM chart. `product` is None for the whole site, where each product counts from its own level."""

    quantity: Measurand
    measure: Measure
    product: str | None
    rows: np.ndarray  # in the history's daily table
    days: np.ndarray
    products: np.ndarray
    values: np.ndarray
    trace: Trace

    @property
    def column(self) -> str:
        return self.quantity.column

    @property
    def name(self) -> str:
        """The same for the site's chart and a product's."""
        return self.measure if self.measure.startswith("error") else f"{self.quantity.name} {self.measure}"

    @property
    def title(self) -> Message:
        return Message("drift.chart", measure=self.measure.replace(" ", "_"), label=self.quantity.label)

    @cached_property
    def points(self) -> pd.DataFrame:
        """Ready to plot. `cusum_up` and `cusum_down` are shares of the limit, which so lies at 1 and -1.

        For a spread, `value` is the change from the product's previous result, and `centre` its usual size.
        """
        power = 2 if self.measure.endswith("spread") else 1
        return pd.DataFrame(
            {
                "date": as_dates(self.days),
                "product": self.products,
                "value": self.values**power,
                "centre": self.trace.centre**power,
                "cusum_up": self.trace.rise,
                "cusum_down": -self.trace.fall,
            }
        )


def draw_charts(history: History) -> list[Chart]:
    """Every chart that has enough results, for the whole site and, where it has several, for each product."""
    days, products, groups = (history.daily[name].to_numpy() for name in ("day", "product", "group"))
    names = np.array(history.products, dtype=object)[products]
    several = len(history.products) > 1
    charted = np.flatnonzero(several & (np.bincount(products) > LEAST_RESULTS))
    by_product = {history.products[code]: np.flatnonzero(products == code) for code in charted}
    scopes = [(None, np.arange(len(days))), *((name, rows) for name, rows in by_product.items() if name)]

    charts, scheme = [], SCHEMES[history.kind]
    for quantity, measure, series, sensitivity in _plan(history, groups):
        target = 0.0 if measure == "error" else None
        own_level = groups * (not measure.startswith("error"))
        for product, scope in scopes if measure in scheme.by_product else scopes[:1]:
            rows = scope[np.isfinite(series[scope])]
            if len(rows) <= LEAST_RESULTS or np.bincount(own_level[rows]).max() <= LEAST_OF_A_GROUP:
                continue
            levels = pd.factorize(own_level[rows])[0]
            share = _share_of(scope, scheme)
            tuned = _for_one_product(sensitivity, quantity, share) if product else sensitivity
            drawn = trace(series[rows], days[rows], levels, tuned, target)
            charts.append(
                Chart(quantity, measure, product, rows, days[rows], names[rows], series[rows], drawn)
            )
    return charts


def lack_for_charts(history: History) -> Message | None:
    """What the first chart still waits for, as a clause; None once there can be one."""
    groups = history.daily["group"].to_numpy()
    tested = [groups[history.daily[each.name].notna().to_numpy()] for each in history.quantities]
    if not (enough := [each for each in tested if len(each) > LEAST_RESULTS]):
        most = max(map(len, tested))
        return Message("drift.too_few_results", kind=history.kind, needed=LEAST_RESULTS + 1, most=most)
    if (most := max(np.bincount(each).max() for each in enough)) <= LEAST_OF_A_GROUP:
        return Message("drift.too_few_days", kind=history.kind, needed=LEAST_OF_A_GROUP + 1, most=most)
    return None


def level_sensitivity(quantity: Measurand, history: History) -> Sensitivity:
    """How closely the whole site's level of a quantity is watched."""
    if quantity.is_target:
        return SCHEMES[history.kind].target
    if not _is_early_compressive(quantity):
        return _share(INPUTS, 1 / 10)
    return _share(SCHEMES[history.kind].early, 1 / sum(map(_is_early_compressive, history.quantities)))


def _share(sensitivity: Sensitivity, part: float) -> Sensitivity:
    falls, rises = sensitivity.falls_a_year * part, sensitivity.rises_a_year * part
    return replace(sensitivity, falls_a_year=falls, rises_a_year=rises)


def _share_of(rows: np.ndarray, scheme: Scheme) -> float:
    """A product's part of the false signals. It is settled by its first results, so the past stays put."""
    if not scheme.many_products:
        return _PRODUCT_SHARE
    made = LEAST_RESULTS / (rows[LEAST_RESULTS] - rows[0])
    return min(_ALL_MIXES_SHARE * float(made), _PRODUCT_SHARE)


def _for_one_product(sensitivity: Sensitivity, quantity: Measurand, share: float) -> Sensitivity:
    """One product's strengths are further apart, so they hang together less; inputs wander slowly."""
    usual = 1 + (sensitivity.usual_inflation - 1) * (2 / 3 if quantity.is_strength else 1)
    return replace(_share(sensitivity, share), usual_inflation=usual)


def _is_early_compressive(quantity: Measurand) -> bool:
    return quantity.is_strength and not quantity.is_target and not quantity.column.startswith("flexural")


def _plan(
    history: History, groups: np.ndarray
) -> Iterator[tuple[Measurand, Measure, np.ndarray, Sensitivity]]:
    for quantity in history.quantities:
        series = history.daily[quantity.name].to_numpy()
        yield quantity, "level", series, level_sensitivity(quantity, history)
        if quantity.is_target or _is_early_compressive(quantity):
            yield quantity, "spread", _ranges(series, groups), SPREADS
    errors = history.daily[ERROR].to_numpy()
    yield history.target, "error", errors, SCHEMES[history.kind].errors
    yield history.target, "error spread", _ranges(errors, np.zeros_like(groups)), SPREADS


def _ranges(series: np.ndarray, groups: np.ndarray) -> np.ndarray:
    """The root of each result's distance from its group's previous one: near normal, and blind to level."""
    rows = np.flatnonzero(np.isfinite(series))
    rows = rows[np.argsort(groups[rows], kind="stable")]
    follows = groups[rows[1:]] == groups[rows[:-1]]
    ranges = np.full(len(series), np.nan)
    ranges[rows[1:][follows]] = np.sqrt(np.abs(np.diff(series[rows])))[follows]
    return ranges
