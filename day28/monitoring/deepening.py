"""An episode that has grown clearly worse since people last heard of it."""

from collections.abc import Mapping
from dataclasses import dataclass
from datetime import date

import numpy as np

from day28.monitoring.charts import Chart
from day28.monitoring.cusum import climb, scores
from day28.monitoring.episodes import Episode
from day28.monitoring.history import day_number
from day28.monitoring.sightings import Sighting

_LEAST_REFERENCE, _MOST_REFERENCE = 5, 30  # days with results
# In SDs. Inputs wander further than strength does.
_STRENGTH_ALLOWANCE, _INPUT_ALLOWANCE, _LIMIT = 1.25, 2.5, 7.0


@dataclass(frozen=True)
class Deepening:
    """`further` and `in_all` are in the chart's unit. `since` is a day of sampling, counted from 1970."""

    chart: Chart
    rising: bool
    since: int
    further: float
    in_all: float


def newest_days(episode: Episode, known_on: date = date.max) -> dict[str, int]:
    """How far each of the episode's charts reaches, or can have reached on an earlier day."""
    charts = (part.chart for part in episode.parts if part.chart.product in (None, episode.product))
    return {
        chart.name: int(min(chart.days[-1], day_number(known_on) - chart.quantity.age_days))
        for chart in charts
    }


def find_deepening(
    episode: Episode, told: Mapping[str, int], level_since: int = 0, ever: bool = False
) -> Deepening | None:
    """`told` is `newest_days` as people last heard of it, and `level_since` the last deepening's start.

    With `ever`, a deepening that has since gone back counts too.
    """
    for part in episode.parts:
        watched = not part.is_spread and (part.signal.direction < 0 or not part.chart.quantity.is_strength)
        in_scope = part.chart.product in (None, episode.product)
        if watched and in_scope and (ever or part.signal.closed is None):
            first = next(each for each in episode.parts if _same_series(each, part))
            known_until = max(told.get(part.chart.name, 0), first.crossed)
            if found := _beyond(part, episode.product, max(first.since, level_since), known_until, ever):
                return found
    return None


def _same_series(one: Sighting, other: Sighting) -> bool:
    return one.chart is other.chart and one.signal.direction == other.signal.direction


def _beyond(
    part: Sighting, product: str | None, since: int, known_until: int, ever: bool
) -> Deepening | None:
    """A CUSUM of the later days' results against the level that was known."""
    chart, side = part.chart, part.signal.direction
    rows = (chart.days >= since) & np.isfinite(chart.trace.centre)
    if product is not None:
        rows &= chart.products == product
    days, on_day = np.unique(chart.days[rows], return_inverse=True)
    known = max(int(days.searchsorted(known_until, "right")), _LEAST_REFERENCE)
    if len(days) <= known:
        return None
    away = np.bincount(on_day, side * (chart.values - chart.trace.centre)[rows]) / np.bincount(on_day)
    level, sd = float(np.median(away[:known][-_MOST_REFERENCE:])), chart.trace.sd[rows][-1]
    allowance = _STRENGTH_ALLOWANCE if chart.quantity.is_strength else _INPUT_ALLOWANCE
    sums = climb(scores(away[known:], level, sd) - allowance)
    sums = sums[: sums.argmax() + 1] if ever else sums
    if sums[-1] < _LIMIT:
        return None
    onset = known + int(np.flatnonzero(sums <= 0).max(initial=-1)) + 1
    now = float(np.median(away[onset:]))
    return Deepening(chart, side > 0, int(days[onset]), now - level, now)
