"""Model files in the workspace's BentoML store. Reading one needs no BentoML."""

import json
import shutil
from pathlib import Path
from typing import Any

from day28.domain.errors import WorkspaceError
from day28.models.base import StrengthRegressor
from day28.models.kinds import load_stored
from day28.storage.files import flush
from day28.storage.model_files import (
    ESTIMATOR,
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

    labels = {"kind": site.kind, "method": model.method, "version": card["version"]}
    # Not bentoml.models.create, which saves to the one store that the process was started with.
    context = bentoml.models.ModelContext(framework_name="day28", framework_versions={})
    draft = bentoml.Model.create(
        f"day28-site-{site.id}", module="", api_version="v1", signatures={}, labels=labels, context=context
    )
    model.save(Path(draft.path) / ESTIMATOR)
    (Path(draft.path) / "card.json").write_text(json.dumps(card, indent=1), encoding="utf-8")
    draft.flush()
    tag = str(draft.tag)
    shutil.copytree(draft.path, model_folder(workspace, tag))
    (model_folder(workspace, tag).parent / "latest").write_text(draft.tag.version)
    # Some libraries say nothing when the disk fills up under them.
    type(model).load(estimator_folder(workspace, tag))
    flush(model_folder(workspace, tag))
    publish(workspace, model_folder(workspace, tag))
    return tag, checksum(estimator_folder(workspace, tag))


def load_model(workspace: Workspace, site: Site, version: ModelVersion) -> StrengthRegressor:
    if is_sound(workspace, version):
        return load_stored(site.kind, estimator_folder(workspace, version.tag))
    with workspace.read() as connection:
        if version not in kept_versions(connection, site):
            raise WorkspaceError("registry.pruned", version=version.version)
    raise DamagedModelError("registry.damaged", version=version.version, site=site.name)
