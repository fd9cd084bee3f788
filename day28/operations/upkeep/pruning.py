"""Removes what has outlived its use. Results, issued forecasts and the models behind them never go."""

from collections.abc import Iterable
from contextlib import suppress
from dataclasses import dataclass, field
from datetime import datetime, timedelta
from pathlib import Path

from day28.operations.locks import site_lock
from day28.storage import registry
from day28.storage.disks import file_name
from day28.storage.files import DRAFTS
from day28.storage.model_files import kept_versions, mark_pruned, model_folder, served_versions
from day28.storage.shared_files import remove, remove_here, written_times
from day28.storage.sites import Site, all_sites, get_site
from day28.storage.workspace import Workspace

# Other pages replace themselves, or are records, as conformity reports and trial sheets are.
_DAILY_REPORTS, _EXPLANATIONS = "report-*.html", "explain-*.html"
# What runs leave in a machine's folder, and what kills leave.
_LEFTOVERS = (
    "logs/*",
    f"backups/{DRAFTS}",
    "replays/*",
    "cache/replay-*",
    "cache/tmp*",
    "cache/scratch/*",
    f"features/*/{DRAFTS}",
)


@dataclass
class Pruned:
    """Paths in the workspace, or in its bucket."""

    models: list[Path] = field(default_factory=list)
    reports: list[Path] = field(default_factory=list)
    bentos: list[Path] = field(default_factory=list)
    leftovers: list[Path] = field(default_factory=list)


def prune(workspace: Workspace, now: datetime, site_name: str | None = None, dry_run: bool = False) -> Pruned:
    """What is older than `keep_days`, at one site or all."""
    before, pruned = now - timedelta(days=workspace.settings.keep_days), Pruned()
    for site in [get_site(workspace, site_name)] if site_name else all_sites(workspace):
        # No training is then between its files and its rows, and no backup is reading the files.
        with site_lock(workspace, site.name), workspace.lock(f"{site.id}.pruning"):
            _prune_site(workspace, get_site(workspace, site.name), before, now, pruned, dry_run)
    leftovers = _older((path for pattern in _LEFTOVERS for path in workspace.root.glob(pattern)), before)
    # The log of a service that has run quietly for weeks is still open.
    leftovers = [path for path in leftovers if path != workspace.root / "logs" / "service.log"]
    pruned.leftovers += leftovers
    for path in () if dry_run else leftovers:
        # Another site's run may be at the same work, or may have the file open.
        with suppress(OSError):
            remove_here(path)
    return pruned


def _prune_site(
    workspace: Workspace, site: Site, before: datetime, now: datetime, pruned: Pruned, dry_run: bool
) -> None:
    with workspace.read() as connection:
        versions, served = kept_versions(connection, site), served_versions(connection, site)
        # Pinning a method serves its newest sound version.
        newest = [
            registry.newest_of(connection, site, method, target=site.target_of(target))
            for method, target in {(each.method, each.target) for each in versions}
        ]
    unused = [each for each in versions if each.trained_at < before and each.version not in served]
    unused = [each for each in unused if each not in newest]
    kept = {model_folder(workspace, each.tag) for each in versions}
    # Models without a row come from a killed training, or were pruned from another machine.
    strays = {path for store in {folder.parent for folder in kept} for path in store.glob("*/")} - kept
    folder = workspace.root / "reports" / file_name(site.name)
    leftovers = _older([*strays, *folder.glob(DRAFTS)], before)
    reports, bentos = _old_reports(workspace, folder, before), _old_bentos(workspace, site, before)

    pruned.models += [model_folder(workspace, each.tag) for each in unused]
    pruned.reports += reports
    pruned.bentos += bentos
    pruned.leftovers += leftovers
    if dry_run:
        return
    # Windows deletes no file that is open. The next pruning finds it again.
    for version in unused:
        with workspace.write() as connection:
            mark_pruned(connection, site, version, now)
    for path in (*(model_folder(workspace, each.tag) for each in unused), *reports):
        with suppress(PermissionError):
            remove(workspace, path)
    for path in (*bentos, *leftovers):
        with suppress(PermissionError):
            remove_here(path)


def _old_reports(workspace: Workspace, folder: Path, before: datetime) -> list[Path]:
    times = written_times(workspace, folder)
    newest = max((path for path in times if path.match(_DAILY_REPORTS)), default=None)
    pages = (path for path in times if any(map(path.match, (_DAILY_REPORTS, _EXPLANATIONS))))
    return sorted(path for path in pages if times[path] < before and path != newest)


def _old_bentos(workspace: Workspace, site: Site, before: datetime) -> list[Path]:
    names = (f"day28-{site.id}", f"day28-{site.id}-*")
    built = [path for name in names for path in workspace.root.glob(f"bentoml/bentos/{name}/*/")]
    return _older(sorted(built, key=lambda path: path.stat().st_mtime)[:-1], before)


def _older(paths: Iterable[Path], before: datetime) -> list[Path]:
    old = []
    for path in paths:
        with suppress(FileNotFoundError):
            old += [path] if path.stat().st_mtime < before.timestamp() else []
    return sorted(old)
