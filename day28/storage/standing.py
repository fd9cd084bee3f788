"""Withdraws the models and forecasts that saw a value which was taken back, and restores them with it."""

from dataclasses import dataclass, field
from datetime import datetime

import sqlalchemy as sa

from day28.domain.wording import counted
from day28.storage import alerts, ledger, registry
from day28.storage.model_files import kept_versions, served_versions
from day28.storage.registry import Decision, ModelVersion
from day28.storage.sites import Site, read_sites, update_site
from day28.storage.taken_back import TakenBack

_HOW = {"undo": "load {}{}, which was undone", "withdrawal": "a result that load {}{} withdrew"}


@dataclass
class Review:
    """What was newly withdrawn: versions by site, and a count of forecasts. `notes` say it in words."""

    withdrawn: dict[str, list[str]] = field(default_factory=dict)
    forecasts: int = 0
    notes: list[str] = field(default_factory=list)


def review(connection: sa.Connection, site: Site, now: datetime, by: str = "") -> Review:
    """Call it in the transaction of an undo, a withdrawal or a restore. It may change any site's champion.

    It works from the record alone, so a second call changes nothing.
    """
    done, sites = Review(), _TakenBackBySite(connection)
    learners = registry.learners_from(connection, site)
    for learner in (each.site for each in sites.values() if each.site.id in learners):
        _review_models(connection, learner, sites, now, by, done, elsewhere=learner.id != site.id)
    done.forecasts = ledger.set_withdrawn(connection, site, sites[site.name.casefold()].forecasts(), now)
    if done.forecasts:
        done.notes.append(f"{counted(done.forecasts, 'forecast is', 'forecasts are')} marked as withdrawn.")
    return done


def review_models(connection: sa.Connection, site: Site, now: datetime, by: str) -> None:
    """The same for one site's models, after a training during which a source may have changed."""
    sites = _TakenBackBySite(connection)
    _review_models(connection, sites[site.name.casefold()].site, sites, now, by, Review(), elsewhere=True)


class _TakenBackBySite(dict[str, TakenBack]):
    def __init__(self, connection: sa.Connection) -> None:
        super().__init__(
            {each.name.casefold(): TakenBack(connection, each) for each in read_sites(connection)}
        )


def _review_models(
    connection: sa.Connection,
    site: Site,
    sites: _TakenBackBySite,
    now: datetime,
    by: str,
    done: Review,
    elsewhere: bool,
) -> None:
    restored = False
    for version in registry.versions(connection, site):
        cause, reason = _why_withdrawn(site, version, sites)
        if reason != version.withdrawn:
            registry.set_withdrawn(connection, site, version.version, cause, reason, now)
            if not reason and version.version in served_versions(connection, site):
                restored = True
                decision = Decision(now, by, version.version, "restored", "its results are back")
                registry.add_decision(connection, site, decision)
            if not version.withdrawn:
                done.withdrawn.setdefault(site.name, []).append(version.version)
    champion = registry.champion(connection, site)
    if champion and champion.withdrawn:
        done.notes.append(_replace(connection, site, champion, now, by, alert=elsewhere or site.pinned))
    elif restored and not champion and (back := _last_served(connection, site)):
        update_site(connection, site, champion=back)
        done.notes.append(f"Model {back} of {site.name} is in use again.")


def _why_withdrawn(site: Site, version: ModelVersion, sites: _TakenBackBySite) -> tuple[str, str | None]:
    for name in (site.name, *version.evidence["basis"]["settings"]["sources"]):
        if found := sites[name.casefold()].seen_by(version):
            cause, load = found
            return cause, "it learned from " + _HOW[cause].format(
                load, "" if name == site.name else f" of {name}"
            )
    return "", None


def _replace(
    connection: sa.Connection, site: Site, champion: ModelVersion, now: datetime, by: str, alert: bool
) -> str:
    """Serve the last version that is clean, or none. A pin goes too, or no new model could take over."""
    assert champion.withdrawn
    substitute = _last_served(connection, site)
    update_site(connection, site, champion=substitute, pinned=False)
    registry.add_decision(
        connection, site, Decision(now, by, champion.version, "withdrawn", champion.withdrawn)
    )
    if substitute:
        reason = f"it stands in for {champion.version}, which is withdrawn"
        registry.add_decision(connection, site, Decision(now, by, substitute, "rolled back", reason))
    pinned = ", and no longer pinned" if site.pinned else ""
    sentence = f"Model {champion.version} of {site.name} is withdrawn{pinned}: {champion.withdrawn}."
    action = f"{substitute or 'No model'} is in use until the next training."
    # Whoever made the change hears of it at once. Those who chose the model, or work elsewhere, do not.
    if alert:
        alerts.add(
            connection,
            site,
            kind="damage",
            key=f"withdrawn {champion.version} {len(registry.decision_log(connection, site))}",
            raised_at=now,
            column="model",
            direction="down",
            since=now.date(),
            sentence=sentence,
            state="ended",
            historic=False,
            action=action,
        )
    return f"{sentence} {action}"


def _last_served(connection: sa.Connection, site: Site) -> str | None:
    served = served_versions(connection, site)
    clean = (each.version for each in kept_versions(connection, site) if not each.withdrawn)
    return next((version for version in clean if version in served), None)
