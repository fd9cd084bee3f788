"""A cement plant's workbook, and short ways to look at what a load left."""

import random
from datetime import timedelta

from day28.domain.messages import Message
from day28.operations.data.questions import answer, open_questions
from day28.storage.sites import get_site
from tests.labs import NOW

HEADER = [
    "sample_id",
    "sampled_at",
    "mill",
    "so3_pct",
    "blaine_m2_kg",
    "compressive_2d_mpa",
    "compressive_28d_mpa",
]
ID, DAY, MILL, SO3, BLAINE, EARLY, LATE = range(7)


def book(first=59, last=0, seed=0, prefix="A"):
    """A sample a day from `first` to `last` days ago, with the results that are due."""
    rows = [list(HEADER)]
    for ago in range(first, last - 1, -1):
        luck, day = random.Random(f"{seed} {ago}"), (NOW - timedelta(ago)).date().isoformat()
        early, late = (
            round(luck.gauss(mean, 1.5), 1) if ago >= age else "" for age, mean in ((2, 28), (28, 52))
        )
        chemistry = [round(luck.gauss(2.9, 0.1), 2), round(luck.gauss(380, 8))]
        rows.append([f"{prefix}{1000 - ago}", day, f"M{1 + ago % 2}", *chemistry, early, late])
    return rows


def edited(rows, **cells):
    """`r5=(LATE, 50)` sets one cell of row 5."""
    rows = [list(row) for row in rows]
    for name, (column, value) in cells.items():
        rows[int(name[1:])][column] = value
    return rows


def without(rows, *columns):
    return [[cell for at, cell in enumerate(row) if at not in columns] for row in rows]


def emptied(rows, *columns):
    return [rows[0], *(["" if at in columns else cell for at, cell in enumerate(row)] for row in rows[1:])]


def asked(workspace):
    return open_questions(workspace, get_site(workspace, "lab"))


def settle(workspace, choice):
    (question,) = asked(workspace)
    return answer(workspace, get_site(workspace, "lab"), question.id, choice, NOW)


def texts_in(value):
    """The ids, days and other texts that a message names, however deep."""
    if isinstance(value, Message):
        return texts_in(tuple(value.params.values()))
    return set().union(*map(texts_in, value)) if isinstance(value, tuple) else {value}
