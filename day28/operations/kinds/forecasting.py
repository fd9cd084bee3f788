"""What a forecast of each kind rests on."""

from collections import defaultdict

import pandas as pd

from day28.domain.columns import AGE, SAMPLE_ID, STRENGTH, Kind
from day28.domain.early_strengths import early_age, early_column
from day28.domain.errors import NotEnoughDataError
from day28.domain.mixes import can_be_modelled
from day28.domain.stages import stage_reached, stages
from day28.operations.sites.batches import batch_keys
from day28.storage.ledger import EARLY_TESTS
from day28.storage.results import KEY
from day28.storage.sites import Site

Doubts = defaultdict[int, set[str]]
"""By sample key, the inputs that are quarantined or in question."""


class Forecasting:
    """A cement sample is forecast from its own row."""

    reads_other_rows = False
    learns_each_result = False
    """Whether a new result calls for a training, whatever the calendar says."""

    def with_related(
        self, site: Site, samples: pd.DataFrame, record: pd.DataFrame, unjudged: pd.DataFrame, doubts: Doubts
    ) -> pd.DataFrame:
        """The samples with what other rows of the `record` tell of them. It adds to their `doubts`."""
        return samples

    def doubted_results(self, site: Site, record: pd.DataFrame, cells: pd.DataFrame) -> pd.Series:
        """For each sample whose final result is among these unjudged `cells`, its low reading, or NaN."""
        return cells.astype({KEY: "int64"}).groupby(KEY)["low"].min()

    def modelled(self, samples: pd.DataFrame) -> pd.DataFrame:
        """The rows that have all that a model needs."""
        return samples

    def at_target(self, site: Site, inputs: pd.DataFrame, samples: pd.DataFrame) -> pd.DataFrame:
        """The `inputs` of these `samples`, as a question about the site's target."""
        return inputs

    def learnable(self, site: Site, samples: pd.DataFrame) -> pd.DataFrame:
        """The rows that a model can learn from."""
        return samples

    def passed_stages(self, inputs: pd.DataFrame) -> list[int]:
        """The days before one sample's present stage on which it could have been forecast."""
        return [day for day in stages(inputs) if day < stage_reached(inputs)[0]]

    def with_default_age(self, site: Site, rows: pd.DataFrame) -> pd.DataFrame:
        """Rows that name no test age are asked about at the target's."""
        return rows


class _ByBatch(Forecasting):
    reads_other_rows = True
    # A concrete lab's results are few, and a mix's early strength sharpens its own forecast.
    learns_each_result = True

    def with_related(
        self, site: Site, samples: pd.DataFrame, record: pd.DataFrame, unjudged: pd.DataFrame, doubts: Doubts
    ) -> pd.DataFrame:
        batch = batch_keys(site, record)
        tests = record.reindex(batch.index, columns=[SAMPLE_ID, AGE, STRENGTH]).assign(batch=batch)
        tests = tests.astype({AGE: float, STRENGTH: float}).round({AGE: 2})
        tests = tests[(tests[AGE] > 0) & (tests[AGE] < site.target.age_days)]
        doubted = tests[tests.index.isin(unjudged.loc[unjudged["column"] == STRENGTH, KEY].dropna())]
        for first, age in zip(doubted["batch"], doubted[AGE], strict=True):
            for key in batch.index[batch == first]:
                doubts[key].add(early_column(age))
        early = _early_results(tests.dropna(subset=STRENGTH))
        return samples.assign(**early.reindex(batch.reindex(samples.index)).set_axis(samples.index))

    def doubted_results(self, site: Site, record: pd.DataFrame, cells: pd.DataFrame) -> pd.Series:
        batch = batch_keys(site, record)
        low = super().doubted_results(site, record, cells[~(cells[AGE] < site.target.age_days)])
        by_batch = low.groupby(batch.reindex(low.index)).min()
        return batch[batch.isin(by_batch.index)].map(by_batch).astype(float)

    def modelled(self, samples: pd.DataFrame) -> pd.DataFrame:
        return samples[can_be_modelled(samples)]

    def at_target(self, site: Site, inputs: pd.DataFrame, samples: pd.DataFrame) -> pd.DataFrame:
        """A test stands for its batch, with any early results."""
        early = {name: samples[name] for name in samples if early_age(name) and samples[name].notna().any()}
        return inputs.assign(**early, **{AGE: float(site.target.age_days)})

    def learnable(self, site: Site, samples: pd.DataFrame) -> pd.DataFrame:
        if not len(samples):
            return samples
        if (mixes := self.modelled(samples)).empty:
            raise NotEnoughDataError("training.no_recipes", site=site.name)
        return mixes

    def passed_stages(self, inputs: pd.DataFrame) -> list[int]:
        return []

    def with_default_age(self, site: Site, rows: pd.DataFrame) -> pd.DataFrame:
        return rows if AGE in rows else rows.assign(**{AGE: float(site.target.age_days)})


FORECASTING: dict[Kind, Forecasting] = {"cement": Forecasting(), "concrete": _ByBatch()}


def _early_results(tests: pd.DataFrame) -> pd.DataFrame:
    """By batch: at each age the mean of its weakest sample's specimens, and the tests behind those."""
    means = tests.groupby(["batch", AGE, SAMPLE_ID], dropna=False)[STRENGTH].mean()
    early = means.groupby(["batch", AGE]).min().unstack().rename(columns=early_column)
    behind = defaultdict(list)
    for key, first, strength in zip(tests.index, tests["batch"], tests[STRENGTH], strict=True):
        behind[first].append([int(key), float(strength)])
    return early.assign(**{EARLY_TESTS: pd.Series(behind, dtype=object)})
