"""A site's strengths as one long table, each with the results that it can be compared with."""

import numpy as np
import pandas as pd

from day28.domain.columns import SPECIFIED, Column, Kind, describe
from day28.validation.record_kinds import KINDS


def strengths_of(
    samples: pd.DataFrame, sound: pd.DataFrame, columns: list[Column], products: np.ndarray, kind: Kind
) -> pd.DataFrame:
    """One row a strength, in the order of the samples. `sound` holds the samples' possible numbers.

    Rows of one `series` are one test of one product at one age. Rows of one `specimens` are one test of
    one sample or batch at all its ages. `test` is the same test and age, whatever the product.
    """
    measured = [each for each in columns if each.unit == "MPa" and each.typical and each.name != SPECIFIED]
    values = samples[[each.name for each in measured]].to_numpy(dtype=float)
    row, column = np.nonzero(~np.isnan(values))
    ranges = np.array([(*(each.possible or ()), *(each.typical or ())) for each in measured]).reshape(-1, 4)
    table = pd.DataFrame(
        {
            "key": samples.index.to_numpy()[row],
            "name": np.array([each.name for each in measured], dtype=object)[column],
            "value": values[row, column],
            "possible": (values[row, column] >= ranges[column, 0])
            & (values[row, column] <= ranges[column, 1]),
            "typical_least": ranges[column, 2],
            "typical_most": ranges[column, 3],
            "product": products[row],
            "row": row,
            "column": column,
        }
    )
    table = KINDS[kind].tests(samples, sound, measured, table)
    del table["row"], table["column"]
    table["series"] = table.groupby(["product", "test"]).ngroup()
    return table


def age_of(name: str, test_age: float | None, kind: Kind) -> float | None:
    """A strength's age, which a cement's column gives and else its `test_age`. None for other columns."""
    column = describe(name, kind)
    return (column.age_days or test_age) if column and column.unit == "MPa" and name != SPECIFIED else None
