"""Finds the tables in a sheet: their headers, of one row or several, and the rows that hold samples."""

import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from datetime import date
from itertools import chain, islice
from typing import Any, Literal

import numpy as np
import pandas as pd

from day28.domain.columns import Kind
from day28.domain.errors import InputError
from day28.validation.dates import is_written_date
from day28.validation.formats import Sheet
from day28.validation.headers import meaning_of, strength_age
from day28.validation.names import says_nothing
from day28.validation.texts import as_text
from day28.validation.vocabulary import is_summary, unit_named

_ROWS_SEARCHED = 60
_DEEPEST_HEADER = 4
# Ages, sieves and the numbers of replicates can stand alone in a header.
_HEADER_NUMBERS = {
    str(number) for number in (*range(1, 8), 14, 21, 28, 32, 45, 56, 63, 75, 80, 90, 91, 180, 365)
}
_FIGURE = re.compile(r"[<>≤≥]?\s*[-+]?\d[\d\s.,:/T-]*")
_LIMIT = re.compile(r"[≤≥<>].*|[\d.,]+\s*[-–~～]\s*[\d.,]+|(min|max)\b.*|.*\b(min|max)\.?", re.IGNORECASE)
_DATE = re.compile(r"\d+([-/.])\d+\1\d+")
_LABEL = re.compile(r"\D+$|.*(\s|[\u4e00-\u9fff])")


@dataclass(frozen=True)
class Block:
    """A header and the rows under it. `rows` has their numbers in the sheet."""

    sheet: Sheet
    headers: list[tuple[str, ...]]
    cells: np.ndarray
    rows: np.ndarray
    # The first cell of each row that was left out as a mean, a total or a limit.
    summaries: list[str]
    # The texts above the header.
    title: tuple[str, ...] = ()


@dataclass(frozen=True)
class Header:
    """`score` counts the columns understood. `end` is the first row below the header."""

    score: float
    parts: list[tuple[str, ...]]
    end: int
    title: tuple[str, ...] = ()


def find_header(cells: np.ndarray, kind: Kind, mapping: Mapping[str, str]) -> Header:
    """The run of rows above the first data that explains most columns."""
    filled = np.flatnonzero((cells[: 20 * _ROWS_SEARCHED] != "").any(axis=1))[:_ROWS_SEARCHED]
    widest = (cells[filled] != "").sum(axis=1).max(initial=0)
    texts = ([" ".join(as_text(cell).split()) for cell in cells[position]] for position in filled)
    rows = list(islice(texts, 1))
    best, start = Header(-1, [], 0), 0
    for last, row in enumerate(rows):
        rows.extend(islice(texts, 1))  # most sheets need only their first few rows
        follows_table = best.score >= 2 or (0 < start == last and not any(map(is_written_date, row)))
        if _holds_figures(row) or (follows_table and _is_data(row, rows[last - 1])):
            if best.score >= 2 and 2 * sum(map(bool, row)) >= widest:
                break
            start = last + 1
            continue
        if last > start and _holds_units(row):
            continue
        end = last + 1 + (last + 1 < len(rows) and _holds_units(rows[last + 1]))
        for first in range(last, max(start, last - _DEEPEST_HEADER + 1) - 1, -1):
            if first < last and _is_title(rows[first], row):
                break
            parts = _stack(rows[first : last + 1], rows[last + 1 : end])
            # With nothing understood, the widest row is the header that the user is asked about.
            score = _score(parts, kind, mapping) or sum(map(bool, row)) / 1e4
            if score > best.score:
                best = Header(
                    score, parts, int(filled[end - 1]) + 1, tuple(filter(None, chain(*rows[:first])))
                )
    return best


def _holds_figures(row: list[str]) -> bool:
    texts = [text for text in row if text]
    return sum(text not in _HEADER_NUMBERS and bool(_FIGURE.fullmatch(text)) for text in texts) > 0.3 * len(
        texts
    )


def _is_data(row: list[str], above: list[str]) -> bool:
    """Under a header, a row with a date, or whose numbers such as 28 or 45 each have their own heading."""
    headings = [heading for heading, text in zip(above, row, strict=True) if _FIGURE.fullmatch(text)]
    has_own = (
        len(headings) > 1 and all(headings) and (len(set(headings)) == len(headings) or _holds_figures(above))
    )
    return (has_own and len(headings) > 0.3 * sum(map(bool, row))) or (
        any(map(is_written_date, row)) and len(set(row)) > 3
    )


def _holds_units(row: list[str]) -> bool:
    texts = [text for text in row if any(map(str.isalnum, text)) or "%" in text]
    return not _holds_figures(row) and 2 * sum(bool(unit_named(text)) for text in texts) >= max(len(texts), 1)


def _is_title(row: list[str], header: list[str]) -> bool:
    filled = [position for position, text in enumerate(row) if text]
    return len(filled) <= 1 and not any(header[: filled[0] if filled else 0])


def _stack(rows: list[list[str]], unit_rows: list[list[str]]) -> list[tuple[str, ...]]:
    """Each column's header, top down. A merged heading reaches right over the headings below it."""
    columns: list[list[str]] = []
    for texts in zip(*rows, strict=True):
        parts = ["" if text.endswith(":") and len(rows) > 1 else text for text in texts]
        top = next((depth for depth, text in enumerate(parts) if text), 0)
        if top and columns and len({*columns[-1][top - 1 :]} - {""}) > 1:
            parts[:top] = columns[-1][:top]
        columns.append(parts)
    for row in unit_rows:
        columns = [[*parts, text if any(parts) else ""] for parts, text in zip(columns, row, strict=True)]
    return [tuple(dict.fromkeys(text for text in parts if text.strip("-–—/"))) for parts in columns]


def _score(headers: Sequence[tuple[str, ...]], kind: Kind, mapping: Mapping[str, str]) -> float:
    meanings = []
    for parts in filter(None, headers):
        try:
            meanings.append(meaning_of(parts, kind, mapping))
        except InputError:  # mapped to a column of the other kind of site
            continue
    found = [meaning for meaning in meanings if meaning]
    details = sum(bool(meaning.unit) + bool(strength_age(meaning.column)) for meaning in found)
    return 0.7 * len({meaning.column for meaning in found}) + 0.3 * len(found) + 0.01 * details


def blocks(sheet: Sheet, header: Header, kind: Kind, mapping: Mapping[str, str]) -> Iterator[Block]:
    """The table under `header`, then those under its repetitions, whose columns may have moved."""
    names = list({text for parts in header.parts for text in parts} - _HEADER_NUMBERS)
    order: Literal["C", "F"] = "C" if sheet.cells.flags.c_contiguous else "F"  # whichever needs no copy
    hits = pd.Series(sheet.cells.ravel(order), dtype=object).isin(names).to_numpy()
    hits = hits.reshape(sheet.cells.shape, order=order)
    repeats = np.flatnonzero(hits.sum(axis=1) >= max(2, sum(map(bool, header.parts)) / 4))
    start = header.end
    for repeat in repeats.tolist():
        if repeat >= start and (following := find_header(sheet.cells[repeat:], kind, mapping)).score >= 2:
            yield _block(sheet, header, start, repeat)
            title = _title_above(sheet.cells[start:repeat])
            title = header.title if all(map(says_nothing, title)) else title
            header, start = replace(following, title=title), repeat + following.end
    yield _block(sheet, header, start, len(sheet.cells))


def _title_above(cells: np.ndarray) -> tuple[str, ...]:
    """The last filled row above a repeated header, if it holds only a few words."""
    rows = ([as_text(cell) for cell in row if cell != ""] for row in cells[:-4:-1])
    texts = next(filter(None, rows), [])
    return tuple(texts) if len(texts) <= 2 and not _holds_figures(texts) else ()


def _block(sheet: Sheet, header: Header, start: int, stop: int) -> Block:
    cells = sheet.cells[start:stop]
    filled = cells != ""
    codes, labels = pd.factorize(cells[np.arange(len(cells)), filled.argmax(axis=1)])
    summary = np.array([_labels_summary(label) for label in labels], dtype=bool)[codes]
    for position, row in enumerate(cells[:3]):
        limits = sum(isinstance(cell, str) and bool(_LIMIT.fullmatch(cell.strip())) for cell in row)
        dated = any(isinstance(cell, date) or _DATE.match(str(cell)) for cell in row)
        summary[position] |= 2 * limits > filled[position].sum() and not dated
    left_out = [as_text(label) for label in labels[codes[summary]]]
    kept = filled.any(axis=1) & ~summary
    rows = np.arange(start, stop) + sheet.first_row
    return Block(
        sheet, header.parts, cells if kept.all() else cells[kept], rows[kept], left_out, header.title
    )


def _labels_summary(cell: Any) -> bool:
    return isinstance(cell, str) and not cell[:4].isdigit() and bool(_LABEL.match(cell)) and is_summary(cell)
