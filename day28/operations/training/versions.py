"""A person's say in which model is served. It holds until they lift it, whatever the schedule finds."""

from datetime import datetime

import sqlalchemy as sa

from day28.domain.errors import InputError, NotFoundError
from day28.operations.forecasting.champion import champion_of
from day28.operations.forecasting.forecast import issue_forecasts
from day28.operations.locks import site_lock
from day28.operations.sites.settings import settings_now
from day28.storage import registry
from day28.storage.model_files import served_before
from day28.storage.model_store import load_model
from day28.storage.registry import Decision, ModelVersion
from day28.storage.sites import Site, check_fit, get_site, update_site
from day28.storage.workspace import Workspace


def rollback(
    workspace: Workspace, site_name: str, now: datetime, by: str, version: str | None = None
) -> Decision:
    """Serve and pin `version`, by default the one served before, and forecast the open samples with it."""
    get_site(workspace, site_name)
    with site_lock(workspace, site_name):
        site = get_site(workspace, site_name)
        with workspace.read() as connection:
            wanted = registry.get_version(connection, site, version) if version else _before(connection, site)
        reason = f"in place of {site.champion}, and pinned"
        return _serve(workspace, site, wanted, Decision(now, by, wanted.version, "rolled back", reason))


def pin(
    workspace: Workspace,
    site_name: str,
    now: datetime,
    by: str,
    version: str | None = None,
    method: str | None = None,
) -> Decision:
    """Hold a version, by default the champion; or a method, whose newest version is then always served."""
    if version and method:
        raise InputError("a version and a method cannot both be pinned; name one of them")
    get_site(workspace, site_name)
    with site_lock(workspace, site_name):
        site = get_site(workspace, site_name)
        with workspace.read() as connection:
            if method:
                wanted = _newest_of(connection, site, method)
            else:
                wanted = registry.get_version(connection, site, version or champion_of(site))
        reason = f"the method is held at {method}" if method else "it is served until it is unpinned"
        return _serve(workspace, site, wanted, Decision(now, by, wanted.version, "pinned", reason), method)


def unpin(workspace: Workspace, site_name: str, now: datetime, by: str) -> Decision:
    """Let the evidence decide again, from the next run on."""
    get_site(workspace, site_name)
    with site_lock(workspace, site_name):
        site = get_site(workspace, site_name)
        if not site.pinned and site.settings.method == "best":
            raise InputError(f"nothing is pinned at site {site.name}; day28 models shows what it serves")
        decision = Decision(
            now, by, champion_of(site), "unpinned", "the evidence decides from the next run on"
        )
        with workspace.write() as connection:
            update_site(
                connection,
                site,
                pinned=False,
                settings=settings_now(workspace, site.name, {"method": "best"}),
            )
            registry.add_decision(connection, site, decision)
    return decision


def _serve(
    workspace: Workspace, site: Site, version: ModelVersion, decision: Decision, method: str | None = None
) -> Decision:
    if version.withdrawn:
        raise InputError(f"model {version.version} is withdrawn, since {version.withdrawn}; choose another")
    # A version whose files are damaged must not become the champion.
    load_model(workspace, site, version)
    with workspace.write() as connection:
        settings = settings_now(workspace, site.name, {"method": method} if method else {})
        update_site(connection, site, champion=version.version, pinned=not method, settings=settings)
        registry.add_decision(connection, site, decision)
    issue_forecasts(workspace, site.name, decision.decided_at)
    return decision


def _before(connection: sa.Connection, site: Site) -> ModelVersion:
    current = champion_of(site)
    if version := served_before(connection, site):
        return version
    raise NotFoundError(
        f"site {site.name} served no model before {current}, or only withdrawn ones; "
        "name a version from day28 models"
    )


def _newest_of(connection: sa.Connection, site: Site, method: str) -> ModelVersion:
    check_fit([], site.name, site.kind, site.settings.changed({"method": method, "sources": ""}))
    if version := registry.newest_of(connection, site, method):
        return version
    raise NotFoundError(f"site {site.name} has no model by {method}; day28 models lists its versions")
