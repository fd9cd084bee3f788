"""What the Evidently reports compare: each column's recent window, its reference and its threshold."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Literal

import numpy as np
import pandas as pd

from day28.domain.columns import components
from day28.domain.messages import ColumnName, Message
from day28.domain.mixes import mix_ids
from day28.monitoring.baseline import LEAST_RESULTS, Sensitivity, calibrate
from day28.monitoring.charts import SCHEMES, Chart, level_sensitivity
from day28.monitoring.cusum import REFERENCE_DAYS, climb, scores
from day28.monitoring.history import ERROR, FORECAST, History
from day28.monitoring.measurands import with_unit

Basis = Literal["recent", "row order", "source"]
Role = Literal["input", "target", "forecast", "error"]
WINDOW_DAYS = 30
GRACE_DAYS = 4  # before a result is missing: a weekend, and a day or two to enter it
FORECAST_TITLE = with_unit(Message("drift.forecast"), "MPa")
_ERROR_TITLE = with_unit(Message("drift.chart", measure="error", label=None), "MPa")
_LEAST_IN_WINDOW = 15
_LEAST_REFERENCE = 20
_UNLIKE_P = 0.01


@dataclass(frozen=True)
class Window:
    """One column's values. The "cusum" test takes them in order, with this allowance and limit."""

    column: str
    title: Message
    role: Role
    reference: np.ndarray
    current: np.ndarray
    test: Literal["cusum", "ks"] = "cusum"
    threshold: float = 1.0  # the share of the limit, or a p-value
    allowance_sd: float = 0.0
    limit_sd: float = np.inf


def highest_cusum(reference: np.ndarray, current: np.ndarray, allowance_sd: float) -> float:
    """The charts' statistic: the peak of the window's CUSUM about the reference, in the way that it leans."""
    order, one_group = np.arange(len(reference)), np.zeros(len(reference), dtype=int)
    normal = calibrate(reference, order, one_group, Sensitivity(allowance_sd, 0, 0))
    side = _lean(reference, current)
    return float(climb(side * scores(current, normal.levels[0], normal.sd) - allowance_sd).max())


def recent_windows(history: History, charts: list[Chart]) -> list[Window]:
    """Each column's latest results against the year before, with every product brought to a common level."""
    site_charts = {(chart.quantity, chart.measure): chart for chart in charts if chart.product is None}
    wanted: list[tuple[str, Message, Role, Sensitivity, Chart | None]] = [
        (
            quantity.name,
            quantity.title,
            "target" if quantity.is_target else "input",
            level_sensitivity(quantity, history),
            site_charts.get((quantity, "level")),
        )
        for quantity in history.quantities
    ]
    scheme = SCHEMES[history.kind]
    wanted += [
        (FORECAST, FORECAST_TITLE, "forecast", scheme.target, site_charts.get((history.target, "level"))),
        (ERROR, _ERROR_TITLE, "error", scheme.errors, site_charts.get((history.target, "error"))),
    ]
    return [window for each in wanted for window in _recent_window(history, *each)]


def _recent_window(
    history: History, column: str, title: Message, role: Role, sensitivity: Sensitivity, chart: Chart | None
) -> Iterator[Window]:
    known = history.daily[np.isfinite(history.daily[column])]
    values, days = known[column].to_numpy(), known["day"].to_numpy()
    groups = pd.factorize(known["group"] * (role != "error"))[0]
    if len(values) <= LEAST_RESULTS or days[-1] < history.daily["day"].iloc[-1] - REFERENCE_DAYS / 2:
        return
    split = min(days.searchsorted(days[-1] - WINDOW_DAYS, "right"), len(days) - _LEAST_IN_WINDOW)
    first = days.searchsorted(days[split] - REFERENCE_DAYS)
    # The window takes in all of a change under way, and the reference begins after the last lasting one.
    for signal, began in [(each, chart.days[each.onset]) for each in chart.trace.signals] if chart else []:
        onset = days.searchsorted(began)
        if signal.settled:
            first = max(first, onset)
        elif signal.closed is None and onset - first >= _LEAST_REFERENCE:
            split = min(split, onset)
    if split - first < _LEAST_REFERENCE:
        return
    normal = calibrate(values[first:split], days[first:split], groups[first:split], sensitivity)
    levels = np.append(normal.levels, np.full(groups.max() + 1, np.nan))[groups]
    reference, current = (
        part[np.isfinite(part)] for part in np.split((values - levels)[first:], [split - first])
    )
    if len(reference) >= _LEAST_REFERENCE and len(current):
        common = np.nanmean(levels[first:split])
        limit = normal.rise_limit if _lean(reference, current) > 0 else normal.fall_limit
        yield Window(
            column,
            title,
            role,
            reference + common,
            current + common,
            allowance_sd=sensitivity.allowance_sd,
            limit_sd=limit,
        )


def _lean(reference: np.ndarray, current: np.ndarray) -> int:
    return 1 if np.median(current) > np.median(reference) else -1


def source_windows(tests: pd.DataFrame, source: pd.DataFrame) -> list[Window]:
    """A concrete site's mixes against the source domain's, each mix once and an absent component as zero."""
    names = list(dict.fromkeys([*components(tests.columns), *components(source.columns)]))
    own, other = (
        table[~pd.Series(mix_ids(table)).duplicated().to_numpy()]
        .reindex(columns=names)
        .astype(float)
        .fillna(0)
        for table in (tests, source)
    )
    return [
        Window(
            name,
            with_unit(Message("drift.column", column=ColumnName(name, "concrete")), "kg/m³"),
            "input",
            other[name].to_numpy(),
            own[name].to_numpy(),
            "ks",
            _UNLIKE_P / len(names),
        )
        for name in names
        if own[name].any() or other[name].any()
    ]


def answered_forecasts(history: History) -> tuple[pd.DataFrame, pd.DataFrame]:
    """The earlier and the latest forecasts, each with the strength that answered it."""
    samples, target = history.samples.dropna(subset=[ERROR]), history.target.name
    answered = samples.assign(**{target: samples[FORECAST] + samples[ERROR]})[[target, FORECAST]]
    return answered.iloc[:-WINDOW_DAYS], answered.iloc[-WINDOW_DAYS:]


def due_results(history: History, today: int) -> tuple[pd.DataFrame, pd.DataFrame]:
    """Reference and current cells that should be filled by now; pending ones are in neither.

    Each column runs to its own newest due sample, so that the rows of different ages do not line up.
    """
    samples, days = history.samples, history.samples["day"].to_numpy()
    ages = {FORECAST: history.target.age_days} | {each.name: each.age_days for each in history.quantities}
    ends = {
        name: days.searchsorted(today - age - GRACE_DAYS * (age > 0), "right") for name, age in ages.items()
    }
    size = max(len(days) - days.searchsorted(days[-1] - WINDOW_DAYS, "right"), _LEAST_IN_WINDOW)
    ends = {name: end for name, end in ends.items() if end >= size + _LEAST_IN_WINDOW}
    earlier = min(min(ends.values(), default=size) - size, size * REFERENCE_DAYS // WINDOW_DAYS)
    reference, current = (
        pd.DataFrame({name: samples[name].to_numpy()[end - back : end - stop] for name, end in ends.items()})
        for back, stop in ((size + earlier, size), (size, 0))
    )
    return reference, current
