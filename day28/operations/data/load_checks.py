"""What the checks found in a load, and its Data Docs, which are rendered when they are asked for."""

from dataclasses import dataclass
from pathlib import Path
from typing import Any

from day28.domain.errors import NotFoundError
from day28.storage import loads, validations
from day28.storage.files import replace_atomically
from day28.storage.loads import Load
from day28.storage.sites import Site, site_time
from day28.storage.workspace import Workspace
from day28.validation import data_docs


@dataclass(frozen=True)
class LoadChecks:
    """`result` is Great Expectations' validation result."""

    site: Site
    load: Load
    result: dict[str, Any]

    def page(self, back: str = "") -> str:
        loaded_at = site_time(self.site, self.load.loaded_at)
        return data_docs.render(
            self.result, self.site.kind, self.load.file, f"load {self.load.id}", loaded_at, back
        )

    def write(self, workspace: Workspace) -> Path:
        path = workspace.folder("reports", self.site.name) / f"checks-{self.load.id}.html"
        with replace_atomically(path) as draft:
            draft.write_text(self.page(), encoding="utf-8")
        return path


def checked_loads(workspace: Workspace, site: Site) -> set[int]:
    """The ids of the loads that have a validation result."""
    with workspace.read() as connection:
        return validations.checked_loads(connection, site)


def load_checks(workspace: Workspace, site: Site, load_id: int | None = None) -> LoadChecks:
    """By default, those of the newest load that has any."""
    checked = checked_loads(workspace, site)
    wanted = max(checked, default=0) if load_id is None else load_id
    if wanted not in checked:
        which = "no load" if load_id is None else f"no load {load_id}"
        raise NotFoundError(
            f"{site.name} has {which} with a validation result; "
            "loads that checked no value have none, nor do those made by day28 0.1"
        )
    with workspace.read() as connection:
        load = loads.all_loads(connection, site, wanted)[0]
        return LoadChecks(site, load, validations.result_of(connection, wanted))
