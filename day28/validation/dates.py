"""Cells that hold dates. Whether the day or the month comes first is decided for the column."""

import re
from dataclasses import dataclass
from datetime import date, datetime, timedelta
from numbers import Real
from typing import Any
from zoneinfo import ZoneInfo

import numpy as np
import pandas as pd

from day28.domain.errors import InputError
from day28.domain.messages import Message
from day28.validation.doubts import UnsettledError
from day28.validation.texts import as_text
from day28.validation.vocabulary import is_missing, months, tokens

ORDERS = ("dmy", "mdy", "ymd")
_EXCEL_EPOCH = datetime(1899, 12, 30)
_SERIALS = (20_000, 80_000)  # 1954 to 2119
_YEARS = (1700, 2200)  # what pandas can hold
_ISO = re.compile(r"\d{4}-\d\d-\d\d([T ]\d\d:\d\d.*)?")
_PLAIN = re.compile(r"\d{4}-\d\d-\d\d(?:[T ]\d\d:\d\d(?::[0-5]\d)?)?", re.ASCII)
_WRITTEN = re.compile(r"\d{1,4}([-/.])(\d\d?|[^\W\d]{3})\1\d{1,4}(?![\d.-])|\d+年\d+月")
_CLOCK = re.compile(
    r"(?<![\d:])T?(\d{1,2}):(\d\d)(?::(\d\d)(?:[.,]\d+)?)?\s*(?:([ap])\.?\s?m\b\.?)?\s*(Z|UTC|GMT|[+-]\d\d:?\d\d)?",
    re.IGNORECASE,
)

Readings = tuple[datetime | None, datetime | None, datetime | None]


@dataclass(frozen=True)
class Dates:
    """`order` is set where the column's own cells showed it, or it was needed."""

    values: np.ndarray
    written: np.ndarray | None
    order: str | None


def scan(cells: np.ndarray, zone: str) -> tuple[np.ndarray, np.ndarray, pd.DataFrame]:
    """The codes of the cells, the distinct cells, and what each is under each order."""
    codes, distinct = pd.factorize(cells)
    readings = np.repeat(_plain(distinct)[:, None], len(ORDERS), axis=1)
    others = np.isnat(readings[:, 0])
    rows = [read_cell(cell, zone) for cell in distinct[others]]
    readings[others] = pd.DataFrame(rows, columns=list(ORDERS), dtype="datetime64[ns]")
    return codes, distinct, pd.DataFrame(readings, columns=list(ORDERS))


def _plain(cells: np.ndarray) -> np.ndarray:
    """A spreadsheet's own dates and ISO texts, read in bulk. NaT for all that needs more care."""
    plain = [
        type(cell) is date
        or (type(cell) is datetime and not cell.microsecond and not cell.tzinfo)
        or (type(cell) is str and _PLAIN.fullmatch(cell) is not None)
        for cell in cells
    ]
    read = np.full(len(cells), np.datetime64("NaT"), "datetime64[ns]")
    if any(plain):
        found = pd.to_datetime(cells[plain], format="ISO8601", errors="coerce", cache=False)
        read[plain] = found.where((found.year >= _YEARS[0]) & (found.year <= _YEARS[1]))
    return read


def read_dates(cells: np.ndarray, header: str, zone: str, hint: str | None) -> Dates:
    """`hint` is the order to take where the cells allow several."""
    codes, distinct, readings = scan(cells, zone)
    orders = possible_orders(readings)
    order = hint if hint in orders else orders[0]
    stamps = readings[orders].to_numpy().view("int64")
    differing = stamps.min(axis=1) != stamps.max(axis=1)
    if hint not in orders and differing.any():
        example = as_text(distinct[differing.argmax()])
        raise UnsettledError(
            Message("doubts.date_order", header=header, example=example),
            Message(
                "doubts.choose_dates", orders=[Message("doubts.dates_flag", order=each) for each in orders]
            ),
            "dates",
            tuple(orders),
        )
    _require_unswapped(distinct, readings[order], header)
    values = readings[order].to_numpy()
    written = np.full(len(distinct), None, dtype=object)
    for position in np.flatnonzero(np.isnat(values)):
        text = as_text(distinct[position])
        written[position] = None if is_missing(text) or text == "0" else text
    needed = not readings["dmy"].equals(readings["mdy"])
    return Dates(values[codes], written[codes] if any(written) else None, order if needed else None)


def are_dates(cells: np.ndarray) -> bool:
    """Whether most of these cells are written as dates. A plain number is not, though it could be one."""
    written = [
        cell
        for cell in cells[:20]
        if is_written_date(as_text(cell)) or months().keys() & set(tokens(as_text(cell)))
    ]
    return 2 * sum(any(read_cell(cell, "UTC")) for cell in written) > len(cells[:20])


def is_written_date(text: str) -> bool:
    return bool(_WRITTEN.match(text))


def possible_orders(readings: pd.DataFrame) -> list[str]:
    """The orders that read most cells. Two that each read many which the other cannot both remain."""
    stamps = readings.to_numpy().view("int64")
    if (stamps == stamps[:, :1]).all():
        return list(ORDERS)
    read = readings.notna()
    best = read[read.sum().idxmax()]
    orders = [each for each in ORDERS if (best & ~read[each]).sum() <= 4 * (read[each] & ~best).sum()]
    # With two-digit years, the wrong one of 18-01-25 and 25-01-18 scatters a month over decades.
    spans = (readings.max() - readings.min())[orders]
    if spans.notna().all() and "ymd" in orders:
        orders = [each for each in orders if spans[each] <= 3 * spans.min() + pd.Timedelta(days=366)]
    return orders


def _require_unswapped(distinct: np.ndarray, read: pd.Series, header: str) -> None:
    """A spreadsheet set to the other order makes 4 March of 03/04, and leaves 25/04 as text."""
    is_text = np.array([isinstance(cell, str) for cell in distinct], dtype=bool)
    typed, converted = read[is_text].dropna(), read[~is_text].dropna()
    if typed.empty or converted.empty or typed.dt.day.min() <= 12 or converted.dt.day.max() > 12:
        return
    swapped = converted.map(lambda moment: moment.replace(month=moment.day, day=moment.month))
    months_then, months_now = (
        pd.concat([typed, each]).dt.to_period("M").nunique() for each in (swapped, converted)
    )
    if months_then < months_now:
        raise InputError("reading.swapped_dates", header=header, example=distinct[typed.index[0]])


def read_cell(cell: Any, zone: str) -> Readings:
    """The cell as day-month-year, as month-day-year and as year-month-day, naive in the `zone`."""
    try:
        if isinstance(cell, Real):
            cell = as_text(cell)
        if isinstance(cell, str):
            text = cell.strip().lstrip("'")[:80]
            if not (_ISO.fullmatch(text) and (cell := _iso(text))):
                return _spelled(text, zone)
        if isinstance(cell, date):
            moment = cell if isinstance(cell, datetime) else datetime(cell.year, cell.month, cell.day)
            return (_local(moment, zone),) * 3
    except (ValueError, OverflowError):
        pass
    return None, None, None


def _iso(text: str) -> datetime | None:
    try:
        return datetime.fromisoformat(text)
    except ValueError:
        return None


def _local(moment: datetime, zone: str) -> datetime | None:
    if not _YEARS[0] <= moment.year <= _YEARS[1]:
        return None
    if moment.tzinfo:
        moment = moment.astimezone(ZoneInfo(zone)).replace(tzinfo=None)
    # Spreadsheets keep times as fractions of a day, so 08:00 can come back as 07:59:59.999.
    return (moment + timedelta(seconds=0.5)).replace(microsecond=0) if moment.microsecond else moment


def _spelled(text: str, zone: str) -> Readings:
    if re.fullmatch(r"\d{5}([.,]\d+)?", text):
        days = float(text.replace(",", "."))
        serial = _SERIALS[0] < days < _SERIALS[1]
        return (_local(_EXCEL_EPOCH + timedelta(days), zone) if serial else None,) * 3
    time_of_day = "00:00"
    if clock := _CLOCK.search(text):
        hour = int(clock[1]) % 12 + 12 * (clock[4].lower() == "p") if clock[4] else int(clock[1])
        offset = "Z" if (clock[5] or "").isalpha() else clock[5] or ""
        time_of_day = f"{hour:02}:{clock[2]}:{clock[3] or '00'}{offset}"
        text = text.replace(clock[0], " ")
    if re.fullmatch(r"\s*(19|20)\d{6}\s*", text):
        text = re.sub(r"(\d{4})(\d\d)", r"\1-\2-", text, count=1)
    words = tokens(re.sub(r"[.,]", " ", text))
    numbers = [word for word in words if word.isdecimal()]
    named = [months()[word] for word in words if word in months()]

    if len(numbers) == 2 and named:
        day, year = numbers[::-1] if len(numbers[0]) == 4 else numbers
        fields = [(year, str(named[-1]), day)] * 3
    elif len(numbers) != 3:
        return None, None, None
    elif len(numbers[0]) == 4 or "年" in words:
        fields = [(numbers[0], numbers[1], numbers[2])] * 3
    else:
        first, second, third = numbers
        fields = [(third, second, first), (third, first, second), (first, second, third)]
    dmy, mdy, ymd = (_moment(*each, time_of_day, zone) for each in fields)
    return dmy, mdy, ymd


def _moment(year: str, month: str, day: str, time_of_day: str, zone: str) -> datetime | None:
    if len(year) not in (2, 4):
        return None
    full_year = int(year) + (0 if len(year) == 4 else 2000 if int(year) < 69 else 1900)
    moment = _iso(f"{full_year:04}-{int(month):02}-{int(day):02}T{time_of_day}")
    return moment and _local(moment, zone)
