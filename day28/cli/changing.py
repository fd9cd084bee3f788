"""What the commands that change the record share: the site's lock, and what follows the change."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from datetime import datetime
from typing import TYPE_CHECKING

from day28.cli.options import author, turn_at
from day28.cli.options import now as clock
from day28.cli.terminal import progress, say, say_json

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
    """Afterwards, withdrawn models are replaced, open samples are forecast and alarms are sounded."""
    from day28.storage.sites import get_site

    with turn_at(workspace, site) as now, saying_alerts(workspace, site, as_json):
        yield Turn(workspace, get_site(workspace, site), now, author())
        replace_models(workspace, now)
        follow_change(workspace, site, now)


def follow_change(workspace: "Workspace", site: str, now: datetime) -> None:
    from day28.operations.running.after_change import after_change

    for problem in after_change(workspace, site, now, progress)[1]:
        progress(problem)


@contextmanager
def saying_alerts(workspace: "Workspace", site: str, as_json: bool) -> Iterator[None]:
    """Afterwards, print the alerts that are new or worse, and the samples that have come to be at risk."""
    before = _bad_news(workspace, site)
    yield
    for key, line in _bad_news(workspace, site).items():
        if key not in before:
            (progress if as_json else say)(line)


def _bad_news(workspace: "Workspace", site_name: str) -> dict[str, str]:
    from day28.operations.monitoring.notifications import bad_news
    from day28.storage.sites import find_site

    site = find_site(workspace, site_name)
    return bad_news(workspace, site, clock()) if site else {}


def replace_models(workspace: "Workspace", now: datetime) -> None:
    from day28.operations.training.replacing import replace_withdrawn

    for line in replace_withdrawn(workspace, now, author(), progress):
        progress(line)


def say_report(report: "IngestReport", as_json: bool = False) -> None:
    if as_json:
        say_json(report)
    else:
        say("\n".join(report.lines()))
