"""The rows that a LIMS sent, grouped by sample and cut into batches that are read as files."""

import json
import math
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from datetime import date, time, timedelta
from decimal import Decimal
from functools import cached_property
from typing import Any, Self

import numpy as np
import pandas as pd

from day28.domain.reading import Reading
from day28.validation import dates
from day28.validation.extracts import MARK, NO_ID
from day28.validation.long_tables import column_of_tests, naming_columns
from day28.validation.texts import as_text, read_texts

CELLS_A_BATCH = 500_000
# A few rows alone may not show the table's shape or units, so unchanged samples go with them.
_FEWEST_SAMPLES = 30
_ROWS_LOOKED_AT = 300


@dataclass(frozen=True)
class Layout:
    """The columns that are `read`, and those with the sample's `id` and `date` if there are any.

    Rows `in_sets` may be specimens with an id each, which make one test with others of their date.
    """

    columns: list[str]
    read: list[str]
    id: str | None
    date: str | None
    in_sets: bool

    @classmethod
    def of(cls, columns: list[str], changed: str | None, reading: Reading, in_sets: bool) -> Self:
        """The time of change is no result, unless it is also the date of the test or the only date."""
        ids, sampled, tested = naming_columns(columns, reading)
        is_needed = changed in tested or sampled == [changed]
        read = [name for name in columns if name != changed or is_needed]
        id_column, date_column = (
            next((name for name in names if name in read), None) for names in (ids, sampled + tested)
        )
        return cls(columns, read, id_column, date_column, in_sets and date_column in sampled)

    @property
    def sample(self) -> str | None:
        """The column whose value the rows share that are read together."""
        return self.date if self.in_sets else self.id or self.date


class Answer:
    """Rows with one id belong together; without an id, those with one date; with neither, all of them.

    Such a group has a label, and a print that changes with any of its cells but not with their order.
    """

    def __init__(self, layout: Layout, chunks: Iterable[Sequence[Any]]) -> None:
        self.layout = layout
        parts: dict[str, list[np.ndarray]] = {name: [np.empty(0, object)] for name in layout.read}
        prints = [np.empty(0, "uint64")]
        for chunk in chunks:
            hashes = {}
            for name, cells in zip(layout.columns, zip(*chunk, strict=True), strict=True):
                if name in parts:
                    codes, distinct = _distinct(cells)
                    parts[name].append(distinct[codes])
                    texts = np.array([repr(cell) for cell in distinct], dtype=object)
                    hashes[name] = pd.util.hash_array(texts, categorize=False)[codes]
            prints.append(pd.util.hash_pandas_object(pd.DataFrame(hashes), index=False).to_numpy())
        self._cells = {name: np.concatenate(parts.pop(name)) for name in layout.read}
        self._prints = np.concatenate(prints)
        self._group, self._labels = pd.factorize(self._row_labels())

    def __len__(self) -> int:
        return len(self._prints)

    @cached_property
    def groups(self) -> pd.DataFrame:
        """By label, in the order of the query: `print` and `rows`."""
        prints = np.zeros(len(self._labels), "uint64")
        np.add.at(prints, self._group, self._prints)
        rows = np.bincount(self._group, minlength=len(prints))
        return pd.DataFrame(
            {"print": prints.view("int64"), "rows": rows}, pd.Index(self._labels, dtype=object)
        )

    def first_day(self, zone: str) -> pd.Timestamp:
        """NaT without dates."""
        if not self.layout.date:
            return pd.NaT
        cells = self._cells[self.layout.date]
        return pd.Series(dates.scan(cells[pd.notna(cells)], zone)[2].to_numpy().ravel()).min()

    def test_column(self, reading: Reading) -> str | None:
        cells = np.array(self.head(_ROWS_LOOKED_AT), dtype=object).reshape(-1, len(self._cells))
        return column_of_tests(list(self._cells), np.where(pd.isna(cells), "", cells), reading)

    def texts_in(self, column: str | None) -> list[str]:
        """Sorted, and each once."""
        cells = pd.unique(self._cells[column]) if column in self._cells else ()
        return sorted({str(cell) for cell in cells if pd.notna(cell)})

    def head(self, count: int) -> list[tuple[Any, ...]]:
        return list(zip(*(cells[:count] for cells in self._cells.values()), strict=True))

    def batches(self, wanted: np.ndarray, spare: np.ndarray) -> Iterator[tuple[np.ndarray, bytes]]:
        """Each batch's `wanted` groups, and its content. Both arguments are masks of `groups`."""
        lacks_id = np.array([label.startswith(NO_ID) for label in self._labels], dtype=bool)
        # Beside rows with an id, one without would be taken for more of the sample above it.
        kinds = [kind for kind in (~lacks_id, lacks_id) if (kind & wanted).any()]
        for kind in kinds or [lacks_id if lacks_id.all() else ~lacks_id]:
            chosen = np.flatnonzero(kind & wanted)
            padding = np.flatnonzero(kind & spare)[::-1][: max(_FEWEST_SAMPLES - len(chosen), 0)]
            for groups in self._evenly_cut(chosen):
                mates = np.flatnonzero(kind & spare & np.isin(self._set, self._set[[*groups, *padding]]))
                if len(groups) or len(mates):
                    yield groups, self.content(np.isin(self._group, [*groups, *mates]))

    @cached_property
    def _set(self) -> np.ndarray:
        """For each group, a number that it shares with those that must be read with it."""
        if not (self.layout.in_sets and self.layout.date):
            return np.arange(len(self._labels))
        first_rows = np.unique(self._group, return_index=True)[1]
        return pd.factorize(self._cells[self.layout.date][first_rows], use_na_sentinel=False)[0]

    def _evenly_cut(self, groups: np.ndarray) -> list[np.ndarray]:
        if not len(groups):
            return [groups]
        sets, sizes = self._set[groups], self.groups["rows"].to_numpy()[groups] * len(self._cells)
        ends = np.cumsum(np.bincount(sets, sizes))
        batch = np.ceil(ends[sets] * math.ceil(ends[-1] / CELLS_A_BATCH) / ends[-1])
        return [groups[batch == number] for number in np.unique(batch)]

    def content(self, rows: np.ndarray | slice = slice(None)) -> bytes:
        """As JSON, where a number stays a number and so raises no doubt about its decimal mark."""
        cells = zip(*(column[rows] for column in self._cells.values()), strict=True)
        return MARK + json.dumps([dict(zip(self._cells, row, strict=True)) for row in cells]).encode() + b"}"

    def _row_labels(self) -> np.ndarray:
        def texts(name: str | None) -> np.ndarray:
            if not name:
                return np.full(len(self), None, dtype=object)
            return read_texts(np.where(pd.isna(self._cells[name]), "", self._cells[name]))

        labels = texts(self.layout.id)
        if (lacking := pd.isna(labels)).any():
            labels[lacking] = [NO_ID + (day or "") for day in texts(self.layout.date)[lacking]]
        return labels


def _distinct(cells: Sequence[Any]) -> tuple[np.ndarray, np.ndarray]:
    """The last of the distinct cells is None, which the code -1 picks."""
    column = np.fromiter(cells, dtype=object, count=len(cells))
    try:
        codes, distinct = pd.factorize(column)
    except TypeError:  # arrays and JSON
        codes, distinct = pd.factorize(np.array([cell and str(cell) for cell in cells], dtype=object))
    return codes, np.array([*map(_plain, distinct), None], dtype=object)


def _plain(cell: Any) -> str | int | float | None:
    """The same value, whichever driver brought it."""
    if isinstance(cell, str):
        return cell
    if isinstance(cell, int):
        return int(cell)
    if isinstance(cell, float | Decimal):
        if not math.isfinite(cell):
            return str(cell)
        return int(cell) if cell == int(cell) else float(cell)
    if isinstance(cell, bytes):
        return cell.decode(errors="replace")
    if isinstance(cell, timedelta) and cell.days:  # an age; a shorter one is MySQL's time of day
        return f"{cell / timedelta(days=1):g} d"
    return as_text(cell) if isinstance(cell, date | time) else str(cell)
