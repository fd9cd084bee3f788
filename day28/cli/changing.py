"""What the commands that change a site share: its lock, and the quick steps that follow the change."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from datetime import datetime
from typing import TYPE_CHECKING

from day28.cli.options import author, turn_at
from day28.cli.options import now as clock
from day28.cli.terminal import progress, say, say_json
from day28.domain.messages import Message

if TYPE_CHECKING:
    from day28.operations.data.ingest import IngestReport
    from day28.storage.sites import Site
    from day28.storage.workspace import Workspace


@dataclass(frozen=True)
class Turn:
    workspace: "Workspace"
    site: "Site"
    now: datetime
    by: str


@contextmanager
def changing(workspace: "Workspace", site: str, as_json: bool = False) -> Iterator[Turn]:
    """A change under the site's lock, and what follows it."""
    from day28.storage.sites import get_site

    with turn_at(workspace, site) as now, following(workspace, site, as_json):
        yield Turn(workspace, get_site(workspace, site), now, author())


@contextmanager
def following(workspace: "Workspace", site: str, as_json: bool, wait: bool = True) -> Iterator[None]:
    """Afterwards do the quick steps, and print the alerts and the risks that are new or worse.

    Without `wait`, the forecasts of a busy site are left to the next command or to the service.
    """
    from day28.operations.locks import site_lock

    before = _bad_news(workspace, site)
    yield
    lock = site_lock(workspace, site)
    with lock.acquire() if wait else lock.if_free() as held:
        _follow(workspace, site, may_train=bool(held))
    for key, line in _bad_news(workspace, site).items():
        if key not in before:
            (progress if as_json else say)(line)


def catch_up(workspace: "Workspace", site_name: str) -> None:
    """For a command that shows forecasts or alerts: do the quick steps that a stop has left undone."""
    from day28.operations.locks import site_lock
    from day28.operations.running.after_change import unfollowed
    from day28.storage.sites import get_site

    if unfollowed(workspace, get_site(workspace, site_name)):
        with site_lock(workspace, site_name).if_free() as free:
            if free:
                _follow(workspace, site_name, may_train=True)


def _follow(workspace: "Workspace", site_name: str, may_train: bool) -> None:
    from day28.operations.locks import site_lock
    from day28.operations.running.after_change import follow_changes, unfollowed
    from day28.operations.training.replacing import bereft_sites, replace_withdrawn
    from day28.services.alarms import sound_alarms
    from day28.storage.sites import get_site

    site = get_site(workspace, site_name)
    loaded_at = [change.asked_at for change in unfollowed(workspace, site) if change.task == "load"]
    bereft = bereft_sites(workspace, min(loaded_at)) if loaded_at and may_train else []
    for each in bereft:
        with site_lock(workspace, each.name):
            if note := replace_withdrawn(workspace, each, clock(), author(), progress):
                progress(note)
    for name in dict.fromkeys(each.name for each in (site, *bereft)):
        for problem in follow_changes(workspace, name, clock(), progress, sound_alarms).problems:
            progress(problem)


def _bad_news(workspace: "Workspace", site_name: str) -> dict[str, Message]:
    from day28.operations.monitoring.notifications import bad_news
    from day28.storage.sites import find_site

    site = find_site(workspace, site_name)
    return bad_news(workspace, site, clock()) if site else {}


def say_report(report: "IngestReport", as_json: bool = False) -> None:
    if as_json:
        say_json(report)
    else:
        for line in report.lines():
            say(line)
