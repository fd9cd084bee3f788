"""The inboxes: a folder a site, whose files are loaded once whole, and again whenever they change."""

import os
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass
from datetime import datetime, timedelta
from pathlib import Path

import psutil

from day28.domain.errors import InputError, WorkspaceError
from day28.domain.messages import Message
from day28.operations.data.ingest import (
    IngestReport,
    LabFile,
    ReadOptions,
    UnsettledError,
    ingest,
    read_contents,
    recording,
)
from day28.operations.monitoring.notifications import queue
from day28.storage import unattended
from day28.storage.disks import file_name, site_name_of
from day28.storage.files import replace_atomically
from day28.storage.sites import all_sites, check_name, find_site
from day28.storage.workspace import Workspace
from day28.validation.formats import file_content

SETTLED_AFTER = timedelta(seconds=5)
REFUSED = ".refused.txt"
# A run that was handed a file and never took it has crashed, or met a fault that may have passed.
_OFFERED_AGAIN_AFTER = timedelta(minutes=15)
_NOT_LAB_FILES = (REFUSED, ".tmp", ".part", ".partial", ".crdownload", "thumbs.db", "desktop.ini")


@dataclass(frozen=True)
class Taken:
    """Neither, for a file that is being saved again."""

    report: IngestReport | None = None
    refusal: Message | None = None


class Inboxes:
    """Polls the folders, since notices of change do not come from network shares."""

    def __init__(self, workspace: Workspace) -> None:
        self._workspace = workspace
        self._ready_at: dict[tuple[Path, str], datetime] = {}

    def ready(self, now: datetime) -> dict[str, dict[str, str]]:
        """By inbox, the name and stamp of each new or changed file that is whole, oldest first."""
        for site in all_sites(self._workspace):
            # A share may be away, or open for reading only.
            with suppress(OSError):
                _inbox_of(self._workspace, site.name).mkdir(exist_ok=True)
        self._ready_at = {file: self._ready_at.get(file, now + SETTLED_AFTER) for file in self._untaken()}
        settled = [file for file, ready_at in self._ready_at.items() if ready_at <= now]
        unfinished = _being_written() if settled else set()
        ready: dict[str, dict[str, str]] = {}
        for path, stamp in sorted(settled, key=lambda file: file[1]):
            if str(path.resolve()) not in unfinished and not _is_locked(path):
                ready.setdefault(site_name_of(path.parent), {})[path.name] = stamp
                self._ready_at[path, stamp] = now + _OFFERED_AGAIN_AFTER
        return ready

    def _untaken(self) -> list[tuple[Path, str]]:
        files = []
        for inbox in inbox_folders(self._workspace):
            with self._workspace.read() as connection:
                taken = unattended.taken_files(connection, site_name_of(inbox))
            stamps = {path: _stamp(path) for path in filter(_is_lab_file, inbox.glob("*"))}
            files += [
                (path, stamp) for path, stamp in stamps.items() if stamp and taken.get(path.name) != stamp
            ]
        return files


def inbox_folders(workspace: Workspace) -> list[Path]:
    """A folder elsewhere is never created: a share that is away must not pass for an empty one."""
    try:
        return [each for each in _home(workspace).iterdir() if _names_a_site(each) and each.is_dir()]
    except OSError as error:
        raise WorkspaceError("workspace.inbox_away", folder=workspace.inbox, why=error.strerror) from None


def take_file(
    workspace: Workspace, inbox: str, name: str, stamp: str, now: datetime, worded: Callable[[Message], str]
) -> Taken:
    """Load a file that `Inboxes` found ready. One that cannot be used gets a note beside it that says why."""
    path = _inbox_of(workspace, inbox) / name
    note = path.with_name(name + REFUSED)
    try:
        content = file_content(path)
        if _stamp(path) != stamp:  # It is being saved again, and will be offered again.
            return Taken()
        taken = Taken(_load_or_ask(workspace, inbox, name, content, now))
        with suppress(OSError):
            note.unlink(missing_ok=True)
    except InputError as error:
        if _stamp(path) != stamp:
            return Taken()
        refusal = Message("running.not_loaded", file=name, cause=error.message)
        taken = Taken(refusal=refusal)
        # The note may be open, or the share closed for writing. The log and the notification remain.
        with suppress(OSError, WorkspaceError), replace_atomically(note) as draft:
            draft.write_text(worded(refusal) + "\n", encoding="utf-8")
        if site := find_site(workspace, inbox):
            queue(workspace, site, "failure", {f"{name} {stamp}": refusal}, now)
    with workspace.write() as connection:
        unattended.note_file(connection, inbox, name, stamp)
    return taken


def _load_or_ask(workspace: Workspace, inbox: str, name: str, content: bytes, now: datetime) -> IngestReport:
    """Nobody is there to add an option, so a file that one would settle waits as a question."""
    try:
        files = read_contents(workspace, inbox, [(name, content)], ReadOptions())
    except UnsettledError as error:
        if not error.choices or not (site := find_site(workspace, inbox)):
            raise
        with recording(workspace, site.name, site.kind, now, by="inbox") as recorder:
            recorder.hold_unsettled(LabFile(name, site.kind, content, ReadOptions()), error)
        return recorder.report
    return ingest(workspace, inbox, files, now, by="inbox")


def _home(workspace: Workspace) -> Path:
    return workspace.inbox if workspace.settings.inbox_folder else workspace.folder("inbox")


def _inbox_of(workspace: Workspace, site_name: str) -> Path:
    return _home(workspace) / file_name(site_name)


def _names_a_site(folder: Path) -> bool:
    try:
        check_name(site_name_of(folder))
    except InputError:
        return False
    return True


def _is_lab_file(path: Path) -> bool:
    """Not an office program's lock or draft, nor a link, which could reach any file of this computer."""
    name = path.name.casefold()
    passing = name.startswith((".", "~")) or name.endswith(_NOT_LAB_FILES)
    return not passing and name.isprintable() and path.is_file() and not path.is_symlink()


def _stamp(path: Path) -> str | None:
    """Changes when the file does, and sorts by age. None for a file that is gone, or still empty."""
    with suppress(OSError):
        status = path.stat()
        return f"{status.st_mtime_ns:020d} {status.st_size}" if status.st_size else None
    return None


def _being_written() -> set[str]:
    """Files open for writing alone, however long the writer pauses. An editor also reads its file."""
    if os.name == "nt":
        return set()
    files = (file for each in psutil.process_iter(["open_files"]) for file in each.info["open_files"] or ())
    return {file.path for file in files if getattr(file, "mode", "r") in ("w", "a")}


def _is_locked(path: Path) -> bool:
    """Windows lets no one read a file that is being copied."""
    try:
        path.open("rb").close()
    except OSError:
        return os.name == "nt"
    return False
