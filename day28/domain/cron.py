"""Cron expressions, read by the very parser that Prefect schedules with."""

from datetime import datetime
from functools import cache
from importlib.util import find_spec, module_from_spec, spec_from_file_location
from pathlib import Path
from typing import Any


def is_runnable(expression: str) -> bool:
    """Whether Prefect takes the five fields, and they ever fall due.

    >>> is_runnable("0 6 * * L5"), is_runnable("0 6 * * 5L")
    (True, False)
    """
    fields = expression.split()
    # The parser knows R and H, for a random time, and Prefect refuses them.
    if len(fields) != 5 or any(field.casefold().startswith(("r", "h")) for field in fields):
        return False
    try:
        next_time(expression, datetime(2000, 1, 1))
    except (ValueError, KeyError):
        return False
    return True


def next_time(expression: str, after: datetime) -> datetime:
    """The first time after another, on the clocks of its zone."""
    due: datetime = _parser()(expression, after.replace(tzinfo=None)).get_next(datetime)
    return due.replace(tzinfo=after.tzinfo)


@cache
def _parser() -> Any:
    """Loaded from its file: importing Prefect takes a second, and fixes its settings for the process."""
    prefect = find_spec("prefect")
    assert prefect and prefect.origin
    file = Path(prefect.origin).parent / "_vendor" / "croniter" / "croniter.py"
    spec = spec_from_file_location("croniter", file)
    assert spec and spec.loader
    module = module_from_spec(spec)
    spec.loader.exec_module(module)
    return module.croniter
