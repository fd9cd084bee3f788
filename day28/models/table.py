"""The form in which estimators see their inputs: one array a column, with no pandas on the hot path."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, TypeAlias

import numpy as np
import pandas as pd

from day28.domain.columns import Kind, describe
from day28.domain.errors import InputError
from day28.domain.messages import Message

Rows: TypeAlias = pd.DataFrame | Sequence[Mapping[str, Any]]
"""A DataFrame, or one mapping a row as an HTTP request has them."""


@dataclass(frozen=True)
class Table:
    """Numbers are float64 with NaN, text is object with None, times are datetime64[s] with NaT."""

    columns: dict[str, np.ndarray]
    size: int

    def numbers(self, names: Sequence[str], absent: float = np.nan) -> np.ndarray:
        """A (size, len(names)) matrix, with `absent` in the columns that the table lacks."""
        matrix = np.full((self.size, len(names)), absent, dtype=float)
        for position, name in enumerate(names):
            if name in self.columns:
                matrix[:, position] = self.columns[name]
        return matrix

    def take(self, rows: np.ndarray) -> "Table":
        """The rows picked by an array of positions or a mask."""
        size = int(rows.sum()) if rows.dtype == bool else len(rows)
        return Table({name: values[rows] for name, values in self.columns.items()}, size)


def column_names(rows: Rows) -> list[str]:
    """The names that occur in `rows`, in order of first appearance."""
    if isinstance(rows, pd.DataFrame):
        if rows.columns.has_duplicates:
            raise InputError("models.repeated_column", column=str(rows.columns[rows.columns.duplicated()][0]))
        return list(rows.columns)
    if not isinstance(rows, Sequence) or not all(isinstance(row, Mapping) for row in rows):
        raise InputError("models.no_column_names")
    return list(dict.fromkeys(name for row in rows for name in row))


def as_table(rows: Rows, kind: Kind, wanted: Iterable[str]) -> Table:
    """Those of the `wanted` columns that `rows` has, each in the type that the catalogue gives it."""
    present = set(column_names(rows))
    columns = {}
    for name in wanted:
        if name in present:
            column = describe(name, kind)
            columns[name] = _CONVERTERS[column.holds if column else "number"](name, _values(rows, name))
    return Table(columns, len(rows))


def holds_numbers(rows: Rows, name: str) -> bool:
    """Whether a column that the catalogue does not know is numeric."""
    numeric = ("integer", "floating", "mixed-integer-float", "boolean")
    return pd.api.types.infer_dtype(_values(rows, name)) in numeric


def _values(rows: Rows, name: str) -> Any:
    return rows[name] if isinstance(rows, pd.DataFrame) else [row.get(name) for row in rows]


def as_strengths(y: Any) -> np.ndarray:
    return as_numbers(Message("models.the_strength"), y).ravel()


def as_numbers(name: str | Message, values: Any) -> np.ndarray:
    try:
        if isinstance(values, pd.Series):
            numbers = values.to_numpy(dtype=float, na_value=np.nan)
        else:
            numbers = np.array(values, dtype=float)
    except (TypeError, ValueError) as error:
        raise InputError("models.not_numbers", column=name, detail=str(error)) from None
    if np.isinf(numbers).any():
        raise InputError("models.infinite", column=name)
    return numbers


def _texts(name: str, values: Any) -> np.ndarray:
    cells = values.tolist() if isinstance(values, pd.Series) else values
    return np.array([cell if type(cell) is str else _text(cell) for cell in cells], dtype=object)


def _text(value: Any) -> str | None:
    # pandas turns mill 2 into 2.0 as soon as one cell of the column is empty.
    return None if pd.isna(value) else f"{value:g}" if isinstance(value, float) else str(value)


def _times(name: str, values: Any) -> np.ndarray:
    try:
        if isinstance(values, pd.Series):
            times = pd.to_datetime(values, format="ISO8601", cache=False).dt.tz_localize(None)
            return times.to_numpy(dtype="datetime64[s]")
        return np.array(
            [None if pd.isna(value) else pd.Timestamp(value).tz_localize(None) for value in values],
            dtype="datetime64[s]",
        )
    except (TypeError, ValueError, AttributeError):
        raise InputError("models.not_dates", column=name) from None


_CONVERTERS = {"number": as_numbers, "text": _texts, "time": _times}
