"""Writing a file so that a reader, a crash or a power cut never meets half of it."""

import os
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from uuid import uuid4

from day28.domain.errors import WorkspaceError

_PAUSES = (0.05, 0.1, 0.25, 0.5, 1, 3)
DRAFTS = "." + "[0-9a-f]" * 32 + "*"


@contextmanager
def replace_atomically(path: Path) -> Iterator[Path]:
    """Yields a draft beside `path` that takes its place once the block has succeeded."""
    draft = path.with_name(f".{uuid4().hex}{path.suffix}")
    try:
        yield draft
        flush(draft)
        _replace(draft, path)
    finally:
        draft.unlink(missing_ok=True)


def _replace(draft: Path, path: Path) -> None:
    """Windows refuses while either file is open. A reader or a virus scanner is soon done; Excel is not."""
    for pause in _PAUSES:
        with suppress(PermissionError):
            draft.replace(path)
            return
        time.sleep(pause)
    raise WorkspaceError("workspace.file_in_use", file=path)


def files_under(path: Path) -> list[Path]:
    """A file itself, or all in a folder, bar drafts."""
    return sorted(each for each in (path, *path.rglob("*")) if each.is_file() and not each.match(DRAFTS))


def flush(path: Path) -> None:
    """Wait until a file, or a folder's files, are on the disk."""
    for file in [path] if path.is_file() else files_under(path):
        with file.open("rb+") as opened:
            os.fsync(opened.fileno())
