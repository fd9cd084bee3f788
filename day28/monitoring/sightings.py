"""A chart's signal in calendar terms, with its size in the column's unit and in MPa at 28 days."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from day28.monitoring.charts import Chart
from day28.monitoring.cusum import REFERENCE_DAYS, Signal, scores

_LEAST_PAIRS = 30
_RESULTS_AN_INDEPENDENT_ONE = 8
_ROOT_RANGE_OF_ONE_SD = 0.9777  # the mean root distance between two independent standard normal results


@dataclass(frozen=True)
class Sighting:
    """Days count from 1970. All but `raised` are days of sampling."""

    chart: Chart
    signal: Signal
    charts: Sequence[Chart]  # all of the site's

    @cached_property
    def since(self) -> int:
        return int(self.chart.days[self.signal.onset])

    @cached_property
    def crossed(self) -> int:
        return int(self.chart.days[self.signal.crossed])

    @cached_property
    def raised(self) -> int:
        """The day on which the result that crossed the limit was due."""
        return self.crossed + int(self.chart.quantity.age_days)

    @property
    def last(self) -> int:
        return int(self.chart.days[-1 if self.signal.last is None else self.signal.last])

    @property
    def closed(self) -> float:
        return np.inf if self.signal.closed is None else int(self.chart.days[self.signal.closed])

    @property
    def is_spread(self) -> bool:
        return self.chart.measure.endswith("spread")

    @property
    def is_widespread(self) -> bool:
        """Whether no one product had caused half of the signal when it came."""
        rows = slice(self.signal.onset, self.signal.crossed + 1)
        away = np.nan_to_num(self.signal.direction * (self.chart.values - self.chart.trace.centre)[rows])
        by_product = np.bincount(np.unique(self.chart.products[rows], return_inverse=True)[1], away)
        return bool(by_product.max() < by_product.sum() / 2)

    def site_chart(self, of_target: bool = False) -> Chart | None:
        """The whole site's chart of the same thing, or of 28-day strength."""
        for chart in self.charts:
            same = (chart.quantity, chart.measure) == (self.chart.quantity, self.chart.measure)
            if chart.product is None and (
                chart.quantity.is_target and chart.measure == "level" if of_target else same
            ):
                return chart
        return None

    def during(self, chart: Chart, product: str | None) -> np.ndarray:
        """The positions of a chart's points that fall within this signal, for one product or all."""
        rows = np.arange(*chart.days.searchsorted([self.since, self.last + 1]))
        rows = rows[np.isfinite(chart.trace.centre[rows])]
        return rows if product is None else rows[chart.products[rows] == product]

    def shift(self, chart: Chart, rows: np.ndarray) -> float:
        """How far these points lie from their centre; for a spread, the change in the day-to-day SD."""
        values, centre = chart.values[rows], chart.trace.centre[rows]
        if chart.measure.endswith("spread"):
            return float((values.mean() ** 2 - centre.mean() ** 2) / _ROOT_RANGE_OF_ONE_SD**2)
        distance = values - centre
        middle, sd = np.median(distance), chart.trace.sd[rows]
        return float(middle + (scores(distance, middle, sd) * sd).mean())

    @cached_property
    def mpa_per_unit(self) -> float | None:
        """The slope of 28-day strength on this column, in results that were known when the signal came."""
        own, strength = self.site_chart(), self.site_chart(of_target=True)
        if own is None or strength is None:
            return None
        end = min(self.since, self.raised - strength.quantity.age_days)
        first, stop = strength.days.searchsorted([end - 2 * REFERENCE_DAYS, end])
        here = own.rows.searchsorted(strength.rows[first:stop]).clip(max=len(own.rows) - 1)
        paired = own.rows[here] == strength.rows[first:stop]
        x, y = (
            scores(chart.values[rows], chart.trace.centre[rows], chart.trace.sd[rows]) * chart.trace.sd[rows]
            for chart, rows in ((own, here[paired]), (strength, np.arange(first, stop)[paired]))
        )
        known = np.isfinite(x + y)
        if known.sum() < _LEAST_PAIRS:
            return None
        # Sums of neighbours hold less testing error, which would flatten the slope.
        x, y = (np.convolve(each[known], np.ones(3), "valid") for each in (x, y))
        if not (np.ptp(x) and np.ptp(y)):
            return None
        correlation = np.corrcoef(x, y)[0, 1]
        # Two wandering series correlate by chance; the part of the slope that chance would give is taken off.
        chance = (1 - correlation**2) * _RESULTS_AN_INDEPENDENT_ONE / len(x)
        return float(correlation * y.std() / x.std() * (1 - chance / max(correlation**2, chance, 1e-12)))

    @property
    def first_mpa(self) -> float:
        """The change in 28-day strength that the signal pointed to when it came; 0 where that is unknown."""
        size = self.signal.direction * self.signal.size_sd * self.chart.trace.sd[self.signal.crossed]
        return float(size * (self.mpa_per_unit or 0.0))
