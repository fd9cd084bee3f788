"""The model that a site serves."""

from dataclasses import dataclass

from day28.domain.errors import NotFoundError
from day28.models.base import StrengthRegressor
from day28.operations.forecasting.fallback import fall_back
from day28.storage import registry
from day28.storage.model_store import DamagedModelError, load_model
from day28.storage.registry import ModelVersion
from day28.storage.sites import Site, get_site
from day28.storage.workspace import Workspace

CONFIDENCE = 0.9


@dataclass(frozen=True)
class Champion:
    version: ModelVersion
    model: StrengthRegressor


def champion_of(site: Site) -> str:
    """The version that the site serves."""
    if not site.champion:
        raise NotFoundError(
            f"site {site.name} has no model yet; make one with: day28 train --site {site.name}"
        )
    return site.champion


def load_champion(workspace: Workspace, site: Site) -> Champion:
    with workspace.read() as connection:
        for newest in () if site.champion else registry.versions(connection, site, limit=1):
            raise NotFoundError(
                f"site {site.name} has no model: the newest is withdrawn, since {newest.withdrawn}; "
                f"make a new one with: day28 train --site {site.name}"
            )
        version = registry.get_version(connection, site, champion_of(site))
    # The site was read before the withdrawal, which gave it another champion or none.
    if version.withdrawn:
        return load_champion(workspace, get_site(workspace, site.name))
    try:
        return Champion(version, load_model(workspace, site, version))
    except DamagedModelError:
        substitute = fall_back(workspace, site, version)
        return Champion(substitute, load_model(workspace, site, substitute))
