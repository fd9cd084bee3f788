"""What is followed to its result, in trends and in counts: a sample of cement, or a batch of concrete."""

from typing import Protocol

import pandas as pd

from day28.domain.columns import AGE, Kind
from day28.domain.messages import Message
from day28.operations.sites.batches import batch_keys
from day28.storage.sites import Site


class Following(Protocol):
    def trend_rows(self, site: Site, samples: pd.DataFrame) -> tuple[pd.DataFrame, pd.Series]:
        """The rows that are a point each, and the target's value in those that no forecast follows."""

    def open_ones_have(self, count: int) -> Message: ...

    def older_ones_not_counted(self, count: int) -> Message: ...


class _Samples:
    def trend_rows(self, site: Site, samples: pd.DataFrame) -> tuple[pd.DataFrame, pd.Series]:
        return samples, pd.Series(dtype=float)

    def open_ones_have(self, count: int) -> Message:
        return Message("attention.open_samples", count=count)

    def older_ones_not_counted(self, count: int) -> Message:
        return Message("attention.older_samples", count=count)


class _Batches:
    def trend_rows(self, site: Site, samples: pd.DataFrame) -> tuple[pd.DataFrame, pd.Series]:
        batches = batch_keys(site, samples)
        # A test without a recipe belongs to no batch, and stands for itself.
        alone = samples.drop(batches.index).reindex(columns=[AGE, site.target.column])
        alone = alone.loc[alone[AGE] == site.target.age_days, site.target.column]
        return samples.loc[[*batches.unique(), *alone.index]], alone

    def open_ones_have(self, count: int) -> Message:
        return Message("attention.open_batches", count=count)

    def older_ones_not_counted(self, count: int) -> Message:
        return Message("attention.older_batches", count=count)


FOLLOWING: dict[Kind, Following] = {"cement": _Samples(), "concrete": _Batches()}
