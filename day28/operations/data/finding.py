"""Finding samples by what people know them as, and listing them."""

import numpy as np
import pandas as pd

from day28.domain.columns import (
    AGE,
    PLACES,
    PRODUCT_COLUMNS,
    SAMPLE_ID,
    SAMPLE_KIND,
    SILO,
    describe,
    in_order,
)
from day28.domain.products import products
from day28.operations.data.withdrawals import withdrawn_samples
from day28.operations.forecasting.sample_story import WITHDRAWAL, last_values
from day28.operations.sites.limits import limits_mpa
from day28.operations.sites.naming import kept_columns, sample_names
from day28.operations.sites.open_samples import measured_results
from day28.operations.sites.recall import current_samples, every_sample, remembered
from day28.storage import ledger, results
from day28.storage.results import KEY
from day28.storage.sites import Site
from day28.storage.workspace import Workspace
from day28.validation.texts import as_text


def find_samples(workspace: Workspace, site: Site, words: str, only_open: bool) -> pd.DataFrame:
    """The samples in use that match the words, newest first."""
    if only_open:
        samples = current_samples(workspace, site)
        samples = samples[measured_results(site, samples).reindex(samples.index).isna()]
    else:
        with workspace.read() as connection:
            kinds = results.set_apart(connection, site)
        samples = every_sample(workspace, site)
        if len(kinds):
            samples[SAMPLE_KIND] = kinds.combine_first(samples.get(SAMPLE_KIND, kinds))
    return _matching(site, samples, words)


@remembered(16)
def find_withdrawn(workspace: Workspace, site: Site, words: str) -> pd.DataFrame:
    """The withdrawn samples that match: `sample`, `product`, `date`, and why, when and by whom."""
    gone = withdrawn_samples(workspace, site)
    samples = _matching(site, last_values(site, gone), words)
    return gone.reindex(samples.index, columns=WITHDRAWAL).assign(
        sample=sample_names(site, samples), product=products(samples), date=samples[site.date_column]
    )


def names_of(workspace: Workspace, site: Site, keys: list[int]) -> dict[int, str]:
    samples = every_sample(workspace, site)
    return sample_names(site, samples[samples.index.isin(keys)]).to_dict()


def _matching(site: Site, samples: pd.DataFrame, words: str) -> pd.DataFrame:
    """Each word must stand in the id, the product, the place, the date, or a column that day28 only keeps."""
    if words.strip() and len(samples):
        ids = samples.reindex(columns=[SAMPLE_ID])[SAMPLE_ID].astype("string")
        known_as = ids.fillna("#" + samples.index.to_series().astype("string"))
        known_as += " " + np.datetime_as_string(samples[site.date_column].to_numpy(), unit="D").astype(object)
        labels = samples.columns.intersection([*PRODUCT_COLUMNS, *PLACES, SAMPLE_KIND, SILO])
        for name in [*labels, *kept_columns(site, samples)]:
            known_as += " " + samples[name].map(as_text, na_action="ignore").astype("string").fillna("")
        known_as = known_as.str.casefold()
        for word in words.casefold().split():
            known_as = known_as[known_as.str.contains(word, regex=False)]
        samples = samples.loc[known_as.index]
    return samples.sort_values([site.date_column, KEY], ascending=False)


def listed_samples(workspace: Workspace, site: Site, samples: pd.DataFrame) -> pd.DataFrame:
    """Some samples with their `sample` name, `product`, `operators`, 28-day `limit_mpa` and last forecast."""
    with workspace.read() as connection:
        issued = ledger.entries(
            connection, site, keys=samples.index.tolist(), target=site.target, latest_only=True
        )
        bounds = results.operators(connection, site)
    bounds = bounds[bounds[KEY].isin(samples.index)].set_index("name").groupby(KEY)["operator"]
    operators = {key: signs.to_dict() for key, signs in bounds}
    return samples.assign(
        operators=[operators.get(key, {}) for key in samples.index],
        sample=sample_names(site, samples),
        product=products(samples),
        limit_mpa=limits_mpa(site, samples),
        **issued.set_index(KEY)[["forecast_mpa", "outside_range"]].reindex(samples.index),
    )


def strength_columns(site: Site, samples: pd.DataFrame) -> list[str]:
    """The columns that a list of samples shows."""
    shown = (name for name in samples if name in (AGE, site.target.column) or name.startswith("compressive_"))
    return in_order((name for name in shown if describe(name, site.kind)), site.kind)
