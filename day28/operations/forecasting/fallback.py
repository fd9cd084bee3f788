"""What a site serves when its champion's files are damaged."""

from contextlib import suppress
from datetime import UTC, datetime

from day28.domain.errors import WorkspaceError
from day28.storage import alerts, registry
from day28.storage.model_files import is_sound, kept_versions, served_versions
from day28.storage.registry import Decision, ModelVersion
from day28.storage.sites import Site, get_site, update_site
from day28.storage.workspace import UnavailableError, Workspace


def fall_back(workspace: Workspace, site: Site, damaged: ModelVersion) -> ModelVersion:
    """The sound version served before, or else the newest. It becomes the champion, with an alert."""
    with workspace.read() as connection:
        versions, served = kept_versions(connection, site), served_versions(connection, site)
    others = [each for each in versions if each != damaged and not (each.evidence["fault"] or each.withdrawn)]
    earlier = [each for each in others if each.version in served and each.trained_at <= damaged.trained_at]
    substitute = next((each for each in (*earlier, *others) if is_sound(workspace, each)), None)
    if substitute is None:
        raise WorkspaceError(
            f"the files of model {damaged.version} are damaged, and no other version is sound; "
            f"make a new one with: day28 train --site {site.name}"
        )
    # A full disk must not keep the answer from the user. The next reader puts it on record.
    with suppress(UnavailableError):
        _record(workspace, site, damaged.version, substitute.version)
    return substitute


def _record(workspace: Workspace, site: Site, damaged: str, substitute: str) -> None:
    # Any reader may find the damage, and none of them is given a time.
    now = datetime.now(UTC)
    with workspace.write() as connection:
        # Writers take turns, so another reader or a training may have seen to it already.
        if get_site(workspace, site.name).champion != damaged:
            return
        update_site(connection, site, champion=substitute)
        reason = f"the files of {damaged} are damaged"
        registry.add_decision(connection, site, Decision(now, "", substitute, "rolled back", reason))
        alerts.add(
            connection,
            site,
            key=f"damaged {damaged} {now.isoformat()}",
            raised_at=now,
            kind="damage",
            column="model",
            direction="down",
            since=now.date(),
            sentence=f"The files of model {damaged} are damaged; check the disk that holds them.",
            state="ended",
            historic=False,
            action=f"{substitute} is served in its place.",
        )
