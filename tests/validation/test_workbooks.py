"""What a workbook holds besides values: formats, formulas, hidden sheets and empty rows."""

import io
import re
import zipfile
from pathlib import Path

import pytest
from openpyxl import load_workbook

from day28.domain.errors import InputError
from tests.labs import csv_of, read, xlsx_of
from tests.refusals import refused
from tests.validation.inside import inside, left_out

ROWS = [["Sample", "Date", "SO3 (%)", "28d"], *([f"S{day}", f"2026-03-0{day}", 3, 50] for day in range(1, 6))]
SHEET = "xl/worksheets/sheet1.xml"


def formula_cells(message):
    return inside(message, "reading.some")[0]["names"]


def edited(content, change):
    workbook = load_workbook(io.BytesIO(content))
    change(workbook)
    workbook.save(saved := io.BytesIO())
    return saved.getvalue()


def rewritten(content, change):
    """A workbook as another program would save its first sheet."""
    archive = zipfile.ZipFile(io.BytesIO(content))
    with zipfile.ZipFile(saved := io.BytesIO(), "w") as copy:
        for name in archive.namelist():
            copy.writestr(name, change(archive.read(name).decode()) if name == SHEET else archive.read(name))
    return saved.getvalue()


def test_a_cell_formatted_as_percent_is_what_the_user_sees():
    def as_percent(workbook):
        for cell, value, code in (
            ("C2", 0.045, "0.00%"),
            ("C3", 0.0009, "0.000 %"),
            ("C4", 2.5, '0.0"%"'),
            ("C5", 2.6, r"0.0\%"),
            ("D2", 51, "0%"),
        ):
            workbook.active[cell], workbook.active[cell].number_format = value, code

    values = read(edited(xlsx_of({"a": ROWS}), as_percent)).values
    assert values["so3_pct"].tolist() == [4.5, 0.09, 2.5, 2.6, 3]
    assert values.at[0, "compressive_28d_mpa"] == 51


def test_percent_formats_in_xls():
    values = read((Path(__file__).parent / "files" / "percent.xls").read_bytes()).values
    assert values.iloc[0].to_dict() == {"sample_id": "A1", "so3_pct": 4.5, "cl_pct": 0.09, "mgo_pct": 6}


def test_percent_formats_formulas_and_merges_in_ods():
    text = '<t:table-cell office:value-type="string"{}><text:p>{}</text:p></t:table-cell>'.format
    number = '<t:table-cell office:value-type="{}" office:value="{}"{}/>'.format
    rows = [
        "".join(text("", header) for header in ("Date", "SO3", "MgO", "28d")),
        text(' t:number-rows-spanned="2"', "2026-03-01")
        + number("percentage", 0.045, ' t:number-columns-repeated="2"')
        + '<t:table-cell t:formula="of:=40+2"/>',
        "<t:covered-table-cell/>" + "".join(number("float", value, "") for value in (3, 2, 50)),
    ]
    spaces = " ".join(
        f'xmlns:{name}="urn:oasis:names:tc:opendocument:xmlns:{name}:1.0"'
        for name in ("office", "table", "text")
    )
    body = "".join(f"<t:table-row>{row}</t:table-row>" for row in rows)
    xml = f'<office:spreadsheet {spaces}><t:table t:name="a">{body}</t:table></office:spreadsheet>'
    with zipfile.ZipFile(content := io.BytesIO(), "w") as archive:
        archive.writestr("mimetype", "application/vnd.oasis.opendocument.spreadsheet")
        archive.writestr("META-INF/manifest.xml", "<manifest:manifest/>")
        archive.writestr("content.xml", re.sub(r"\bt:", "table:", xml))
    table = read(content.getvalue())
    assert table.values[["so3_pct", "mgo_pct"]].to_numpy().tolist() == [[4.5, 4.5], [3, 2]]
    assert table.values["sampled_at"].count() == 2 and formula_cells(table.doubts[0].text) == ("a!D2",)


def with_formulas():
    return xlsx_of({"Lab": [*ROWS[:3], *([*row[:3], "=40+2"] for row in ROWS[3:]), [None, None, None, "=1"]]})


def computed_as(value):
    return rewritten(with_formulas(), lambda xml: re.sub(r"<v\s*/>|<v></v>", f"<v>{value}</v>", xml))


BROKEN = rewritten(computed_as("#REF!"), lambda xml: xml.replace("><f>", ' t="e"><f>'))


@pytest.mark.parametrize("content", [with_formulas(), computed_as(0), BROKEN], ids=["none", "zero", "error"])
def test_formulas_without_values_are_named_and_are_not_blank(content):
    table = read(content)
    (doubt,) = table.doubts
    assert (
        formula_cells(doubt.text) == ("Lab!D4:D6",) and inside(doubt.text, "doubts.formulas")[0]["count"] == 3
    )
    assert doubt.columns == ("compressive_28d_mpa",)
    assert table.places["compressive_28d_mpa"].notna().tolist() == [True, True, False, False, False]


def test_calculated_formulas_raise_no_doubt():
    table = read(computed_as(42))
    assert not table.doubts and table.values["compressive_28d_mpa"].tolist() == [50, 50, 42, 42, 42]
    blank = rewritten(with_formulas(), lambda xml: xml.replace("><f>", ' t="str"><f>'))
    assert not read(blank).doubts and read(blank).places["compressive_28d_mpa"].notna().all()


def test_a_mix_with_an_uncalculated_mass_has_no_recipe():
    rows = [["Cement", "Slag", "Water", "28d"], [300, 50, 170, 40], [200, "=100+50", 170, 38]]
    values = read(xlsx_of({"a": rows})).values
    assert values["water_kg_m3"].notna().tolist() == [True, False]


def test_rows_whose_date_is_an_uncalculated_formula_wait():
    rows = [ROWS[0], ROWS[1], ["S2", "=B2+1", 3, 50]]
    table = read(xlsx_of({"a": rows}))
    assert len(table.values) == 1 and formula_cells(table.doubts[0].text) == ("a!B3",)
    with refused("doubts.formulas", InputError) as caught:
        read(xlsx_of({"a": [rows[0], rows[2]]}))
    assert formula_cells(caught.value.message) == ("a!B2",)


def test_a_hidden_sheet_counts_only_if_it_is_named():
    def hide(workbook):
        workbook["old"].sheet_state, workbook["old"]["ZZ1"] = "hidden", "far"

    content = edited(xlsx_of({"a": ROWS, "old": [["notes"]]}), hide)
    assert len(read(content).values) == 5 and left_out(read(content).notes) == {"old": "reading.hidden"}
    with refused("lab_files.table_too_large", InputError) as caught:
        read(content, sheets=("old",))
    assert {"sheet": "old", "count": 702}.items() <= caught.value.message.params["problem"].params.items()


@pytest.mark.parametrize(
    "cell",
    [
        '<c r="D{}" s="0"/>',
        '<c r="D{}" t="str"><f>""</f><v></v></c>',
        '<c r="D{}" t="inlineStr"><is><t/></is></c>',
    ],
)
def test_empty_rows_to_the_sheets_end_do_not_count(cell):
    empty = "".join(f'<row r="{row}">{cell.format(row)}</row>' for row in (*range(7, 40_000), 1_048_576))

    def stretch(xml):
        return xml.replace("A1:D6", "A1:D1048576").replace("</sheetData>", f"{empty}</sheetData>")

    table = read(rewritten(xlsx_of({"a": ROWS}), stretch))
    assert table.values.equals(read(ROWS).values) and not table.doubts


def test_empty_rows_at_the_end_of_a_csv_do_not_count():
    assert len(read(csv_of(ROWS) + b",,,\r\n" * 1_048_570).values) == 5
