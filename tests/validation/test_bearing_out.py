"""Values must bear their header out."""

import pytest

from day28.domain.columns import components
from day28.domain.errors import InputError
from day28.domain.reading import Reading
from day28.storage.sites import get_site
from day28.validation.options import ReadOptions
from day28.validation.reader import Context, read_table
from tests.labs import load, read
from tests.refusals import refused


def mixes(header, cells):
    return [["Cement", "Water", header, "28d"], *([350, 175, cell, 40] for cell in cells)]


@pytest.mark.parametrize(
    ("header", "cells", "is_mass"),
    [
        ("Steel fibre", [0, 1, 1], False),
        ("Steel fibre", ["yes", "no", "no"], False),
        ("Clinker content", [1, 0.72, 0.5], False),
        ("Steel fibre", [0, 0.9, 39], True),
        ("Steel fibre (kg/m3)", [0, 1, 1], True),
        ("Superplasticizer", [0, 1, 1], True),
    ],
)
def test_flags_and_shares_are_no_masses(header, cells, is_mass):
    assert len(components(read(mixes(header, cells)).values)) == 2 + is_mass


def test_parts_and_percentages_are_no_recipe():
    assert not components(read("Mix,Cement,Sand,Gravel,28d\nA,1,2,4,25\nB,1,1.5,3,30").values)
    values = read("Cement,Slag,Water,28d\n70,30,170,40\n50,50,170,38").values
    assert components(values) == ["water_kg_m3"]


@pytest.mark.parametrize(
    ("columns", "cells", "strength"),
    [
        ("f'c (psi),Cyl 1 (psi),Cyl 2 (psi)", "5000,4300,4400", 30),
        ("f'c (MPa),Strength", "27.6,33.1", 33.1),
        ("fck,Cube 1,Cube 2", "30,41,43", 42),
        ("CS fck (MPa)", "36.2", 36.2),
        ("Strength,Cube 1 (MPa),Cube 2 (MPa),Density 1,Density 2", "41.5,41,42,2380,2390", 41.5),
        ("Strength 1 (psi),Strength 2 (psi),Strength (mean),Mean strength (MPa)", "4100,4300,4200,28.96", 29),
    ],
)
def test_the_result_among_several_strengths(columns, cells, strength):
    table = read(f"Mix,Age,{columns}\nA,28,{cells}")
    assert table.values["strength_mpa"].round(1).tolist() == [strength] and not table.doubts


@pytest.mark.parametrize(
    "content",
    [
        "Mix,Age,f'c (psi),Bruch\nA,28,5000,5430",
        "Cement,Water,Age,Strength ← goal\n350,175,28,41",
        "Date,SO3,Strength goal (MPa)\n2026-03-01,3,52",
        "Note,Cement,Water\nx,340,180",
    ],
)
def test_a_first_file_in_which_no_strength_is_found_says_so(content):
    with refused("doubts.no_strength", InputError):
        read(content)


def test_a_strength_with_no_age_beside_one_with_an_age_is_stored():
    values = read("抗压强度,水泥掺量,水掺量,28d抗压强度\n42.5,360,170,45.2").values
    assert values.iloc[0][["kang_ya_qiang_du", "strength_mpa"]].tolist() == [42.5, 45.2]


def test_d90_is_a_size_unless_it_continues_a_series_of_ages():
    assert "compressive_90d_mpa" in read("SO3,D7,D28,D90\n3,40,50,55").values
    assert "compressive_90d_mpa" not in read("SO3,D10,D90,D28\n3,2,45,55").values


@pytest.mark.parametrize(
    ("header", "cell", "water"),
    [("Eff. W/C ratio", 0.5, 150), ("w/cm", 0.45, 180), ("水胶比(%)", 45, 180), ("A/C", 5.5, None)],
)
def test_water_from_its_ratio(header, cell, water):
    values = read([["Cement", "Slag", header, "28d"], [300, 100, cell, 40]]).values
    assert values.iloc[0].get("water_kg_m3") == water


def test_an_unknown_header_keeps_its_spelling_for_display(workspace):
    load(workspace, "Date,SO3,混合材%\n2026-03-01,3,12\n")
    site = get_site(workspace, "lab")
    assert [site.label(name) for name in ("hun_he_cai_pct", "so3_pct")] == ["混合材%", "SO3"]


def test_a_sites_own_input_keeps_its_name_once_day28_knows_the_word():
    earlier = Reading.saved({"mapping": {"clinker": "input"}, "seen": {"clinker": {"column": "clinker"}}})
    table = read_table(
        "lab", b"SO3,Clinker\n3,90\n", ReadOptions(), Context("cement", earlier, "UTC", ("clinker",))
    )
    assert table.values.iloc[0].to_dict() == {"so3_pct": 3, "clinker": 90}
