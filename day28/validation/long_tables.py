"""Exports with a row for each test or age, turned into sheets with a row for each sample."""

import math
from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pandas as pd

from day28.domain.columns import AGE, CEMENT_TYPE, CONSTITUENTS, SAMPLE_ID, age_when_known
from day28.domain.errors import InputError
from day28.domain.reading import Reading
from day28.validation import dates, headers
from day28.validation.formats import Sheet, column_letter
from day28.validation.headers import Meaning, recognise
from day28.validation.kinds import DATE_COLUMNS, KINDS
from day28.validation.layout import Header
from day28.validation.numbers import read_cell
from day28.validation.sizes import check_size
from day28.validation.texts import as_text
from day28.validation.vocabulary import TESTED, TIME_OF_DAY, header_key, is_missing, is_unit, meanings, says

_ROWS_SEARCHED = 30
_CELLS_SAMPLED = 300
_MEASURED = ("_mpa", "_pct", "_min", "_m2_kg", "_mm", "_kg_m3")
_NAMING = (CEMENT_TYPE, "mill", "mix_name", "product")


@dataclass(frozen=True)
class _Long:
    """The rows under a header, with their numbers in the sheet."""

    sheet: Sheet
    names: list[str]
    cells: np.ndarray
    rows: np.ndarray
    reading: Reading

    def where(self, *columns: str) -> list[int]:
        """The positions of the headers that mean one of these columns, the clearest first."""
        ranks = {
            position: meaning.rank
            for position, name in enumerate(self.names)
            if (meaning := _meaning(name, self.reading.mapping)) and meaning.column in columns
        }
        return sorted(ranks, key=lambda position: -ranks[position])

    def called(self, word: str) -> int | None:
        return next((at for at, name in enumerate(self.names) if _is_called(name, word)), None)

    def texts(self, position: int) -> np.ndarray:
        codes, distinct = pd.factorize(self.cells[:, position])
        return np.array([" ".join(as_text(cell).split()) for cell in distinct], dtype=object)[codes]


def tests_as_columns(sheet: Sheet, reading: Reading) -> Sheet:
    """A sheet whose rows each name a test and give its result. Any other sheet is returned as it is."""
    for top, row in enumerate(sheet.cells[:_ROWS_SEARCHED]):
        if not any(isinstance(cell, str) and _is_called(cell, "result") for cell in row):
            continue
        table = _under(sheet, [as_text(cell) for cell in row], top + 1, reading)
        result, test = table.called("result"), _test_column(table)
        if result is None or test is None or not table.where(SAMPLE_ID, TESTED, *DATE_COLUMNS):
            continue
        labels, cells = _with_ages(table, table.texts(test)), table.cells[:, result].copy()
        spent = {result, test, *table.where(AGE)}
        if (sign := table.called("operator")) is not None:
            signed = np.isin(signs := table.texts(sign), ["<", ">", "≤", "≥", "<=", ">="])
            cells[signed] = signs[signed] + table.texts(result)[signed]
        if (unit := table.called("unit")) is not None:
            labels, cells = _with_units(labels, cells, table.texts(unit))
            spent.add(unit)
        elif stated := headers.declared_unit(table.names[result], "cement"):
            labels = np.where(_each(_is_strength, labels), labels + f" {stated}", labels)
        return _widened(table, [(labels, cells, result)], spent)
    return sheet


def ages_as_columns(sheet: Sheet, header: Header, reading: Reading) -> Sheet:
    """A cement sheet with the age in one column and the strength in another."""
    if sheet.origins is not None:
        return sheet
    table = _under(sheet, [" ".join(parts) for parts in header.parts], header.end, reading)
    strengths = {at: name for at, name in enumerate(table.names) if _lacks_age(name)}
    if not strengths and table.where(AGE) and (result := table.called("result")) is not None:
        strengths = {result: "Strength"}
    if (
        not strengths
        or not len(table.rows)
        or _ages(table) is None
        or not table.where(SAMPLE_ID, TESTED, *DATE_COLUMNS)
    ):
        return sheet
    labelled = [
        (_with_ages(table, np.full(len(table.rows), name, dtype=object)), table.cells[:, position], position)
        for position, name in strengths.items()
    ]
    return _widened(table, labelled, {*strengths, *table.where(AGE)})


def naming_columns(names: list[str], reading: Reading) -> tuple[list[str], list[str], list[str]]:
    """The headers that may hold a sample's id, its date, and a test's date, each with the clearest first."""
    nothing = np.empty((0, len(names)), dtype=object)
    table = _under(Sheet(None, nothing), names, 0, reading)
    ids, sampled, tested = (
        [names[at] for at in table.where(*columns)] for columns in ([SAMPLE_ID], DATE_COLUMNS, [TESTED])
    )
    return ids, sampled, tested


def column_of_tests(names: list[str], cells: np.ndarray, reading: Reading) -> str | None:
    """The header under which each of these rows names its test, if they do."""
    table = _under(Sheet(None, cells), names, 0, reading)
    test = None if table.called("result") is None else _test_column(table)
    return None if test is None else names[test]


def _under(sheet: Sheet, names: list[str], start: int, reading: Reading) -> _Long:
    rows = np.arange(start, len(sheet.cells)) + sheet.first_row
    return _Long(sheet, names, sheet.cells[start:], rows, reading)


def _is_called(name: str, word: str) -> bool:
    if not name or name[0].isdigit():
        return False
    return {each for each in meanings(name, "long") if not is_unit(each)} - {"filler"} == {word}


def _meaning(name: str, mapping: Mapping[str, str]) -> Meaning | None:
    """A header's meaning for either kind of site, since the kind may show only in the tests' names."""
    if says(name, TIME_OF_DAY) and not recognise(name, "cement"):
        return Meaning(TIME_OF_DAY)
    if said := mapping.get(header_key(name)):
        return Meaning(said.partition(":")[0], rank=headers.MAPPED)
    return next(filter(None, (recognise(name, kind) for kind in KINDS)), None)


def _each(test: Any, labels: np.ndarray) -> np.ndarray:
    codes, distinct = pd.factorize(labels)
    return np.array([test(label) for label in distinct])[codes]


def _is_strength(label: str) -> bool:
    return bool((meaning := _meaning(label, {})) and meaning.column.endswith("_mpa"))


def _lacks_age(label: str) -> bool:
    """Whether a label is a strength's that needs an age. "Strength 2" does, and "R28" does not."""
    words, alone = meanings(label, "cement"), recognise(label, "cement")
    if not words & headers.STRENGTH_WORDS or headers.names_age(label, "cement"):
        return False
    numbered = alone and age_when_known(alone.column) in range(1, 7) and "r" not in alone.words
    return bool(not alone or numbered) and _is_strength(f"{label} 28 d")


def _test_column(table: _Long) -> int | None:
    """The column whose cells are mostly headers that day28 knows."""

    def is_test(label: Any) -> bool:
        if not isinstance(label, str) or not any(map(str.isalpha, label)):
            return False
        meaning = recognise(label, "cement") or _meaning(label, table.reading.mapping)
        measured = meaning and meaning.column.endswith(_MEASURED[:-1])
        return bool(meaning and measured and meaning.column not in CONSTITUENTS) or _lacks_age(label)

    naming = table.where(SAMPLE_ID, *_NAMING, *DATE_COLUMNS)
    sample = table.cells[:_CELLS_SAMPLED]
    shares = {
        at: _each(is_test, sample[:, at]).mean()
        for at in range(sample.shape[1])
        if at not in naming and len(sample)
    }
    shares.pop(table.called("unit") or -1, None)
    shares.pop(table.called("result") or -1, None)
    best = max(shares, key=shares.__getitem__, default=None)
    return best if best is not None and shares[best] >= 0.2 else None


def _days(table: _Long, position: int) -> np.ndarray:
    try:
        read = dates.read_dates(table.cells[:, position], table.names[position], "UTC", table.reading.dates)
    except InputError:  # said when the dates themselves are read
        return np.full(len(table.rows), np.datetime64("NaT"), "datetime64[D]")
    return read.values.astype("datetime64[D]")


def _ages(table: _Long) -> np.ndarray | None:
    """Each row's age as a header would put it, from its own column or from two dates."""
    if ages := table.where(AGE):
        unit = "h" if "h" in meanings(table.names[ages[0]], "concrete") else "d"
        texts = table.texts(ages[0])
        return np.where(_each(lambda text: text[-1:].isdigit(), texts), texts + f" {unit}", texts)
    if (sampled := table.where(*DATE_COLUMNS)) and (tested := table.where(TESTED)):
        days = (_days(table, tested[0]) - _days(table, sampled[0])) / np.timedelta64(1, "D")
        return np.array([f"{day:g} d" if day > 0 else "" for day in days], dtype=object)
    return None


def _with_ages(table: _Long, labels: np.ndarray) -> np.ndarray:
    ages = _ages(table)
    return labels if ages is None else np.where(_each(_lacks_age, labels), labels + " " + ages, labels)


def _with_units(labels: np.ndarray, cells: np.ndarray, units: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """A test's unit goes into its header, or into each of its cells if it has several."""
    given = _each(lambda unit: "%" in unit or not is_missing(unit), units)
    stated = pd.Series(units).where(given).groupby(labels)
    mixed = (stated.transform("nunique") > 1).to_numpy()
    unit = stated.transform("first").fillna("").to_numpy()
    for position in np.flatnonzero(mixed & given & (cells != "")):
        cells[position] = f"{as_text(cells[position])} {units[position]}"
    return np.where(mixed | (unit == ""), labels, labels + " (" + unit + ")"), cells


def _samples(table: _Long, labels: np.ndarray) -> tuple[np.ndarray, dict[int, np.ndarray]]:
    """A number for each row's sample, and the columns that were worked out on the way."""
    ids = table.where(SAMPLE_ID)[:1]
    dated = (table.where(*DATE_COLUMNS) or table.where(TESTED))[:1]
    by = [*ids, *dated] if ids else [*dated, *table.where(TIME_OF_DAY, *_NAMING)]
    keys = pd.DataFrame({position: table.texts(position) for position in by})
    written = keys[by[0]] != ""  # an id or a date may be written once, above its tests
    keys = keys.mask(keys.eq("") & ~written.to_numpy()[:, None], keys.iloc[_heads(written)].to_numpy())
    if not ids:
        keys[-1] = keys.groupby([*by, labels], sort=False).cumcount()
    elif dated:
        new_id = keys[ids[0]] != keys[ids[0]].shift()
        keys[dated[0]] = keys[dated[0]].to_numpy()[_heads(written & (keys[dated[0]] != "") | new_id)]
        dates_a_test = keys[dated[0]].groupby([keys[ids[0]], labels]).nunique()
        if dates_a_test.le(1).all() and keys[dated[0]].groupby(keys[ids[0]]).nunique().gt(1).mean() > 0.5:
            sample = pd.factorize(keys[ids[0]])[0]
            return sample, {dated[0]: _sampling_days(table, dated[0], labels, sample)}
    return keys.groupby(list(keys), sort=False).ngroup().to_numpy(), {}


def _heads(written: pd.Series) -> np.ndarray:
    """For each row, the nearest one at or above it that is `written`."""
    return np.maximum.accumulate(np.where(written, np.arange(len(written)), 0))


def _sampling_days(table: _Long, position: int, labels: np.ndarray, sample: np.ndarray) -> np.ndarray:
    """Where each test has a date of its own, the sample's is the earliest that their ages allow."""
    ages = _each(
        lambda label: age_when_known(found.column) if (found := recognise(label, "cement")) else 0, labels
    )
    days = pd.Series(_days(table, position) - ages.astype("timedelta64[D]")).groupby(sample).transform("min")
    as_written = pd.Series(table.cells[:, position]).groupby(sample).transform("first")
    return np.where(days.notna(), days.dt.strftime("%Y-%m-%d"), as_written)


def _widened(table: _Long, tests: list[tuple[np.ndarray, np.ndarray, int]], spent: set[int]) -> Sheet:
    """`tests` has each row's label and cell, and the position of the column that the cells came from."""
    sample, derived = _samples(table, tests[0][0])
    everywhere, columns = np.arange(len(sample)), []
    if table.where(*DATE_COLUMNS):
        spent = spent | {*table.where(TESTED)}
    for position, name in enumerate(table.names):
        if position in spent:
            continue
        meaning = _meaning(name, table.reading.mapping)
        measured = bool(meaning and meaning.column.endswith(_MEASURED))
        cells = derived.get(position, table.cells[:, position])
        wide, origin, agree = _gathered(table, sample, cells, everywhere, measured)
        if agree or meaning:  # a column such as the analyst's is about a test, not about the sample
            columns.append((name, position, wide, origin))
    for labels, cells, position in tests:
        for rows in pd.Series(everywhere).groupby(_each(header_key, labels), sort=False).indices.values():
            label = str(labels[rows[0]])
            turns = pd.Series(rows).groupby(sample[rows]).cumcount().to_numpy() * _is_strength(label)
            for turn in range(turns.max() + 1 if label.strip() else 0):  # replicates stand side by side
                check_size(sample.max() + 1, len(columns) + 1)
                columns.append(
                    (label, position, *_gathered(table, sample, cells, rows[turns == turn], True)[:2])
                )
    names, positions, wides, origins = zip(*columns, strict=True)
    return replace(
        table.sheet,
        cells=np.vstack([np.array(names, dtype=object), np.column_stack(wides)]),
        origins=np.vstack([np.zeros(len(names), dtype=int), np.column_stack(origins)]),
        letters=tuple(map(column_letter, positions)),
        first_row=0,
    )


def _gathered(
    table: _Long, sample: np.ndarray, cells: np.ndarray, rows: np.ndarray, measured: bool
) -> tuple[np.ndarray, np.ndarray, bool]:
    """Each sample's cell among these rows, its row's number or 0, and whether no sample has two that differ.

    Two measurements that differ are both kept, and so are unreadable until one is chosen.
    """
    wide, origin = np.full(sample.max() + 1, "", dtype=object), np.zeros(sample.max() + 1, dtype=int)
    origin[sample[rows]] = table.rows[rows]
    found = pd.DataFrame({"sample": sample[rows], "text": _each(_compared, cells[rows])}, index=rows)
    found = found[found["text"] != ""].drop_duplicates()
    first = found.drop_duplicates("sample")
    wide[first["sample"]], origin[first["sample"]] = cells[first.index], table.rows[first.index]
    twice = found[found.duplicated("sample", keep=False)]
    for each, its in twice.groupby("sample") if measured else ():
        wide[each] = "; ".join(map(as_text, cells[its.index]))
    return wide, origin, twice.empty


def _compared(cell: Any) -> str:
    """Equal for two ways of typing one thing, and empty for nothing."""
    read = read_cell(cell)
    if not read.noted and not math.isnan(read.value):
        return repr(read.value)
    text = as_text(cell).casefold()
    return "" if isinstance(cell, str) and is_missing(text) else text or "=="  # a formula with no value
