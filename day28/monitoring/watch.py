"""Watch a site: its control charts, its intervals' coverage, and the episodes that deserve an alert."""

from collections.abc import Collection, Iterable
from dataclasses import dataclass, field
from datetime import datetime
from functools import cached_property

import pandas as pd

from day28.domain.columns import Kind
from day28.domain.messages import Message
from day28.monitoring.charts import Chart, draw_charts, lack_for_charts
from day28.monitoring.episodes import Episode, find_episodes
from day28.monitoring.history import CONFIDENCE, COVERED, History, as_dates
from day28.monitoring.kinds import KINDS

COVERAGE_RESULTS = 60
_LEAST_FOR_COVERAGE = 10


@dataclass(frozen=True)
class Watch:
    """What the monitors make of a site's whole history. `why_not` is set where there is nothing to chart."""

    history: History | None = None
    charts: list[Chart] = field(default_factory=list)
    episodes: list[Episode] = field(default_factory=list)  # oldest first
    why_not: Message | None = None

    @cached_property
    def coverage(self) -> pd.DataFrame:
        """By `date`, the share of the last 60 results inside their issued intervals, and that `promised`.

        Rows whose `product` is None are for the whole site.
        """
        parts = []
        if self.history:
            scored = self.history.samples.dropna(subset=[COVERED])
            parts.append(_running_coverage(scored, None))
            if len(self.history.products) > 1:
                parts += [
                    _running_coverage(rows, self.history.products[code])
                    for code, rows in scored.groupby("product")
                    if len(rows) >= _LEAST_FOR_COVERAGE
                ]
        if not any(map(len, parts)):
            return pd.DataFrame(columns=["date", "product", "coverage", "promised", "results"])
        return pd.concat(parts, ignore_index=True)


def watch(
    kind: Kind,
    samples: pd.DataFrame,
    issued: pd.DataFrame,
    inputs: Iterable[str],
    as_of: datetime,
    alerted: Collection[str] = (),
    cement_kg_per_mpa: float | None = None,
) -> Watch:
    """Monitor `samples`, indexed by sample key and as known at `as_of`, the site's naive time.

    `issued` holds the ledger's forecasts that were not late. `alerted` holds the keys of earlier runs'
    episodes, which they then keep even where a late or corrected result has moved their dates.
    `cement_kg_per_mpa` is a concrete site's own figure, for the cement that restores a loss.
    """
    past = KINDS[kind].history(samples, issued, inputs, as_of)
    if past is None:
        return Watch(why_not=Message("drift.no_dates", column=KINDS[kind].kind.date_column))
    charts = draw_charts(past)
    if not charts:
        return Watch(past, why_not=Message("drift.too_little_history", lack=lack_for_charts(past)))
    episodes = find_episodes(past, charts, as_of, frozenset(alerted))
    return Watch(past, charts, [KINDS[kind].advised(each, past, cement_kg_per_mpa) for each in episodes])


def _running_coverage(scored: pd.DataFrame, product: str | None) -> pd.DataFrame:
    window = scored[[COVERED, CONFIDENCE]].rolling(COVERAGE_RESULTS, min_periods=_LEAST_FOR_COVERAGE)
    means = window.mean()
    running = pd.DataFrame(
        {
            "date": as_dates(scored["day"].to_numpy()),
            "product": product,
            "coverage": means[COVERED],
            "promised": means[CONFIDENCE],
            "results": window.count()[COVERED],
        }
    )
    return running.dropna(subset=["coverage"]).drop_duplicates("date", keep="last").astype({"results": int})
