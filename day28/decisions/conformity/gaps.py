"""Notes on the results that a verdict should have had by now. Labs skip tests, so they hold none back."""

import numpy as np
import pandas as pd

from day28.decisions.conformity.period import KEY, Period
from day28.domain.columns import AGE, age_when_known
from day28.domain.messages import Message, Text
from day28.domain.standards.limits import Specification

_LEAST_FOR_A_HABIT, _LEAST_MISSED, _USUAL_GAPS = 5, 6, 3


def gap_notes(
    period: Period, key: str, wanted: Specification, awaited: pd.DataFrame, last_due: pd.Timestamp
) -> list[Message]:
    """`awaited` has the product's tests that lack a result: sample_key, column, age_days and `date`."""
    columns = list(dict.fromkeys(limit.column for limit in wanted.requirements if not limit.elsewhere))
    return [
        *_overdue(period, awaited[awaited["column"].isin(columns)], last_due),
        *_stopped(period, key, columns, last_due),
    ]


def _overdue(period: Period, awaited: pd.DataFrame, last_due: pd.Timestamp) -> list[Message]:
    late = awaited[awaited["date"].dt.normalize() + pd.to_timedelta(awaited[AGE], "D") < last_due]
    # A result that is quarantined, in question or withdrawn has arrived, and is named as such.
    held = set(zip(period.all_held[KEY].fillna(-1), period.all_held["column"], strict=True))
    late = late.loc[[cell not in held for cell in zip(late[KEY], late["column"], strict=True)]]
    return [
        Message(
            "conformity.overdue",
            tests=len(dates),
            property=period.label(str(column)),
            days=dates.dt.normalize().nunique(),
            first=dates.min().date(),
            last=dates.max().date(),
        )
        for column, dates in late.groupby("column")["date"]
    ]


def _stopped(period: Period, key: str, columns: list[str], last_due: pd.Timestamp) -> list[Message]:
    """Gaps are counted in the product's days of sampling, so a kiln stop is none."""
    tests = period.tests_of(key)
    days = tests.dates.astype("datetime64[D]")
    sampled = np.unique(days[~np.isnat(days)])
    stopped: dict[np.datetime64, list[Text]] = {}
    for column in columns:
        tested = np.unique(days[tests.within(tests.logged(column))])
        if not len(sampled) or len(tested) < _LEAST_FOR_A_HABIT:
            continue
        age = period.request.age_days if column == period.site.target.column else age_when_known(column)
        due = sampled < (last_due - pd.Timedelta(days=age)).to_datetime64()
        usual_gap = np.median(np.diff(sampled.searchsorted(tested)))
        if (due & (sampled > tested[-1])).sum() >= max(_LEAST_MISSED, _USUAL_GAPS * usual_gap):
            stopped.setdefault(tested[-1], []).append(period.label(column))
    return [Message("conformity.stopped", last=last, properties=names) for last, names in stopped.items()]
