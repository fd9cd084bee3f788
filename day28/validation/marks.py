"""What a workbook knows of its cells besides their values: percent formats, formulas and merges."""

import io
import re
import struct
from dataclasses import dataclass, field
from xml.etree import ElementTree

import numpy as np

Position = tuple[int, int]
Box = tuple[Position, Position]
"""The first and the last cell of a range, each as row and column from 0."""

_BUILT_IN_PERCENT = (9, 10)
_LITERAL = re.compile(r'"[^"]*"|[\\_*].|\[[^\]]*\]')
_TABLE = "{urn:oasis:names:tc:opendocument:xmlns:table:1.0}"
_VALUE_TYPE = "{urn:oasis:names:tc:opendocument:xmlns:office:1.0}value-type"


@dataclass(frozen=True, slots=True)
class Share:
    """A number that the spreadsheet shows as a percentage: 0.045 is 4.5%."""

    fraction: float

    @property
    def percent(self) -> float:
        return float(f"{self.fraction * 100:.14g}")

    def __str__(self) -> str:
        return f"{self.percent:.14g}%"


class Uncomputed:
    """A formula that was saved without its value. Such a cell is unknown, not empty."""

    def __str__(self) -> str:
        return ""


UNCOMPUTED = Uncomputed()


@dataclass
class Marks:
    shares: list[Position] = field(default_factory=list)
    uncomputed: list[Position] = field(default_factory=list)
    merged: list[Box] = field(default_factory=list)

    def laid_on(self, cells: np.ndarray) -> np.ndarray:
        """The cells with their marks. Formulas below the last value are only waiting for their rows."""
        height, width = cells.shape
        for row, column in self.shares:
            if row < height and column < width and type(cells[row, column]) in (float, int):
                cells[row, column] = Share(cells[row, column])
        for row, column in self.uncomputed:
            if row < height and column < width:
                cells[row, column] = UNCOMPUTED
        for (top, left), (bottom, _) in self.merged:
            if top < height and left < width:  # a date or a mix merged over its rows
                cells[top : bottom + 1, left] = cells[top, left]
        return cells


def shows_percent(format_id: int, code: str) -> bool:
    """A quoted or escaped % is only a label, and multiplies nothing."""
    return "%" in _LITERAL.sub("", code) if code else format_id in _BUILT_IN_PERCENT


def xls_marks(content: bytes, sheet_names: list[str]) -> dict[str, Marks]:
    """Nothing where the formats cannot be had. An SO3 that looks like a fraction is then asked about."""
    import xlrd

    try:
        return _xls_shares(content, sheet_names)
    except (xlrd.XLRDError, xlrd.compdoc.CompDocError, AssertionError, LookupError, ValueError, struct.error):
        return {}


def _xls_shares(content: bytes, sheet_names: list[str]) -> dict[str, Marks]:
    import xlrd

    marks = {}
    book = xlrd.open_workbook(
        file_contents=content,
        formatting_info=True,
        on_demand=True,
        logfile=io.StringIO(),
        ignore_workbook_corruption=True,
    )
    percent = {key for key, each in book.format_map.items() if shows_percent(key, each.format_str or "")}
    styles = {
        at for at, style in enumerate(book.xf_list) if style.format_key in percent and not style.is_style
    }
    for sheet in map(book.sheet_by_name, sheet_names if styles else []):
        cells = ((row, column) for row in range(sheet.nrows) for column in range(sheet.ncols))
        marks[sheet.name] = Marks([cell for cell in cells if sheet.cell_xf_index(*cell) in styles])
    return marks


def ods_marks(xml: bytes, most_rows: int, most_columns: int) -> dict[str, Marks]:
    if not any(sign in xml for sign in (b'"percentage"', b":formula=", b"rows-spanned=")):
        return {}
    marks: dict[str, Marks] = {}
    sheet, row = Marks(), 0
    for event, element in ElementTree.iterparse(io.BytesIO(xml), ("start", "end")):
        if event == "start" and element.tag == f"{_TABLE}table":
            sheet, row = marks.setdefault(element.get(f"{_TABLE}name", ""), Marks()), 0
        elif event == "end" and element.tag == f"{_TABLE}table-row":
            end = row + _count(element, "rows-repeated")
            _mark_ods_row(element, range(row, min(end, most_rows)), most_columns, sheet)
            row = end
            element.clear()
    return marks


def _mark_ods_row(element: ElementTree.Element, rows: range, most_columns: int, marks: Marks) -> None:
    column = 0
    for cell in element:
        columns = range(column, min(column + _count(cell, "columns-repeated"), most_columns))
        if cell.get(_VALUE_TYPE) == "percentage":
            marks.shares += [(row, each) for row in rows for each in columns]
        elif cell.get(f"{_TABLE}formula") and not cell.get(_VALUE_TYPE) and not len(cell):
            marks.uncomputed += [(rows.start, each) for each in columns]
        if (span := _count(cell, "rows-spanned")) > 1:
            marks.merged.append(((rows.start, column), (rows.start + span - 1, column)))
        column = columns.stop


def _count(element: ElementTree.Element, what: str) -> int:
    return int(element.get(f"{_TABLE}number-{what}", 1))
