"""Model files in the workspace's BentoML store. Reading one needs no BentoML."""

import json
from pathlib import Path
from typing import Any

from day28.domain.errors import WorkspaceError
from day28.models.base import StrengthRegressor
from day28.models.kinds import KINDS
from day28.storage.files import flush
from day28.storage.model_files import (
    ESTIMATOR,
    STORE,
    checksum,
    estimator_folder,
    is_sound,
    kept_versions,
    model_folder,
)
from day28.storage.registry import ModelVersion
from day28.storage.shared_files import publish
from day28.storage.sites import Site
from day28.storage.workspace import Workspace


class DamagedModelError(WorkspaceError):
    """A version whose files are missing, or are not as they were saved."""


def save_model(
    workspace: Workspace, site: Site, model: StrengthRegressor, card: dict[str, Any]
) -> tuple[str, str]:
    """Store a model with its card (version, data hash, evidence). Returns its tag and checksum."""
    import bentoml
    from bentoml._internal.models import ModelStore

    store = ModelStore(workspace.folder(*STORE))
    labels = {"kind": site.kind, "method": model.method, "version": card["version"]}
    with bentoml.models.create(f"day28-site-{site.id}", labels=labels, _model_store=store) as saved:
        model.save(Path(saved.path) / ESTIMATOR)
        (Path(saved.path) / "card.json").write_text(json.dumps(card, indent=1), encoding="utf-8")
    tag = str(saved.tag)
    # Some libraries say nothing when the disk fills up under them.
    type(model).load(estimator_folder(workspace, tag))
    flush(model_folder(workspace, tag))
    publish(workspace, model_folder(workspace, tag))
    return tag, checksum(estimator_folder(workspace, tag))


def load_model(workspace: Workspace, site: Site, version: ModelVersion) -> StrengthRegressor:
    if is_sound(workspace, version):
        return KINDS[site.kind].regressor.load(estimator_folder(workspace, version.tag))
    with workspace.read() as connection:
        if version not in kept_versions(connection, site):
            raise WorkspaceError("registry.pruned", version=version.version)
    raise DamagedModelError("registry.damaged", version=version.version, site=site.name)
