"""The model that a site serves."""

from dataclasses import dataclass

from day28.domain.errors import NotFoundError
from day28.domain.targets import Target
from day28.models.base import StrengthRegressor
from day28.operations.forecasting.fallback import fall_back
from day28.storage import registry
from day28.storage.model_store import DamagedModelError, load_model
from day28.storage.registry import ModelVersion
from day28.storage.sites import Site, get_site
from day28.storage.workspace import Workspace


@dataclass(frozen=True)
class Champion:
    version: ModelVersion
    model: StrengthRegressor


def champion_of(site: Site, target: Target) -> str:
    """The version that the site serves."""
    if version := site.champions.get(target.key):
        return version
    if target == site.target:
        raise NotFoundError("registry.no_model", site=site.name)
    raise NotFoundError("registry.no_early_model", site=site.name, age=target.age_days)


def load_champion(workspace: Workspace, site: Site, target: Target | None = None) -> Champion:
    """By default for the site's own target."""
    target = target or site.target
    with workspace.read() as connection:
        if target.key not in site.champions and (newest := registry.newest(connection, site, target=target)):
            raise NotFoundError("registry.newest_withdrawn", site=site.name, why=newest.withdrawn)
        version = registry.get_version(connection, site, champion_of(site, target))
    # The site was read before the withdrawal, which gave it another champion or none.
    if version.withdrawn:
        return load_champion(workspace, get_site(workspace, site.name), target)
    try:
        return Champion(version, load_model(workspace, site, version))
    except DamagedModelError:
        substitute = fall_back(workspace, site, version)
        return Champion(substitute, load_model(workspace, site, substitute))
