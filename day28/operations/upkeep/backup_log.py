"""The backups that this workspace has made, in their order. Rotation and the doctor go by this list alone."""

import hashlib
from collections.abc import Iterator
from contextlib import contextmanager
from datetime import datetime
from pathlib import Path

from filelock import FileLock
from pydantic import BaseModel, ValidationError

from day28.domain.messages import Message
from day28.storage.files import replace_atomically
from day28.storage.fleet_settings import OFF
from day28.storage.workspace import Workspace

_FILE = "backups.json"


class Made(BaseModel):
    """`whole` says that no damaged model was left out."""

    file: Path
    made_at: datetime
    sha256: str
    whole: bool
    scheduled: bool

    def is_intact(self) -> bool:
        try:
            return digest(self.file) == self.sha256
        except OSError:
            return False


class BackupLog(BaseModel):
    """`failure` is that of the last scheduled attempt."""

    made: list[Made] = []
    failure: Message | None = None
    failed_at: datetime | None = None


def digest(file: Path) -> str:
    with file.open("rb") as opened:
        return hashlib.file_digest(opened, "sha256").hexdigest()


def read_log(workspace: Workspace) -> BackupLog:
    """If the list is lost, its backups are simply never deleted."""
    try:
        return BackupLog.model_validate_json((workspace.root / _FILE).read_bytes())
    except (OSError, ValidationError):
        return BackupLog()


def failed_backup(workspace: Workspace) -> Message | None:
    """Why the last scheduled backup failed, until one is made or the schedule is turned off."""
    log = read_log(workspace)
    made_since = log.failed_at and log.made and log.made[-1].made_at > log.failed_at
    return None if made_since or workspace.settings.backup_cron == OFF else log.failure


@contextmanager
def editing_log(workspace: Workspace) -> Iterator[BackupLog]:
    with FileLock(workspace.folder("locks") / "day28.backup-log.lock"):
        log = read_log(workspace)
        yield log
        with replace_atomically(workspace.root / _FILE) as draft:
            draft.write_text(log.model_dump_json(indent=1), encoding="utf-8")
