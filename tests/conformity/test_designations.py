import pytest

from day28.domain.errors import InputError
from day28.domain.standards.designations import product_key, recognise
from day28.domain.standards.entered import ProductLimits
from day28.domain.standards.limits import specification


def values(product, kind="cement", **options):
    return {key: limit.value for key, limit in specification(product, kind, {}, **options).limits.items()}


@pytest.mark.parametrize(
    "spellings",
    [
        [
            "CEM I 42.5 N",
            "cem i 42,5n",
            "CEMI42.5N",
            "CEM-I 42.5 N",
            "CEM 1 42.5N",
            "CEM Ⅰ 42.5 N",
            "CEM_I_425_N",
        ],
        ["CEM II/A-LL 42.5 R", "CEM II/A-LL 42,5 R", "CEM II A-LL 42.5R"],
        [
            "P.O 42.5",
            "P.O42.5",
            "P·O 42.5",
            "PO 42.5",
            "P.042.5",
            "p.o 42,5",
            "Ｐ．Ｏ４２．５",
            "普通硅酸盐水泥42.5",
        ],
        ["P.S.A 32.5", "P·S·A32.5", "PSA 32.5"],
        ["CEM II/C-M (S-LL) 42.5 N", "CEM II/C-M(S-LL) 42,5N"],
        ["Type I/II", "ASTM C150 Type I-II", "C150 I/II"],
        ["Type IL(10)(MS)", "ASTM C595 IL (10) MS"],
        ["OPC 53", "OPC-53 grade", "53 Grade OPC", "IS 269 OPC 53"],
        ["C30/37", "C 30/37", "c30-37"],
        ["4000 psi", "4,000 PSI", "f'c=4000psi"],
    ],
)
def test_spellings_are_one_product(spellings):
    assert recognise(spellings[0]).name == spellings[0]
    assert len({product_key(name) for name in spellings}) == 1


def test_different_products_stay_apart():
    names = ["CEM I 42.5 N", "CEM I 42.5 R", "CEM I 42.5 N-SR3", "P.O 42.5", "P.O 42.5R", "M1-1", "M11"]
    assert len({product_key(name) for name in names}) == len(names)


@pytest.mark.parametrize(
    "name", ["CPN50", "OPC 42.5", "42.5", "C30", "C30-28", "CEM I", "Type IV", "OPC 53S", "Prototype I", ""]
)
def test_a_doubtful_name_fills_nothing_in(name):
    assert recognise(name) is None


@pytest.mark.parametrize(
    ("grade", "age", "early", "upper"),
    [
        ("32.5 L", 7, 12, 52.5), ("32.5 N", 7, 16, 52.5), ("32.5 R", 2, 10, 52.5),
        ("42.5 L", 7, 16, 62.5), ("42.5 N", 2, 10, 62.5), ("42.5 R", 2, 20, 62.5),
        ("52.5 L", 2, 10, None), ("52.5 N", 2, 20, None), ("52.5 R", 2, 30, None),
    ],
)  # fmt: skip
def test_en_197_classes(grade, age, early, upper):
    found = values(f"CEM III/A {grade}")
    assert found[f"compressive_{age}d_mpa.characteristic_min"] == early
    assert found["compressive_28d_mpa.characteristic_min"] == float(grade[:4])
    assert found.get("compressive_28d_mpa.characteristic_max") == upper
    assert found["compressive_28d_mpa.min"] == float(grade[:4]) - 2.5
    assert found[f"compressive_{age}d_mpa.min"] == early - 2


@pytest.mark.parametrize(
    ("grade", "early"),
    [("32.5", 12), ("32.5R", None), ("42.5", 17), ("42.5R", None), ("52.5", None), ("52.5R", None)],
)
def test_gb_175_grades_hold_only_checked_values(grade, early):
    found = values(f"P.F {grade}")
    assert (found["compressive_28d_mpa.min"], found["compressive_3d_mpa.min"]) == (float(grade[:4]), early)
    assert (found["so3_pct.max"], found["mgo_pct.max"]) == (3.5, None)


def test_a_concrete_class_needs_its_specimen():
    found = [
        values("C30/37", "concrete", specimen=each)["strength_mpa.specified"]
        for each in (None, "cube", "cylinder")
    ]
    assert found == [None, 37, 30]


def test_entered_limits_come_before_the_designation_and_that_before_the_fallback():
    entered = {"PO42.5": ProductLimits(values={"compressive_28d_mpa.min": 45})}
    found = [
        specification(name, "cement", entered, None, 50).limit_28d_mpa
        for name in ("P·O 42.5", "P.O 52.5", "X")
    ]
    assert found == [45, 52.5, 50]


@pytest.mark.parametrize(
    "fields",
    [
        {"designation": "CPN50"},
        {"designation": "C30/37"},
        {"standard": "AS 3972"},
        {"values": {"compressive_28d_mpa.min": "40 kg/m3"}},
        {"values": {"mill.min": 1}},
        {"values": {"strength.min": 30}},
        {"values": {"compressive_28d_mpa.least": 30}},
        {"values": {"compressive_28d_mpa.min": 4000}},
        {"values": {"compressive_28d_mpa.min": "nan"}},
        {"limit": 3},
    ],
)
def test_limits_that_cannot_apply_are_refused(fields):
    with pytest.raises(InputError):
        ProductLimits.checked(**fields).check_for("cement")


@pytest.mark.parametrize(
    ("name", "so3"),
    [
        ("CEM I 42.5 N", 3.5), ("CEM I 42.5 R", 4.0), ("CEM II/B-V 32.5 R", 3.5), ("CEM V/A 52.5 N", 4.0),
        ("CEM III/B 32.5 N-LH/SR", 4.0), ("CEM III/C 32.5 N", 4.5), ("CEM II/B-T 42.5 N", 4.5),
        ("CEM I 42.5 N-SR3", 3.0), ("CEM I-SR 5 52.5 N", 3.5), ("CEM IV/A (V) 42.5 R-SR", 3.5),
        ("CEM I 42.5 NSR", 3.0), ("CEM II/A-S 42.5 R", 4.0), ("CEM II/B-M (T-LL) 42.5 N", 3.5),
    ],
)  # fmt: skip
def test_en_197_so3_goes_by_type_and_class(name, so3):
    found = values(name)
    assert (found["so3_pct.characteristic_max"], found["so3_pct.max"]) == (so3, so3 + 0.5)
    assert ("loi_pct.characteristic_max" in found) == name.startswith(("CEM I ", "CEM I-", "CEM III"))


@pytest.mark.parametrize(
    ("name", "shares"),
    [
        ("CEM I 52.5 N", {"clinker": (95, None), "limestone": (None, 5)}),
        ("CEM II/A-LL 42.5 R", {"clinker": (80, 94), "limestone": (6, 20), "slag": (None, 5)}),
        ("CEM II/A-D 42.5 R", {"clinker": (90, 94), "silica_fume": (6, 10)}),
        ("CEM II/A-M (S-L) 42.5 R", {"clinker": (80, 88), "slag": (None, None), "fly_ash": (None, 5)}),
        ("CEM III/B 42.5 N", {"clinker": (20, 34), "slag": (66, 80)}),
        ("CEM II/C-M (V-LL) 32.5 R", {"clinker": (50, 64), "limestone": (6, 20)}),
        ("CEM VI (S-L) 42.5 N", {"clinker": (35, 49), "limestone": (6, 20), "slag": (None, None)}),
    ],
)
def test_en_197_composition(name, shares):
    found = values(name)
    assert {each: (found.get(f"{each}_pct.min"), found.get(f"{each}_pct.max")) for each in shares} == shares


@pytest.mark.parametrize(
    ("name", "standard", "strengths"),
    [
        ("Type I", "ASTM C150", (12, 19, None)), ("Type I/II", "ASTM C150", (12, 19, None)),
        ("Type V", "ASTM C150", (None, None, None)), ("Type IP(25)", "ASTM C595", (13, 20, 25)),
        ("Type IS(40)(HS)", "ASTM C595", (11, 18, 25)), ("Type IL", "ASTM C595", (None, None, None)),
        ("Type IS(75)", "ASTM C595", (None, None, None)), ("OPC 33", "IS 269", (16, 22, 33)),
        ("OPC 43", "IS 269", (23, 33, 43)), ("OPC 53", "IS 269", (27, 37, 53)),
    ],
)  # fmt: skip
def test_astm_and_indian_strengths(name, standard, strengths):
    assert recognise(name).standard.name == standard
    assert tuple(values(name).get(f"compressive_{age}d_mpa.min") for age in (3, 7, 28)) == strengths


@pytest.mark.parametrize(
    ("key", "typed", "value"),
    [
        ("strength_mpa.specified", "4000psi", 27.579), ("compressive_28d_mpa.min", "400 kgf/cm2", 39.227),
        ("compressive_28d_mpa.min", "40 N/mm²", 40), ("blaine_m2_kg.min", "3000 cm²/g", 300),
        ("final_set_min.max", "10 h", 600), ("curing_temp_c.max", "95 °F", 35), ("so3_pct.max", "3.5%", 3.5),
        ("slump_mm.max", "120 mm", 120), ("so3_pct.max", "35e-1", 3.5),
    ],
)  # fmt: skip
def test_a_limit_can_name_its_unit(key, typed, value):
    assert ProductLimits.checked(values={key: typed}).values[key] == pytest.approx(value, abs=1e-3)


@pytest.mark.parametrize("name", ["OPC 43", "Type I", "CEM VI (S-L) 42.5 N"])
def test_stored_limits_for_every_other_product_still_hold_for_names_that_are_designations_now(name):
    entered = {"*": ProductLimits(values={"compressive_28d_mpa.min": 50})}
    assert specification(name, "cement", entered).limit_28d_mpa == 50
    assert specification(name, "cement", {}, None, 48).limit_28d_mpa == 48
