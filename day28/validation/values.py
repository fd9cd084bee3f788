"""Reads the cells of a table's fields, settling decimal marks, units and dates for each column."""

import re

import numpy as np
import pandas as pd

from day28.domain.columns import SAMPLE_KIND, Column
from day28.domain.errors import InputError
from day28.domain.messages import Message
from day28.domain.reading import Reading
from day28.domain.units import scale
from day28.validation import dates, names, numbers
from day28.validation.doubts import UnsettledError
from day28.validation.drafts import Draft, Field
from day28.validation.marks import Share
from day28.validation.swaps import check_swaps
from day28.validation.table import WRITTEN_ZERO
from day28.validation.texts import as_text, read_texts
from day28.validation.unit_choice import choose_units

_MAIN_OXIDES = ("cao_pct", "sio2_pct", "al2o3_pct")
_ANALYSIS = re.compile(r"([a-z]{1,2}\d?o\d?|cl|loi|free_lime|insoluble_residue|c3[sa])_pct")

_FEW_ZEROS = 3


def read_values(draft: Draft, reading: Reading, zone: str, exact: bool = False) -> None:
    """Fills each field's `values` and `written`. In an `exact` table nothing is inferred."""
    scans = {each: numbers.scan(each.cells, each.column) for each in draft.fields if each.measured}
    proofs = set().union(*(scanned.proofs() for scanned in scans.values()))
    table_mark = proofs.pop() if len(proofs) == 1 else numbers.MARKS.get(reading.decimal or "")

    for each, scanned in scans.items():
        mark = scanned.own_mark() or table_mark
        try:
            mark = mark or _only_mark(each, scanned, draft.block.sheet.separator)
        except UnsettledError as obstacle:
            draft.obstacles.append(obstacle)
        each.values, each.written = scanned.under(mark or numbers.POINT)[scanned.codes], scanned.written()
        if scanned.parsed.converted.any() and Share in map(type, scanned.distinct):
            each.notes.append(Message("headers.percent_format"))
    converted = {
        each: scanned.parsed.converted[scanned.codes] for each, scanned in scans.items() if each.column
    }
    _drop_zeros(list(converted), exact)
    if not exact:
        check_swaps(draft, reading)
        plain = {each: each.values[~own & ~np.isnan(each.values)] for each, own in converted.items()}
        choose_units(draft, plain, reading)
    for each, own in converted.items():
        if each.column and not each.in_doubt:
            _convert(each, each.column, own)

    for each in draft.fields:
        if each.column and each.column.holds == "time":
            _read_dates(draft, each, reading, zone)
        elif each.column and each.name == SAMPLE_KIND:
            texts = read_texts(each.cells)
            each.values = np.array([text and (names.sample_kind(text) or text) for text in texts], object)
        elif each.column and each.column.holds == "text":
            each.values = read_texts(each.cells)
        elif each.name and not each.measured:
            each.values = _as_found(each.cells, table_mark or numbers.POINT)


def _only_mark(each: Field, scanned: numbers.Numbers, separator: str | None) -> int:
    """The decimal mark of a column such as 1.234, 2.500 in a table that shows none."""
    open_cells = scanned.parsed.open
    if each.column and each.unit:
        factor, (low, high) = scale(each.unit, each.column)[0], each.column.possible or (0, np.inf)
        low = each.column.typical[0] / 10 if each.column.typical else low
        values = {mark: scanned.under(mark)[open_cells] * factor for mark in numbers.MARKS.values()}
        possible = [mark for mark, read in values.items() if low <= np.median(read) <= high]
        if len(possible) == 1:
            return possible[0]
    if separator in (None, ",") and (scanned.parsed.mark[open_cells] == numbers.POINT).all():
        return numbers.POINT
    cause = Message(
        "doubts.decimal_mark", example=as_text(scanned.distinct[open_cells][0]), header=each.header
    )
    raise UnsettledError(cause, Message("doubts.choose_decimal"), "decimal")


def _drop_zeros(fields: list[Field], exact: bool) -> None:
    """Labs write 0 for "not measured": where 0 is impossible, and all through an analysis never made."""
    main = [each.values for each in fields if each.name in _MAIN_OXIDES]
    main = main or [each.values for each in fields if each.name == "so3_pct"]
    unanalysed = untested = np.array(False)
    if main and not exact:
        unanalysed = (np.array(main) == 0).any(axis=0) & ~np.nan_to_num(main).any(axis=0)
    if unanalysed.any():
        untested = unanalysed & ~np.nan_to_num([each.values for each in fields]).any(axis=0)
    never_zero = [
        each for each in fields if each.column and each.column.possible and each.column.possible[0] > 0
    ]
    tested = [each for each in never_zero if each.name.startswith(("compressive_", "strength_"))]
    # Among replicates, a 0 is a specimen that was not made.
    strengths = [each for each in tested if sum(other.name == each.name for other in tested) == 1]
    others = [each.values for each in never_zero if not each.name.endswith("_mpa")]
    zero_filled = (np.array(others) == 0).any(axis=0)
    for each in fields:
        assert each.column and each.column.possible
        void = each.column.possible[0] > 0 or (unanalysed if _ANALYSIS.fullmatch(each.name) else untested)
        if any(each is one for one in strengths) and (marked := (each.values == 0) & ~zero_filled).any():
            _mark_zeros(each, marked)
        each.values = np.where((each.values == 0) & void, np.nan, each.values)


def _mark_zeros(each: Field, zeros: np.ndarray) -> None:
    """A few may be results. More are the lab's way of leaving a cell empty."""
    if zeros.sum() <= max(_FEW_ZEROS, np.count_nonzero(each.values > 0) / 10):
        written = np.full(len(zeros), None) if each.written is None else each.written
        each.written = np.where(zeros, WRITTEN_ZERO, written)


def _convert(each: Field, column: Column, own_unit: np.ndarray) -> None:
    if each.unit and each.unit != column.unit:
        factor, offset = scale(each.unit, column)
        each.values = np.where(own_unit, each.values, np.round(each.values * factor + offset, 6))
        each.notes.append(Message("headers.converted", unit=each.unit))


def _read_dates(draft: Draft, each: Field, reading: Reading, zone: str) -> None:
    hint = each.unit or reading.dates or each.earlier_unit(reading)
    read = dates_of(draft, each, zone, hint)
    each.values, each.written, each.unit = read.values, read.written, read.order or hint
    if read.order:
        each.notes.append(Message("headers.date_order", order=read.order))


def dates_of(draft: Draft, each: Field, zone: str, hint: str | None) -> dates.Dates:
    try:
        return dates.read_dates(each.cells, each.header, zone, hint)
    except InputError as obstacle:
        draft.obstacles.append(obstacle)
        return dates.Dates(np.full(len(each.cells), np.datetime64("NaT"), "datetime64[ns]"), None, None)


def require_dates(draft: Draft, each: Field, kept: np.ndarray) -> None:
    """A column in which most cells are no dates is a misunderstanding, not so many typing errors."""
    unread = pd.Series(each.written, dtype=object)[kept].dropna() if each.written is not None else pd.Series()
    if len(unread) > max(1, int((~np.isnat(each.values[kept])).sum())):
        draft.obstacles.append(InputError("reading.no_dates", example=unread.iloc[0], header=each.header))


def _as_found(cells: np.ndarray, mark: int) -> np.ndarray:
    """An unmapped column: numbers where its cells plainly are, and text elsewhere."""
    scanned = numbers.scan(cells)
    values = scanned.under(scanned.own_mark() or mark)
    # Yes, 007 and a long serial number are text.
    plain = [not isinstance(cell, str) or _is_figure(cell.strip()) for cell in scanned.distinct]
    worded = scanned.parsed.noted | ~(np.isnan(values) | np.array(plain, dtype=bool))
    if worded.any():
        values = values.astype(object)
        values[worded] = read_texts(scanned.distinct[worded])
    return values[scanned.codes]


def _is_figure(text: str) -> bool:
    code = text.isdigit() and (len(text) > 15 or (len(text) > 1 and text[0] == "0"))
    return not code and not text.isalpha()
