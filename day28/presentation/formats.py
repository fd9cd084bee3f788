"""How numbers, dates and stages are put to people, alike in the terminal and on pages."""

from datetime import date, datetime
from typing import Any

NOTHING = "–"


def _absent(value: Any) -> bool:
    # NaN and NaT differ from themselves; asking pandas would cost its import.
    return value is None or bool(value != value)


def number(value: Any, decimals: int = 1) -> str:
    return NOTHING if _absent(value) else f"{value:.{decimals}f}"


def signed(value: Any, decimals: int = 1) -> str:
    return NOTHING if _absent(value) else f"{value:+z.{decimals}f}"


def percent(share: Any) -> str:
    return NOTHING if _absent(share) else f"{share:.0%}"


def chance(probability: Any) -> str:
    """A forecast is never certain, so neither end is rounded to 0 or 100%."""
    if _absent(probability):
        return NOTHING
    return "<1%" if probability < 0.01 else ">99%" if probability > 0.99 else f"{probability:.0%}"


def shown(value: Any) -> str:
    """Any cell of a sample."""
    if _absent(value):
        return NOTHING
    if isinstance(value, datetime):
        return f"{value:%Y-%m-%d %H:%M}".removesuffix(" 00:00")
    return f"{value:g}" if isinstance(value, float) else str(value)


def long_date(day: date) -> str:
    return f"{day.day} {day:%B %Y}"


def stage(days: float) -> str:
    return f"day {days:g}"


def counted(count: int, singular: str, plural: str = "") -> str:
    return f"{count} {singular if count == 1 else plural or singular + 's'}"
