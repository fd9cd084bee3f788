"""What a site serves when a champion's files are damaged."""

from contextlib import suppress
from datetime import UTC, datetime

from day28.domain.errors import WorkspaceError
from day28.domain.messages import Message
from day28.storage import registry
from day28.storage.model_files import is_sound, kept_versions, served_versions
from day28.storage.registry import Decision, ModelVersion
from day28.storage.sites import Site, as_stored, set_champion
from day28.storage.standing import alert_on_model
from day28.storage.workspace import UnavailableError, Workspace


def fall_back(workspace: Workspace, site: Site, damaged: ModelVersion) -> ModelVersion:
    """The sound version served before, or else the newest. It becomes the champion, with an alert."""
    with workspace.read() as connection:
        versions, served = kept_versions(connection, site), served_versions(connection, site)
    others = [each for each in versions if each != damaged and each.target == damaged.target and each.usable]
    earlier = [each for each in others if each.version in served and each.trained_at <= damaged.trained_at]
    substitute = next((each for each in (*earlier, *others) if is_sound(workspace, each)), None)
    if substitute is None:
        raise WorkspaceError("registry.all_damaged", version=damaged.version, site=site.name)
    # A full disk must not keep the answer from the user. The next reader puts it on record.
    with suppress(UnavailableError):
        _record(workspace, site, damaged, substitute.version)
    return substitute


def _record(workspace: Workspace, site: Site, damaged: ModelVersion, substitute: str) -> None:
    # Any reader may find the damage, and none of them is given a time.
    now, version = datetime.now(UTC), damaged.version
    with workspace.write() as connection:
        # Writers take turns, so another reader or a training may have seen to it already.
        site = as_stored(connection, site)
        if site.champions.get(damaged.target) != version:
            return
        set_champion(
            connection, site, site.target_of(damaged.target), substitute, damaged.target in site.pins
        )
        reason = Message("registry.stands_in_for_damaged", version=version)
        registry.add_decision(connection, site, Decision(now, "", substitute, "rolled back", reason))
        alert_on_model(
            connection,
            site,
            f"damaged {version} {now.isoformat()}",
            now,
            Message("registry.damage_found", version=version),
            Message("registry.served_instead", version=substitute),
        )
