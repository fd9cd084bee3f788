"""Reads from the database what a load's plan needs."""

from collections.abc import Collection
from dataclasses import replace
from functools import partial

import numpy as np
import pandas as pd
import sqlalchemy as sa

from day28.domain.columns import AGE, SAMPLE_ID
from day28.domain.products import products
from day28.operations.data.adopting import Adopted
from day28.operations.sites.limits import breaches, limits_mpa
from day28.storage import loads, questions, saves
from day28.storage.results import KEY, widen
from day28.storage.sites import Site
from day28.validation.changes import SAMPLES_FOR_HABIT
from day28.validation.extracts import Extract
from day28.validation.past import Past
from day28.validation.record import Record, fingerprints
from day28.validation.table import LabTable

# Where no limit is known, a strength under this share of its product's median counts as a failure.
_FAR_BELOW_USUAL = 0.85


def record_around(connection: sa.Connection, site: Site, keys: Collection[int] | None) -> Record:
    """These samples and the newest, which show what is usual; or all of them."""
    if keys is not None:
        keys = {*keys, *loads.newest_keys(connection, site, SAMPLES_FOR_HABIT)}
    return Record(site, loads.versions(connection, site, keys))


def past_of(
    connection: sa.Connection,
    before: Site,
    adopted: Adopted,
    table: LabTable,
    origin: str,
    digest: str,
    extract: Extract | None,
    is_founding: bool,
) -> Past:
    """Only a file has a `digest`."""
    site = adopted.site
    keys = None if digest else _namesakes(connection, site, table)
    if extract and extract.current and is_founding:  # The only samples are those of the pull's other batches.
        keys = []
    elif extract and extract.trusted and (keys := _namesakes(connection, site, table)) is not None:
        keys += loads.keys_with(connection, site, SAMPLE_ID, extract.gone)
    record = record_around(connection, site, keys)
    past = replace(past_with(connection, record), is_founding=is_founding)
    if not digest:
        return past
    return replace(
        past,
        reading=before.reading,
        saves=saves.uncovered(connection, site),
        partial_loads=saves.partial_loads(connection, site),
        namesakes=loads.of_file(connection, site, origin),
        loaded_at_site=loads.site_with_digest(connection, digest, but=site),
        reread=adopted.reread,
        extract=extract,
        stood_for=extract.stands_for(table, record).tolist() if extract else (),
    )


def past_with(connection: sa.Connection, record: Record) -> Past:
    """What a table that is no file is compared with."""
    site = record.site
    return Past(record, held_cells(connection, site), site.reading, partial(_failures, record))


def held_cells(connection: sa.Connection, site: Site) -> pd.DataFrame:
    asked = {each.id: each for each in questions.standing(connection, site)}
    cells = questions.cells_of(connection, asked.values())
    of_cell = [asked[question] for question in cells["question_id"]]
    return cells.assign(
        topic=pd.Series([each.topic for each in of_cell], dtype=object),
        load_id=np.array([each.load_id for each in of_cell], dtype="int64"),
        open=np.array([each.answer is None for each in of_cell], dtype=bool),
        print=fingerprints(cells),
        **{KEY: cells[KEY].fillna(-1).astype("int64")},
    )


def _namesakes(connection: sa.Connection, site: Site, table: LabTable) -> list[int] | None:
    """Where every row has an id and the site's samples do too, only those with the ids can be meant."""
    ids = table.values.get(SAMPLE_ID)
    if ids is None or ids.isna().any() or loads.lacks_column(connection, site, SAMPLE_ID):
        return None
    return loads.keys_with(connection, site, SAMPLE_ID, ids.unique().tolist())


def _failures(record: Record, keys: np.ndarray) -> pd.DataFrame:
    """The cells of these samples that miss a limit, and 28-day strengths that are far below the usual."""
    site, target = record.site, record.site.target.column
    newest = np.unique(record.latest[KEY])[-SAMPLES_FOR_HABIT:]
    cells = record.latest[
        record.latest[KEY].isin([*keys, *newest]) & (record.latest["status"] != "quarantined")
    ]
    samples = widen(cells, site, [KEY])
    samples = samples.reindex(columns=samples.columns.union([target], sort=False))
    ages = samples.reindex(columns=[AGE])[AGE].fillna(site.target.age_days)
    usual = samples[target].groupby([products(samples), ages]).transform("median")
    least = pd.Series(limits_mpa(site, samples), samples.index).where(ages >= site.target.age_days)
    weak = samples.index[samples[target] < least.fillna(_FAR_BELOW_USUAL * usual)]
    broken = breaches(site, samples[samples.index.isin(keys)])
    found = [*((key, target) for key in weak), *zip(broken[KEY], broken["column"], strict=True)]
    return pd.DataFrame(found, columns=[KEY, "name"]).astype({KEY: "int64"})
