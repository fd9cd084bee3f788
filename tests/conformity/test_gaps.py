"""Notes beside a verdict on results that are overdue or have stopped, and results written as bounds."""

from datetime import timedelta

import numpy as np
import pandas as pd
import pytest

from day28.domain.standards.request import ConformityRequest
from day28.operations.decisions.conformity import site_conformity
from day28.storage.sites import get_site
from tests.conformity.results import sound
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
    assert product.notes == [
        "Overdue, and not in the verdict: 10 tests of 28-day compressive strength, "
        "sampled 2026-02-20 to 2026-03-01.",
        "Results stopped after the sample of 2026-02-19, so later ones are not judged for: "
        "28-day compressive strength.",
    ]


def test_a_property_that_stopped_is_named_and_the_verdict_stands(workspace):
    table = daily()
    table.loc[30:, ["so3_pct", "cl_pct"]] = np.nan
    (product,) = judged(workspace, table).products
    assert (product.status, product.notes) == (
        "conforms",
        ["Results stopped after the sample of 2026-01-30, so later ones are not judged for: SO3, Chloride."],
    )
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
    assert note.startswith("Overdue, and not in the verdict: 1 test of") and note.endswith("2026-01-02.")


@pytest.mark.parametrize(
    ("name", "column", "written", "reason"),
    [
        (NAME, TARGET, "<40", "<40, where the limit is 40 MPa, broken 1 time"),
        (NAME, TARGET, "<35", "<35, where the limit is 40 MPa, broken 1 time"),
        ("P.O 42.5", "final_set_min", ">600", ">600, where the limit is 600 min, broken 1 time"),
        (NAME, "cl_pct", "<0.1", "<0.1, where the limit is 0.1 %"),
    ],
)
def test_a_bound_is_shown_as_it_was_written(workspace, name, column, written, reason):
    table = daily(name).astype({column: object})
    table.loc[5, column] = written
    (verdict,) = [each for each in judged(workspace, table).verdicts if each.reason == reason]
    figure = float(written[1:])
    assert [verdict.value, *(step.value for step in verdict.steps if step.key == "value")] == [figure] * 2
