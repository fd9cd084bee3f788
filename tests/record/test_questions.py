"""Slips and the reader's doubts as questions; dry runs; and the files that must raise none."""

from datetime import UTC, date, datetime, timedelta

import pytest

from day28.domain.errors import InputError, NotFoundError
from day28.evaluation.simulator import simulate_plant, workbook_on
from day28.operations.data.inbox import take_file
from day28.operations.data.ingest import ReadOptions, ingest, read_contents
from day28.operations.data.quarantine import awaiting_decision, quarantined
from day28.operations.data.questions import answer
from day28.operations.data.undo import list_loads, undo
from day28.storage.sites import get_site
from tests.dashboard.visitor import Visitor
from tests.labs import NOW, csv_of, load, stored
from tests.record.books import EARLY, LATE, SO3, asked, book, edited, settle
from tests.record.pours import pours
from tests.refusals import refused
from tests.shared_data import shared_file

TWO_WATERS = "Date,Cement,Water,Total water,Sand,Age,Strength\n" + "".join(
    f"2026-03-0{day},{300 + day},{150 + day},{160 + day},1900,28,3{day}\n" for day in range(1, 4)
)


@pytest.mark.parametrize(("choice", "value"), [("likely", 28), ("written", 2.8), ("ignore", 0)])
def test_a_slip_in_an_open_sample_waits_and_its_answer_outlasts_the_next_save(workspace, choice, value):
    load(workspace, edited(book(), r55=(EARLY, "")))
    rows = edited(book(), r55=(EARLY, 2.8))
    assert load(workspace, rows).questions[0].topic == "slip"
    assert not load(workspace, edited(rows, r3=(SO3, 3.3))).questions
    assert stored(workspace)["compressive_2d_mpa"].isna().iloc[54]
    settle(workspace, choice)
    assert not load(workspace, edited(rows, r3=(SO3, 3.4))).questions
    assert stored(workspace)["compressive_2d_mpa"].fillna(0).iloc[54] == pytest.approx(value)


def test_correcting_the_cell_settles_its_question(workspace):
    load(workspace, edited(book(), r55=(EARLY, 2.8)))
    (question,) = asked(workspace)
    with refused("questions.no_such_choice", InputError, choices=("likely", "written", "ignore")):
        settle(workspace, "yes")
    load(workspace, book())
    with refused("questions.not_open", NotFoundError):
        answer(workspace, get_site(workspace, "lab"), question.id, "likely", NOW)


def test_an_impossible_value_in_question_waits_for_one_decision(workspace):
    report = load(workspace, edited(book(), r55=(EARLY, 280), r9=(SO3, 290)))
    site = get_site(workspace, "lab")
    assert len(report.questions) == 1 and len(quarantined(workspace, site)) == 2
    assert awaiting_decision(workspace, site)["column"].tolist() == ["so3_pct"]
    page = Visitor(workspace).client.get("/sites/lab/quarantine").text
    assert (page.count('data-code="questions.slip"'), page.count('data-code="checks.impossible"')) == (1, 1)
    settle(workspace, "ignore")
    assert len(awaiting_decision(workspace, site)) == 2


def test_a_slip_in_finished_history_is_only_flagged(workspace):
    report = load(workspace, edited(book(), r5=(EARLY, 2.8), r9=(LATE, 5.2)))
    assert (report.questions, report.flagged) == ([], 2)


def test_a_month_in_another_unit_is_one_question(workspace):
    rows = pours(120, 30)
    for row in rows[-90:]:
        row[-1] = round(row[-1] / 0.0980665)
    (question,) = load(workspace, rows).questions
    assert len(question.samples) == 90 and stored(workspace)["strength_mpa"].max() < 60
    settle(workspace, "likely")
    right = [row[-1] for row in pours(120, 30)[1:]]
    assert stored(workspace)["strength_mpa"].tolist() == pytest.approx(right, rel=0.025)


def test_a_readers_doubt_is_asked_once_and_its_answer_loads_the_newest_save(workspace):
    (question,) = load(workspace, TWO_WATERS).questions
    later = TWO_WATERS + "2026-03-04,304,154,164,1900,28,34\n"
    assert [each.id for each in load(workspace, later).questions] == [question.id]
    assert "water_kg_m3" not in stored(workspace)
    report = settle(workspace, question.suggested)
    assert report.samples == 4 and stored(workspace)["water_kg_m3"].count() == 4
    undo(workspace, get_site(workspace, "lab"), None, NOW)
    assert "water_kg_m3" not in stored(workspace)
    settle(workspace, question.suggested)
    assert not load(workspace, later + "2026-03-05,305,155,165,1900,28,35\n").questions


def test_a_mapping_settles_the_doubt_too(workspace):
    load(workspace, TWO_WATERS)
    load(workspace, TWO_WATERS, mapping={"Total water": "keep"})
    assert not asked(workspace) and stored(workspace)["water_kg_m3"].tolist() == [151, 152, 153]


def test_a_dry_run_says_what_the_load_does_and_stores_nothing(workspace):
    def dry_run(rows):
        files = read_contents(workspace, "lab", [("lab.csv", csv_of(rows))], ReadOptions())
        return ingest(workspace, "lab", files, NOW, {"timezone": "UTC"}, dry_run=True)

    assert dry_run(book(last=1)).samples == 59 and not workspace.root.exists()
    load(workspace, book(last=1))
    rows = edited(book(), r5=(LATE, ""), r6=(SO3, 3.3))
    planned = dry_run(rows[:20] + rows[21:])
    assert len(list_loads(workspace, get_site(workspace, "lab"))) == 1 and not asked(workspace)
    done = load(workspace, rows[:20] + rows[21:])
    assert (planned.changes, planned.questions, planned.samples) == (done.changes, done.questions, 60)


@pytest.mark.parametrize(
    "name",
    ["CPN50_cement_composition_strength.csv", "Concrete_Data.xls", "boxcrete_data.csv", "Data_for_Opt.csv"],
)
def test_real_files_raise_no_question(workspace, name):
    report = load(workspace, shared_file(f"data/as-saved/{name}").read_bytes(), name)
    assert report.samples > 600 and not report.questions


@pytest.mark.parametrize("dropped", [[], ["sample_id"]])
def test_ordinary_saves_raise_no_question(workspace, dropped):
    plant = simulate_plant(365, start="2025-01-01", samples_per_day=2).drop(columns=dropped)
    for day in (date(2025, 1, 1) + timedelta(days) for days in [*range(9), *range(9, 365, 40)]):
        saved = workbook_on(plant, day).to_csv(index=False)
        report = load(workspace, saved, now=datetime(day.year, day.month, day.day, 23, tzinfo=UTC))
        assert (report.questions, report.corrections, report.withdrawn, report.quarantined) == ([], 0, 0, 0)
    assert report.samples == len(workbook_on(plant, day))


def test_an_inbox_file_that_needs_options_waits_for_each_in_turn(workspace):
    load(workspace, "id,so3\nA,2.9\n")
    path = workspace.folder("inbox", "lab") / "lab.csv"
    path.write_text("id;date;Kiln speed;mgo\nB;03/04/2026;1;1,234\n")
    take_file(workspace, "lab", path.name, f"{path.stat().st_mtime_ns:020d} {path.stat().st_size}", NOW, str)
    while questions := asked(workspace):
        assert len(stored(workspace)) == 1
        settle(workspace, next(each.name for each in questions[0].choices if each.name in ("mdy", "comma")))
    assert stored(workspace).iloc[0][["sampled_at", "mgo_pct"]].tolist() == [datetime(2026, 3, 4), 1.234]


def test_an_extract_settles_no_question_about_rows_that_it_lacks(workspace):
    load(workspace, TWO_WATERS + "2026-03-04,304,154,164,1900,28,34\n")
    load(workspace, "".join(TWO_WATERS.splitlines(keepends=True)[::2]), "window.csv")
    settle(workspace, asked(workspace)[0].suggested)
    assert stored(workspace)["water_kg_m3"].count() == len(stored(workspace)) == 4
