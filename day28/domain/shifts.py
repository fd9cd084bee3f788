"""A plant's shifts, each known by the time of day at which it starts."""

import re
from collections.abc import Sequence
from typing import TYPE_CHECKING, Annotated, Any

from pydantic import BeforeValidator

from day28.domain.errors import InputError

if TYPE_CHECKING:
    import pandas as pd

USUAL_SHIFTS = ("06:00", "14:00", "22:00")
_TIME = re.compile(r"([01]?\d|2[0-3])(?::([0-5]\d))?")


def _starts(given: Any) -> tuple[str, ...]:
    texts = given.replace(",", " ").split() if isinstance(given, str) else given or USUAL_SHIFTS
    found = [_TIME.fullmatch(str(text)) for text in texts] if isinstance(texts, list | tuple) else []
    if not found or not all(found):
        raise InputError("mill_samples.not_shifts")
    return tuple(sorted({f"{int(each[1]):02}:{each[2] or '00'}" for each in found if each}))


Shifts = Annotated[tuple[str, ...], BeforeValidator(_starts)]


def shift_starts(times: "pd.Series", shifts: Sequence[str]) -> "pd.Series":
    """When the shift began that each time falls in.

    >>> import pandas as pd
    >>> times = pd.Series(pd.to_datetime(["2026-03-02 05:59", "2026-03-02 06:00"]))
    >>> shift_starts(times, USUAL_SHIFTS).astype(str).tolist()
    ['2026-03-01 22:00:00', '2026-03-02 06:00:00']
    """
    import pandas as pd

    starts, days = pd.to_timedelta([f"{start}:00" for start in shifts]), times.dt.normalize()
    starts = starts.insert(0, starts[-1] - pd.Timedelta(days=1))
    return days + starts[starts.searchsorted(times - days, side="right") - 1]
