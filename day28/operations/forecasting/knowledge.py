"""Stored samples as a forecast takes them: with their batch's early results, and with what is in doubt."""

from collections import defaultdict

import pandas as pd
import sqlalchemy as sa

from day28.domain.columns import AGE, SAMPLE_ID, STRENGTH, TARGET_AGE_DAYS
from day28.domain.early_strengths import early_column
from day28.domain.unfamiliar import IN_DOUBT
from day28.operations.forecasting.low_readings import believed
from day28.operations.sites.open_samples import batch_keys
from day28.storage.ledger import EARLY_TESTS
from day28.storage.results import KEY
from day28.storage.sites import Site
from day28.storage.unjudged import WITHDRAWN, unjudged


def for_forecast(
    connection: sa.Connection, site: Site, samples: pd.DataFrame, record: pd.DataFrame | None = None
) -> pd.DataFrame:
    """With low readings, `in_doubt` and, for concrete, the early results of each test's batch.

    `record` holds the whole batches, where `samples` does not.
    """
    samples = believed(connection, site, samples)
    cells = unjudged(connection, site)
    cells = cells[(cells["state"] != WITHDRAWN) & cells["column"].notna()]
    doubts = _doubted_inputs(site, samples, cells)
    if site.kind == "concrete":
        record = samples if record is None else believed(connection, site, record)
        batch = batch_keys(site, record)
        tests = record.reindex(batch.index, columns=[SAMPLE_ID, AGE, STRENGTH]).assign(batch=batch)
        tests = tests.astype({AGE: float, STRENGTH: float}).round({AGE: 2})
        tests = tests[(tests[AGE] > 0) & (tests[AGE] < TARGET_AGE_DAYS)]
        doubted = tests[tests.index.isin(cells.loc[cells["column"] == STRENGTH, KEY].dropna())]
        for first, age in zip(doubted["batch"], doubted[AGE], strict=True):
            for key in batch.index[batch == first]:
                doubts[key].add(early_column(age))
        early = _early_results(tests.dropna(subset=STRENGTH))
        samples = samples.assign(**early.reindex(batch.reindex(samples.index)).set_axis(samples.index))
    listed = [sorted(doubts[key]) if key in doubts else None for key in samples.index]
    return samples.assign(**{IN_DOUBT: pd.Series(listed, samples.index, object)})


def _doubted_inputs(site: Site, samples: pd.DataFrame, cells: pd.DataFrame) -> defaultdict[int, set[str]]:
    """A whole column that is in question counts for the samples that lack it."""
    doubts = defaultdict(set)
    for key, name, value in zip(cells[KEY], cells["column"], cells["value"], strict=True):
        if not site.is_input(name) or name == AGE:
            continue
        if pd.notna(key):
            doubts[int(key)].add(name)
        elif pd.isna(value):
            for lacking in samples.index[samples.reindex(columns=[name])[name].isna()]:
                doubts[lacking].add(name)
    return doubts


def _early_results(tests: pd.DataFrame) -> pd.DataFrame:
    """By batch: at each age the mean of its weakest sample's specimens, and the tests behind those."""
    means = tests.groupby(["batch", AGE, SAMPLE_ID], dropna=False)[STRENGTH].mean()
    early = means.groupby(["batch", AGE]).min().unstack().rename(columns=early_column)
    behind = defaultdict(list)
    for key, first, strength in zip(tests.index, tests["batch"], tests[STRENGTH], strict=True):
        behind[first].append([int(key), float(strength)])
    return early.assign(**{EARLY_TESTS: pd.Series(behind, dtype=object)})
