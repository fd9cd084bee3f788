"""Alerts on what the charts' own alerts would pass over: a change that deepens, and a slow creep."""

from collections.abc import Iterator, Sequence
from datetime import datetime, timedelta
from typing import Any

from day28.domain.messages import Message, mpa
from day28.monitoring.creep import RECENT_DAYS, creeps
from day28.monitoring.deepening import Deepening, find_deepening, newest_days
from day28.monitoring.episodes import Episode
from day28.monitoring.history import as_date, day_number
from day28.monitoring.phrases import amount, of_product
from day28.monitoring.watch import Watch
from day28.operations.monitoring.alerts import NEWS, WITHDRAWN
from day28.operations.monitoring.findings import OVER, Finding
from day28.storage import alerts
from day28.storage.sites import Site, site_time
from day28.storage.workspace import Workspace

_STILL_LOW = 0.6  # of the loss that raises an alert


def record_deepenings(workspace: Workspace, site: Site, episodes: Sequence[Episode], now: datetime) -> None:
    """An alert's `told` is how far the charts reached when it was raised or acknowledged; `seen`, now."""
    with workspace.read() as connection:
        own = {alert.key: alert for alert in alerts.read(connection, site, "change")}
        deeper = alerts.read(connection, site, "deepening")
        facts = alerts.facts(connection, site, "change") | alerts.facts(connection, site, "deepening")
    changes, by_key = alerts.Changes(), {episode.key: episode for episode in episodes}
    for alert in deeper:
        episode = by_key.get(facts[alert.id]["episode"])
        if alert.state != "withdrawn" and not (episode and _shows(episode, facts[alert.id])):
            changes.update(alert, state="withdrawn", action=WITHDRAWN)
        elif alert.state != "withdrawn" and episode:
            changes.update(alert, state=episode.state, action=OVER if episode.state == "ended" else None)
            # One that was stored as plain text is told afresh.
            if alert.sentence.code != "drift.deepened" and (found := _found_again(episode, facts[alert.id])):
                changes.update(alert, sentence=_deeper(episode, found))
    for episode in filter(lambda each: each.ongoing, episodes):
        later = [
            each for each in deeper if facts[each.id]["episode"] == episode.key and each.state == "ongoing"
        ]
        alert = later[0] if later else own[episode.key]
        seen = newest_days(episode)
        at_first = newest_days(episode, site_time(site, alert.acknowledged_at or alert.raised_at))
        heard = {"told": at_first} | facts[alert.id] | {"seen": seen}
        if heard != facts[alert.id]:
            changes.update(alert, facts=heard)
        level_since = day_number(alert.since) if later else 0
        if found := find_deepening(episode, heard["told"], level_since):
            before = {"told": heard["told"], "level_since": level_since}
            changes.add(
                "deepening",
                now,
                column=found.chart.column,
                product=episode.product,
                direction="up" if found.rising else "down",
                since=as_date(found.since).date(),
                sentence=_deeper(episode, found),
                state="ongoing",
                facts={"episode": episode.key, "told": seen, "seen": seen, "before": before},
            )
    changes.store(workspace, site)


def _shows(episode: Episode, facts: dict[str, Any]) -> bool:
    return not episode.ongoing or _found_again(episode, facts) is not None


def _found_again(episode: Episode, facts: dict[str, Any]) -> Deepening | None:
    return find_deepening(episode, **facts["before"], ever=True)


def _deeper(episode: Episode, found: Deepening) -> Message:
    unit = found.chart.quantity.unit
    return Message(
        "drift.deepened",
        began=episode.since.date(),
        subject=of_product(found.chart.title, episode.product),
        direction="up" if found.rising else "down",
        further=amount(found.further, unit),
        since=as_date(found.since).date(),
        in_all=amount(found.in_all, unit),
    )


def slow_losses(workspace: Workspace, site: Site, watched: Watch, now: datetime) -> Iterator[Finding]:
    """A creep counts as the normal level some months after its alert, and the next is measured from there."""
    with workspace.read() as connection:
        earlier = alerts.read(connection, site, "creep")[::-1]
    normal_since = {each.product: day_number(each.since) for each in earlier if each.state == "settled"}
    raised = {each.product: each.raised_at for each in earlier if each.state == "ongoing"}
    found, today = creeps(watched, normal_since), day_number(site_time(site, now))
    falling = any(
        part.chart.quantity.is_strength and not part.is_spread and part.signal.direction < 0
        for episode in watched.episodes
        if episode.ongoing
        for part in episode.parts
    )
    site_wide = any(each.product is None and each.clarity >= _STILL_LOW for each in found)
    for creep in (each for each in found if each.clarity >= _STILL_LOW):
        first, last = (as_date(day).date() for day in creep.reference)
        recent = today - creep.recent_since <= RECENT_DAYS + 2 * NEWS.days
        settled = now - raised.get(creep.product, now) > timedelta(days=RECENT_DAYS)
        yield Finding(
            subject=creep.product or "",
            column=site.target.column,
            product=creep.product,
            since=as_date(creep.recent_since).date(),
            sentence=Message(
                "drift.crept",
                subject=of_product(Message("drift.strength_at", age=site.target.age_days), creep.product),
                loss=mpa(creep.loss_mpa),
                first=first,
                last=last,
            ),
            action=Message("alerts.new_normal") if settled else None,
            news=creep.clarity >= 1 and recent and not falling and not (creep.product and site_wide),
            state="settled" if settled else "ongoing",
        )
