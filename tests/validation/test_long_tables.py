"""Exports with a row for each test or age, and the specimens of one test."""

import pandas as pd
import pytest

from day28.domain.sample_kinds import judged_samples
from day28.validation.table import locate
from tests.labs import read, xlsx_of

WIDE = """Sample,Date,Type,SO3,Cl,2d,28d
A,2026-03-25,CEM I 42.5 R,3.05,<0.01,24.1,55
B,2026-03-26,CEM I 42.5 R,3.15,,25,"""
FORMS = {
    "a row a test": """Probe;Datum;Material;Parameter;Messwert;Einheit;Prüfer;Prüfdatum
        A;25.03.2026;CEM I 42.5 R;SO3;3,05;%;AB;25.03.2026
        B;26.03.2026;CEM I 42.5 R;SO3;3,15;%;AB;26.03.2026
        A;25.03.2026;CEM I 42.5 R;Chlorid;<0,01;%;CD;25.03.2026
        K;25.03.2026;Klinker;SO3;0,8;%;CD;25.03.2026
        A;25.03.2026;CEM I 42.5 R;Druckfestigkeit 2 Tage;24,1;N/mm²;CD;27.03.2026
        A;25.03.2026;CEM I 42.5 R;Druckfestigkeit 28 Tage;54;N/mm²;CD;22.04.2026
        A;25.03.2026;CEM I 42.5 R;Druckfestigkeit 28 Tage;56;N/mm²;CD;22.04.2026
        B;26.03.2026;CEM I 42.5 R;Druckfestigkeit 2 Tage;25;N/mm²;CD;28.03.2026""",
    "with ages and signs": """Sample,Date,Type,Test,Age,Qualifier,Result
        A,2026-03-25,CEM I 42.5 R,SO3,,,3.05
        ,,,Cl,,<,0.01
        ,,,Compressive strength,2,,24.1
        ,,,Compressive strength,28,,55
        B,2026-03-26,CEM I 42.5 R,SO3,,,3.15
        ,,,Compressive strength,2,,25""",
    "a row an age": """Sample,Date,Type,SO3,Cl,Age,Strength (MPa)
        A,2026-03-25,CEM I 42.5 R,3.05,<0.01,2 days,24.1
        B,2026-03-26,CEM I 42.5 R,3.15,,2 days,25
        A,2026-03-25,CEM I 42.5 R,,,28 days,55
        B,2026-03-26,CEM I 42.5 R,3.15,,28 days,""",
    "ages from dates": """Sample,Sampled,Type,SO3,Cl,Test date,Strength
        A,2026-03-25,CEM I 42.5 R,3.05,<0.01,2026-03-27,24.1
        A,2026-03-25,CEM I 42.5 R,3.05,<0.01,2026-04-22,55
        B,2026-03-26,CEM I 42.5 R,3.15,,2026-03-28,25""",
    "dated by each test": """Sample,Date,Type,SO3,Cl,Age,Strength
        A,2026-03-27,CEM I 42.5 R,3.05,<0.01,2,24.1
        A,2026-04-22,CEM I 42.5 R,3.05,<0.01,28,55
        B,2026-03-28,CEM I 42.5 R,3.15,,2,25
        B,2026-04-23,CEM I 42.5 R,3.15,,28,""",
}


@pytest.mark.parametrize("form", FORMS)
def test_a_long_export_reads_as_the_wide_table(form):
    table, wide = read(FORMS[form]), read(WIDE)
    cement = judged_samples(table.values).dropna(axis="columns", how="all")
    pd.testing.assert_frame_equal(cement, wide.values, check_like=True)
    assert table.written.at[0, "cl_pct"].startswith("<") and not table.doubts


def test_each_value_knows_its_own_cell():
    table = read(FORMS["a row an age"])
    assert [table.where("lab", 0, f"compressive_{age}d_mpa") for age in (2, 28)] == [
        locate("lab", None, "G2", 2),
        locate("lab", None, "G4", 4),
    ]


def test_a_test_with_no_row_is_not_a_blanked_cell_and_spellings_do_not_split_a_test():
    table = read("id,Test,Result\nA,SO3,3\nA,28d,50\n A ,so3,3.0\nB,SO3,3\nC,SO3,3\nC,28d,")
    assert table.values["so3_pct"].tolist() == [3, 3, 3]
    assert table.places["compressive_28d_mpa"].notna().tolist() == [True, False, True]


def test_a_reused_id_is_another_sample_and_a_retest_is_not_chosen_in_silence():
    rows = ["id,Date,Test,Result", "1,2026-03-01,SO3,3", "1,2026-04-01,SO3,2.9", "1,2026-04-01,SO3,3.6"]
    table = read("\n".join(rows))
    assert (
        table.values["so3_pct"].fillna(0).tolist() == [3, 0] and table.written.at[1, "so3_pct"] == "2.9; 3.6"
    )


def results(table):
    return table.values[["age_days", "strength_mpa"]].dropna().round(1).to_numpy().tolist()


def test_a_concrete_export_with_units_that_change():
    content = """Sample,Date Cast,Mix,Test,Age,Result,Unit
        P1,2026-03-01,A,Slump,,120,mm
        P1,2026-03-01,A,Compressive strength,7,29.5,MPa
        P1,2026-03-01,A,Compressive strength,28,42,MPa
        P2,2026-03-02,A,Compressive strength,7,4000,psi"""
    assert results(read(content)) == [[7, 29.5], [28, 42], [7, 27.6]]


CUBES = ["2026-03-01", "C30/37", 27, 30, 33, 30, 38, 43, 45, 42]
HEADERS = {
    "merged ages": [["Date", "Class", "7 days", "", "", "AVG.", "28 days", "", "", "AVG."]],
    "numbers": [
        ["Date", "Class", "7 days", "", "", "", "28 days", "", "", ""],
        ["", "", *[1, 2, 3, "Mean"] * 2],
    ],
    "letters": [
        ["Date", "Class", "7 days", "", "", "", "28 days", "", "", ""],
        ["", "", *["A", "B", "C", "Mean"] * 2],
    ],
    "under one heading": [
        ["Date", "Class", "Compressive strength (MPa)", *[""] * 7],
        ["", "", "7 days", "", "", "Avg", "28 days", "", "", "Avg"],
    ],
}


@pytest.mark.parametrize("form", HEADERS)
def test_specimens_under_their_age(form):
    unaveraged = [cell if position not in (5, 9) else "" for position, cell in enumerate(CUBES)]
    for row in (CUBES, unaveraged):
        assert results(read([*HEADERS[form], row])) == [[7, 30], [28, 42]]


def test_mapping_the_mean_cannot_pool_two_ages():
    table = read([*HEADERS["merged ages"], CUBES], mapping={"AVG.": "strength_28d_mpa"})
    assert results(table) == [[7, 30], [28, 42]]


def test_unlike_values_beside_a_strength_are_no_replicates():
    assert results(read(xlsx_of({"C30": [["Date", "28 days"], ["2026-03-01", 42, 8.1]]}))) == [[28, 42]]


@pytest.mark.parametrize(
    "merged", [(), [f"{column}{top}:{column}{top + 2}" for column in "ABCE" for top in (2, 5)]]
)
def test_a_register_with_a_row_a_cube_and_a_mean_a_set(merged):
    rows = [["Date of casting", "Grade", "Age", "Strength", "Avg. strength"]]
    for age, (first, *others), mean in ((7, (23, 24, 25), 24), (28, (36, 37, 41), 38)):
        rows += [["2026-03-01", "M30", age, first, mean], *([None, None, None, each] for each in others)]
    assert results(read(xlsx_of({"Cubes": rows}, merged))) == [[7, 24], [28, 38]]
