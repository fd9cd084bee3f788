"""An S3-compatible bucket that holds a workspace's models and reports under their paths in the folder."""

import hashlib
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from datetime import datetime
from functools import cache
from pathlib import Path
from typing import Any

import boto3
from botocore.config import Config
from botocore.exceptions import BotoCoreError, ClientError

from day28.storage.errors import UnavailableError
from day28.storage.files import replace_atomically
from day28.storage.fleet_settings import FleetSettings

_CLIENT = Config(
    connect_timeout=10,
    retries={"mode": "standard", "total_max_attempts": 3},
    # Many compatible servers know only MD5.
    request_checksum_calculation="when_required",
    response_checksum_validation="when_required",
)


@dataclass(frozen=True)
class Stored:
    """`path` is where the file belongs in the workspace's folder."""

    path: Path
    written_at: datetime
    etag: str

    @property
    def is_here(self) -> bool:
        """Whether the folder's copy is the same. An encrypted bucket's tags never match."""
        here = self.path.is_file() and hashlib.md5(self.path.read_bytes(), usedforsecurity=False).hexdigest()
        return here == self.etag


@cache
def _client(settings: FleetSettings) -> Any:
    """One a process, since each holds some 10 MB of the service's description."""
    session = boto3.Session(settings.bucket_key, settings.bucket_secret, region_name=settings.bucket_region)
    return session.client("s3", endpoint_url=settings.bucket_endpoint or None, config=_CLIENT)


class Bucket:
    def __init__(self, root: Path, settings: FleetSettings) -> None:
        self._root, self._settings = root, settings
        self._name, _, folder = settings.bucket_url.removeprefix("s3://").strip("/").partition("/")
        self._prefix = folder and f"{folder}/"
        self._client = _client(settings)

    def create(self) -> None:
        """Unless it is there already."""
        with self._explained():
            try:
                self._client.head_bucket(Bucket=self._name)
            except ClientError as error:
                if error.response["Error"]["Code"] != "404":
                    raise
                region = self._settings.bucket_region
                place = {"CreateBucketConfiguration": {"LocationConstraint": region}}
                self._client.create_bucket(Bucket=self._name, **({} if region == "us-east-1" else place))

    def upload(self, files: Iterable[Path]) -> None:
        for file in files:
            self.write(file, file.read_bytes())

    def write(self, path: Path, content: bytes) -> None:
        with self._explained():
            self._client.put_object(Bucket=self._name, Key=self._key(path), Body=content)

    def listing(self, path: Path) -> list[Stored]:
        """What the bucket holds of a file or a folder."""
        with self._explained():
            pages = self._client.get_paginator("list_objects_v2")
            entries = list(pages.paginate(Bucket=self._name, Prefix=self._key(path)).search("Contents"))
        found = [
            Stored(self._path(entry["Key"]), entry["LastModified"], entry["ETag"].strip('"'))
            for entry in entries
            if entry and not entry["Key"].endswith("/")
        ]
        return [each for each in found if each.path.is_relative_to(path) and ".." not in each.path.parts]

    def read(self, path: Path) -> bytes:
        with self._explained():
            try:
                return bytes(self._client.get_object(Bucket=self._name, Key=self._key(path))["Body"].read())
            except self._client.exceptions.NoSuchKey:
                raise FileNotFoundError(path) from None

    def download(self, path: Path) -> None:
        """Bring a file or a folder up to date."""
        for stored in self.listing(path):
            if not stored.is_here:
                stored.path.parent.mkdir(parents=True, exist_ok=True)
                with replace_atomically(stored.path) as draft:
                    draft.write_bytes(self.read(stored.path))

    def delete(self, files: Iterable[Path]) -> None:
        with self._explained():
            for file in files:
                self._client.delete_object(Bucket=self._name, Key=self._key(file))

    def _key(self, path: Path) -> str:
        return self._prefix + path.relative_to(self._root).as_posix()

    def _path(self, key: str) -> Path:
        return self._root / key.removeprefix(self._prefix)

    @contextmanager
    def _explained(self) -> Iterator[None]:
        try:
            yield
        except (BotoCoreError, ClientError) as error:
            raise UnavailableError(
                "workspace.no_bucket" if "NoSuchBucket" in str(error) else "workspace.bucket_down",
                where=self._settings.bucket_url,
                why=self._settings.reason(error),
            ) from None
