"""EN 206's initial and continuous production, and its assessment periods. Times are in days."""

from itertools import groupby

import numpy as np

from day28.domain.standards.concrete_rules import EN_206_RECORD, ContinuousMean, InitialMean

_YEAR, _HALF_YEAR = 365, 183


def is_continuous(days: np.ndarray) -> np.ndarray:
    """Whether each result follows 35 within 12 months, with no pause of 6 months since."""
    continuous, began, reached = np.zeros(len(days), dtype=bool), 0, False
    times = days.tolist()
    for position, day in enumerate(times):
        if position and day - times[position - 1] >= _HALF_YEAR:
            began, reached = position, False
        continuous[position] = reached
        first = position + 1 - EN_206_RECORD
        reached = reached or (first >= began and day - times[first] <= _YEAR)
    return continuous


def stretches(days: np.ndarray, first: int) -> list[tuple[bool, range]]:
    """The runs of continuous (True) and of initial production among the results from `first` on.

    The first results of continuous production stay under the initial rule until there are enough for a mean.
    A run that the period's start cuts short takes earlier results, if other runs follow it.
    """
    continuous = is_continuous(days)
    pauses = np.cumsum(np.r_[0, np.diff(days) >= _HALF_YEAR])
    runs: list[tuple[bool, range]] = []
    for (steady, _), members in groupby(zip(continuous.tolist(), pauses.tolist(), strict=False)):
        start = runs[-1][1].stop if runs else 0
        run = range(start, start + len(list(members)))
        if steady and len(run) < ContinuousMean.needs:
            steady, run = False, range(runs.pop()[1].start, run.stop)
        runs.append((steady, run))
    runs = [(steady, run) for steady, run in runs if run.stop > first]
    if not runs:
        return [(bool(continuous[-1:].any()), range(0))]
    steady, run = runs[0]
    if len(runs) > 1:
        first = min(first, run.stop - (ContinuousMean if steady else InitialMean).needs)
    return [(steady, range(max(run.start, first), run.stop)), *runs[1:]]


def assessment_periods(days: np.ndarray, run: range) -> list[range]:
    """15 to 35 results each, within 6 months where that many allow. The last may overlap the one before."""
    periods, start, least = [], run.start, ContinuousMean.needs
    while start < run.stop:
        in_time = int(np.searchsorted(days, days[start] + _HALF_YEAR))
        stop = min(max(min(start + EN_206_RECORD, in_time), start + least), run.stop)
        periods.append(range(max(min(start, stop - least), run.start), stop))
        start = stop
    return periods
