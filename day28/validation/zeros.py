"""A strength of 0 mostly means "not measured", but labs also write it for one that never hardened."""

from datetime import datetime

import numpy as np
import pandas as pd

from day28.domain.columns import AGE, possible_range
from day28.storage.results import KEY
from day28.storage.sites import Site, site_time
from day28.validation.record import Record, days_of
from day28.validation.strengths import age_of
from day28.validation.table import WRITTEN_ZERO

_RECENT_DAYS = 90


def as_bounds(cells: pd.DataFrame, site: Site) -> None:
    """Give each zero the reading that it has if it was measured, such as "<0.1", and mark it as `zero`."""
    cells["zero"] = zero = (cells["written"].to_numpy() == WRITTEN_ZERO) & cells["number"].isna().to_numpy()
    if zero.any():
        least = [possible_range(name, site.kind)[0] for name in cells.loc[zero, "name"]]
        cells.loc[zero, "number"], cells.loc[zero, "written"] = least, [f"<{each:g}" for each in least]


def may_be_measured(zeros: pd.DataFrame, cells: pd.DataFrame, record: Record, now: datetime) -> np.ndarray:
    """Which `zeros` need a question: those that replace a result, and those of recent tests that are due.

    A lab that writes 0 for a test that is not due yet means the same by its other zeros.
    """
    site, rows = record.site, zeros["position"]
    days = days_of(cells[cells["name"] == site.date_column], "position", site).reindex(rows).to_numpy()
    days = pd.Series(days).fillna(pd.Series(record.days.reindex(zeros[KEY]).to_numpy()))
    test_ages = cells[cells["name"] == AGE].set_index("position")["number"].reindex(rows)
    ages = [
        age_of(name, age, site.kind) or 0
        for name, age in zip(zeros["name"], test_ages.fillna(0), strict=True)
    ]
    overdue = ((site_time(site, now) - days) / pd.Timedelta(days=1) - ages).to_numpy()
    is_recent = (overdue <= _RECENT_DAYS) & ~(overdue < 0).any()
    return is_recent | (record.stored(zeros) >= 0)
