"""A loss of 28-day strength too slow for the charts, whose level follows it: judged against a fixed one."""

import math
from dataclasses import dataclass

import numpy as np
import pandas as pd

from day28.monitoring.baseline import CLIP_SD, LEAST_OF_A_GROUP
from day28.monitoring.charts import Chart
from day28.monitoring.cusum import REFERENCE_DAYS
from day28.monitoring.history import day_number
from day28.monitoring.watch import Watch

RECENT_DAYS = 120
_LOOKED_BACK_DAYS = 5 * 365
_INFLATION = 4.0  # of the variance of a mean of neighbouring results
_LEAST_SD, _STANDARD_ERRORS = 0.75, 3.5


@dataclass(frozen=True)
class Creep:
    """Days count from 1970. `clarity` is the loss as a share of the least that chance does not explain."""

    product: str | None
    reference: tuple[int, int]  # its first and last day
    recent_since: int
    loss_mpa: float
    clarity: float


def creeps(watched: Watch, normal_since: dict[str | None, int]) -> list[Creep]:
    """The site's, then each product's. `normal_since` holds the days from which a lower level is known."""
    found = []
    for chart in watched.charts:
        if watched.history and chart.quantity.is_target and chart.measure == "level":
            settled = [
                day_number(episode.since)
                for episode in watched.episodes
                if episode.state == "settled"
                and (chart.product is None or episode.product in (None, chart.product))
                and any(part.chart.quantity.is_strength and not part.is_spread for part in episode.parts)
            ]
            known = [normal_since.get(scope, 0) for scope in (None, chart.product)]
            start = max(chart.days[-1] - _LOOKED_BACK_DAYS, *settled, *known)
            found.append(_creep(chart, watched.history.daily["group"].to_numpy()[chart.rows], start))
    return [creep for creep in found if creep]


def _creep(chart: Chart, groups: np.ndarray, start: int) -> Creep | None:
    days, sd = chart.days, chart.trace.sd[-1]
    usable = days >= start
    # What a chart has signalled has an alert of its own.
    for signal in chart.trace.signals:
        if not signal.settled:
            usable[signal.onset : None if signal.last is None else signal.last + 1] = False
    if not usable.any():
        return None
    recent = usable & (days > days[-1] - RECENT_DAYS)
    earliest = usable & ~recent & (days < days[usable][0] + REFERENCE_DAYS)
    then = pd.Series(chart.values[earliest]).groupby(groups[earliest])
    levels = then.mean()[then.size() >= LEAST_OF_A_GROUP].reindex(groups).to_numpy()
    recent &= np.isfinite(levels)
    earliest &= np.isin(groups, groups[recent])
    counts = [len(np.unique(days[rows])) for rows in (earliest, recent)]
    if min(counts) < LEAST_OF_A_GROUP or not math.isfinite(sd):
        return None
    loss = float((levels - chart.values)[recent].clip(-CLIP_SD * sd, CLIP_SD * sd).mean())
    least = sd * max(_LEAST_SD, _STANDARD_ERRORS * math.sqrt(_INFLATION * sum(1 / count for count in counts)))
    reference = int(days[earliest][0]), int(days[earliest][-1])
    return Creep(chart.product, reference, int(days[recent][0]), loss, loss / least)
