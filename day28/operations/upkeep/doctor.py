"""Examines a workspace's settings, stores and versions, and says what to fix."""

import shutil
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from datetime import UTC, datetime, timedelta
from functools import partial
from importlib import metadata
from typing import Any, Literal
from uuid import uuid4

from packaging.requirements import Requirement

from day28.domain.errors import Day28Error, WorkspaceError
from day28.domain.messages import Message
from day28.operations.lims.status import find_link, link_of, troubles
from day28.operations.monitoring.delivery import channels
from day28.operations.monitoring.notifications import undelivered
from day28.operations.running.schedules import refused_crons
from day28.operations.upkeep.backup_log import failed_backup, read_log
from day28.operations.upkeep.clock import time_ahead
from day28.operations.upkeep.old_damage import ask_about_old_damage
from day28.operations.upkeep.scheduled_backups import backup_folder, due_since
from day28.storage import migrations, questions
from day28.storage.fleet_settings import OFF, WORK_POOL, FleetSettings
from day28.storage.model_files import is_sound, kept_versions, model_folder
from day28.storage.sites import Site, all_sites
from day28.storage.workspace import Workspace

_LEAST_FREE_MB = 1000
_WAIT_SECONDS = 20
_BACKUP_PATIENCE = timedelta(days=1)


@dataclass(frozen=True)
class Finding:
    check: str
    state: Literal["ok", "warning", "problem"]
    detail: Message


class _ConcernError(Day28Error):
    """Worth putting right, but nothing fails for it yet."""


def examine(workspace: Workspace, now: datetime | None = None) -> Iterator[Finding]:
    yield _finding("packages", _packages)
    yield (settings := _finding("settings", partial(_settings, workspace)))
    if settings.state == "problem":
        return
    given, now = workspace.settings, now or datetime.now(UTC)
    yield _finding("folder", partial(_folder, workspace))
    yield (database := _finding("database", partial(_database, workspace)))
    servers = [
        ("inbox", given.inbox_folder, partial(_inbox, workspace)),
        ("redis", given.redis_url, partial(_redis, given)),
        ("bucket", given.bucket_url, partial(_bucket, workspace)),
        ("prefect", given.prefect_url, partial(_prefect, given)),
        ("dask", given.dask_address not in ("", "local"), partial(check_dask, given)),
    ]
    yield from (_finding(name, check) for name, used, check in servers if used)
    sites = all_sites(workspace) if database.state != "problem" else []
    if sites:
        yield _finding("clock", partial(_clock, workspace, sites, now))
        yield _finding("schedules", partial(_schedules, sites))
        yield _finding("backups", partial(_backups, workspace, now))
    for site in sites:
        yield _finding(f"site {site.name}", partial(_models, workspace, site))
        yield _finding(f"record {site.name}", partial(_record, workspace, site, now))
        if find_link(workspace, site):
            yield _finding(f"lims {site.name}", partial(_lims, workspace, site, now))
        if channels(site):
            yield _finding(f"notifications {site.name}", partial(_notifications, workspace, site, now))


def check_prefect(settings: FleetSettings) -> Message:
    return Message(
        "doctor.prefect_ok",
        release=_ask_prefect(settings, "GET", "admin/version"),
        where=settings.prefect_url,
    )


def _prefect(settings: FleetSettings) -> Message:
    server = check_prefect(settings)
    if not settings.uses_pool:
        return server
    pools = _ask_prefect(settings, "POST", "work_pools/filter")
    if not any(pool["name"] == WORK_POOL and pool["status"] == "READY" for pool in pools):
        raise WorkspaceError("doctor.no_pool_worker")
    return Message("doctor.prefect_with_workers", server=server)


def _ask_prefect(settings: FleetSettings, method: str, path: str) -> Any:
    import httpx

    user, _, password = settings.prefect_auth.partition(":")
    url, login = f"{settings.prefect_url.rstrip('/')}/{path}", (user, password) if user else None
    try:
        return httpx.request(method, url, auth=login, timeout=_WAIT_SECONDS).raise_for_status().json()
    except (httpx.HTTPError, ValueError) as error:
        raise WorkspaceError(
            "doctor.prefect_down", where=settings.prefect_url, why=settings.reason(error)
        ) from None


def _finding(name: str, check: Callable[[], Message]) -> Finding:
    try:
        return Finding(name, "ok", check())
    except Day28Error as error:
        return Finding(name, "warning" if isinstance(error, _ConcernError) else "problem", error.message)


def _packages() -> Message:
    needed = [Requirement(line) for line in metadata.requires("day28") or []]
    wrong = []
    for each in (each for each in needed if not each.marker or each.marker.evaluate({"extra": ""})):
        installed = next((found.version for found in metadata.distributions(name=each.name)), None)
        wanted = f"{each.name}{each.specifier}"
        if not installed:
            wrong.append(Message("doctor.package_missing", needed=wanted))
        elif not each.specifier.contains(installed, prereleases=True):
            wrong.append(Message("doctor.package_other", needed=wanted, installed=installed))
    if wrong:
        raise WorkspaceError("doctor.packages_wrong", faults=wrong)
    return Message("doctor.packages_ok", release=metadata.version("day28"))


def _settings(workspace: Workspace) -> Message:
    settings, defaults = workspace.settings, FleetSettings().shown()
    if settings.database_url and not settings.bucket_url:
        raise _ConcernError("doctor.models_unshared")
    changed = [f"{name}={value}" for name, value in settings.shown().items() if value != defaults[name]]
    return Message("doctor.settings", changed=changed) if changed else Message("doctor.embedded")


def _folder(workspace: Workspace) -> Message:
    nearest = next(folder for folder in (workspace.root, *workspace.root.parents) if folder.exists())
    try:
        (probe := nearest / f".{uuid4().hex}").touch()
        probe.unlink()
    except OSError as error:
        raise WorkspaceError("doctor.folder_closed", folder=nearest, why=error.strerror) from None
    free_mb = shutil.disk_usage(nearest).free // 10**6
    if free_mb < _LEAST_FREE_MB:
        raise _ConcernError("doctor.folder_full", mb=free_mb, folder=nearest)
    return Message("doctor.folder_ok", folder=workspace.root, gb=free_mb / 1000)


def _inbox(workspace: Workspace) -> Message:
    from day28.operations.data.inbox import inbox_folders

    return Message("doctor.inbox_ok", count=len(inbox_folders(workspace)), folder=workspace.inbox)


def _clock(workspace: Workspace, sites: list[Site], now: datetime) -> Message:
    for site in sites:
        if ahead := time_ahead(workspace, site, now):
            raise WorkspaceError("doctor.time_ahead", site=site.name, time=ahead.astimezone(site.zone))
    return Message("doctor.clock_ok")


def _schedules(sites: list[Site]) -> Message:
    for site in sites:
        for setting, cron in refused_crons(site).items():
            raise WorkspaceError("running.cron_refused", setting=setting, cron=cron, site=site.name)
    return Message("doctor.schedules_ok")


def _backups(workspace: Workspace, now: datetime) -> Message:
    log, is_off = read_log(workspace), workspace.settings.backup_cron == OFF
    last = log.made[-1] if log.made else None
    if failure := failed_backup(workspace):
        raise WorkspaceError(failure)
    if workspace.settings.backup_folder and not is_off and not backup_folder(workspace).is_dir():
        raise WorkspaceError("upkeep.no_backup_folder", folder=backup_folder(workspace))
    if not last:
        raise _ConcernError("doctor.no_backup", off=is_off)
    made_at = last.made_at.astimezone()
    if not last.is_intact():
        # One that was made by hand may well have been carried off.
        raise (WorkspaceError if last.scheduled else _ConcernError)("doctor.backup_lost", file=last.file)
    if is_off:
        raise _ConcernError("doctor.backups_off", time=made_at)
    if (due := due_since(workspace, log, now)) and now - due > _BACKUP_PATIENCE:
        raise _ConcernError("doctor.backup_overdue", time=made_at)
    same_disk = last.file.stat().st_dev == workspace.root.stat().st_dev
    return Message("doctor.backup_ok", file=last.file, time=made_at, same_disk=same_disk)


def _database(workspace: Workspace) -> Message:
    workspace.require_local_disk()
    if not workspace.exists:
        raise _ConcernError("doctor.no_database")
    with workspace.read() as connection:
        if not workspace.settings.database_url:
            if connection.exec_driver_sql("PRAGMA quick_check").scalar() != "ok":
                raise WorkspaceError("doctor.database_damaged", file=workspace.database)
        elif connection.exec_driver_sql("SHOW server_encoding").scalar() != "UTF8":
            raise WorkspaceError("doctor.not_utf8")
        release = ".".join(map(str, connection.dialect.server_version_info or ()))
    product = "PostgreSQL" if workspace.settings.database_url else "SQLite"
    return Message("doctor.database_ok", product=product, release=release, format=migrations.newest_format())


def _redis(settings: FleetSettings) -> Message:
    import redis

    where = settings.shown()["redis_url"]
    try:
        with redis.Redis.from_url(settings.redis_url, socket_timeout=_WAIT_SECONDS) as server:
            server.set("day28:doctor", "", ex=1)
    except redis.RedisError as error:
        raise WorkspaceError(
            "doctor.server_down", where=where, why=settings.reason(error), setting="redis_url"
        ) from None
    return Message("doctor.takes_writes", where=where)


def _bucket(workspace: Workspace) -> Message:
    assert workspace.bucket
    probe = workspace.root / f"doctor-{uuid4().hex}"
    workspace.bucket.write(probe, b"")
    workspace.bucket.read(probe)
    workspace.bucket.delete([probe])
    return Message("doctor.takes_writes", where=workspace.settings.bucket_url)


def check_dask(settings: FleetSettings) -> Message:
    from distributed import Client

    try:
        with Client(settings.dask_address, timeout=_WAIT_SECONDS, set_as_default=False) as client:
            releases = client.run(metadata.version, "day28", on_error="return")
    except (OSError, TypeError) as error:
        raise WorkspaceError(
            "doctor.server_down",
            where=settings.dask_address,
            why=settings.reason(error),
            setting="dask_address",
        ) from None
    if not releases:
        raise WorkspaceError("doctor.no_dask_worker", where=settings.dask_address)
    ours = metadata.version("day28")
    if others := [worker for worker, release in releases.items() if release != ours]:
        raise WorkspaceError("doctor.other_release", release=ours, workers=others)
    return Message("doctor.dask_ok", workers=len(releases), where=settings.dask_address)


def _record(workspace: Workspace, site: Site, now: datetime) -> Message:
    if ask_about_old_damage(workspace, site, now):
        raise WorkspaceError("doctor.old_damage", site=site.name)
    with workspace.read() as connection:
        if asked := questions.unanswered(connection, site):
            raise _ConcernError("doctor.open_questions", count=len(asked), site=site.name)
    return Message("doctor.record_ok")


def _lims(workspace: Workspace, site: Site, now: datetime) -> Message:
    """By how the pulls have gone. The LIMS itself is not asked."""
    link = link_of(workspace, site)
    if amiss := troubles(workspace, site, now):
        raise WorkspaceError("doctor.faults", faults=[line for _, *told in amiss.values() for line in told])
    if link.failure:
        raise _ConcernError("doctor.pull_failed", cause=link.failure, site=site.name)
    if not link.pulled_at:
        raise _ConcernError("doctor.no_pull", site=site.name)
    return Message("doctor.lims_ok", time=link.pulled_at.astimezone(site.zone))


def _notifications(workspace: Workspace, site: Site, now: datetime) -> Message:
    if failing := undelivered(workspace, site, now):
        faults = [line for each in failing for line in (each.summary, each.failure)]
        raise WorkspaceError("doctor.faults", faults=faults)
    return Message("doctor.notifications_ok")


def _models(workspace: Workspace, site: Site) -> Message:
    with workspace.read() as connection:
        versions = kept_versions(connection, site)
    if not site.champion:
        raise _ConcernError("doctor.no_model", site=site.name)
    damaged = [each.version for each in versions if not is_sound(workspace, each)]
    served = list(site.champions.values())
    if served_damaged := [version for version in served if version in damaged]:
        raise WorkspaceError("doctor.champion_damaged", model=served_damaged[0], site=site.name)
    if damaged:
        raise _ConcernError("doctor.models_damaged", models=damaged)
    if workspace.bucket:
        shared = {
            file.path.parent
            for file in workspace.bucket.listing(model_folder(workspace, versions[0].tag).parent)
        }
        if unshared := [each.version for each in versions if model_folder(workspace, each.tag) not in shared]:
            raise WorkspaceError("doctor.bucket_lacks", models=unshared)
    return Message("doctor.models_ok", served=served, count=len(versions))
