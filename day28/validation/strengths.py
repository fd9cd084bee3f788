"""A site's strengths as one long table, each with the results that it can be compared with."""

import numpy as np
import pandas as pd

from day28.domain.columns import (
    AGE,
    CEMENT_TYPE,
    DATE,
    STRENGTH,
    WATER,
    Column,
    Kind,
    components,
    describe,
    is_input,
)
from day28.domain.mixes import STANDARD_CURING_C, TEMPERATURE, role

# Ages within about an eighth of each other, such as 26 to 31 days, count as one; so do curing temperatures.
_AGE_STEP = 1.25
_CURING_STEP_C = 10


def product_codes(samples: pd.DataFrame, kind: Kind) -> np.ndarray:
    """One number for the samples of a product. A concrete without a name goes by its recipe."""
    if kind == "cement":
        return pd.factorize(samples.reindex(columns=[CEMENT_TYPE])[CEMENT_TYPE])[0]
    names = samples.reindex(columns=["product", "mix_name"]).astype(object)
    name = names["product"].where(names["product"].notna(), names["mix_name"])
    return pd.factorize(name.where(name.notna(), _hashed(samples[components(samples)].fillna(0))))[0]


def batch_codes(samples: pd.DataFrame, products: np.ndarray) -> np.ndarray:
    """One number for the tests of a concrete that differ only in age."""
    inputs = [name for name in samples if is_input(name, "concrete") or not describe(name, "concrete")]
    same = samples.reindex(columns=[DATE["concrete"], *(name for name in inputs if name != AGE)])
    return pd.factorize(_hashed(same.assign(product=products)))[0]


def _hashed(table: pd.DataFrame) -> pd.Series:
    return pd.util.hash_pandas_object(table.assign(_=0), index=False)


def strengths_of(
    samples: pd.DataFrame, sound: pd.DataFrame, columns: list[Column], products: np.ndarray, kind: Kind
) -> pd.DataFrame:
    """One row a strength, in the order of the samples. `sound` holds the samples' possible numbers.

    Rows of one `series` are one test of one product at one age. Rows of one `specimens` are one test of
    one sample or batch at all its ages. `test` is the same test and age, whatever the product.
    """
    measured = [each for each in columns if each.unit == "MPa" and each.typical]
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
        }
    )
    if kind == "cement":
        flexural = np.array([each.name.startswith("flexural") for each in measured], dtype=bool)
        table["age"] = np.array([each.age_days for each in measured], dtype=float)[column]
        table["test"], table["specimens"] = column, 2 * row + flexural[column]
        table["water_binder"] = np.nan
    else:
        known = sound.reindex(columns=[AGE, TEMPERATURE, WATER])
        binder = sound[[name for name in components(sound) if role(name) == "binder"]].sum(axis="columns")
        curing = (known[TEMPERATURE].fillna(STANDARD_CURING_C) / _CURING_STEP_C).round()
        age_class = (np.log(known[AGE]) / np.log(_AGE_STEP)).round()
        table["age"] = known[AGE].to_numpy()[row]
        table["test"] = pd.factorize(_hashed(pd.DataFrame({"age": age_class + 0.0, "curing": curing + 0.0})))[
            0
        ][row]
        table["specimens"] = batch_codes(samples, products)[row]
        table["water_binder"] = (known[WATER] / binder.where(binder > 0)).to_numpy()[row]
        table = table[table["name"] == STRENGTH].reset_index(drop=True)
    table["series"] = table.groupby(["product", "test"]).ngroup()
    return table


def age_of(name: str, test_age: float | None, kind: Kind) -> float | None:
    """A strength's age, which a cement's column gives and else its `test_age`. None for other columns."""
    column = describe(name, kind)
    return (column.age_days or test_age) if column and column.unit == "MPa" else None
