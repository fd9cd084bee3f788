"""Whether a move was made, and what came of it."""

from collections.abc import Sequence
from dataclasses import dataclass
from datetime import date
from typing import Literal

import numpy as np

from day28.decisions.mill.history import History, strength_column
from day28.decisions.mill.report import Move
from day28.domain.levers import LEVERS

Followed = Literal["not yet known", "followed", "overshot", "partly followed", "not followed"]
_FOLLOWED, _PARTLY = 0.6, 0.3


@dataclass(frozen=True)
class Came:
    """The mean of the days' results since the move, beside what was expected with it and without."""

    age_days: int
    days: int
    measured_mpa: float
    expected_mpa: float
    without_mpa: float


def followed(moves: Sequence[Move], history: History, first: date, last: date) -> tuple[Followed, date]:
    """By how far the logged values went between two days. Also the day from which the move counts."""
    made, too_far = [], []
    for move in moves:
        if move.column not in history.daily:
            return "not yet known", first
        days = history.measured_on(move.column)
        days = days[(days >= (first - history.start).days) & (days <= (last - history.start).days)]
        if not len(days):
            return "not yet known", first
        shares = (history.daily[move.column][days] - move.now) / (move.to - move.now)
        # A move may be made some days late, but one stray value is no move.
        to_end = np.cumsum((shares - 0.5)[::-1])[::-1]
        start = int(to_end[: max(len(days) - 2, 1)].argmax())
        made.append((float(shares[start:].mean()), history.day(days[start])))
        # Logged values scatter, so a small move is not overshot by a small excess.
        size = abs(move.to - move.now)
        if (made[-1][0] - 1) * size > max(size, LEVERS[move.column].largest_move / 2):
            too_far.append(made[-1][1])
    if too_far:
        return "overshot", max(too_far)
    if min(made)[0] >= _FOLLOWED:
        return "followed", max(day for _, day in made)
    return ("partly followed", max(made)[1]) if max(made)[0] >= _PARTLY else ("not followed", first)


def came_of_it(
    history: History, first: date, last: date, expected: dict[int, tuple[float, float]]
) -> list[Came]:
    """`expected` takes each age to its mean strength with the move and without."""
    results = {age: history.between(strength_column(age), first, last) for age in expected}
    return [
        Came(age, len(each), float(each.mean()), *expected[age]) for age, each in results.items() if len(each)
    ]
