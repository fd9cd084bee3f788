"""Whether a site has a LIMS, when it is next pulled from, and what is amiss."""

from collections.abc import Iterator
from datetime import datetime, timedelta

from day28.domain.errors import NotFoundError
from day28.domain.messages import Message
from day28.operations.lims.names import Names
from day28.operations.locks import SiteLock, site_lock
from day28.storage import lims
from day28.storage.lims import Link
from day28.storage.sites import Site, all_sites
from day28.storage.workspace import Workspace

_LASTING_FAILURES, _LASTING = 3, timedelta(hours=1)
# What a renamed column causes. Waiting does not mend it.
_WILL_LAST = ("lims.no_such_column", "lims.query_failed", "lims.rows_refused")


def pull_lock(workspace: Workspace, site_name: str) -> SiteLock:
    """Taken before the site's own, which is not held while the LIMS is waited for."""
    return site_lock(workspace, f"{site_name}.lims")


def find_link(workspace: Workspace, site: Site, draft: bool = False) -> Link | None:
    with workspace.read() as connection:
        return lims.find(connection, site, draft)


def link_of(workspace: Workspace, site: Site, draft: bool = False) -> Link:
    if not (link := find_link(workspace, site, draft)):
        raise NotFoundError("lims.not_connected", site=site.name)
    return link


def is_due(link: Link | None, now: datetime) -> bool:
    """A last try in the future was made under a wrong clock, and does not count."""
    if not link or not link.source.every_minutes:
        return False
    every = timedelta(minutes=link.source.every_minutes)
    return not link.tried_at or not link.tried_at - every < now < link.tried_at + every


class Timetable:
    """Offers each pull that is due once, and again only if no run has taken it up for a while."""

    _AGAIN_AFTER = timedelta(minutes=15)

    def __init__(self, workspace: Workspace) -> None:
        self._workspace = workspace
        self._offered: dict[str, tuple[Link | None, datetime]] = {}

    def due(self, now: datetime) -> Iterator[str]:
        for site in all_sites(self._workspace):
            link = find_link(self._workspace, site)
            as_offered, at = self._offered.get(site.name, (None, now))
            if is_due(link, now) and (link != as_offered or abs(now - at) >= self._AGAIN_AFTER):
                self._offered[site.name] = link, now
                yield site.name


def troubles(workspace: Workspace, site: Site, now: datetime) -> dict[str, tuple[datetime, Message, Message]]:
    """What deserves an alert, by subject: since when, what it is, and what to do."""
    with workspace.read() as connection:
        link = lims.find(connection, site)
        undone = lims.count_undone(connection, site) if link else 0
    found = {}
    since = link and link.failing_since
    if link and since and _lasts(link, now - since):
        told = Message("lims.failing", since=since.astimezone(site.zone).date(), cause=link.failure)
        found["failing"] = since, told, Message("lims.results_missing")
    if undone:
        found["undone"] = now, Message("lims.left_out", count=undone), Message("lims.pull_by_hand")
    if link:
        found |= {subject: (now, *told) for subject, told in Names.of(link.bookmark).troubles().items()}
    return found


def _lasts(link: Link, so_far: timedelta) -> bool:
    will_last = bool(link.failure and link.failure.code in _WILL_LAST)
    return will_last or link.failures >= (2 if so_far >= _LASTING else _LASTING_FAILURES)
