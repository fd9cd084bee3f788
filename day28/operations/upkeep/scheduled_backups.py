"""Backups that nobody has to ask for: when one is due, making it, and letting the oldest go."""

import shutil
from contextlib import suppress
from datetime import datetime, timedelta
from pathlib import Path

from filelock import FileLock, Timeout
from tzlocal import get_localzone

from day28.domain.cron import next_time
from day28.domain.errors import WorkspaceError, cause_of
from day28.domain.messages import Message
from day28.operations.monitoring.notifications import queue
from day28.operations.upkeep.backup_log import BackupLog, editing_log, read_log
from day28.operations.upkeep.backups import Backup, back_up
from day28.storage.fleet_settings import OFF
from day28.storage.sites import all_sites
from day28.storage.workspace import Workspace

_RETRY_AFTER = timedelta(hours=1)
_SPARE_BYTES = 10**9


def backup_folder(workspace: Workspace) -> Path:
    return workspace.root / Path(workspace.settings.backup_folder or "backups").expanduser()


def due_since(workspace: Workspace, log: BackupLog, now: datetime) -> datetime | None:
    """When the backup that is owed fell due. None is owed while there is no site."""
    if workspace.settings.backup_cron == OFF or not (sites := all_sites(workspace)):
        return None
    last = log.made[-1].made_at if log.made else min(site.created_at for site in sites)
    if last > now + _RETRY_AFTER:  # The clock was wrong, or is.
        return now
    due = next_time(workspace.settings.backup_cron, last.astimezone(get_localzone()))
    return due if due <= now else None


def back_up_if_due(workspace: Workspace, now: datetime) -> Backup | None:
    """One process of the machine does it. A failure is noted, notified, and tried again after an hour."""
    try:
        held = FileLock(workspace.folder("locks") / "day28.backup.lock").acquire(blocking=False)
    except Timeout:
        return None
    with held:
        log = read_log(workspace)
        if not due_since(workspace, log, now) or (log.failed_at and abs(now - log.failed_at) < _RETRY_AFTER):
            return None
        try:
            made = back_up(workspace, _new_file(workspace, log, now), now, scheduled=True)
        except Exception as error:
            _note_failure(workspace, cause_of(error), now)
            raise
        _rotate(workspace)
        return made


def _new_file(workspace: Workspace, log: BackupLog, now: datetime) -> Path:
    """A folder elsewhere is never created: a disk that is away must not be stood in for by this one."""
    folder = backup_folder(workspace) if workspace.settings.backup_folder else workspace.folder("backups")
    if not folder.is_dir():
        raise WorkspaceError("upkeep.no_backup_folder", folder=folder)
    sizes = [each.file.stat().st_size for each in log.made[-1:] if each.file.is_file()]
    sizes += [workspace.database.stat().st_size] if workspace.database.is_file() else []
    # A backup must never be what fills the disk.
    if (free := shutil.disk_usage(folder).free) < _SPARE_BYTES + 2 * sum(sizes):
        raise WorkspaceError("upkeep.no_room_for_backup", folder=folder, mb=free / 1e6)
    return folder / f"day28-scheduled-{now:%Y-%m-%d-%H%M%S}.zip"


def _rotate(workspace: Workspace) -> None:
    """Called once a new backup has been read back. A file goes only while it is just as it was written."""
    with editing_log(workspace) as log:
        log.failure = log.failed_at = None
        scheduled = [each for each in log.made if each.scheduled]
        # Newer ones may all lack a model that has been damaged since.
        last_whole = next((each for each in reversed(scheduled) if each.whole and each.is_intact()), None)
        for old in scheduled[: -workspace.settings.backup_keep]:
            if old is not last_whole:
                # One that is open is left to the next rotation.
                with suppress(OSError):
                    if old.is_intact():
                        old.file.unlink()
                    log.made.remove(old)


def _note_failure(workspace: Workspace, cause: Message, now: datetime) -> None:
    failure = Message("upkeep.backup_failed", cause=cause)
    with editing_log(workspace) as log:
        log.failure, log.failed_at = failure, now
    for site in all_sites(workspace):
        queue(workspace, site, "failure", {f"backup {now:%Y-%m-%d}": failure}, now)
