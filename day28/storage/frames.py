"""Millions of rows as a DataFrame, in a fraction of the time and memory that `pd.read_sql` takes."""

from collections.abc import Collection, Mapping
from typing import Any

import numpy as np
import pandas as pd
import sqlalchemy as sa

ROWS_AT_ONCE = 50_000


def listed(values: Collection[Any]) -> sa.BindParameter[Any]:
    """For `in_`, with more values than a statement may have parameters."""
    return sa.bindparam(None, list(values), expanding=True, literal_execute=True)


def fetch_frame(connection: sa.Connection, query: sa.Select[Any], numbers: Mapping[str, Any]) -> pd.DataFrame:
    """`numbers` gives the types of the numeric columns. The others hold the driver's own objects."""
    names = list(query.selected_columns.keys())
    columns = {name: [np.empty(0, dtype=numbers.get(name, object))] for name in names}
    with connection.execute(query) as result:
        while rows := result.cursor.fetchmany(ROWS_AT_ONCE):
            for name, values in zip(names, np.array(rows, dtype=object).T, strict=True):
                columns[name].append(values.astype(numbers[name]) if name in numbers else _shared(values))
    return pd.DataFrame({name: np.concatenate(columns.pop(name)) for name in names}, copy=False)


def _shared(values: np.ndarray) -> np.ndarray:
    """One object for equal values, where the driver makes one for each row."""
    codes, distinct = pd.factorize(values)
    return np.array([*distinct, None], dtype=object)[codes]
