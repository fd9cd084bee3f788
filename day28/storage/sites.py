"""Sites: one plant or lab each, with its kind, settings and champion."""

import re
from collections.abc import Iterable
from dataclasses import dataclass
from datetime import datetime
from typing import Any
from zoneinfo import ZoneInfo

import sqlalchemy as sa

from day28.domain.columns import Kind, is_input, label
from day28.domain.errors import InputError, NotFoundError
from day28.domain.kinds import KINDS
from day28.domain.reading import Reading
from day28.domain.settings import SiteSettings
from day28.domain.targets import Target
from day28.models.kinds import PAPER_METHOD
from day28.storage.schema import sites
from day28.storage.workspace import Workspace

# A name becomes a folder and part of a URL.
_NAME = re.compile(r"[^\W_][\w-]{0,39}")


@dataclass(frozen=True)
class Site:
    id: int
    name: str
    kind: Kind
    created_at: datetime
    settings: SiteSettings
    reading: Reading
    own_inputs: list[str]
    champion: str | None
    pinned: bool

    @property
    def zone(self) -> ZoneInfo:
        return ZoneInfo(self.settings.timezone)

    @property
    def target(self) -> Target:
        """What the site is judged by: the strength at 28 days."""
        return KINDS[self.kind].target

    @property
    def date_column(self) -> str:
        return KINDS[self.kind].date_column

    def is_input(self, column: str) -> bool:
        """Whether this site's models may see a column."""
        return is_input(column, self.kind) or column in self.own_inputs

    def label(self, column: str) -> str:
        """What people call a column here. One of the site's own goes by its header in the lab's file."""
        return self.reading.labels.get(column) or label(column, self.kind)


def site_time(site: Site, now: datetime) -> datetime:
    """The time on the site's own clocks, naive as the dates in its files are."""
    return now.astimezone(site.zone).replace(tzinfo=None)


def check_name(name: str) -> None:
    if not _NAME.fullmatch(name):
        raise InputError(f"{name!r} cannot name a site; use up to 40 letters, digits, - and _")


def all_sites(workspace: Workspace) -> list[Site]:
    if not workspace.exists:
        return []
    with workspace.read() as connection:
        return read_sites(connection)


def find_site(workspace: Workspace, name: str) -> Site | None:
    """Names match whatever their case, since folders do on Windows."""
    if not workspace.exists:
        return None
    with workspace.read() as connection:
        # Compared here, since SQLite folds the case of ASCII letters only.
        names = connection.scalars(sa.select(sites.c.name)).all()
        stored = next((each for each in names if each.casefold() == name.casefold()), None)
        query = sa.select(sites).where(sites.c.name == stored)
        return None if stored is None else _site(connection.execute(query).one())


def get_site(workspace: Workspace, name: str) -> Site:
    if site := find_site(workspace, name):
        return site
    names = ", ".join(site.name for site in all_sites(workspace))
    remedy = f"its sites are {names}" if names else "load a file with: day28 run FILE --site NAME"
    raise NotFoundError(f"there is no site {name!r} in {workspace.root}; {remedy}")


def as_stored(connection: sa.Connection, site: Site) -> Site:
    """The site as this transaction sees it now."""
    return _site(connection.execute(sa.select(sites).where(sites.c.id == site.id)).one())


def create_site(
    connection: sa.Connection, name: str, kind: Kind, settings: SiteSettings, now: datetime
) -> Site:
    check_name(name)
    check_fit(read_sites(connection), name, kind, settings)
    values = {"name": name, "kind": kind, "created_at": now, "settings": settings.model_dump()}
    values |= {"reading": Reading().stored(), "own_inputs": []}
    return _site(connection.execute(sites.insert().values(**values).returning(sites)).one())


def update_site(connection: sa.Connection, site: Site, **changes: Any) -> Site:
    """Store new values for some of a site's fields."""
    if "settings" in changes:
        check_fit(read_sites(connection), site.name, site.kind, changes["settings"])
        changes["settings"] = changes["settings"].model_dump()
    if "reading" in changes:
        changes["reading"] = changes["reading"].stored()
    statement = sites.update().where(sites.c.id == site.id).values(**changes).returning(sites)
    return _site(connection.execute(statement).one())


def check_fit(others: Iterable[Site], name: str, kind: Kind, settings: SiteSettings) -> None:
    """Refuse settings that do not suit the site's kind, or that name a site which is not among `others`."""
    if settings.method not in ("best", "auto", PAPER_METHOD[kind]):
        raise InputError(f"{settings.method} is no method for {kind}; use best, auto or {PAPER_METHOD[kind]}")
    allowed = {other.name.casefold() for other in others if other.kind == kind} - {name.casefold()}
    for source in settings.sources:
        if source.casefold() not in allowed:
            raise InputError(f"{source!r} is not another {kind} site; load its results first")


def read_sites(connection: sa.Connection) -> list[Site]:
    return [_site(row) for row in connection.execute(sa.select(sites).order_by(sites.c.name))]


def _site(row: sa.Row[Any]) -> Site:
    typed = {"settings": SiteSettings.model_validate(row.settings), "reading": Reading.saved(row.reading)}
    return Site(**row._asdict() | typed)
