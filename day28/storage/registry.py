"""The registry of model versions, the champion's pointer, and the reasons for each change of it."""

from dataclasses import asdict, dataclass
from datetime import datetime
from typing import Any, Literal

import sqlalchemy as sa

from day28.domain.errors import NotFoundError
from day28.storage.schema import decisions, forecasts, models, withdrawn_forecasts, withdrawn_models
from day28.storage.sites import Site

Action = Literal["promoted", "refused", "rolled back", "pinned", "unpinned", "withdrawn", "restored"]


@dataclass(frozen=True)
class ModelVersion:
    """`withdrawn` says why the version may not be served: it learned something that was taken back."""

    version: str
    method: str
    trained_at: datetime
    tag: str
    checksum: str
    data_hash: str
    trained_on: int
    provisional: bool
    evidence: dict[str, Any]
    withdrawn: str | None = None

    @property
    def rmse_mpa(self) -> float | None:
        """The recipe's error on unseen results, where there were any."""
        return next(
            (row["rmse_mpa"] for row in self.evidence["overall"] if row["method"] == self.method), None
        )


@dataclass(frozen=True)
class Decision:
    decided_at: datetime
    decided_by: str
    version: str
    action: Action
    reason: str


def add_version(connection: sa.Connection, site: Site, version: ModelVersion) -> None:
    stored = {name: value for name, value in asdict(version).items() if name in models.c}
    connection.execute(models.insert().values(site_id=site.id, **stored))


def set_withdrawn(
    connection: sa.Connection, site: Site, version: str, cause: str, reason: str | None, now: datetime
) -> None:
    """No `reason` lifts the mark."""
    row = sa.select(models.c.id).where(models.c.site_id == site.id, models.c.version == version)
    model_id = connection.scalar(row)
    connection.execute(withdrawn_models.delete().where(withdrawn_models.c.model_id == model_id))
    if reason:
        mark = {"model_id": model_id, "withdrawn_at": now, "cause": cause, "reason": reason}
        connection.execute(withdrawn_models.insert().values(**mark))


def sites_with_withdrawals(connection: sa.Connection, since: datetime) -> set[int]:
    """The ids of the sites at which a model or a forecast was withdrawn."""
    queries = (
        sa.select(table.c.site_id).join(marks).where(marks.c.withdrawn_at >= since)
        for table, marks in ((models, withdrawn_models), (forecasts, withdrawn_forecasts))
    )
    return set(connection.scalars(sa.union(*queries)))


def learners_from(connection: sa.Connection, site: Site) -> set[int]:
    """The ids of the site and of those that ever trained with it as a source."""
    rows = connection.execute(sa.select(models.c.site_id, models.c.evidence["basis", "settings", "sources"]))
    name = site.name.casefold()
    return {site.id} | {learner for learner, sources in rows if name in map(str.casefold, sources)}


def add_decision(connection: sa.Connection, site: Site, decision: Decision) -> None:
    connection.execute(decisions.insert().values(site_id=site.id, **asdict(decision)))


def versions(connection: sa.Connection, site: Site, limit: int | None = None) -> list[ModelVersion]:
    """Newest first."""
    query = _select_versions(site).limit(limit)
    return [ModelVersion(**row._asdict()) for row in connection.execute(query)]


def get_version(connection: sa.Connection, site: Site, version: str) -> ModelVersion:
    row = connection.execute(_select_versions(site).where(models.c.version == version)).first()
    if row is None:
        raise NotFoundError(f"site {site.name} has no model {version!r}; day28 models lists its versions")
    return ModelVersion(**row._asdict())


def newest_of(connection: sa.Connection, site: Site, method: str) -> ModelVersion | None:
    """The newest version by a method that passed its sanity check, and is not withdrawn."""
    rows = connection.execute(_select_versions(site).where(models.c.method == method)).all()
    usable = (row for row in rows if not row.evidence["fault"] and not row.withdrawn)
    return next((ModelVersion(**row._asdict()) for row in usable), None)


def champion(connection: sa.Connection, site: Site) -> ModelVersion | None:
    return get_version(connection, site, site.champion) if site.champion else None


def decision_log(connection: sa.Connection, site: Site) -> list[Decision]:
    """Newest first."""
    return [Decision(**row._asdict()) for row in connection.execute(_select(decisions, site))]


def _select_versions(site: Site) -> sa.Select[Any]:
    query = _select(models, site).add_columns(withdrawn_models.c.reason.label("withdrawn"))
    return query.outerjoin_from(models, withdrawn_models)


def _select(table: sa.Table, site: Site) -> sa.Select[Any]:
    fields = [column for column in table.c if column.name not in ("id", "site_id")]
    return sa.select(*fields).where(table.c.site_id == site.id).order_by(table.c.id.desc())
