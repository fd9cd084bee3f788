"""Which of the strengths that look like a slipped decimal point or unit are worth a question."""

from datetime import datetime

import numpy as np
import pandas as pd

from day28.domain.columns import CEMENT_TYPE, DATE, TARGET
from day28.storage.results import KEY
from day28.storage.sites import site_time
from day28.validation.record import Record

_SHORTEST_RUN = 3
_RECENT = pd.Timedelta(days=90)
_PRODUCTS = (CEMENT_TYPE, "product", "mix_name")


def slips_to_ask(versions: pd.DataFrame, record: Record, now: datetime) -> list[pd.DataFrame]:
    """The cells of each question: a run of one product's values, or one value that still matters.

    An odd value in finished history is only flagged. An impossible one is in quarantine already, and
    is asked about only while its sample is open, since forecasts need its low reading.
    """
    slips = versions[versions["likely"].notna() & versions["fresh"]]
    if slips.empty:
        return []
    site = record.site
    known = pd.concat([record.latest[[KEY, "name", "text"]], versions[[KEY, "name", "text"]]])

    def texts(*names: str) -> pd.Series:
        return known[known["name"].isin(names)].drop_duplicates(KEY, keep="last").set_index(KEY)["text"]

    products, days = (
        texts(*_PRODUCTS),
        pd.to_datetime(texts(DATE[site.kind]), format="ISO8601", errors="coerce"),
    )
    column = versions[versions["name"].isin(slips["name"]) & versions["fresh"]]
    column = column.assign(
        product=column[KEY].map(products).fillna(""), day=days.reindex(column[KEY]).to_numpy()
    )
    column = column.sort_values(["name", "product", "day", KEY])
    high = np.sign(column["number"] - column["likely"]).fillna(0)
    series = column[["name", "product"]].assign(high=high)
    run = series.ne(series.shift()).any(axis="columns").cumsum()
    in_run = (high != 0) & (run.groupby(run).transform("size") >= _SHORTEST_RUN)
    asked = [cells for _, cells in column[in_run].groupby(["name", "slip", high[in_run]])]

    alone = column[(high != 0) & ~in_run]
    is_open = ~alone[KEY].isin(known.loc[known["name"] == TARGET[site.kind], KEY])
    recent = alone[KEY].isin(record.latest[KEY]) | (alone["day"] > site_time(site, now) - _RECENT)
    matters = is_open | (recent & (alone["status"] != "quarantined") & (len(record.versions) > 0))
    return asked + [alone.loc[[at]] for at in alone.index[matters]]
