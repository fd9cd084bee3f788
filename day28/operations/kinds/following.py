"""What is followed to its result, in trends and in counts: a sample of cement, or a pour of concrete."""

from typing import Protocol

import pandas as pd

from day28.domain.messages import Message
from day28.domain.pours import RESULT
from day28.domain.production import Practice
from day28.operations.sites.pours import pour_table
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
        pours = pour_table(site, samples)
        return samples.loc[pours.index], pours[RESULT].dropna()

    def open_ones_have(self, count: int) -> Message:
        return Message("attention.open_batches", count=count)

    def older_ones_not_counted(self, count: int) -> Message:
        return Message("attention.older_batches", count=count)


class _Pours(_Batches):
    def open_ones_have(self, count: int) -> Message:
        return Message("lab_day.open_pours", count=count)

    def older_ones_not_counted(self, count: int) -> Message:
        return Message("lab_day.older_pours", count=count)


FOLLOWING: dict[Practice, Following] = {"cement": _Samples(), "concrete": _Batches(), "pours": _Pours()}
