"""Examines a workspace's settings, stores and versions, and says what to fix."""

import shutil
import tempfile
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from datetime import UTC, datetime
from functools import partial
from importlib import metadata
from typing import Any, Literal
from uuid import uuid4

from packaging.requirements import Requirement

from day28.domain.errors import Day28Error, WorkspaceError
from day28.domain.wording import counted
from day28.operations.upkeep.old_damage import ask_about_old_damage
from day28.storage import migrations, questions
from day28.storage.fleet_settings import WORK_POOL, FleetSettings
from day28.storage.model_files import is_sound, kept_versions, model_folder
from day28.storage.sites import Site, all_sites
from day28.storage.workspace import Workspace

_LEAST_FREE_MB = 1000
_WAIT_SECONDS = 20


@dataclass(frozen=True)
class Finding:
    check: str
    state: Literal["ok", "warning", "problem"]
    detail: str


class _ConcernError(Day28Error):
    """Worth putting right, but nothing fails for it yet."""


def examine(workspace: Workspace, now: datetime | None = None) -> Iterator[Finding]:
    yield _finding("packages", _packages)
    yield (settings := _finding("settings", partial(_settings, workspace)))
    if settings.state == "problem":
        return
    given = workspace.settings
    yield _finding("folder", partial(_folder, workspace))
    yield (database := _finding("database", partial(_database, workspace)))
    servers = [
        ("redis", given.redis_url, partial(_redis, given)),
        ("bucket", given.bucket_url, partial(_bucket, workspace)),
        ("prefect", given.prefect_url, partial(_prefect, given)),
        ("dask", given.dask_address not in ("", "local"), partial(check_dask, given)),
    ]
    yield from (_finding(name, check) for name, used, check in servers if used)
    for site in all_sites(workspace) if database.state != "problem" else ():
        yield _finding(f"site {site.name}", partial(_models, workspace, site))
        yield _finding(f"record {site.name}", partial(_record, workspace, site, now or datetime.now(UTC)))


def check_prefect(settings: FleetSettings) -> str:
    return f"Prefect {_ask_prefect(settings, 'GET', 'admin/version')} at {settings.prefect_url}"


def _prefect(settings: FleetSettings) -> str:
    server = check_prefect(settings)
    if not settings.uses_pool:
        return server
    pools = _ask_prefect(settings, "POST", "work_pools/filter")
    if not any(pool["name"] == WORK_POOL and pool["status"] == "READY" for pool in pools):
        raise WorkspaceError("no worker takes the scheduled runs; start one with: day28 worker")
    return f"{server}, with workers"


def _ask_prefect(settings: FleetSettings, method: str, path: str) -> Any:
    import httpx

    user, _, password = settings.prefect_auth.partition(":")
    url, login = f"{settings.prefect_url.rstrip('/')}/{path}", (user, password) if user else None
    try:
        return httpx.request(method, url, auth=login, timeout=_WAIT_SECONDS).raise_for_status().json()
    except (httpx.HTTPError, ValueError) as error:
        raise WorkspaceError(
            f"cannot use the Prefect server {settings.prefect_url} ({settings.reason(error)}); "
            "start it, or correct prefect_url and prefect_auth"
        ) from None


def _finding(name: str, check: Callable[[], str]) -> Finding:
    try:
        return Finding(name, "ok", check())
    except Day28Error as error:
        return Finding(name, "warning" if isinstance(error, _ConcernError) else "problem", str(error))


def _packages() -> str:
    needed = [Requirement(line) for line in metadata.requires("day28") or []]
    wrong = []
    for each in (each for each in needed if not each.marker or each.marker.evaluate({"extra": ""})):
        installed = next((found.version for found in metadata.distributions(name=each.name)), None)
        if not installed or not each.specifier.contains(installed, prereleases=True):
            wrong.append(f"{each.name}{each.specifier} is needed, and {installed or 'none'} is installed")
    if wrong:
        raise WorkspaceError(f"{', '.join(wrong)}; in day28's folder run: pip install .")
    return f"day28 {metadata.version('day28')}, with all that it needs"


def _settings(workspace: Workspace) -> str:
    settings, defaults = workspace.settings, FleetSettings().shown()
    if settings.database_url and not settings.bucket_url:
        raise _ConcernError("models and reports are on this machine alone; to share them, set bucket_url")
    changed = [f"{name}={value}" for name, value in settings.shown().items() if value != defaults[name]]
    return ", ".join(changed) or "the embedded stores and engines"


def _folder(workspace: Workspace) -> str:
    nearest = next(folder for folder in (workspace.root, *workspace.root.parents) if folder.exists())
    try:
        tempfile.TemporaryFile(dir=nearest).close()
    except OSError as error:
        raise WorkspaceError(f"cannot write in {nearest} ({error.strerror}); correct its rights") from None
    free_mb = shutil.disk_usage(nearest).free // 10**6
    if free_mb < _LEAST_FREE_MB:
        raise _ConcernError(f"{free_mb} MB are free in {nearest}; make room, and run: day28 prune")
    return f"{workspace.root}, with {free_mb / 1000:.0f} GB free"


def _database(workspace: Workspace) -> str:
    if not workspace.exists:
        raise _ConcernError("there is none yet; load a file with: day28 run FILE --site NAME")
    with workspace.read() as connection:
        if not workspace.settings.database_url:
            if connection.exec_driver_sql("PRAGMA quick_check").scalar() != "ok":
                raise WorkspaceError(f"{workspace.database} is damaged; restore it from a backup")
        elif connection.exec_driver_sql("SHOW server_encoding").scalar() != "UTF8":
            raise WorkspaceError("the database cannot hold every script; use one with the encoding UTF8")
        release = ".".join(map(str, connection.dialect.server_version_info or ()))
    kind = "PostgreSQL" if workspace.settings.database_url else "SQLite"
    return f"{kind} {release}, in format {migrations.newest_format()}"


def _redis(settings: FleetSettings) -> str:
    import redis

    where = settings.shown()["redis_url"]
    try:
        with redis.Redis.from_url(settings.redis_url, socket_timeout=_WAIT_SECONDS) as server:
            server.set("day28:doctor", "", ex=1)
    except redis.RedisError as error:
        raise WorkspaceError(
            f"cannot use {where} ({settings.reason(error)}); start it, or correct redis_url"
        ) from None
    return f"{where} takes writes"


def _bucket(workspace: Workspace) -> str:
    assert workspace.bucket
    probe = workspace.root / f"doctor-{uuid4().hex}"
    workspace.bucket.write(probe, b"")
    workspace.bucket.read(probe)
    workspace.bucket.delete([probe])
    return f"{workspace.settings.bucket_url} takes writes"


def check_dask(settings: FleetSettings) -> str:
    from distributed import Client

    try:
        with Client(settings.dask_address, timeout=_WAIT_SECONDS, set_as_default=False) as client:
            releases = client.run(metadata.version, "day28", on_error="return")
    except (OSError, TypeError) as error:
        raise WorkspaceError(
            f"cannot use {settings.dask_address} ({settings.reason(error)}); "
            "start it, or correct dask_address"
        ) from None
    if not releases:
        raise WorkspaceError(
            f"the scheduler has no worker; start some with: dask worker {settings.dask_address}"
        )
    ours = metadata.version("day28")
    if others := [worker for worker, release in releases.items() if release != ours]:
        raise WorkspaceError(f"day28 {ours} is not on {', '.join(others)}; install it there")
    return f"{counted(len(releases), 'worker')} at {settings.dask_address}"


def _record(workspace: Workspace, site: Site, now: datetime) -> str:
    remedy = f"see day28 questions --site {site.name}"
    if ask_about_old_damage(workspace, site, now):
        raise WorkspaceError(
            f"an earlier day28 may have overwritten samples or stored results too early; {remedy}"
        )
    with workspace.read() as connection:
        if asked := questions.unanswered(connection, site):
            raise _ConcernError(f"{counted(len(asked), 'question is', 'questions are')} open; {remedy}")
    return "no question is open"


def _models(workspace: Workspace, site: Site) -> str:
    with workspace.read() as connection:
        versions = kept_versions(connection, site)
    if not site.champion:
        raise _ConcernError(f"there is no model yet; make one with: day28 train --site {site.name}")
    damaged = [each.version for each in versions if not is_sound(workspace, each)]
    if site.champion in damaged:
        raise WorkspaceError(
            f"the served model {site.champion} is damaged; replace it with: day28 train --site {site.name}"
        )
    if damaged:
        raise _ConcernError(f"damaged: {', '.join(damaged)}; copy them from a backup's folder bentoml/models")
    if workspace.bucket:
        shared = {
            file.path.parent
            for file in workspace.bucket.listing(model_folder(workspace, versions[0].tag).parent)
        }
        if unshared := [each.version for each in versions if model_folder(workspace, each.tag) not in shared]:
            raise WorkspaceError(f"the bucket lacks {', '.join(unshared)}; on this machine run: day28 move")
    return f"serves {site.champion}; {counted(len(versions), 'sound version')}"
