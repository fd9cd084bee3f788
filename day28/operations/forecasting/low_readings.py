"""Strengths in question. Doubt is never good news, so forecasts believe the lower of their readings."""

import numpy as np
import pandas as pd
import sqlalchemy as sa

from day28.domain.columns import AGE, STRENGTH
from day28.operations.sites.open_samples import due_ages
from day28.storage import questions
from day28.storage.results import KEY
from day28.storage.sites import Site


def low_readings(connection: sa.Connection, site: Site) -> pd.DataFrame:
    """sample_key, name and `low`, for each strength that waits for an answer."""
    if not (asked := questions.unanswered(connection, site)):
        return pd.DataFrame(columns=[KEY, "name", "low"])
    cells = questions.cells_of(connection, asked)
    cells["low"] = cells[["number", "likely"]].min(axis="columns")
    cells = cells[cells["name"].astype(str).str.endswith("_mpa") & cells[KEY].notna() & (cells["low"] > 0)]
    return cells.astype({KEY: "int64"}).groupby([KEY, "name"], as_index=False)["low"].min()


def believed(connection: sa.Connection, site: Site, samples: pd.DataFrame) -> pd.DataFrame:
    """Stored samples with their low readings. Only early strengths change, so no sample is closed by this."""
    readings = low_readings(connection, site)
    for name, cells in readings[readings[KEY].isin(samples.index)].groupby("name"):
        low = cells.set_index(KEY)["low"].reindex(samples.index)
        stored = samples.reindex(columns=[name, AGE]).astype(float)
        if name == STRENGTH:
            low = low.where(stored[AGE] < due_ages(site, samples))
        elif not site.is_input(name):
            continue
        samples = samples.assign(**{name: np.fmin(stored[name], low)})
    return samples
