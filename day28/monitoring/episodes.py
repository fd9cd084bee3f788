"""An episode: one change in the plant, however many charts show it, and so one alert."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass, field, replace
from datetime import date, datetime
from typing import Literal

import numpy as np

from day28.domain.wording import long_date
from day28.monitoring.charts import Chart, Measure
from day28.monitoring.cusum import SETTLE_DAYS
from day28.monitoring.history import History, as_date, day_number
from day28.monitoring.merging import TOGETHER_DAYS, merge
from day28.monitoring.sightings import Sighting

State = Literal["ongoing", "ended", "settled"]
STATE_SENTENCES: dict[State, str] = {
    "ongoing": "It is still going on.",
    "ended": "It has since gone back.",
    "settled": "It lasted, and now counts as the normal level.",
}
_LEAST_MEASURED = 10
_LEAST_OF_OTHERS = 5
_BEYOND_EXPERIENCE_SD = 4


@dataclass(frozen=True)
class Episode:
    key: str
    column: str  # the first that moved
    measure: Measure
    product: str | None  # None where the change is not confined to one
    direction: Literal["up", "down"]
    since: datetime  # the day of the first changed sample
    raised_at: datetime  # the day on which the deciding result was due
    state: State  # settled: it lasted, and is the new normal
    shift: float  # in `unit`; for a spread, of the day-to-day SD
    unit: str
    shift_28d_mpa: float | None  # None for a spread, and where the history cannot tell
    shift_28d_measured: bool  # from 28-day results, and not expected from the site's history
    results_since: int  # 28-day results of samples taken since the change
    columns: tuple[str, ...]  # all that moved
    sentence: str
    parts: tuple[Sighting, ...] = field(compare=False, repr=False)  # its signals

    @property
    def ongoing(self) -> bool:
        return self.state == "ongoing"


def find_episodes(
    history: History, charts: Sequence[Chart], as_of: datetime, alerted: Collection[str]
) -> list[Episode]:
    merged = merge(charts)
    keys = _keys(merged, alerted)
    return [_episode(key, parts, history, as_of) for key, parts in zip(keys, merged, strict=True)]


def _keys(merged: list[list[Sighting]], alerted: Collection[str]) -> list[str]:
    """A late or corrected result can redraw the past a little; the episode then keeps its old key."""
    keys = [f"{as_date(parts[0].since):%Y-%m-%d} {_subject(parts[0])}" for parts in merged]
    unclaimed = set(alerted) - set(keys)
    for position, parts in enumerate(merged):
        if keys[position] in alerted:
            continue
        for old in sorted(unclaimed):
            day, _, subject = old.partition(" ")
            if any(_fits(part, day, subject) for part in parts):
                keys[position] = old
                unclaimed.remove(old)
                break
    return keys


def _fits(part: Sighting, day: str, subject: str) -> bool:
    first, last = as_date(part.since - 2 * TOGETHER_DAYS), as_date(part.crossed)
    return subject == _subject(part) and first.date() <= date.fromisoformat(day) <= last.date()


def _subject(sighting: Sighting) -> str:
    return f"{sighting.chart.quantity.name} {sighting.chart.measure} {_direction(sighting)}"


def _direction(sighting: Sighting) -> Literal["up", "down"]:
    return "up" if sighting.signal.direction > 0 else "down"


def _episode(key: str, signals: list[Sighting], history: History, as_of: datetime) -> Episode:
    end = [part.signal for part in signals if part.chart is signals[0].chart][-1]
    whole = replace(signals[0].signal, last=end.last, closed=end.closed, settled=end.settled)
    lead = replace(signals[0], signal=whole)
    parts = [lead, *signals[1:]]
    product = _product(lead, history)
    chart = lead.chart if product == lead.chart.product else lead.site_chart() or lead.chart
    shift = lead.shift(chart, lead.during(chart, product))
    mpa, measured = _at_28_days(lead, product, shift)
    after = history.samples.iloc[history.samples["day"].searchsorted(lead.since) :]
    if product is not None:
        after = after[after["product"] == history.products.index(product)]
    state = _state(parts, product or lead.chart.product, day_number(as_of))
    return Episode(
        key=key,
        column=lead.chart.column,
        measure=lead.chart.measure,
        product=product,
        direction=_direction(lead),
        since=as_date(lead.since),
        raised_at=min(as_date(lead.raised), as_of),
        state=state,
        shift=shift,
        unit=lead.chart.quantity.unit,
        shift_28d_mpa=mpa,
        shift_28d_measured=measured,
        results_since=int(after[history.target.name].count()),
        columns=tuple(dict.fromkeys(part.chart.column for part in parts)),
        sentence=" ".join(
            filter(None, [_what(lead, product, shift), _effect(lead, mpa, measured), _rest(parts, state)])
        ),
        parts=tuple(signals),
    )


def _product(lead: Sighting, history: History) -> str | None:
    """The one product that moved while the site's others stayed, if there is one."""
    chart = lead.site_chart() or lead.chart
    rows = lead.during(chart, None)
    if len(history.products) == 1 or not len(rows):
        return lead.chart.product
    names, made = np.unique(chart.products[rows], return_inverse=True)
    moved = lead.signal.direction * (chart.values[rows] - chart.trace.centre[rows])
    most = np.bincount(made, moved).argmax()
    if lead.chart.product not in (None, names[most]):
        return lead.chart.product
    others = moved[made != most]
    if len(others) < _LEAST_OF_OTHERS:
        return lead.chart.product
    return (names[most] or None) if others.mean() < moved[made == most].mean() / 3 else None


def _at_28_days(lead: Sighting, product: str | None, shift: float) -> tuple[float | None, bool]:
    if lead.is_spread:
        return None, False
    if lead.chart.quantity.is_target:
        return shift, True
    strength = lead.site_chart(at_28_days=True)
    if strength and len(rows := lead.during(strength, product)) >= _LEAST_MEASURED:
        return lead.shift(strength, rows), True
    return (None if lead.mpa_per_unit is None else shift * lead.mpa_per_unit), False


def _state(parts: list[Sighting], product: str | None, today: int) -> State:
    # A rare product's own chart is months behind the site's, and does not keep a site-wide episode open.
    for part in (part for part in parts if part.chart.product in (None, product)):
        # A product or a test that has been dropped leaves its signal open, but nothing is going on.
        if part.signal.closed is None and today - part.last <= SETTLE_DAYS + part.chart.quantity.age_days:
            return "ongoing"
    return "settled" if parts[0].signal.settled else "ended"


def amount(shift: float, unit: str) -> str:
    """The size of a change, without its sign."""
    size = f"{abs(shift):.0f}" if abs(shift) >= 9.95 else f"{abs(shift):#.2g}"
    return f"{size} {'percentage points' if unit == '%' else unit}".strip()


def _what(lead: Sighting, product: str | None, shift: float) -> str:
    quantity, up, since = lead.chart.quantity, lead.signal.direction > 0, as_date(lead.since)
    size = amount(shift, quantity.unit)
    where = f" of {product}" if product else ""
    when = f"from {long_date(since)}"
    if lead.chart.measure == "error":
        return f"{quantity.label}{where} came in {size} {'above' if up else 'below'} its forecasts {when}."
    return f"{lead.chart.title}{where} {'rose' if up else 'fell'} by {size} {when}."


def _effect(lead: Sighting, mpa: float | None, measured: bool) -> str:
    if mpa is None or lead.chart.quantity.is_target:
        return ""
    if measured:
        return f"28-day results moved by {mpa:+z.1f} MPa in that time."
    if not lead.chart.quantity.is_strength and lead.signal.size_sd > _BEYOND_EXPERIENCE_SD:
        return f"Smaller changes point to {mpa:+z.1f} MPa at 28 days, a rough guide for one this large."
    return f"In this site's history that goes with {mpa:+z.1f} MPa at 28 days."


def _rest(parts: list[Sighting], state: State) -> str:
    others = dict.fromkeys(f"{part.chart.title} ({_direction(part)})" for part in parts)
    also = f"Also moved: {', '.join(list(others)[1:])}. " if len(others) > 1 else ""
    if state == "ended" and parts[0].signal.closed is None:
        return also + "There are no recent results."
    return also + STATE_SENTENCES[state]
