"""A site's Feast stores as files in the workspace."""

import json
import shutil
import sqlite3
from collections.abc import Iterator
from contextlib import contextmanager
from datetime import datetime
from typing import Any

import pandas as pd
from feast import FileSource
from feast.data_format import ParquetFormat
from google.protobuf.message import DecodeError
from pyarrow import ArrowInvalid

from day28.features.places import Places
from day28.features.snapshots import KNOWN_AT
from day28.storage.errors import UnavailableError
from day28.storage.files import replace_atomically
from day28.storage.results import KEY


class InFolder(Places):
    _MARK, _OFFLINE, _REGISTRY, _ONLINE = "built.json", "snapshots.parquet", "registry.pb", "online.sqlite"

    @contextmanager
    def explained(self) -> Iterator[None]:
        try:
            yield
        except (sqlite3.Error, ArrowInvalid, DecodeError, json.JSONDecodeError) as error:
            self.unmark()
            raise UnavailableError(
                "workspace.feature_files_damaged", folder=self._folder, why=str(error)
            ) from None

    def built(self) -> dict[str, Any]:
        files = (self._MARK, self._OFFLINE, self._REGISTRY, self._ONLINE)
        if not all((self._folder / name).exists() for name in files):
            return {}
        built = json.loads((self._folder / self._MARK).read_text())
        # The registry holds absolute paths, so a workspace that was moved is rebuilt.
        return built if built.get("folder") == str(self._folder) else {}

    def mark(self, built: dict[str, Any]) -> None:
        with replace_atomically(self._folder / self._MARK) as draft:
            draft.write_text(json.dumps({**built, "folder": str(self._folder)}))

    def unmark(self) -> None:
        (self._folder / self._MARK).unlink(missing_ok=True)

    def write_offline(self, rows: pd.DataFrame) -> None:
        with replace_atomically(self._folder / self._OFFLINE) as draft:
            rows.to_parquet(draft, index=False)

    def keys(self, until: datetime | None = None) -> list[int]:
        known = pd.read_parquet(self._folder / self._OFFLINE, columns=[KEY, KNOWN_AT])
        return (known[known[KNOWN_AT] <= until] if until else known)[KEY].unique().tolist()

    def source(self) -> Any:
        path = str(self._folder / self._OFFLINE)
        return FileSource(name="snapshots", path=path, file_format=ParquetFormat(), timestamp_field=KNOWN_AT)

    def _config(self) -> dict[str, Any]:
        return {
            "project": f"site_{self._site.id}",
            "registry": str(self._folder / self._REGISTRY),
            "offline_store": {"type": "duckdb"},
            "online_store": {"type": "sqlite", "path": str(self._folder / self._ONLINE)},
        }

    def _remove(self) -> None:
        # Windows keeps a file that another process has open. That one is sound, and its rows are rewritten.
        shutil.rmtree(self._folder, ignore_errors=True)
        self._folder.mkdir(exist_ok=True)
