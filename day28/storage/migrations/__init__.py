"""Brings a workspace's database to the format of this release, with Alembic."""

import threading
from datetime import UTC, datetime
from pathlib import Path

import sqlalchemy as sa

from day28.domain.errors import WorkspaceError
from day28.storage.engines import for_writing

_FOLDER = Path(__file__).parent
# Alembic keeps the running migration in a global.
_RUNNING = threading.Lock()


def _revisions() -> list[str]:
    return sorted(path.name.partition("_")[0] for path in _FOLDER.glob("versions/[0-9]*.py"))


def newest_format() -> str:
    return _revisions()[-1]


def upgrade(engine: sa.Engine) -> None:
    """Create or migrate the tables. Alembic is imported only when there is something to do."""
    revisions = _revisions()
    with engine.connect() as connection:
        stamped = sa.inspect(connection).has_table("alembic_version")
        current = connection.scalar(sa.text("SELECT version_num FROM alembic_version")) if stamped else None
    if current == revisions[-1]:
        return
    if current is not None and current not in revisions:
        raise WorkspaceError("workspace.newer_format", format=current)

    from alembic import command, config

    settings = config.Config()
    settings.set_main_option("script_location", str(_FOLDER).replace("%", "%%"))
    with _RUNNING, for_writing(engine) as connection, connection.begin():
        settings.attributes["connection"] = connection
        command.upgrade(settings, "head")
        if current == "0001":
            _review_earlier_undos(connection)


def _review_earlier_undos(connection: sa.Connection) -> None:
    """Format 0001 went on serving models that had learned from an undone load."""
    # Only here, since these need a workspace, which needs this module.
    from day28.storage import standing
    from day28.storage.sites import read_sites

    for site in read_sites(connection):
        standing.review(connection, site, datetime.now(UTC))
