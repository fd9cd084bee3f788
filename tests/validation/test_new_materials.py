import pytest

from tests.labs import load, read, stored

MIXES = [(380, 180, 1810), (300, 175, 1820), (260, 170, 1830), (220, 185, 1800)]


def table(header, masses, more=0):
    rows = [[c, w, sand + more, mass, 28, 40] for (c, w, sand), mass in zip(MIXES, masses, strict=True)]
    return [["Cement", "Water", "Sand", header, "Age", "Strength"], *rows]


@pytest.mark.parametrize("more", [0, 400])
def test_an_unknown_mass_that_completes_the_mix_is_a_component(more):
    found = read(table("Red mud (kg/m³)", ["", 80, 120, 160], more))
    assert found.values["red_mud_kg_m3"].tolist()[1:] == [80, 120, 160]


@pytest.mark.parametrize(
    ("header", "masses", "more"),
    [
        ("Paste (kg/m3)", [560, 475, 430, 405], 0),
        ("Paste (kg/m3)", [560, 475, 430, 405], -1800),
        ("Fresh mass (kg/m3)", [2350, 2340, 2360, 2330], 0),
        ("Embodied carbon (kg/m3)", [400, 330, 290, 260], 0),
        ("Spread", [80, 90, 70, 100], 0),
    ],
)
def test_sums_and_results_are_no_components(header, masses, more):
    assert [each.use for each in read(table(header, masses, more)).mapping if each.header == header] == [
        "unmapped"
    ]


def test_a_component_on_record_is_known_without_its_unit_and_the_user_has_the_last_word(workspace):
    load(workspace, table("Red mud (kg/m3)", [0, 80, 120, 160]))
    load(workspace, "Cement,Water,Sand,Red mud,Age,Strength\n310,160,1850,55,7,31\n", name="more.csv")
    assert stored(workspace)["red_mud_kg_m3"].tolist() == [0, 80, 120, 160, 55]
    kept = read(table("Red mud (kg/m3)", [0, 80, 120, 160]), mapping={"Red mud (kg/m3)": "keep"})
    assert "red_mud_kg_m3" not in kept.values
