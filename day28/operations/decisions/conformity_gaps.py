"""Notes on the results that a verdict should have had by now. Labs skip tests, so they hold none back."""

from datetime import date

import numpy as np
import pandas as pd

from day28.domain.columns import AGE, TARGET, age_when_known
from day28.domain.standards.limits import Specification
from day28.domain.wording import counted
from day28.operations.decisions.conformity_period import Period
from day28.operations.forecasting.today import GRACE
from day28.storage.results import KEY

_LEAST_FOR_A_HABIT, _LEAST_MISSED, _USUAL_GAPS = 5, 6, 3


def gap_notes(
    period: Period, key: str, wanted: Specification, awaited: pd.DataFrame, today: date
) -> list[str]:
    """`awaited` has the product's tests that lack a result: sample_key, column, age_days and `date`."""
    columns = list(dict.fromkeys(limit.column for limit in wanted.requirements if not limit.elsewhere))
    last_due = pd.Timestamp(today) - GRACE
    return [
        *_overdue(period, awaited[awaited["column"].isin(columns)], last_due),
        *_stopped(period, key, columns, last_due),
    ]


def _overdue(period: Period, awaited: pd.DataFrame, last_due: pd.Timestamp) -> list[str]:
    late = awaited[awaited["date"].dt.normalize() + pd.to_timedelta(awaited[AGE], "D") < last_due]
    # A result that is quarantined, in question or withdrawn has arrived, and is named as such.
    held = set(zip(period.all_held[KEY].fillna(-1), period.all_held["column"], strict=True))
    late = late.loc[[cell not in held for cell in zip(late[KEY], late["column"], strict=True)]]
    return [
        f"Overdue, and not in the verdict: {counted(len(dates), 'test')} of {period.label(str(column))}, "
        f"sampled {' to '.join(dict.fromkeys(f'{day:%Y-%m-%d}' for day in (dates.min(), dates.max())))}."
        for column, dates in late.groupby("column")["date"]
    ]


def _stopped(period: Period, key: str, columns: list[str], last_due: pd.Timestamp) -> list[str]:
    """Gaps are counted in the product's days of sampling, so a kiln stop is none."""
    tests = period.tests_of(key)
    days = tests.dates.astype("datetime64[D]")
    sampled = np.unique(days[~np.isnat(days)])
    stopped: dict[np.datetime64, list[str]] = {}
    for column in columns:
        tested = np.unique(days[tests.within(tests.logged(column))])
        if not len(sampled) or len(tested) < _LEAST_FOR_A_HABIT:
            continue
        age = period.request.age_days if column == TARGET[period.site.kind] else age_when_known(column)
        due = sampled < (last_due - pd.Timedelta(days=age)).to_datetime64()
        usual_gap = np.median(np.diff(sampled.searchsorted(tested)))
        if (due & (sampled > tested[-1])).sum() >= max(_LEAST_MISSED, _USUAL_GAPS * usual_gap):
            stopped.setdefault(tested[-1], []).append(period.label(column))
    return [
        f"Results stopped after the sample of {last}, so later ones are not judged for: {', '.join(names)}."
        for last, names in stopped.items()
    ]
