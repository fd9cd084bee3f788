from datetime import datetime, time, timedelta

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from day28.domain.columns import describe
from day28.domain.errors import InputError
from day28.presentation.voice import Voice
from day28.validation import dates, headers, numbers, texts
from day28.validation.doubts import UnsettledError
from tests.labs import csv_of, read, xlsx_of
from tests.refusals import refused

SEEDED = settings(derandomize=True, database=None, deadline=None, max_examples=200)

CEMENT = {
    "sample_id": "Sample No.|样品编号|Muestra|Amostra|Proben-Nr.|N° échantillon|Номер пробы|Numune No",
    "sampled_at": "DATE|取样日期|Fecha|Data|Datum|Дата отбора|TARİH|Date (dd/mm/yyyy)",
    "cement_type": "Cement Type|水泥品种|Tipo|Sorte|Тип цемента|Çimento Tipi",
    "loi_pct": "L.O.I.|烧失量(%)|Pérdida al fuego|Glühverlust [%]|PAF|П.П.П., %|Kızdırma Kaybı|Firing loss",
    "blaine_m2_kg": "Blaine fineness|比表面积(㎡/kg)|SSB (cm²/g)|Fineness m2/kg|Özgül Yüzey|"
    "Blaine (ASTM C204)",
    "residue_45um_pct": "R45|45μm筛余(%)|Refus 45 µm|g45µ|Retido #325|Residue on 0.045 mm sieve",
    "so3_pct": "SO₃|SO3 (%)|三氧化硫",
    "clinker_pct": "Clinker %|熟料%|Clínquer|Fator clínquer|Klinkeranteil|Taux de clinker|"
    "Клинкер, %|Klinker Oranı",
    "limestone_pct": "Limestone|石灰石掺量|Caliza|Calcário|Kalkstein|Calcaire|Известняк|Kalker",
    "slag_pct": "Slag (%)|矿渣|Escoria|Escória|Hüttensand|Laitier|Шлак|Cüruf",
    "fly_ash_pct": "Fly ash|粉煤灰|Ceniza volante|Cinza volante|Flugasche|Cendres volantes|"
    "Зола-уноса|Uçucu kül",
    "pozzolan_pct": "Pozzolana|火山灰|Puzolana|Pozolana|Puzzolan|Pouzzolane|Пуццолана|Tras",
    "calcined_clay_pct": "Calcined clay|煅烧黏土|Arcilla calcinada|Argila calcinada|Calcinierter Ton|"
    "Argile calcinée|Обожжённая глина|Kalsine kil",
    "gypsum_pct": "Gypsum|石膏|Yeso|Gesso|Gips|Gypse|Гипс|Alçı",
    "c3s_pct": "C₃S|Clinker C3S|C3S (Bogue)|硅酸三钙|Alita|Alit|Alite|Алит",
    "soundness_mm": "Soundness (mm)|安定性|Expansión Le Chatelier|Expansibilidade|Raumbeständigkeit|"
    "Stabilité|Равномерность изменения объёма, мм|Hacim genleşmesi",
    "insoluble_residue_pct": "Insoluble|不溶物|Residuo insoluble|Resíduo insolúvel|Unlöslicher Rückstand|"
    "Résidu insoluble|Нерастворимый остаток|Çözünmeyen kalıntı",
    "cl_pct": "Cl⁻|氯离子|Cloruros",
    "initial_set_min": "Initial setting time (min)|初凝|Inicio de fraguado|Début de prise|SETINI_AVG",
    "water_demand_pct": "Water for standard consistency|标准稠度用水量|Wasseranspruch",
    "compressive_28d_mpa": "28天抗压强度|R28|Rc28|28 j|Druckfestigkeit 28 Tage|28-day strength (psi)|Day 28|"
    "Druckfestigkeit 28 Tage N/mm²|28 Tage [N/mm²]|nach 28 Tagen N/mm2|"
    "Resistência à compressão 28 dias|Прочность при сжатии 28 сут, МПа|28 Günlük Basınç Dayanımı",
    "compressive_1d_mpa": "24h strength|1d",
    "flexural_3d_mpa": "3天抗折强度|3-day bending strength|Biegezugfestigkeit 3d",
    None: "Target 28d|28d strength (Std)|Predicted R28|R90|Strength|SO3 clinker|28/7|Final|Blaine (MPa)",
}
CONCRETE = {
    "water_kg_m3": "水|Agua (l/m3)|Wasser|Eau|Вода|Su|Water (lb/yd³)",
    "fly_ash_kg_m3": "FlyAsh|粉煤灰|Flugasche|Uçucu Kül",
    "coarse_aggregate_kg_m3": "碎石|Grava|Kies|Gravel 20 mm|Щебень",
    "age_days": "龄期|Edad (días)|Age (h)|Days",
    "strength_7d_mpa": "7d|fc 7 days (psi)|7天抗压强度",
    None: "Fly ash (%)|w/c|Flexural strength|Spec slump|Cement strength|Diatomite (kg/m3)",
}


@pytest.mark.parametrize(("kind", "table"), [("cement", CEMENT), ("concrete", CONCRETE)])
def test_headers_in_eight_languages(kind, table):
    wanted = {header: column for column, names in table.items() for header in names.split("|")}
    found = {header: headers.recognise(header, kind) for header in wanted}
    assert {header: meaning and meaning.column for header, meaning in found.items()} == wanted


def column(header, cells, separator=";", **options):
    rows = [["id", header], *([f"S{row}", cell] for row, cell in enumerate(cells))]
    return read(csv_of(rows, separator), **options).values.iloc[:, 1].tolist()


@pytest.mark.parametrize(
    ("header", "cells", "values"),
    [
        ("28d", ["48,3", "48.3*", " 50 ", "51 MPa", "４９.５"], [48.3, 48.3, 50, 51, 49.5]),
        ("28d (psi)", ["5,000", "6,000"], [34.4738, 41.36856]),
        ("28d (kgf/cm²)", ["500"], [49.03325]),
        ("28d", ["7000", "7200", "7000"], [48.26332, 49.642272, 48.26332]),
        ("28d", ["583"], [583]),
        ("28d (kN)", ["80"], [50]),
        ("Blaine", ["3850"], [385]),
        ("Blaine", ["3.850", "3 900", "3.910,5"], [385, 390, 391.05]),
        ("Cl", ["<0.01", "0.02"], [0.01, 0.02]),
        ("SO3", ["2,850", "2,9", "3%"], [2.85, 2.9, 3]),
        ("Initial set", ["3:05", "185", "3h05"], [185, 185, 185]),
        ("Water demand", ["0.27"], [27]),
    ],
)
def test_numbers_and_units(header, cells, values):
    assert column(header, cells) == pytest.approx(values)


def test_marks_for_missing_are_empty_and_nonsense_is_kept_as_written():
    cells = ["-", "/", "n.d.", "未检", "#DIV/0!", "0", "", "4o.2"]
    table = read([["SO3", "28d"], *([2.9, cell] for cell in cells)])
    assert table.values["compressive_28d_mpa"].isna().all()
    assert table.written["compressive_28d_mpa"].dropna().tolist() == ["0", "4o.2"], "the plan weighs a 0"


def test_excel_times_are_minutes():
    content = xlsx_of({"a": [["id", "Final set"], ["A", time(4, 10)], ["B", timedelta(minutes=255)]]})
    assert read(content).values["final_set_min"].tolist() == [250, 255]


def test_two_decimal_marks_stop_with_the_option_that_settles_them():
    with refused("doubts.decimal_mark", UnsettledError):
        column("MgO", ["1.234", "2.345"])
    assert column("MgO", ["1.234", "2.345"], decimal="point") == [1.234, 2.345]


def days(cells, **options):
    rows = [["date", "so3"], *([cell, 2.9] for cell in cells)]
    return read(rows, **options).values["sampled_at"].tolist()


SPELLINGS = """2026-03-25|2026/3/25|25.03.2026|03/25/2026|20260325|46106|2026年3月25日|25-Mar-26
|March 25, 2026|25 de marzo de 2026|25 марта 2026|25. März 2026|2026-03-25T02:00:00+02:00
|3/25/2026 12:00 AM"""


@pytest.mark.parametrize("spelling", SPELLINGS.replace("\n", "").split("|"))
def test_date_spellings(spelling):
    assert days([spelling]) == [pd.Timestamp("2026-03-25")]


def test_the_order_of_dates_belongs_to_the_column():
    assert days(["03/04/2026", "25/04/2026"])[0] == pd.Timestamp("2026-04-03")
    assert days(["03/04/2026", "04/25/2026"])[0] == pd.Timestamp("2026-03-04")
    assert days(["26-01-02", "26-01-15", "26-01-30"])[0] == pd.Timestamp("2026-01-02")
    assert days(["02/01/26", "15/01/26", "30/01/26"])[0] == pd.Timestamp("2026-01-02")
    assert days(["03/04/2026"], dates="mdy") == [pd.Timestamp("2026-03-04")]
    for cells in (["03/04/2026", "05/04/2026"], ["25/04/2026", "04/26/2026"]):
        with refused("doubts.date_order", UnsettledError) as caught:
            days(cells)
        assert caught.value.choices[:2] == ("dmy", "mdy")
    with refused("reading.no_dates", InputError):
        days(["1", "2", "3"])


def test_dates_that_a_spreadsheet_swapped_are_refused():
    cells = [datetime(2026, 3, 4), datetime(2026, 5, 4), "25/04/2026"]
    with refused("reading.swapped_dates", InputError):
        read(xlsx_of({"a": [["date", "so3"], *([cell, 2.9] for cell in cells)]}))


def test_spellings_of_one_cement_are_one_type():
    types = [
        "P.O42.5",
        "P·O 42.5",
        "PO 42,5",
        "P.O42.5",
        "P.O42.5R",
        "CEM II/A-LL 42,5 R",
        "cem II/A-L 42.5R",
    ]
    table = read([["type", "so3"], *([name, 2.9] for name in types)])
    assert table.values["cement_type"].tolist() == ["P.O42.5"] * 4 + types[4:]


PIECES = [
    *"0123456789.,:/-+ '<*eE%()年月天²٣①\n",
    "28",
    "1e99",
    "R",
    "d",
    "µm",
    "MPa",
    "set",
    "Mar",
    "Z",
    "pm",
    "_",
]
TEXT = st.text(max_size=30) | st.lists(st.sampled_from(PIECES), max_size=12).map("".join)
CELL = TEXT | st.floats(allow_nan=False) | st.integers() | st.booleans() | st.datetimes() | st.times()


@SEEDED
@given(st.lists(CELL, min_size=1, max_size=4), st.sampled_from(["so3_pct", "final_set_min", "own"]))
def test_no_cell_crashes_a_parser(cells, name):
    cells = np.array(cells, dtype=object)
    scanned = numbers.scan(cells, describe(name, "cement"))
    assert not np.isinf(scanned.under(scanned.own_mark() or numbers.POINT)).any()
    assert len(texts.read_texts(cells)) == len(dates.scan(cells, "Asia/Shanghai")[0]) == len(cells)


@SEEDED
@given(TEXT, st.sampled_from(["cement", "concrete"]))
def test_no_header_crashes_and_own_names_are_safe(header, kind):
    headers.meaning_of((header, header[::-1]), kind, {})
    name = headers.own_name(header, kind)
    assert name.isidentifier() and name.isascii()
    assert not describe(name, kind) and not headers.recognise(name, kind)
    assert headers.own_name(name, kind) == name


HEADERS = st.sampled_from(["date", "id", "28d", "SO3", "water", "cement", "age", "strength", "No", "%", ""])


@settings(SEEDED, max_examples=100)
@given(st.lists(HEADERS, min_size=2, max_size=5), st.lists(st.lists(CELL | HEADERS, max_size=5), max_size=4))
def test_any_table_is_read_or_refused_in_one_line(header, rows):
    try:
        assert len(read([header, *rows]).cells())
    except InputError as error:
        assert all("; " in Voice(interface).say(error.message) for interface in ("cli", "api", "page"))
