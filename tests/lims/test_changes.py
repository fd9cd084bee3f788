"""What arrives in a LIMS, what goes from it, and what is undone."""

from datetime import timedelta

import numpy as np
import pandas as pd
import pytest

from day28.operations.data.questions import answer, open_questions
from day28.operations.data.undo import undo
from day28.operations.lims import pulling
from day28.operations.lims.status import Timetable, troubles
from day28.storage.sites import get_site
from day28.validation.sources import answer as sources_answer
from day28.validation.sources.addresses import split_address
from tests.labs import load, stored
from tests.lims.rows import ALL, START, as_tests, assert_as_file, changed, clock, connect, pull, samples
from tests.refusals import refused


@pytest.fixture
def table(workspace, sqlite):
    sqlite.fill(table := samples())
    connect(workspace, sqlite.url, changed="changed_at")
    pull(workspace)
    return table


def questions(workspace):
    return open_questions(workspace, get_site(workspace, "lab"))


def test_a_few_corrections_and_an_emptied_cell_are_stored_and_many_are_asked_about(workspace, sqlite, table):
    assert_as_file(workspace, table)
    for at in (3, 9, 20):
        changed(table, at, "Strength 28 d", 53.33)
    sqlite.fill(changed(table, 30, "SO3", np.nan))
    report = pull(workspace).report
    assert (report.corrections, report.withdrawn, report.questions) == (3, 1, [])
    assert_as_file(workspace, table)

    sqlite.fill(changed(table, list(range(40, 50)), "Blaine", 391.5))
    (asked,) = pull(workspace).report.questions
    assert asked.topic == "corrections"
    assert not pull(workspace, everything=True).changed


def test_a_row_that_is_committed_long_after_its_time_of_change_arrives(workspace, sqlite, table):
    sqlite.fill(
        table.iloc[[4]].assign(sample_id="B-1", SO3=2.9, Blaine=377, **{"Strength 2 d": 25}), "append"
    )
    assert pull(workspace).report.new_samples == 1


def test_a_time_of_change_in_the_future_hides_nothing(workspace, sqlite, table):
    sqlite.fill(changed(table, 1, "SO3", 3.11, "2099-01-01"))
    pull(workspace)
    sqlite.fill(changed(table, 2, "SO3", 3.12))
    assert pull(workspace).report.corrections == 1


def test_a_change_with_no_new_time_is_found_by_the_daily_comparison(workspace, sqlite, table):
    sqlite.run("UPDATE results SET SO3 = 3.33 WHERE sample_id = 'A-002'")
    assert not pull(workspace, scheduled=True).changed
    assert pulling.pull(workspace, "lab", lambda: START + timedelta(days=2), scheduled=True).changed


def test_an_empty_or_partial_answer_withdraws_nothing_and_a_deleted_row_is_asked_about(
    workspace, sqlite, table
):
    for rows in (table[:0], table[::3], table, table[2:]):
        sqlite.fill(rows)
        assert not pull(workspace).changed
    sqlite.fill(table[2:].drop(index=30))
    (asked,) = pull(workspace).report.questions
    assert (asked.topic, len(asked.samples), len(stored(workspace))) == ("taking back", 1, 60)
    sqlite.fill(table[2:])
    pull(workspace)
    assert not questions(workspace)


def test_a_corrected_id_stays_one_sample(workspace, sqlite, table):
    assert_as_file(workspace, table)
    sqlite.fill(changed(table, 12, "sample_id", "A-012b"))
    assert pull(workspace).report.new_samples == 0
    assert_as_file(workspace, table)


def test_an_undone_pull_is_left_out_by_the_schedule_and_comes_back_by_hand(workspace, sqlite, table):
    sqlite.fill(changed(table, 5, "SO3", 3.25))
    pull(workspace)
    undo(workspace, site := get_site(workspace, "lab"), None, clock())
    sqlite.fill(changed(table, 6, "SO3", 3.26))
    assert [change.new for change in pull(workspace, scheduled=True).report.changes] == ["3.26"]
    assert troubles(workspace, site, clock())["undone"][1].params == {"count": 1}
    pulled = pull(workspace)
    assert [note.code for note in pulled.notes] == ["lims.restored"]
    assert not troubles(workspace, site, clock())
    assert_as_file(workspace, table)


def test_samples_that_go_with_an_undone_file_are_pulled_again(workspace, sqlite):
    sqlite.fill(table := samples())
    load(workspace, table.drop(columns="changed_at").to_csv(index=False).encode(), now=clock())
    connect(workspace, sqlite.url, changed="changed_at")
    assert not pull(workspace).changed
    undo(workspace, get_site(workspace, "lab"), None, clock())
    assert pull(workspace, scheduled=True).report.new_samples == 60


def test_dates_that_have_two_readings_wait_for_an_answer(workspace, sqlite, table):
    rows = table[:8].assign(sample_id=[f"A-1{at:02d}" for at in range(8)], SO3=2.8, Blaine=371.0)
    rows = rows.rename(columns={"sampled_at": "Sampling date"})
    sqlite.fill(rows.assign(**{"Sampling date": [f"0{day}/02/2026" for day in range(1, 9)]}))
    site = get_site(workspace, "lab")
    (asked,) = pull(workspace).report.questions
    assert answer(workspace, site, asked.id, "dmy", clock()).new_samples == 8
    assert not pull(workspace).changed


def test_concrete_tests_without_ids_are_corrected_in_place(workspace, sqlite):
    days = pd.date_range("2026-02-01", periods=40).repeat(2)
    ages, noise = np.tile([7, 28], 40), np.random.default_rng(1).normal(0, 1.5, 80)
    table = pd.DataFrame({"cast_date": days, "cement": 320 + days.day, "water": 170, "age_days": ages})
    table = table.assign(strength_mpa=(22 + ages / 1.5 + noise).round(1), changed_at=days)
    sqlite.fill(table[:-1])
    connect(workspace, sqlite.url, changed="changed_at")
    pull(workspace)
    assert_as_file(workspace, table[:-1])
    sqlite.fill(changed(table, 11, "strength_mpa", 43.21))
    report = pull(workspace).report
    assert (report.new_samples, report.corrections, report.questions) == (1, 1, [])
    assert_as_file(workspace, table)


def test_specimens_with_an_id_each_stay_with_their_set(workspace, sqlite, monkeypatch):
    monkeypatch.setattr(sources_answer, "CELLS_A_BATCH", 500)
    days = pd.date_range("2026-02-01", periods=41).repeat(3)
    table = pd.DataFrame({"sample_id": [f"C{at}" for at in range(123)], "cast_date": days, "cement": 330})
    means = 38.0 + days.day % 5
    strengths = {"Strength (MPa)": means + np.tile([-1, 0, 1], 41), "Mean strength (MPa)": means}
    table = table.assign(water=170, age_days=28, **strengths, changed_at=days)
    sqlite.fill(table)
    connect(workspace, sqlite.url, changed="changed_at")
    assert len(pull(workspace).report.loads) == 2
    assert len(stored(workspace)) == 41
    sqlite.fill(changed(table, 4, "Strength (MPa)", table.at[4, "Strength (MPa)"] + 0.1))
    pull(workspace)
    assert_as_file(workspace, table)


def test_a_test_that_day28_does_not_know_can_arrive_alone(workspace, sqlite):
    sqlite.fill(rows := as_tests(samples()))
    connect(workspace, sqlite.url, changed="changed_at")
    pull(workspace)
    new = rows[:1].assign(sample_id="B-1", test="Colour index", changed_at=pd.Timestamp("2026-05-31"))
    sqlite.fill(new, "append")
    assert pull(workspace).report.new_samples == 1


def test_a_pull_is_offered_once_each_time_that_it_is_due(workspace, table):
    timetable, later = Timetable(workspace), clock() + timedelta(minutes=16)
    assert [[*timetable.due(now)] for now in (clock(), later, later)] == [[], ["lab"], []]


@pytest.mark.parametrize(
    "query, code",
    [
        ("DELETE FROM results", "not_one_select"),
        (f"{ALL}; {ALL}", "not_one_select"),
        ("SELECT 'open", "not_one_select"),
        ("", "not_one_select"),
        ("WITH gone AS (DELETE FROM results RETURNING *) SELECT * FROM gone", "writing_word"),
        ("SELECT * INTO copy FROM results", "writing_word"),
        ("SELECT sample_id, SO3, so3 AS SO3 FROM results", "column_twice"),
        ("SELECT * FROM nothing", "query_failed"),
        ("SELECT sample_id FROM results", "no_such_column"),
        ("SELECT sample_id, sampled_at, SO3, '03/04/2026' AS changed_at FROM results", "no_time_of_change"),
    ],
)
def test_a_query_that_cannot_be_used_is_not_saved(workspace, sqlite, query, code):
    sqlite.fill(samples())
    with refused(f"lims.{code}"):
        connect(workspace, sqlite.url, query, changed="changed_at")
    assert not workspace.exists


@pytest.mark.parametrize("password", ["p@ss", "a/b?c#d", "x:y"])
def test_a_password_is_taken_out_however_it_is_typed(password):
    assert split_address(f"mysql+pymysql://me:{password}@lims/lab") == ("mysql://me@lims/lab", password)
