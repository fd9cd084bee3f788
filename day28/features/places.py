"""What a home of a site's Feast stores must do: `folder` is one, and `servers` the other."""

from abc import ABC, abstractmethod
from contextlib import AbstractContextManager
from datetime import datetime
from functools import cached_property
from typing import Any

import pandas as pd
from feast import FeatureStore, RepoConfig

from day28.storage.sites import Site
from day28.storage.workspace import Workspace


class Places(ABC):
    """A registry, an offline and an online store, and a mark that says what they were built from."""

    def __init__(self, workspace: Workspace, site: Site) -> None:
        self._workspace, self._site = workspace, site
        self._folder = workspace.folder("features", site.name)

    @cached_property
    def store(self) -> FeatureStore:
        common = {"provider": "local", "entity_key_serialization_version": 3, "repo_path": self._folder}
        return FeatureStore(config=RepoConfig(**common, **self._config()))

    def clear(self) -> None:
        vars(self).pop("store", None)
        self._remove()

    @abstractmethod
    def explained(self) -> AbstractContextManager[None]:
        """Turns the stores' faults into errors that say what to do."""

    @abstractmethod
    def built(self) -> dict[str, Any]:
        """The mark; empty if it, or any of the stores, is missing."""

    @abstractmethod
    def mark(self, built: dict[str, Any]) -> None: ...

    @abstractmethod
    def unmark(self) -> None: ...

    @abstractmethod
    def write_offline(self, rows: pd.DataFrame) -> None: ...

    @abstractmethod
    def keys(self, until: datetime | None = None) -> list[int]:
        """The samples in the offline store, in order; or those known by a time."""

    @abstractmethod
    def source(self) -> Any: ...

    @abstractmethod
    def _config(self) -> dict[str, Any]: ...

    @abstractmethod
    def _remove(self) -> None: ...
