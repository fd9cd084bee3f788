"""What the checks found in a load, and its Data Docs, which are rendered when they are asked for."""

from dataclasses import dataclass
from typing import Any

from day28.domain.errors import NotFoundError
from day28.storage import loads, validations
from day28.storage.loads import Load
from day28.storage.sites import Site
from day28.storage.workspace import Workspace
from day28.validation.suite import with_messages


@dataclass(frozen=True)
class LoadChecks:
    """`result` is Great Expectations' validation result, with messages in it."""

    site: Site
    load: Load
    result: dict[str, Any]


def checked_loads(workspace: Workspace, site: Site) -> set[int]:
    """The ids of the loads that have a validation result."""
    with workspace.read() as connection:
        return validations.checked_loads(connection, site)


def load_checks(workspace: Workspace, site: Site, load_id: int | None = None) -> LoadChecks:
    """By default, those of the newest load that has any."""
    checked = checked_loads(workspace, site)
    wanted = max(checked, default=0) if load_id is None else load_id
    if wanted not in checked:
        raise NotFoundError("checks.none_stored", site=site.name, load=load_id)
    with workspace.read() as connection:
        load = loads.all_loads(connection, site, wanted)[0]
        return LoadChecks(site, load, with_messages(validations.result_of(connection, wanted)))
