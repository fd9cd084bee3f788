"""The service inside a Bento: one site, one model version, no need of a workspace."""

import os
from contextlib import suppress
from functools import cached_property
from pathlib import Path
from typing import Any

import bentoml
from fastapi import APIRouter, Response
from fastapi.responses import RedirectResponse
from pydantic import TypeAdapter

from day28.domain.errors import Day28Error, NotFoundError
from day28.models.kinds import regressor_for
from day28.operations.access.credentials import token_hash
from day28.services.api.forecaster import Forecaster
from day28.services.frame import framed_app
from day28.services.metrics import SiteState
from day28.services.packaging import MANIFEST, Packaged
from day28.services.recent import Recent
from day28.services.service import bento_service
from day28.storage import registry
from day28.storage.credentials import Credential
from day28.storage.workspace import Workspace


class _Pinned:
    def __init__(self, packaged: Packaged, home: Workspace | None) -> None:
        self._site, self._version = packaged.site, packaged.version
        self._home, self._withdrawn = home, Recent(self._why_withdrawn)

    def _why_withdrawn(self) -> str | None:
        assert self._home
        # The Bento serves without its workspace, so one that is out of reach does not stop it.
        with suppress(Day28Error), self._home.read() as connection:
            version = registry.get_version(connection, self._site, self._version.version)
            return version.withdrawn if version.tag == self._version.tag else None
        return None

    @cached_property
    def loaded(self) -> Forecaster:
        folder = bentoml.models.get(self._version.tag).path_of("estimator")
        return Forecaster(self._site, self._version.version, regressor_for(self._site.kind).load(folder))

    async def forecaster(self, site_name: str) -> Forecaster:
        if site_name.casefold() != self._site.name.casefold():
            raise NotFoundError(f"there is no site {site_name!r} in this Bento; it serves {self._site.name}")
        if self._home and (reason := await self._withdrawn.get()):
            raise NotFoundError(
                f"model {self._version.version} is withdrawn, since {reason}; package the site again"
            )
        return self.loaded

    def states(self) -> list[SiteState]:
        return [SiteState(self._site.name, self._version, None)]


def _home_of(folder: Path) -> Workspace | None:
    """The workspace in which the Bento was built, while it lies there. A copy knows of no withdrawal."""
    for above in folder.resolve().parents:
        if above.parts[-2:] == ("bentoml", "bentos") and (home := Workspace(above.parents[1])).exists:
            return home
    return None


def packaged_service(folder: Path) -> bentoml.Service[Any]:
    """Other computers are answered only with the token in DAY28_API_TOKEN; once it is set, so is this one."""
    packaged = TypeAdapter(Packaged).validate_json((folder / MANIFEST).read_bytes())
    pinned = _Pinned(packaged, _home_of(folder))
    token = os.environ.get("DAY28_API_TOKEN", "").strip()
    made_at = packaged.version.trained_at
    tokens = [Credential("token", "token", "viewer", token_hash(token), made_at, "")] if token else []
    home = APIRouter()

    @home.get("/")
    async def to_reference() -> Response:
        return RedirectResponse("/docs")

    app = framed_app(pinned, lambda: tokens, exposed=bool(tokens), api=[], pages=home)
    return bento_service(app, lambda: bool(pinned.loaded))
