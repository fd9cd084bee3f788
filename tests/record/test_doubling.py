"""Saves that could double the record, or replace results, and must ask instead."""

import pandas as pd
import pytest

from day28.domain.errors import InputError
from day28.domain.messages import Message
from day28.operations.data.ingest import ingest_table
from tests.labs import NOW, load, stored, xlsx_of
from tests.record.books import BLAINE, EARLY, ID, LATE, SO3, asked, book, edited, settle, without
from tests.record.pours import pours
from tests.refusals import refused


def each_row(rows, column, change):
    return [rows[0], *([*row[:column], change(row[column]), *row[column:][1:]] for row in rows[1:])]


def sorted_alone(rows, column):
    values = iter(sorted((row[column] for row in rows[1:] if row[column]), reverse=True))
    return each_row(rows, column, lambda cell: cell and next(values))


def last_year(day):
    return day.replace("2026", "2025")


CONCRETE, WITH_IDS, CEMENT = pours(45, 25, ids="none"), pours(45, 25), without(book(40, 20), ID)
EDITED_THROUGHOUT = {
    "a class renamed": (CONCRETE, each_row(CONCRETE, 1, lambda name: f"{name} XC4")),
    "a press recalibrated": (CONCRETE, each_row(CONCRETE, -1, lambda mpa: mpa and round(mpa * 1.02, 1))),
    "the year of concrete": (each_row(CONCRETE, 0, last_year), CONCRETE),
    "the year, with ids": (each_row(WITH_IDS, 1, last_year), WITH_IDS),
    "the year of cement": (each_row(CEMENT, 0, last_year), CEMENT),
}


@pytest.mark.parametrize("case", EDITED_THROUGHOUT)
def test_one_edit_in_every_row_is_one_question(workspace, case):
    before, after = EDITED_THROUGHOUT[case]
    load(workspace, before)
    assert load(workspace, after).new_samples == 0
    settle(workspace, "same")
    load(workspace, after, site="once")
    assert stored(workspace).to_csv(index=False) == stored(workspace, "once").to_csv(index=False)


@pytest.mark.parametrize(("rows", "column"), [(CONCRETE, -1), (CEMENT, 0), (book(20), BLAINE)])
def test_a_column_sorted_alone_is_asked_about_until_it_is_put_back(workspace, rows, column):
    load(workspace, rows)
    before = stored(workspace)
    assert load(workspace, sorted_alone(rows, column)).questions and stored(workspace).equals(before)
    load(workspace, rows)
    assert not asked(workspace)


@pytest.mark.parametrize("rows", [CONCRETE, WITH_IDS])
def test_rounding_changes_nothing(workspace, rows):
    load(workspace, each_row(rows, -1, lambda mpa: mpa and mpa + 1 / 30))
    assert not load(workspace, rows).changed


@pytest.mark.parametrize("rows", [CEMENT, book(), WITH_IDS])
@pytest.mark.parametrize("first", [True, False])
def test_a_pasted_block_is_asked_about_once(workspace, rows, first):
    if not first:
        load(workspace, rows)
    assert load(workspace, rows + rows[1:11]).samples == len(rows) - 1
    settle(workspace, "ignore")
    assert not load(workspace, [*rows, *rows[1:11], []]).changed


def test_a_copied_sheet_that_has_gone_stale_adds_no_sample(workspace):
    load(workspace, xlsx_of({"Data": CEMENT}), "lab.xlsx")
    filled = edited(CEMENT, r15=(-1, 52.5))
    assert load(workspace, xlsx_of({"Data": filled, "Data (2)": CEMENT}), "lab.xlsx").samples == 21


def test_an_older_copy_that_was_never_loaded_withdraws_nothing(workspace):
    load(workspace, book())
    report = load(workspace, edited(book(last=1), r32=(LATE, ""), r58=(EARLY, "")))
    assert (report.withdrawn, len(report.questions)) == (0, 1)


def test_a_second_specimen_does_not_replace_a_failure(workspace):
    load(workspace, edited(WITH_IDS, r5=(-1, 29)))
    assert load(workspace, [WITH_IDS[0], WITH_IDS[5]], "afternoon.csv").corrections == 0
    assert settle(workspace, "new").new_samples == 1 and stored(workspace)["strength_mpa"].min() == 29


def test_another_mills_sample_with_the_same_id_replaces_nothing(workspace):
    load(workspace, without(book(), 2))
    report = load(workspace, without(book(40, 39, seed=1), 2), "mill 2.csv")
    assert report.corrections == 0 and settle(workspace, "new").samples == 62


@pytest.mark.parametrize(
    ("row", "code"),
    [
        ({"compressive_28d_mpa": 50}, "record.row_names_no_sample"),
        ({"sample_id": "A9999", "so3_pct": 2.5}, "record.unknown_id_with_guess"),
    ],
)
def test_a_request_that_names_no_sample_is_refused(workspace, row, code):
    load(workspace, book())
    with refused(code, InputError):
        ingest_table(workspace, "lab", pd.DataFrame([row]), NOW, "API")


def test_a_request_with_another_value_for_a_days_sample_is_asked_about(workspace):
    load(workspace, CEMENT)
    report = ingest_table(
        workspace, "lab", pd.DataFrame([{"sampled_at": CEMENT[3][0], "so3_pct": 3.3}]), NOW, "API"
    )
    assert report.new_samples == 0 and settle(workspace, "same").corrections == 1


@pytest.mark.parametrize("first", [True, False])
def test_a_lone_zero_may_be_a_cement_that_never_hardened(workspace, first):
    if not first:
        load(workspace, edited(book(), r55=(EARLY, "")))
    rows = edited(book(), r55=(EARLY, 0))
    (question,) = load(workspace, rows).questions
    assert question.samples == [55] and not load(workspace, [*rows, []]).changed
    settle(workspace, "written")
    assert not load(workspace, edited(rows, r3=(SO3, 3.3))).questions
    assert stored(workspace)["compressive_2d_mpa"].iloc[54] == "<0.1"


def test_zeros_for_tests_that_are_not_due_or_long_past_ask_nothing(workspace):
    report = load(workspace, each_row(edited(book(), r50=(EARLY, "")), EARLY, lambda mpa: mpa or 0))
    assert (report.questions, report.quarantined, stored(workspace)["compressive_2d_mpa"].count()) == (
        [],
        0,
        57,
    )
    report = load(
        workspace,
        "date,cement,water,7d,28d\n2025-01-05,300,150,0,30\n2025-01-06,310,150,21,0\n",
        site="mixes",
    )
    assert (report.questions, report.samples) == ([], 3)


def test_a_slip_in_one_specimen_is_not_averaged_in(workspace):
    report = load(workspace, "cement,water,age,Strength 1,Strength 2,Strength 3\n300,150,28,44,4.4,43.5\n")
    assert report.faults[0].params["reason"] == Message("checks.no_mean", written="44; 4.4; 43.5")


def test_a_high_slip_in_history_is_no_good_result(workspace):
    assert len(load(workspace, edited(pours(150, 120), r5=(-1, 250), r50=(-1, 310))).questions) == 1
    assert stored(workspace)["strength_mpa"].max() < 60


def test_ditto_marks_and_a_fraction_among_percentages(workspace):
    rows = edited(book(), r4=(2, '"'), r5=(2, "ditto"), r9=(SO3, 0.029))
    assert load(workspace, rows).flagged == 1
    assert stored(workspace)["mill"].iloc[2:5].nunique() == 1
