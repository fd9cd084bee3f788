"""Withdraws the models and forecasts that saw a value which was taken back, and restores them with it."""

from dataclasses import dataclass, field
from datetime import datetime

import sqlalchemy as sa

from day28.domain.messages import Message
from day28.domain.targets import Target
from day28.storage import alerts, ledger, registry
from day28.storage.model_files import kept_versions, served_versions
from day28.storage.registry import Decision, ModelVersion
from day28.storage.sites import Site, read_sites, set_champion
from day28.storage.taken_back import TakenBack


@dataclass
class Review:
    """What was newly withdrawn: versions by site, and a count of forecasts. `notes` are for people."""

    withdrawn: dict[str, list[str]] = field(default_factory=dict)
    forecasts: int = 0
    notes: list[Message] = field(default_factory=list)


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
        done.notes.append(Message("forecasts.marked_withdrawn", count=done.forecasts))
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
    for key in registry.targets(connection, site):
        target, restored = site.target_of(key), False
        for version in registry.versions(connection, site, target=target):
            cause, reason = _why_withdrawn(site, version, sites)
            if reason == version.withdrawn:
                continue
            registry.set_withdrawn(connection, site, version.version, cause, reason, now)
            if not reason and version.version in served_versions(connection, site):
                restored = True
                decision = Decision(now, by, version.version, "restored", Message("registry.results_back"))
                registry.add_decision(connection, site, decision)
            if not version.withdrawn:
                done.withdrawn.setdefault(site.name, []).append(version.version)
        champion = registry.champion(connection, site, target=target)
        if champion and champion.withdrawn:
            done.notes.append(_replace(connection, site, champion, now, by, elsewhere))
        elif restored and not champion and (back := _last_served(connection, site, target)):
            set_champion(connection, site, target, back)
            done.notes.append(Message("registry.in_use_again", version=back, site=site.name))


def _why_withdrawn(site: Site, version: ModelVersion, sites: _TakenBackBySite) -> tuple[str, Message | None]:
    for name in (site.name, *version.evidence.basis.settings.sources):
        if found := sites[name.casefold()].seen_by(version):
            cause, load = found
            return cause, Message(
                "registry.learned_undone" if cause == "undo" else "registry.learned_withdrawn",
                load=load,
                source=None if name == site.name else name,
            )
    return "", None


def _replace(
    connection: sa.Connection, site: Site, champion: ModelVersion, now: datetime, by: str, elsewhere: bool
) -> Message:
    """Serve the last version that is clean, or none. A pin goes too, or no new model could take over."""
    assert champion.withdrawn
    target, version, pinned = site.target_of(champion.target), champion.version, champion.target in site.pins
    substitute = _last_served(connection, site, target)
    set_champion(connection, site, target, substitute)
    registry.add_decision(connection, site, Decision(now, by, version, "withdrawn", champion.withdrawn))
    if substitute:
        reason = Message("registry.stands_in", version=version)
        registry.add_decision(connection, site, Decision(now, by, substitute, "rolled back", reason))
    sentence = Message(
        "registry.champion_withdrawn", version=version, site=site.name, pinned=pinned, why=champion.withdrawn
    )
    action = (
        Message("registry.in_use_meanwhile", version=substitute)
        if substitute
        else Message("registry.none_meanwhile", age=None if target == site.target else target.age_days)
    )
    # Whoever made the change hears of it at once. Those who chose the model, or work elsewhere, do not.
    if elsewhere or pinned:
        decided = len(registry.decision_log(connection, site, target=target))
        alert_on_model(connection, site, f"withdrawn {version} {decided}", now, sentence, action)
    return Message("registry.replaced", sentences=[sentence, action])


def alert_on_model(
    connection: sa.Connection, site: Site, key: str, now: datetime, sentence: Message, action: Message
) -> None:
    """Tell people that a champion is lost, and what is served in its place."""
    alerts.add(
        connection,
        site,
        kind="damage",
        key=key,
        raised_at=now,
        column="model",
        direction="down",
        since=now.date(),
        sentence=sentence,
        state="ended",
        historic=False,
        action=action,
    )


def _last_served(connection: sa.Connection, site: Site, target: Target) -> str | None:
    served, kept = served_versions(connection, site), kept_versions(connection, site)
    clean = (each.version for each in kept if each.target == target.key and not each.withdrawn)
    return next((version for version in clean if version in served), None)
