"""The ledger of issued forecasts. Nothing in it is ever changed, but an entry can be marked as withdrawn."""

from collections.abc import Collection, Sequence
from datetime import datetime
from typing import Any

import pandas as pd
import sqlalchemy as sa

from day28.domain.messages import Message
from day28.domain.targets import Target
from day28.storage.frames import listed
from day28.storage.schema import forecasts, models, withdrawn_forecasts, withdrawn_models
from day28.storage.sites import Site

_NUMBERS = ("stage_days", "forecast_mpa", "lower_mpa", "upper_mpa", "limit_mpa", "probability_below")
EARLY_TESTS = "early_tests"
"""Among the inputs of a forecast of concrete: the key and the strength of each early test of its batch."""
INPUT_TAKEN_BACK = Message("forecasts.input_taken_back")
MODEL_WITHDRAWN = Message("forecasts.model_withdrawn")


def append(
    connection: sa.Connection, site: Site, entries: Sequence[dict[str, Any]], *, target: Target
) -> None:
    if entries:
        connection.execute(forecasts.insert().values(site_id=site.id, target=target.key), entries)


def set_withdrawn(connection: sa.Connection, site: Site, ids: set[int], now: datetime) -> int:
    """Mark these entries of a site, and no others, as resting on an input that is gone. Counts new marks."""
    mark = withdrawn_forecasts.c.forecast_id
    marked = set(connection.scalars(sa.select(mark).join(forecasts).where(forecasts.c.site_id == site.id)))
    if lifted := marked - ids:
        connection.execute(withdrawn_forecasts.delete().where(mark.in_(listed(lifted))))
    if new := sorted(ids - marked):
        rows = [{"forecast_id": each, "withdrawn_at": now} for each in new]
        connection.execute(withdrawn_forecasts.insert(), rows)
    return len(new)


def _by_withdrawn_model(site: Site, *wanted: sa.ColumnElement[bool]) -> sa.ColumnElement[bool]:
    versions = sa.select(models.c.version).join(withdrawn_models).where(models.c.site_id == site.id)
    return forecasts.c.model.in_(versions.where(*wanted))


def entries(
    connection: sa.Connection,
    site: Site,
    *,
    target: Target,
    keys: Collection[int] | None = None,
    latest_only: bool = False,
    in_time_only: bool = False,
    with_inputs: bool = False,
    withdrawn_too: bool = False,
) -> pd.DataFrame:
    """Standing forecasts in the order of their issue, optionally only some samples' or each sample's last.

    `withdrawn_too` adds the others, and a column `withdrawn` that says why. `in_time_only` gives those that
    are scored. They include a model's that lost single results since, or one blanked cell would erase the
    site's record of accuracy.
    """
    lost_input = forecasts.c.id.in_(sa.select(withdrawn_forecasts.c.forecast_id))
    hidden = {"id", "site_id", "target"} | (set() if with_inputs else {"inputs"})
    wanted = [forecasts.c.site_id == site.id, forecasts.c.target == target.key]
    if in_time_only:
        wanted.append(forecasts.c.late.is_(False))
    if not withdrawn_too:
        causes = [withdrawn_models.c.cause == "undo"] if in_time_only else []
        wanted += [~lost_input, ~_by_withdrawn_model(site, *causes)]
    if keys is not None:
        wanted.append(forecasts.c.sample_key.in_(listed(keys)))
    if latest_only:
        last = sa.select(sa.func.max(forecasts.c.id)).where(*wanted).group_by(forecasts.c.sample_key)
        wanted = [forecasts.c.id.in_(last)]
    query = sa.select(*(column for column in forecasts.c if column.name not in hidden))
    if withdrawn_too:
        why = sa.case((lost_input, 1), (_by_withdrawn_model(site), 2), else_=0)
        query = query.add_columns(why.label("withdrawn"))
    rows = connection.execute(query.where(*wanted).order_by(forecasts.c.id))
    table = pd.DataFrame(rows.fetchall(), columns=list(rows.keys()))
    table = table.astype({"sample_key": "int64", "late": bool, **dict.fromkeys(_NUMBERS, float)})
    if withdrawn_too:
        reasons = (None, INPUT_TAKEN_BACK, MODEL_WITHDRAWN)
        table["withdrawn"] = pd.Series([reasons[code] for code in table["withdrawn"]], dtype=object)
    return table.assign(issued_at=pd.to_datetime(table["issued_at"], utc=True))
