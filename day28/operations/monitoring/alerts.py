"""Alerts: one for each episode that the monitors find, kept until a person acknowledges it."""

from collections.abc import Sequence
from dataclasses import replace
from datetime import datetime, timedelta
from typing import Any

import sqlalchemy as sa

from day28.domain.errors import NotFoundError
from day28.domain.wording import long_date
from day28.monitoring.episodes import STATE_SENTENCES, Episode
from day28.storage import alerts
from day28.storage.alerts import Alert
from day28.storage.sites import Site, site_time
from day28.storage.workspace import Workspace

# An episode that is over, and could have been seen longer ago than this, is history and not news.
NEWS = timedelta(days=35)
WITHDRAWN = "The results and limits as they now stand no longer show it."
WORSENED = "worsened"  # among an alert's facts
_WAITING = "A retraining is due."
_TUNED = "fine-tuned toward the change"
_OVER = "Nothing was done, since it was over when it was found."


def list_alerts(workspace: Workspace, site: Site, open_only: bool = False) -> list[Alert]:
    """Newest first. An alert is open until it is acknowledged, unless it is historic or withdrawn."""
    with workspace.read() as connection:
        return [alert for alert in alerts.read(connection, site) if alert.open or not open_only]


def alerts_to_tell(workspace: Workspace, site: Site) -> dict[str, Alert]:
    """The open ones, oldest first, each under a key that changes when it must be told again."""
    with workspace.read() as connection:
        raised, facts = alerts.read(connection, site), alerts.facts(connection, site, "breach")
    told = {}
    for alert in (each for each in reversed(raised) if each.open):
        if times := facts.get(alert.id, {}).get(WORSENED):
            told[f"{alert.key} worse {times}"] = replace(
                alert, sentence=f"It has grown worse. {alert.sentence}"
            )
        else:
            told[alert.key] = alert
    return told


def acknowledge(workspace: Workspace, site: Site, alert_id: int, now: datetime, by: str) -> Alert:
    """Close an alert. The first acknowledgement stands."""
    with workspace.write() as connection:
        alert = next((each for each in alerts.read(connection, site) if each.id == alert_id), None)
        if alert is None:
            raise NotFoundError(f"site {site.name} has no alert {alert_id}; day28 alerts lists them")
        if alert.acknowledged_at:
            return alert
        facts = alerts.facts(connection, site, alert.kind)[alert.id]
        # A change deepens from the level at which it was acknowledged.
        heard = {"facts": facts | {"told": facts["seen"]}} if "seen" in facts else {}
        alerts.update(connection, alert, acknowledged_at=now, acknowledged_by=by, **heard)
    return replace(alert, acknowledged_at=now, acknowledged_by=by)


def record_episodes(workspace: Workspace, site: Site, episodes: Sequence[Episode], now: datetime) -> None:
    """Raise an alert for each new episode, and bring the others' size and state up to date."""
    with workspace.write() as connection:
        known = {alert.key: alert for alert in alerts.read(connection, site, "change")}
        for episode in episodes:
            told = _told(episode)
            if (alert := known.pop(episode.key, None)) is None:
                alerts.add(connection, site, **told, **_first_seen(site, episode, now))
                continue
            if not alert.answered_at:
                told["action"] = _WAITING if episode.ongoing else _unanswered(alert)
            if episode.ongoing:
                told["historic"] = False
            if any(getattr(alert, name) != value for name, value in told.items()):
                alerts.update(connection, alert, **told)
        for alert in known.values():
            told = _withdrawn(alert)
            if any(getattr(alert, name) != value for name, value in told.items()):
                alerts.update(connection, alert, **told)


def answer_alerts(connection: sa.Connection, site: Site, now: datetime, tuned_for: Alert | None) -> None:
    """Note a training, and the champion that it left, on the alerts that waited for one."""
    today = site_time(site, now)
    outcome = f"but {site.champion} is pinned" if site.pinned else f"and {site.champion} was promoted"
    for alert in alerts.read(connection, site, "change"):
        tuned = tuned_for is not None and tuned_for.id == alert.id
        done = f"{_TUNED if tuned else 'retrained'} on {long_date(today)}, {outcome}."
        if not alert.answered_at and (tuned or alert.state == "ongoing"):
            alerts.update(connection, alert, action=f"The model was {done}", answered_at=now)
        elif tuned and _TUNED not in alert.action:
            alerts.update(connection, alert, action=f"{alert.action} It was {done}")


def _told(episode: Episode) -> dict[str, Any]:
    shift = episode.shift_28d_mpa
    return {
        "column": episode.column,
        "product": episode.product,
        "direction": episode.direction,
        "since": episode.since.date(),
        "shift_mpa": None if shift is None else round(float(shift), 2),
        "sentence": episode.sentence,
        "state": episode.state,
    }


def _first_seen(site: Site, episode: Episode, now: datetime) -> dict[str, Any]:
    visible_at = episode.raised_at.replace(tzinfo=site.zone)
    historic = not episode.ongoing and now - visible_at > NEWS
    return {
        "key": episode.key,
        "raised_at": visible_at if historic else now,
        "historic": historic,
        "action": _WAITING if episode.ongoing else _OVER,
    }


def _withdrawn(alert: Alert) -> dict[str, Any]:
    sentence = alert.sentence
    for state in STATE_SENTENCES.values():
        sentence = sentence.replace(state, WITHDRAWN)
    return {"state": "withdrawn", "sentence": sentence, "action": alert.action if alert.answered_at else ""}


def _unanswered(alert: Alert) -> str:
    return _OVER if alert.action == _OVER else "It was over before a retraining."
