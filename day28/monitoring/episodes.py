"""An episode: one change in the plant, however many charts show it, and so one alert."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass, field, replace
from datetime import date, datetime
from typing import Literal

import numpy as np

from day28.domain.messages import Message, Quantity
from day28.monitoring.baseline import CLIP_SD
from day28.monitoring.charts import SCHEMES, Chart, Measure
from day28.monitoring.cusum import SETTLE_DAYS, without_lone_returns
from day28.monitoring.history import History, as_date, day_number
from day28.monitoring.merging import TOGETHER_DAYS, merge, named_first
from day28.monitoring.phrases import amount, of_product
from day28.monitoring.sightings import Sighting

State = Literal["ongoing", "ended", "settled"]
_LEAST_MEASURED = 10
_LEAST_OF_OTHERS = 5
_BEYOND_EXPERIENCE_SD = 4
_LEAST_STILL_AWAY = 3  # days with a result


@dataclass(frozen=True)
class MovedMix:
    mix: str
    shift_mpa: float  # of what the episode's first chart shows
    days: int  # with a result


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
    sentence: Message
    parts: tuple[Sighting, ...] = field(compare=False, repr=False)  # its signals
    mixes: tuple[MovedMix, ...] = ()  # of concrete, the clearest first
    cement_kg_m3: float | None = None  # that would restore a concrete's loss of strength

    @property
    def lead(self) -> Sighting:
        return _whole_lead(self.parts)

    @property
    def ongoing(self) -> bool:
        return self.state == "ongoing"


def find_episodes(
    history: History, charts: Sequence[Chart], as_of: datetime, alerted: Collection[str]
) -> list[Episode]:
    merged = merge(charts)
    keys = _keys(merged, alerted)
    return [
        _episode(key, named_first(parts), history, as_of) for key, parts in zip(keys, merged, strict=True)
    ]


def as_withdrawn(sentence: Message) -> Message:
    """An episode's message, once corrected results no longer show it."""
    return Message(sentence.code, **{**sentence.params, "state": "withdrawn"})


def _keys(merged: list[list[Sighting]], alerted: Collection[str]) -> list[str]:
    """A late or corrected result can redraw the past a little; the episode then keeps its old key."""
    keys: list[str] = []
    for lead in (parts[0] for parts in merged):
        began = lead.since
        while (key := f"{as_date(began):%Y-%m-%d} {_subject(lead)}") in keys:
            began += 1  # Two products' changes can begin on one day.
        keys.append(key)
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


def _whole_lead(signals: Sequence[Sighting]) -> Sighting:
    """The first signal, lasting to the end of its chart's last one."""
    end = [part.signal for part in signals if part.chart is signals[0].chart][-1]
    whole = replace(signals[0].signal, last=end.last, closed=end.closed, settled=end.settled)
    return replace(signals[0], signal=whole)


def _episode(key: str, signals: list[Sighting], history: History, as_of: datetime) -> Episode:
    lead = _whole_lead(signals)
    parts = [lead, *signals[1:]]
    product = _product(lead, history)
    chart = lead.chart if product == lead.chart.product else lead.site_chart() or lead.chart
    shift = lead.shift(chart, lead.during(chart, product))
    mpa, measured = _at_target_age(lead, product, shift)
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
        sentence=Message(
            "drift.episode",
            what=_what(lead, product, shift),
            effect=_effect(lead, history, mpa, measured),
            others=_others(parts),
            state="untested" if state == "ended" and lead.signal.closed is None else state,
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
    # A typing error the other way must not clear its product.
    sd = chart.trace.sd[rows]
    moved = np.maximum(lead.signal.direction * (chart.values[rows] - chart.trace.centre[rows]), -CLIP_SD * sd)
    most = np.bincount(made, moved).argmax()
    if lead.chart.product not in (None, names[most]):
        return lead.chart.product
    others = moved[made != most]
    if len(others) < _LEAST_OF_OTHERS:
        return lead.chart.product
    return (names[most] or None) if others.mean() < moved[made == most].mean() / 3 else None


def _at_target_age(lead: Sighting, product: str | None, shift: float) -> tuple[float | None, bool]:
    if lead.is_spread:
        return None, False
    if lead.chart.quantity.is_target:
        return shift, True
    strength = lead.site_chart(of_target=True)
    if strength and len(rows := lead.during(strength, product)) >= _LEAST_MEASURED:
        return lead.shift(strength, rows), True
    return (None if lead.mpa_per_unit is None else shift * lead.mpa_per_unit), False


def _state(parts: list[Sighting], product: str | None, today: int) -> State:
    # A rare product's own chart is months behind the site's, and does not keep a site-wide episode open.
    for part in (
        part for part in parts if part.chart.product in (None, product) or _stays_away(part, parts[0])
    ):
        # A product or a test that has been dropped leaves its signal open, but nothing is going on.
        if part.signal.closed is None and today - part.last <= SETTLE_DAYS + part.chart.quantity.age_days:
            return "ongoing"
    return "settled" if parts[0].signal.settled else "ended"


def _stays_away(part: Sighting, lead: Sighting) -> bool:
    """Whether one mix is still an SD off since the site's chart, where many others dilute it, went back."""
    chart = part.chart
    if not SCHEMES[chart.quantity.target.kind].many_products or lead.signal.settled:
        return False
    overall = lead.site_chart()
    if overall and any(overall.days[each.crossed] > lead.closed for each in overall.trace.signals):
        return False  # A later episode tells of it.
    away = without_lone_returns(part.signal.direction * (chart.values - chart.trace.centre) / chart.trace.sd)
    away = away[(chart.days > lead.last) & ~np.isnan(away)]
    return len(away) >= _LEAST_STILL_AWAY and bool(away.mean() >= 1)


def _what(lead: Sighting, product: str | None, shift: float) -> Message:
    chart, of_error = lead.chart, lead.chart.measure == "error"
    return Message(
        "drift.off_forecast" if of_error else "drift.moved",
        subject=of_product(chart.quantity.label if of_error else chart.title, product),
        direction=_direction(lead),
        size=amount(shift, chart.quantity.unit),
        since=as_date(lead.since).date(),
    )


def _effect(lead: Sighting, history: History, mpa: float | None, measured: bool) -> Message | None:
    if mpa is None or lead.chart.quantity.is_target:
        return None
    shift, age = Quantity(mpa, "MPa", difference=True), history.target.age_days
    if measured:
        return Message("drift.measured_effect", shift=shift, age=age)
    if not lead.chart.quantity.is_strength and lead.signal.size_sd > _BEYOND_EXPERIENCE_SD:
        return Message("drift.rough_effect", shift=shift, age=age)
    return Message("drift.usual_effect", shift=shift, age=age)


def _others(parts: list[Sighting]) -> list[Message]:
    moved = dict.fromkeys(
        Message("drift.also_moved", chart=part.chart.title, direction=_direction(part)) for part in parts
    )
    return list(moved)[1:]
