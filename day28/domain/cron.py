"""Cron expressions, read by croniter, of which Prefect schedules with a copy."""

import re
from datetime import datetime

# What croniter knows and Prefect refuses: a random time, a hashed one, and the nearest weekday.
_NOT_IN_PREFECT = re.compile(r"\b[rh]|\dw|w\d", re.IGNORECASE)


def is_runnable(expression: str) -> bool:
    """Whether Prefect takes the five fields, and they ever fall due.

    >>> is_runnable("0 6 * * L5"), is_runnable("0 6 * * 5L")
    (True, False)
    """
    if len(expression.split()) != 5 or _NOT_IN_PREFECT.search(expression):
        return False
    try:
        next_time(expression, datetime(2000, 1, 1))
    except (ValueError, KeyError):
        return False
    return True


def next_time(expression: str, after: datetime) -> datetime:
    """The first time after another, on the clocks of its zone."""
    from croniter import croniter

    due: datetime = croniter(expression, after.replace(tzinfo=None)).get_next(datetime)
    return due.replace(tzinfo=after.tzinfo)
