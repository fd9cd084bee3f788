"""A column with the time of day, which completes the date beside it."""

import re
from datetime import datetime, time, timedelta
from typing import Any

import numpy as np
import pandas as pd

from day28.domain.messages import Message
from day28.validation import dates
from day28.validation.drafts import Draft, Field
from day28.validation.headers import MAPPED, WEAK, Meaning
from day28.validation.kinds import KINDS
from day28.validation.vocabulary import TESTED, TIME_OF_DAY, says

_CLOCK = re.compile(
    r"(\d{1,2})\s*(?:[:h时点]\s*(\d\d)?|[.,](\d\d)|(?=[ap]))(?::(\d\d)(?:[.,]\d+)?)?\s*(?:([ap])\.?\s?m\.?|uhr|h|分)?",
    re.IGNORECASE,
)
_DAY = 86400


def is_time_of_day(each: Field) -> bool:
    return bool(each.meaning and each.meaning.column == TIME_OF_DAY)


def find_time_of_day(draft: Draft) -> None:
    """The first column that is called a time, and holds times, beside a date. "Time" can be an age too."""
    date = draft.date_column
    for each in draft.fields:
        if each.rank == MAPPED or not says(each.header, TIME_OF_DAY):
            continue
        dated = any(
            other is not each and other.meaning and other.meaning.column in (date, TESTED)
            for other in draft.fields
        )
        cells = each.sample()
        # Where a column may hold the age, 0.5 or 1.25 is more likely that.
        clocks = [_seconds(cell, decimals=not KINDS[draft.kind].age_column) is not None for cell in cells]
        if dated and 2 * sum(clocks) > len(cells) and not any(map(is_time_of_day, draft.fields)):
            each.meaning = Meaning(TIME_OF_DAY)
        elif not dated and dates.are_dates(cells):
            each.meaning = Meaning(date, rank=WEAK)


def add_time_of_day(draft: Draft) -> None:
    """Dates that have a time of their own keep it."""
    date = draft.date
    for each in filter(is_time_of_day, draft.fields):
        each.name, each.use = "", "identity" if date else "ignored"
        if date:
            codes, distinct = pd.factorize(each.cells)
            seconds = np.array([_seconds(cell) or 0 for cell in distinct], dtype="timedelta64[s]")[codes]
            at_midnight = date.values == date.values.astype("datetime64[D]")
            date.values = np.where(at_midnight, date.values + seconds, date.values)
            each.notes.append(Message("headers.time_of_day", header=date.header))


def _seconds(cell: Any, decimals: bool = True) -> int | None:
    """Since midnight. With `decimals`, 8.30 and a spreadsheet's 0.354 are half past eight."""
    if isinstance(cell, time | datetime):
        cell = timedelta(hours=cell.hour, minutes=cell.minute, seconds=cell.second + cell.microsecond / 1e6)
    elif isinstance(cell, float) and decimals:
        cell = timedelta(days=cell) if 0 <= cell < 1 else f"{cell:.2f}".removesuffix(".00")
    if isinstance(cell, timedelta):
        return min(round(cell.total_seconds()), _DAY - 1) if 0 <= cell.total_seconds() <= _DAY else None
    if not isinstance(cell, str):
        return None
    text = cell.strip().replace("：", ":")
    if decimals and re.fullmatch(r"\d{1,2}|[0-2]?\d[0-5]\d", text):
        text = f"{text}:00" if len(text) < 3 else f"{text[:-2]}:{text[-2:]}"
    if not (match := _CLOCK.fullmatch(text)) or not (decimals or match[2] or match[5]):
        return None
    hour, minute = int(match[1]), int(match[2] or match[3] or 0)
    hour = hour % 12 + 12 * (match[5].lower() == "p") if match[5] else hour
    seconds = hour * 3600 + minute * 60 + int(match[4] or 0)
    return min(seconds, _DAY - 1) if seconds <= _DAY and minute < 60 else None
