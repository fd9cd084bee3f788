"""Notes beside a verdict on results that are overdue or have stopped, and results written as bounds."""

from datetime import date, timedelta

import numpy as np
import pandas as pd
import pytest

from day28.domain.messages import Message, Quantity, mpa
from day28.domain.standards.request import ConformityRequest
from day28.domain.standards.requirement import property_name
from day28.operations.decisions.conformity import site_conformity
from day28.storage.sites import get_site
from tests.conformity.results import about, sound, verdict
from tests.labs import load

NAME, TARGET = "CEM I 42.5 N", "compressive_28d_mpa"
DAYS = pd.date_range("2026-01-01", periods=90)


def daily(name=NAME):
    return (
        sound(name, len(DAYS)).round(2).assign(sampled_at=DAYS, sample_id=[f"S{n}" for n in range(len(DAYS))])
    )


def judged(workspace, table, days_later=60, **asked):
    load(workspace, table.to_csv(index=False))
    today = DAYS[-1].date() + timedelta(days=days_later)
    return site_conformity(workspace, get_site(workspace, "lab"), ConformityRequest.checked(**asked), today)


def test_overdue_tests_are_counted_and_pending_or_quarantined_ones_are_not(workspace):
    table = daily()
    table.loc[50:, TARGET] = np.nan
    table.loc[3, TARGET] = 999
    (product,) = judged(workspace, table, days_later=0).products
    strength = property_name(TARGET, "cement")
    assert product.notes == [
        Message(
            "conformity.overdue",
            tests=10,
            property=strength,
            days=10,
            first=date(2026, 2, 20),
            last=date(2026, 3, 1),
        ),
        Message("conformity.stopped", last=date(2026, 2, 19), properties=[strength]),
    ]


def test_a_property_that_stopped_is_named_and_the_verdict_stands(workspace):
    table = daily()
    table.loc[30:, ["so3_pct", "cl_pct"]] = np.nan
    (product,) = judged(workspace, table).products
    assert (product.status, about(product.notes)) == (
        "conforms",
        [("conformity.stopped", "so3_pct", "cl_pct")],
    )
    assert product.notes[0].params["last"] == date(2026, 1, 30)
    assert judged(workspace, table, month="2026-01").products[0].notes == []


@pytest.mark.parametrize(("last", "noted"), [(77, False), (42, True)])
def test_a_weekly_test_has_stopped_once_three_are_missed(workspace, last, noted):
    table = daily()
    table.loc[(table.index % 7 > 0) | (table.index > last), "cl_pct"] = np.nan
    assert bool(judged(workspace, table).products[0].notes) == noted


def test_a_concrete_test_that_is_overdue_is_counted_once(workspace):
    tests = {"sample_id": ["a", "b", "b", "c"], "cast_at": DAYS[[0, 1, 1, 89]], "product": "4000 psi"}
    table = pd.DataFrame(tests | {"age_days": 28, "strength_mpa": [35, None, None, None]})
    (note,) = judged(workspace, table, days_later=5).products[0].notes
    assert (note.code, note.params["tests"], note.params["last"]) == (
        "conformity.overdue",
        1,
        date(2026, 1, 2),
    )


@pytest.mark.parametrize(
    ("name", "key", "written", "limit", "broken"),
    [
        (NAME, f"{TARGET}.min", "<40", mpa(40), True),
        (NAME, f"{TARGET}.min", "<35", mpa(40), True),
        ("P.O 42.5", "final_set_min.max", ">600", Quantity(600, "min"), True),
        (NAME, "cl_pct.max", "<0.1", Quantity(0.1, "%"), False),
    ],
)
def test_a_bound_is_shown_as_it_was_written(workspace, name, key, written, limit, broken):
    column, figure = key.partition(".")[0], float(written[1:])
    table = daily(name).astype({column: object})
    table.loc[5, column] = written
    found = verdict(judged(workspace, table), "single result", key)
    reason = Message(
        "rules.written_as_bound", sign=written[0], value=Quantity(figure, limit.unit), bound=limit
    )
    assert found.reason == (Message("rules.broken", comparison=reason, times=1) if broken else reason)
    assert [found.value, *(step.value for step in found.steps if step.key == "value")] == [figure] * 2
