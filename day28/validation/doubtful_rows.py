"""Rows that match no sample and still should not simply be added: mistyped ids, and copies of other rows."""

from difflib import get_close_matches

import numpy as np
import pandas as pd

from day28.domain.columns import AGE, SAMPLE_ID, components
from day28.domain.errors import InputError
from day28.storage.results import KEY
from day28.validation.identity import NEW
from day28.validation.record import Record, is_measurement
from day28.validation.table import LabTable

_IDS_SEARCHED = 2000
_IDS_GUESSED = 20
_SHORTEST_BLOCK = 4


def unknown_ids(table: LabTable, keys: np.ndarray, record: Record, is_file: bool) -> dict[int, list[int]]:
    """By position, the rows that bring results for no known sample, each with the samples of a like id.

    At a site whose samples are dated, results with no date are meant for a sample on record.
    A request with such a row is refused.
    """
    rows, date = table.values[keys == NEW], record.site.date_column
    if rows.empty or 2 * record.days.count() <= len(record.days) or (is_file and SAMPLE_ID not in rows):
        return {}
    filled = rows.notna() | table.written.notna().reindex(
        index=rows.index, columns=rows.columns, fill_value=False
    )
    # A trial mix may be planned without a date, and a workbook's newest row may not have one yet.
    excused = [name for name in rows if name == date or components([name])]
    if is_file and date in rows:
        excused = [name for name in rows if name not in (SAMPLE_ID, AGE) and not name.endswith("_mpa")]
    undated = ~filled[excused].any(axis="columns")
    names = rows.reindex(columns=[SAMPLE_ID])[SAMPLE_ID][undated]
    if not is_file and names.hasnans:
        raise InputError("record.row_names_no_sample", id_column=SAMPLE_ID, date_column=date)
    stored = record.latest[record.latest["name"] == SAMPLE_ID] if len(names) else record.latest[:0]
    ids = stored.set_index("text")[KEY].tail(_IDS_SEARCHED).to_dict()
    found: dict[int, list[int]] = {}
    for position, name in names.dropna().items():
        close = get_close_matches(name, ids, 3, 0.75) if len(found) < _IDS_GUESSED else []
        if not is_file:
            raise InputError(
                "record.unknown_id_with_guess" if close else "record.unknown_id",
                site=record.site.name,
                name=name,
                guess=close[:1],
                date_column=date,
            )
        found[position] = [int(ids[each]) for each in close]
    return found


def copied_rows(table: LabTable, keys: np.ndarray, record: Record) -> np.ndarray:
    """The positions of new rows that repeat earlier ones, as a copied sheet or a pasted block does.

    No two samples of cement have one date and the same three results. Specimens of concrete may well be
    equal, so only a whole block of them counts.
    """
    rows, date = table.values, record.site.date_column
    if date not in rows or not (copies := rows.duplicated() & rows[date].notna()).any():
        return keys[:0]
    results = rows[[name for name in rows if is_measurement(name, record.site)]].count(axis="columns")
    block = pd.util.hash_pandas_object(rows[copies], index=False).groupby((~copies).cumsum())
    in_a_block = (block.transform("size") >= _SHORTEST_BLOCK) & (block.transform("nunique") > 1)
    return np.flatnonzero(
        copies & (in_a_block.reindex(rows.index, fill_value=False) | (results >= 3)) & (keys < 0)
    )
