"""Which signals tell of the same change. Each joins what was raised before it, so the past stays put."""

import re
from collections.abc import Sequence

from day28.monitoring.charts import SCHEMES, Chart
from day28.monitoring.cusum import REFERENCE_DAYS, SETTLE_DAYS
from day28.monitoring.sightings import Sighting

TOGETHER_DAYS = 30  # onsets are not known more closely than this
_RELAPSE_DAYS = 7
_MUCH_LARGER = 1.5
_TELLING_MPA = 0.5
_OXIDES = 3
_OXIDE_BUT_SO3 = re.compile(r"(?!so3)[a-z]{1,2}\d?o\d?_pct")


def merge(charts: Sequence[Chart]) -> list[list[Sighting]]:
    """The signals of each episode, oldest episode first. An episode is named by its first signal."""
    sightings = [Sighting(chart, signal, charts) for chart in charts for signal in chart.trace.signals]
    sightings.sort(key=lambda new: (new.raised, new.is_spread, _rank(new), -new.signal.size_sd))
    episodes: list[list[Sighting]] = []
    recent: list[list[Sighting]] = []
    for new in sightings:
        recent = [old for old in recent if max(part.closed for part in old) > new.since - REFERENCE_DAYS]
        open_to_it = [old for old in recent if not _has_passed(old, new)]
        homes = [old for old in open_to_it if any(_same_change(part, new) for part in old)] or [
            old for old in open_to_it if _goes_with(old, new)
        ]
        if homes:
            min(homes, key=lambda old: (_is_over(old, new), abs(old[0].since - new.since))).append(new)
        else:
            episodes.append([new])
            recent.append(episodes[-1])
    return episodes


def named_first(episode: list[Sighting]) -> list[Sighting]:
    """Where one mix of many signalled first and the others followed, the change is named as the site's."""
    first = episode[0]
    if first.chart.product is None or not _among_many(first):
        return episode
    general = [part for part in episode if part.chart is first.site_chart() and part.is_widespread][:1]
    return [*general, *(part for part in episode if part not in general)]


def _among_many(sighting: Sighting) -> bool:
    return SCHEMES[sighting.chart.quantity.target.kind].many_products


def _deciding(episode: list[Sighting]) -> Sighting:
    """The signal that says when an episode is over: the site's, if it has one."""
    first = next((part for part in episode if part.chart.product is None), episode[0])
    return [part for part in episode if part.chart is first.chart][-1]


def _is_over(episode: list[Sighting], new: Sighting) -> bool:
    return _among_many(new) and new.crossed > _deciding(episode).closed + _RELAPSE_DAYS


def _has_passed(episode: list[Sighting], new: Sighting) -> bool:
    """Among many mixes, some rare one's chart is always months behind, and must not swallow a new change."""
    if not _among_many(new):
        return False
    last = _deciding(episode)
    if new.chart.product is not None:
        return not last.signal.settled and new.since > last.closed + _RELAPSE_DAYS
    if last.chart.product is not None:  # That all mixes have followed one is news, unless it shows at once.
        return new.raised > episode[0].raised + 2 * _RELAPSE_DAYS and new.is_widespread
    return new.chart is last.chart if last.signal.settled else _is_over(episode, new)


def _same_change(old: Sighting, new: Sighting) -> bool:
    """The same thing moving the same way, on one product's chart, at another age, or after a short lull."""
    if (old.signal.direction, old.is_spread) != (new.signal.direction, new.is_spread):
        return False
    if old.chart is new.chart:
        return not old.signal.settled and new.since <= old.closed + _RELAPSE_DAYS
    was, now = old.chart.quantity, new.chart.quantity
    if was != now and not (was.is_strength and now.is_strength):
        return False
    if now.age_days < was.age_days or old.chart.product not in (None, new.chart.product):
        # Newer samples or more products: it is news unless it had begun by the time of the old signal.
        until = min(old.closed, old.crossed)
    elif (was, old.chart.measure) == (now, new.chart.measure):
        until = old.closed
    else:
        until = min(old.closed, old.crossed + SETTLE_DAYS)
    return new.since <= until and old.since <= new.crossed + TOGETHER_DAYS


def _goes_with(episode: list[Sighting], new: Sighting) -> bool:
    """Another thing that moved at the same time, and that is no larger news than the episode already is."""
    lead = episode[0]
    together = abs(new.since - lead.since) <= TOGETHER_DAYS
    under_way = new.since <= lead.crossed and new.crossed <= lead.closed + SETTLE_DAYS
    if new.is_spread:
        return together or under_way
    if new.chart.quantity.is_strength:
        # Wider scatter throws the level both ways until the charts have learnt it. A fall may be real,
        # and must not hide in an alert about scatter.
        unsettled = any(part.is_spread and new.crossed <= part.closed for part in episode)
        if unsettled and new.chart.measure == "level" and new.signal.direction > 0:
            return True
        return (together or under_way) and any(_explains(part, new) for part in episode)
    if any(part.chart.quantity == new.chart.quantity for part in episode):
        return False
    if _rank(new) < _rank(lead):
        return False
    if lead.chart.quantity.is_strength and _rank(new) < _OXIDES:
        return together and _explains(new, lead)
    return together or (under_way and new.signal.size_sd <= _MUCH_LARGER * lead.signal.size_sd)


def _explains(cause: Sighting, effect: Sighting) -> bool:
    """Whether, by the site's history, this input's move accounts for a telling part of that in strength."""
    if cause.chart.quantity.is_strength or effect.is_spread:
        return False
    return effect.signal.direction * cause.first_mpa >= _TELLING_MPA


def _rank(sighting: Sighting) -> int:
    """Strength comes first, then what the mill adjusts, then the oxides, which mostly follow from that."""
    column = sighting.chart.column
    if sighting.chart.quantity.is_strength:
        return 1 if column.startswith("flexural") else 0
    return _OXIDES if _OXIDE_BUT_SO3.fullmatch(column) else 2
