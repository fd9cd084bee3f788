"""A pull. The LIMS is first asked whether anything has changed, which needs none of the reading code."""

import hashlib
import json
from collections.abc import Callable
from dataclasses import asdict, dataclass, field
from datetime import datetime, timedelta
from typing import TYPE_CHECKING, Any

import sqlalchemy as sa

from day28.domain.errors import Day28Error, InputError, cause_of
from day28.domain.messages import Message
from day28.operations.lims.names import Names
from day28.operations.lims.status import link_of, pull_lock
from day28.storage import lims
from day28.storage.lims import Link
from day28.storage.sites import Site, get_site
from day28.storage.workspace import Workspace
from day28.validation.sources.session import Glance, Session, visit

if TYPE_CHECKING:
    from day28.operations.data.ingest_report import IngestReport
    from day28.operations.lims.storing import Fetched

# A time of change can be wrong or forgotten, so a schedule compares everything this often.
_ALL_EVERY = timedelta(days=1)


@dataclass
class Pulled:
    """The query has `rows`, of which `rows_read` were fetched. Only new or changed ones make a `report`."""

    site: str
    rows: int
    rows_read: int = 0
    report: "IngestReport | None" = None
    notes: list[Message] = field(default_factory=list)
    # Something is amiss or was, so there may be an alert to raise or to end.
    bears_on_alerts: bool = False

    @property
    def changed(self) -> bool:
        return bool(self.report and self.report.changed)

    def lines(self) -> list[Message]:
        if self.report:
            read = Message("lims.read", count=self.rows_read, rows=self.rows)
            return [read, *self.report.lines(), *self.notes]
        return [
            Message("lims.nothing_new", rows=self.rows) if self.rows else Message("lims.empty"),
            *self.notes,
        ]


def pull(
    workspace: Workspace,
    site_name: str,
    clock: Callable[[], datetime],
    by: str = "",
    everything: bool = False,
    scheduled: bool = False,
    dry_run: bool = False,
) -> Pulled:
    """Store what is new in the LIMS, all of it or none. `everything` goes through every row again.

    What was undone comes back with a pull by hand, as it does with a file. A `scheduled` one leaves it out.
    """
    with pull_lock(workspace, get_site(workspace, site_name).name):
        site = get_site(workspace, site_name)
        link, now = link_of(workspace, site), clock()
        try:
            pulled = _Pull(workspace, site, link, clock, by, everything, scheduled, dry_run).run()
        except Exception as error:
            if not dry_run:
                _note_failure(workspace, site, link, _stored_cause(error), now, clock())
            raise
        emptied = not pulled.rows and "glance" in link.bookmark
        if emptied and not dry_run:
            _note_failure(workspace, site, link, Message("lims.no_rows_now"), now, clock())
        elif not dry_run:
            _note(workspace, site, tried_at=now, pulled_at=now, failure=None, failing_since=None, failures=0)
        before, after = (Names.of(each.bookmark).troubles() for each in (link, link_of(workspace, site)))
        pulled.notes += [line for trouble in after.values() for line in trouble]
        pulled.bears_on_alerts = bool(link.failures or emptied or before or pulled.notes)
        return pulled


def _stored_cause(error: Exception) -> Message:
    """An alert keeps this, so it has none of the reader's codes, which are free to change."""
    is_ours = isinstance(error, Day28Error) and error.code.startswith("lims.")
    return cause_of(error) if is_ours else Message("lims.rows_refused")


def _note_failure(
    workspace: Workspace, site: Site, link: Link, cause: Message, began: datetime, ended: datetime
) -> None:
    since = link.failing_since or began
    _note(workspace, site, tried_at=ended, failure=cause, failing_since=since, failures=link.failures + 1)


def _note(workspace: Workspace, site: Site, **values: Any) -> None:
    with workspace.write() as connection:
        lims.update(connection, site, **values)


@dataclass
class _Pull:
    workspace: Workspace
    site: Site
    link: Link
    clock: Callable[[], datetime]
    by: str
    everything: bool
    scheduled: bool
    dry_run: bool

    def run(self) -> Pulled:
        mark, now = self.link.bookmark, self.clock()
        with self.workspace.read() as connection:
            restoring = not self.scheduled and lims.count_undone(connection, self.site) > 0
            terms = terms_of(connection, self.site, self.link)
        new_terms = mark.get("terms") != terms
        compared_at = datetime.fromisoformat(mark.get("compared_at", now.isoformat()))
        overdue = self.scheduled and abs(now - compared_at) >= _ALL_EVERY
        whole = self.everything or new_terms or restoring or overdue
        try:
            return self._attempt(whole, new_terms)
        except InputError:
            if whole or not self.link.source.changed:
                raise
            return self._attempt(True, new_terms)  # The recent rows alone may not show what the table is.

    def _attempt(self, whole: bool, new_terms: bool) -> Pulled:
        mark, now, names = self.link.bookmark, self.clock(), Names.of(self.link.bookmark)

        def read(session: Session) -> "tuple[Glance, Fetched | None]":
            glance = session.glance(now)
            unchanged = glance.checksum and asdict(glance) == mark.get("glance")
            in_full = whole or session.columns != names.columns
            if not glance.rows or (unchanged and not in_full):
                return glance, None
            from day28.operations.lims.storing import fetch

            last = None if in_full else Glance(**mark["glance"])
            return glance, fetch(self.workspace, self.site, self.link.source, session, glance, last, names)

        glance, fetched = visit(self.link.source, self.workspace.root, read)
        if not fetched or (not len(fetched.answer) and fetched.whole):
            return Pulled(self.site.name, 0 if fetched else glance.rows)
        from day28.operations.lims.storing import Taking, store

        def bookmark(connection: sa.Connection, site: Site, trusted: bool, names: Names) -> dict[str, Any]:
            return {
                "glance": asdict(glance),
                "terms": terms_of(connection, site, self.link),
                "compared_at": now.isoformat() if fetched.whole else mark["compared_at"],
                "trusted": trusted,
                "names": asdict(names),
            }

        taking = Taking(
            self.everything, new_terms, not self.scheduled, mark.get("trusted", False), self.by, self.dry_run
        )
        report, notes = store(
            self.workspace, self.site, self.link.source, fetched, taking, self.clock, bookmark
        )
        return Pulled(self.site.name, glance.rows, len(fetched.answer), report, notes)


def terms_of(connection: sa.Connection, site: Site, link: Link) -> str:
    """Changes when the same rows could give another record: with how they are read, or after an undo."""
    source, reading = link.source, site.reading
    said = [source.changed, source.mapping, source.dates, source.decimal, site.settings.timezone]
    undone = sorted(connection.scalars(lims.undone_loads(site)))
    terms = [said, reading.mapping, reading.dates, reading.decimal, undone]
    return hashlib.sha256(json.dumps(terms, sort_keys=True).encode()).hexdigest()
