"""A batch from a LIMS. Unlike a file, it is known to hold all of some samples, and nothing of the others."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd

from day28.domain.columns import SAMPLE_ID
from day28.storage.results import KEY
from day28.validation import dates
from day28.validation.record import Record
from day28.validation.table import LabTable

MARK = b'{"day28 extract": '
"""How a batch's content begins, so that it is still known for one after it has waited for an answer."""
NO_ID = "\x1f"
"""Begins the label of rows that have no id. Their date follows."""


@dataclass(frozen=True)
class Extract:
    """Only a `current` one, which has not waited for an answer, can take anything back.

    It is `trusted` once the site has taken rows of this query. `gone` labels the samples that the query
    returned before and no longer does; those before its `first_day` have only left a rolling window.
    The query fills the `columns`, even where no row of this batch has their test.
    """

    current: bool = False
    trusted: bool = False
    gone: Sequence[str] = ()
    first_day: pd.Timestamp = pd.NaT
    columns: Sequence[str] = ()

    def ids(self, table: LabTable) -> list[str]:
        gone = [label for label in self.gone if not label.startswith(NO_ID)]
        return [*table.values.get(SAMPLE_ID, pd.Series()).dropna().unique(), *gone]

    def stands_for(self, table: LabTable, record: Record) -> np.ndarray:
        """The keys of the stored samples that have its ids or, lacking one, its dates."""
        site, latest = record.site, record.latest
        ids, days = (latest[latest["name"] == name] for name in (SAMPLE_ID, site.date_column))
        keys = ids.loc[ids["text"].isin(self.ids(table)), KEY].to_numpy()
        rows = table.values.reindex(columns=[SAMPLE_ID, site.date_column])
        ours = rows.loc[rows[SAMPLE_ID].isna(), site.date_column]
        gone = np.array([label[1:] for label in self.gone if label.startswith(NO_ID)], dtype=object)
        if not len(ours) and not len(gone):
            return keys
        times = [*ours.dropna().unique(), *dates.scan(gone, site.settings.timezone)[2].to_numpy().ravel()]
        stored = pd.to_datetime(days["text"], format="ISO8601", errors="coerce")
        unnamed = days.loc[stored.isin(pd.to_datetime(times).dropna()), KEY].to_numpy()
        if ours.hasnans:
            unnamed = np.union1d(unnamed, np.setdiff1d(latest[KEY], days[KEY]))
        return np.union1d(keys, np.setdiff1d(unnamed, ids[KEY]))
