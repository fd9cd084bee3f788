"""Which sheets and rows are samples, of which kind and product, and on which date."""

from datetime import date, time

import pandas as pd
import pytest

from day28.domain.errors import InputError
from day28.validation.doubts import UnsettledError
from day28.validation.table import locate
from tests.labs import load, read, xlsx_of
from tests.refusals import refused
from tests.validation.inside import inside, left_out

FIRST, SECOND = date(2026, 3, 1), date(2026, 3, 2)


def cement(*days):
    return [["Date", "SO3", "28d"], *([day, 3, 50] for day in days or (FIRST, SECOND))]


@pytest.mark.parametrize(
    ("content", "kind"),
    [
        ("Date,avg7days,avg28days\n2026-03-02,29.5,41.2", None),
        ("id,Date,Product,3d,28d\nA,2026-03-02,Alpha,25,50", None),
        ("id,Date,2d,28d\nA,2026-03-02,25,50", "cement"),
        ("sampled_at,compressive_28d_mpa\n2026-03-02,50", "cement"),
        ("Date,Type,7d,28d\n2026-03-02,OPC 53,40,58", "cement"),
        ("Date,Clinker,Gypsum,Slag,28d\n2026-03-02,70,5,25,50", "cement"),
        ("cast_at,product,strength_7d_mpa,strength_28d_mpa\n2026-03-02,X,30,42", "concrete"),
        ("Date,Grade,7d,28d\n2026-03-02,M30,30,42", "concrete"),
        ("Date,Slump,7d,28d\n2026-03-02,100,30,42", "concrete"),
        ("Date,Class,Cement type,7d,28d\n2026-03-02,C30/37,CEM I 42.5 R,30,42", "concrete"),
        ("Concrete cubes\nDate,7d,28d\n2026-03-02,30,42", "concrete"),
    ],
)
def test_the_kind_is_asked_only_where_the_file_does_not_show_it(content, kind):
    if kind:
        assert read(content, kind=None).kind == kind
        return
    with refused("doubts.choose_kind", UnsettledError):
        read(content, kind=None)
    assert [read(content, kind=said).kind for said in ("cement", "concrete")] == ["cement", "concrete"]


def test_a_site_keeps_its_kind_and_leaves_out_sheets_of_the_other(workspace):
    load(workspace, cement())
    with refused("reading.said_other_kind", InputError):
        load(workspace, cement(date(2026, 3, 3)), kind="concrete")
    cubes = [["Date", "Mix", "Slump", "28d"], [FIRST, "C30/37", 100, 40]]
    report = load(workspace, xlsx_of({"Lab": cement(), "Trials": cubes}))
    assert report.samples == 2 and left_out(report.notes) == {"Trials": "reading.about_other_kind"}


@pytest.mark.parametrize(
    ("names", "products"),
    [
        (["OPC 53", "PLC 42.5"], ["OPC 53", "PLC 42.5"]),
        (["ЦЕМ I 52,5Н", "ЦЕМ II А-Ш 32,5Б"], ["ЦЕМ I 52,5Н", "ЦЕМ II А-Ш 32,5Б"]),
        (["CEM I 42.5 R Jan", "CEM I 42.5 R Feb 2026"], ["CEM I 42.5 R"]),
        (["3月P.O42.5", "P.O42.5 strength Q2"], ["P.O42.5"]),
        (["March final", "April draft"], []),
        (["Supercem", "Masonry"], ["Supercem", "Masonry"]),
        (["Sheet1", "Lab data 2"], []),
        (["Mill 1", "CM2"], []),
    ],
)
def test_a_product_from_the_sheets_name(names, products):
    table = read(xlsx_of({name: cement() for name in names}))
    assert table.values.get("cement_type", pd.Series()).unique().tolist() == products
    assert all({"name": product} in inside(table.notes, "reading.product_from_sheet") for product in products)


def test_sheets_for_periods_are_one_product_unless_the_user_says_otherwise():
    content = xlsx_of({"Before": cement(FIRST), "After": cement(SECOND)})
    assert "cement_type" not in read(content).values
    said = {"sheet Before": "ignore", "sheet After": "product"}
    assert read(content, mapping=said).values["cement_type"].tolist() == ["After"]


def test_only_the_designation_in_a_long_title_counts():
    titles = {
        f"{month}月": [[f"某水泥厂2026年{month}月P.O42.5出厂水泥检验台账"], *cement(date(2026, month, 1))]
        for month in (3, 4)
    }
    assert read(xlsx_of(titles)).values["cement_type"].tolist() == ["P.O 42.5"] * 2


def test_tables_under_their_products_titles():
    clinker = [["Clinker"], ["Date", "SO3", "Free lime"], [FIRST, 0.8, 1.2]]
    rows = [["CEM I 42.5 R"], *cement(FIRST), [], ["CEM III/A 42.5 N"], *cement(FIRST), [], *clinker]
    values = read(rows).values
    assert values["cement_type"].fillna(values["sample_kind"]).tolist() == [
        "CEM I 42.5 R",
        "CEM III/A 42.5 N",
        "clinker",
    ]


@pytest.mark.parametrize("name", ["Clinker and gypsum", "Harina cruda", "Rohmehl 2026", "Gypsum"])
def test_sheets_of_other_materials_are_no_cement(name):
    table = read(xlsx_of({"Cement": cement(), name: [["Date", "SO3", "LOI"], [FIRST, 2, 2]]}))
    assert len(table.values) == 2 and left_out(table.notes)[name] == "reading.no_cement"


@pytest.mark.parametrize(
    ("header", "labels"),
    [
        ("Type", ["CEM I", "Clinker", "Raw meal"]),
        ("Sample type", ["Dispatch", "Klinker", "Kiln feed"]),
        ("Sample", ["S1", "Clinker-7", "Raw meal 7"]),
        ("Remarks", ["new clinker", "", ""]),
    ],
)
def test_rows_of_other_materials_are_no_cement(header, labels):
    analyses = [[3, 2, 62, ""], [0.8, 0.2, 66, ""], [0.3, 35, 43, ""]]
    rows = [
        [header, "SO3", "LOI", "CaO", "28d"],
        *([label, *row] for label, row in zip(labels, analyses, strict=True)),
    ]
    values = read(rows).values.reindex(columns=["so3_pct", "sample_kind"])
    assert values["so3_pct"].tolist() == [3, 0.8]
    assert values["sample_kind"].eq("clinker").tolist() == [False, header != "Remarks"]


def test_a_clinkers_analysis_beside_the_cements_is_kept_apart():
    header = [["Date", "Clinker", "", "Cement", ""], ["", "SO3", "C3S", "SO3", "28d"]]
    row = read([*header, [FIRST, 0.8, 62, 3.1, 55]]).values.iloc[0]
    assert row[["so3_pct", "c3s_pct", "compressive_28d_mpa"]].tolist() == [3.1, 62, 55]


@pytest.mark.parametrize(("key", "labels"), [("Clay", ["K1", "K2"]), ("Date", [FIRST, SECOND])])
def test_sheets_about_the_same_samples_are_joined_and_keep_their_empty_cells(key, labels):
    sheets = {
        "Strength": [[key, "7D", "28D"], [labels[0], 33, 45], [labels[1], 37, None]],
        "Powders": [[key, "D10", "D90", "SiO2"], [labels[0], 0.6, 24, 20], [labels[1], 1.1, 31, 21]],
    }
    table = read(xlsx_of(sheets))
    assert table.values[["compressive_7d_mpa", "d90"]].to_numpy().tolist() == [[33, 24], [37, 31]]
    assert table.where("lab", 1, "compressive_28d_mpa") == locate("lab", "Strength", "C3", 3)


def days(cells):
    rows = [["Date", "Sample", "SO3"], *([cell, f"S{row}", 3] for row, cell in enumerate(cells))]
    return read(rows).values["sampled_at"].dt.day.fillna(0).tolist()


def test_a_date_holds_for_the_rows_under_it_but_a_forgotten_one_is_not_made_up():
    assert days([FIRST, "", "", SECOND, ""]) == [1, 1, 1, 2, 2]
    assert days([FIRST, FIRST, '"', SECOND, "同上"]) == [1, 1, 1, 2, 2]
    assert days([FIRST, FIRST, "", SECOND, SECOND]) == [1, 1, 0, 2, 2]
    assert days([FIRST, "-", SECOND, "-"]) == [1, 0, 2, 0]


def test_figures_under_a_concrete_table_are_no_pours_but_an_undated_mix_is_one():
    pours = "Date,Mix,28d\n" + "".join(f"2026-03-0{day},A,4{day}\n" for day in (1, 2, 3))
    assert [len(read(pours + last).values) for last in ("Overall,,42", ",B,44")] == [3, 4]


def test_a_mix_written_once_holds_for_its_tests():
    content = "Mix,Cement,Slag,Water,Age,Strength\nA,300,50,175,7,25\n,,,,28,38\nB,350,,170,7,29\n,,,,28,42\n"
    values = read(content).values.fillna(0)
    assert values[["mix_name", "slag_kg_m3"]].to_numpy().tolist() == [["A", 50]] * 2 + [["B", 0]] * 2


@pytest.mark.parametrize("header", ["Time", "时间", "Hora", "Horário", "Uhrzeit", "Heure", "Время", "Saat"])
def test_a_time_of_day_completes_the_date(header):
    cells = [time(8, 30), "8:30 AM", "08.30", "8h30", 8.5 / 24, 830, None]
    rows = [["Date", header, "SO3"], *([FIRST, cell, 3] for cell in cells)]
    times = read(xlsx_of({"a": rows})).values["sampled_at"].dt.strftime("%d %H:%M")
    assert times.tolist() == ["01 08:30"] * 6 + ["01 00:00"]


def test_beside_concrete_time_is_the_age_unless_it_holds_clock_times():
    assert read("Date,Mix,Time,Strength\n2026-03-01,A,7,30").values["age_days"].tolist() == [7]
    assert read("Date,Mix,Time,28d\n2026-03-01,A,07:15,30").values.at[0, "cast_at"].hour == 7


def test_zeros_for_an_analysis_that_was_not_made():
    content = """Date,Sample,CaO,MgO,Slag,Blaine
        2026-03-01,A,63,0,0,360
        2026-03-02,B,0,0,0,370
        2026-03-03,NoDATA,0,0,0,0"""
    values = read(content).values
    assert values[["mgo_pct", "slag_pct"]].fillna(-1).to_numpy().tolist() == [[0, 0], [-1, 0]]
