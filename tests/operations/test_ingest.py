import io
from datetime import UTC, datetime, timedelta

import pandas as pd
import pytest
from openpyxl import load_workbook

from day28.domain.errors import InputError, NotFoundError
from day28.domain.messages import Message
from day28.operations.data import quarantine
from day28.operations.data.ingest import (
    ReadOptions,
    ingest,
    ingest_table,
    read_contents,
    read_files,
    read_inputs,
)
from day28.operations.data.undo import list_loads, undo
from day28.presentation import spreadsheets
from day28.presentation.empty_workbook import template, write_template
from day28.storage import results
from day28.storage.sites import get_site
from day28.validation.table import locate
from tests.labs import NOW, load, stored
from tests.refusals import refused
from tests.shared_data import shared_file

HEADER = "id,date,so3,7d,28d\n"
FIRST = HEADER + "A,2026-04-01,2.9,40,50\nB,2026-05-20,2.8,41,\n"
LATER = NOW + timedelta(days=30)


def site(workspace):
    return get_site(workspace, "lab")


def faults(workspace, flagged=False):
    return quarantine.quarantined(workspace, site(workspace), flagged)


def unchanged(workspace, *contents, **options):
    named = [("lab.csv", content.encode()) for content in contents]
    return [file.unchanged for file in read_contents(workspace, "lab", named, ReadOptions(**options))]


@pytest.mark.parametrize("folder", ["cement", "concrete"])
def test_real_files_load_whole(workspace, folder):
    for path in sorted(shared_file(f"data/{folder}").glob("*.csv")):
        report = load(workspace, path.read_bytes(), site=path.stem)
        clean = pd.read_csv(path, parse_dates=["sampled_at"] if folder == "cement" else False)
        assert (report.kind, report.quarantined) == (folder, 0)
        loaded = stored(workspace, path.stem).reset_index(drop=True)
        if "air_entrainer_oz_cwt" in clean:
            # A fluid ounce for 100 lb of binder is 0.652 mL/kg.
            binder = clean[["cement_kg_m3", "slag_kg_m3", "fly_ash_kg_m3"]].sum(axis=1)
            dose = clean.pop("air_entrainer_oz_cwt") * binder * 0.000652
            pd.testing.assert_series_equal(loaded.pop("aea_kg_m3"), dose, check_names=False, atol=0.002)
        pd.testing.assert_frame_equal(loaded, clean, check_like=True, check_dtype=False)


def test_history_is_known_when_due_and_the_rest_on_arrival(workspace):
    load(workspace, FIRST)
    load(workspace, HEADER + "A,2026-04-01,3.0,,\nB,2026-05-20,,,52\nC,2026-05-30,2.7,42,\n", now=LATER)
    with workspace.read() as connection:
        history = results.history(connection, site(workspace)).dropna(subset="number")
    days = {
        number: f"{time:%m-%d}" for number, time in zip(history["number"], history["known_at"], strict=True)
    }
    assert days == {
        2.9: "04-01", 40: "04-08", 50: "04-29", 2.8: "05-20", 41: "05-27", 3.0: "07-01", 52: "07-01",
        2.7: "05-30", 42: "07-01",
    }  # fmt: skip
    assert stored(workspace)["compressive_28d_mpa"].tolist()[:2] == [50, 52], "a blank erases nothing"


def test_the_same_file_changes_nothing_and_asks_before_it_takes_a_correction_back(workspace):
    second = FIRST.replace("2.9", "3.1")
    load(workspace, FIRST)
    assert unchanged(workspace, FIRST) == [True]
    assert unchanged(workspace, FIRST, mapping={"7d": "ignore"}) == [False]
    assert not load(workspace, FIRST).changed and not load(workspace, FIRST + "\n").changed
    assert load(workspace, second).corrections == 1
    assert unchanged(workspace, FIRST, second) == [True, True]
    assert unchanged(workspace, FIRST) == [False]
    assert [question.topic for question in load(workspace, FIRST).questions] == ["taking back"]
    assert stored(workspace)["so3_pct"].tolist() == [3.1, 2.8]


def test_bad_input_writes_nothing(workspace, tmp_path):
    with refused("lab_files.cannot_open", InputError):
        read_files(workspace, "lab", [tmp_path / "absent.csv"], ReadOptions())
    with refused("headers.misspelt", InputError, close="so3"):
        load(workspace, FIRST, mapping={"so33": "input"})
    with refused("setting_values.unknown", InputError):
        ingest(
            workspace,
            "lab",
            read_contents(workspace, "lab", [("a", FIRST.encode())], ReadOptions()),
            NOW,
            {"x": "1"},
        )
    with refused("reading.frame_misspelt", InputError, close="so3_pct"):
        ingest_table(workspace, "lab", pd.DataFrame({"mgo_pct": [1], "so3_pc": [2]}), NOW, "API")
    assert not workspace.root.exists()
    load(workspace, FIRST)
    with refused("reading.other_kind", InputError):
        load(workspace, "cement,water,sand,age,strength\n300,150,900,28,30\n")


def test_impossible_is_quarantined_and_unusual_is_flagged(workspace):
    rows = [["date", "k2o", "initial set", "final set", "flexural 7d", "7d", "28d"]]
    rows += [[f"2026-03-{day:02}", 0.9 + day / 1000, 180, 240, 6, 40, 50] for day in range(1, 30)]
    rows[1][1], rows[2][2], rows[3][5], rows[4][6], rows[5][6], rows[6][0] = (
        9.1,
        250,
        5,
        500,
        39.5,
        "2062-03-06",
    )
    report = load(workspace, rows)
    found = faults(workspace, flagged=True).groupby("status")["cell"].agg(set)
    assert found["quarantined"] == {"C3", "D3", "E4", "F4", "G5", "A7", "E7", "F7", "G7"}
    assert found["flagged"] == {"B2", "F6", "G6"}
    assert (report.samples, report.quarantined) == (29, 9)
    assert stored(workspace)["k2o_pct"].max() == 9.1

    rows[2][3] = 300
    load(workspace, rows)
    assert stored(workspace).iloc[1][["initial_set_min", "final_set_min"]].tolist() == [250, 300]


def test_an_odd_mix_is_flagged(workspace):
    load(workspace, "cement,water,sand,7d,28d\n300,150,1900,30,20\n300,150,800,,30\n")
    assert faults(workspace, flagged=True)[["cell", "status"]].to_numpy().tolist() == [
        ["E2", "flagged"],
        ["B3", "flagged"],
    ]


def test_a_quarantined_correction_withdraws_the_old_value_and_shows_it(workspace):
    load(workspace, FIRST)
    report = load(workspace, FIRST.replace(",50", ",505"), now=LATER)
    assert report.faults[0].code == "loads.fault_replaces"
    assert report.faults[0].params["place"] == locate("lab.csv", None, "E2", 2)
    assert "compressive_28d_mpa" not in stored(workspace)
    assert faults(workspace)[["sample_id", "value", "replaces"]].to_numpy().tolist() == [["A", "505", "50"]]
    with workspace.read() as connection:
        assert results.samples(connection, site(workspace), NOW)["compressive_28d_mpa"].iloc[0] == 50
        history = results.history(connection, site(workspace), [1])
    rows = results.carried_forward(history, site(workspace), [results.KEY, "known_at"])
    assert rows[["so3_pct", "compressive_28d_mpa"]].fillna(0).to_numpy()[-2:].tolist() == [
        [2.9, 50],
        [2.9, 0],
    ]


def test_correcting_accepting_and_discarding_outlast_the_next_save(workspace):
    content = HEADER + "A,2026-04-01,285,4o,125\n"
    load(workspace, content)
    so3, early, late = faults(workspace)["id"]
    with refused("checks.impossible", InputError):
        quarantine.correct(workspace, site(workspace), so3, "28.5", LATER)
    with refused("record.nothing_to_accept", InputError):
        quarantine.accept(workspace, site(workspace), early, LATER)
    quarantine.correct(workspace, site(workspace), so3, "2,85", LATER, "ana")
    quarantine.discard(workspace, site(workspace), early, LATER)
    quarantine.accept(workspace, site(workspace), late, LATER)
    with pytest.raises(NotFoundError):
        quarantine.accept(workspace, site(workspace), late, LATER)

    report = load(workspace, content + "B,2026-04-02,2.9,,\n", now=LATER)
    assert (report.corrections, report.quarantined) == (0, 0) and report.notes == [
        Message("loads.overruled", file="lab.csv", count=2)
    ]
    assert faults(workspace).empty
    assert stored(workspace).iloc[0].tolist()[2:] == [2.85, 125]
    key = stored(workspace).index[0]
    quarantine.enter_results(workspace, site(workspace), key, {"compressive_7d_mpa": 40}, LATER)
    history = quarantine.sample_history(workspace, site(workspace), key).query("column == 'so3_pct'")
    assert history[["value", "status", "loaded_by"]].to_numpy().tolist() == [
        ["285", "quarantined", ""],
        ["2.85", "accepted", "ana"],
    ]
    assert stored(workspace).iloc[0]["compressive_7d_mpa"] == 40


def test_a_mapping_is_saved_and_can_be_changed(workspace):
    content = "date,ric,Kiln speed,x,28d\n2026-04-01,77A,3.5,2.9,50\n"
    report = load(workspace, content)
    assert report.unmapped == ["ric", "Kiln speed", "x"] and site(workspace).own_inputs == []
    read = Message("loads.header_read", header="28d", column="compressive_28d_mpa", note="")
    assert Message("loads.indented", line=read) in report.lines()
    load(workspace, content, mapping={"ric": "sample_id", "kiln speed": "input", "x": "so3_pct"})
    report = load(workspace, content + "2026-04-02,78A,3.6,2.8,\n")
    assert (report.samples, report.mapping, site(workspace).own_inputs) == (2, [], ["kiln_speed"])
    assert list(stored(workspace)) == [
        "sample_id",
        "sampled_at",
        "so3_pct",
        "compressive_28d_mpa",
        "kiln_speed",
    ]
    load(workspace, content, mapping={"kiln speed": "keep"})
    assert site(workspace).own_inputs == []


def test_undo(workspace):
    load(workspace, FIRST)
    wrong = FIRST.replace("2.9", "1.9") + "C,2026-05-21,1.8,,\n"
    load(workspace, wrong, mapping={"7d": "compressive_2d_mpa"})
    first = list_loads(workspace, site(workspace))[0].id
    with refused("loads.built_on", InputError):
        undo(workspace, site(workspace), first, LATER)
    undo(workspace, site(workspace), None, LATER)
    assert stored(workspace)[["so3_pct", "compressive_7d_mpa"]].to_numpy().tolist() == [[2.9, 40], [2.8, 41]]
    assert site(workspace).reading.mapping == {}
    assert load(workspace, wrong, now=LATER).samples == 3
    assert len(undo(workspace, site(workspace), first, LATER, with_later=True).loads) == 2
    assert stored(workspace).empty and faults(workspace).empty
    assert load(workspace, FIRST, now=LATER).samples == 2


@pytest.mark.parametrize("ending", ["csv", "xlsx"])
def test_exports_load_back_and_hold_no_formula(workspace, tmp_path, ending):
    ids = ["=1+1", "@a", "''-b", "007", "-5"]
    rows = [
        [name, f"2026-04-01 0{row}:30", 3851, 7001, "=A1" if row else 1.5, 5] for row, name in enumerate(ids)
    ]
    load(
        workspace, [["id", "date", "Blaine", "28d (psi)", "=备注", "Site"], *rows], mapping={"Site": "input"}
    )
    spreadsheets.save(stored(workspace), path := tmp_path / f"out.{ending}", "samples")
    if ending == "csv":
        assert not pd.read_csv(path, dtype=str).stack().str.match("[=+@-]").any()
    else:
        assert {cell.data_type for row in load_workbook(path).active for cell in row} == {"s", "n", "d"}
    assert not load(workspace, path.read_bytes(), path.name).changed
    load(workspace, path.read_bytes(), site="copy")
    assert spreadsheets.as_csv(stored(workspace, "copy")) == spreadsheets.as_csv(stored(workspace))


@pytest.mark.parametrize(
    ("kind", "row"),
    [
        ("cement", {"sampled_at": datetime(2026, 4, 1), "so3_pct": 2.9}),
        ("concrete", {"cement_kg_m3": 300, "water_kg_m3": 150, "age_days": 28}),
    ],
)
def test_a_filled_template_loads(workspace, tmp_path, kind, row):
    workbook = load_workbook(io.BytesIO(template(kind)))
    workbook.active.append([row.get(cell.value) for cell in workbook.active[1]])
    workbook.save(path := tmp_path / "lab.xlsx")
    report = load(workspace, path.read_bytes())
    assert (report.kind, report.unmapped) == (kind, [])
    assert stored(workspace).iloc[0].to_dict() == row
    with refused("lab_files.template_exists", InputError):
        write_template(kind, path)


def test_a_frame_is_dated_in_the_site_zone_and_checked_as_files_are(workspace):
    frame = pd.DataFrame(
        {"sample_id": [1], "sampled_at": [datetime(2026, 4, 1, 20, tzinfo=UTC)], "so3_pct": 2.9}
    )
    ingest_table(workspace, "lab", frame, NOW, "API", {"timezone": "Asia/Shanghai"})
    report = ingest_table(
        workspace, "lab", pd.DataFrame({"sample_id": ["1"], "blaine_m2_kg": [3850]}), NOW, "API"
    )
    assert (report.samples, report.quarantined) == (1, 1)
    assert stored(workspace)["sampled_at"].tolist() == [pd.Timestamp("2026-04-02 04:00")]


def test_what_if_files_are_read_as_the_site_reads(workspace, tmp_path):
    load(workspace, "type,sb,28d\nP.O 42.5,3850,50\n", mapping={"sb": "blaine_m2_kg"})
    (path := tmp_path / "new.csv").write_text("type,sb\nPO42.5,3900\n")
    inputs = read_inputs(workspace, site(workspace), path, ReadOptions())
    assert inputs.iloc[0].to_dict() == {"cement_type": "P.O 42.5", "blaine_m2_kg": 390}
    for cell, cause in (("39000", "checks.impossible"), ("39oo", "lab_files.no_number")):
        path.write_text(f"type,sb\nPO42.5,3900\nPO42.5,{cell}\n")
        with refused(cause, InputError, place=locate("new.csv", None, "B3", 3)):
            read_inputs(workspace, site(workspace), path, ReadOptions())


def test_correcting_a_cell_clears_the_flags_that_it_put_on_its_neighbours(workspace):
    rows = "id,date,2d,7d,28d\nA,2026-03-25,29,46,{}\n"
    load(workspace, rows.format(16.1))
    assert len(faults(workspace, flagged=True)) == 3
    report = load(workspace, rows.format(61))
    assert (report.corrections, report.new_values, len(faults(workspace, flagged=True))) == (1, 0, 0)
    assert stored(workspace).iloc[0, -3:].tolist() == [29, 46, 61]
