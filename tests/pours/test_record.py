"""Specimens make a test and tests a pour, however the sheet is laid out."""

from datetime import UTC, date, datetime

import numpy as np
import pandas as pd
import pytest

from day28.domain.pours import pour_keys
from day28.domain.standards.entered import ProductLimits
from day28.domain.standards.request import ConformityRequest
from day28.operations.decisions.conformity import site_conformity
from day28.operations.forecasting.today import site_today
from day28.operations.sites.limits import breaches, limits_mpa
from day28.operations.sites.open_samples import open_samples
from day28.operations.sites.pours import pour_table
from day28.storage.sites import get_site
from day28.storage.workspace import Workspace
from day28.validation.headers import recognise
from tests.labs import load, read, stored
from tests.released import run_released
from tests.shared_data import shared_file

PSI = 0.00689476
TODAY = datetime(2027, 1, 2, 12, tzinfo=UTC)
DAY = "2026-10-14"


def loaded(workspace, rows, **options):
    return load(workspace, rows, now=TODAY, **options)


def case(workspace, name):
    return loaded(workspace, shared_file(f"cases/pours/{name}").read_bytes(), name=name)


def pours(workspace):
    return pour_table(get_site(workspace, "lab"), stored(workspace))


def judged(workspace, **asked):
    return site_conformity(
        workspace, get_site(workspace, "lab"), ConformityRequest.checked(**asked), TODAY.date()
    )


def statuses(found):
    return {each.product: each.status for each in found.products}


SPECIMENS = [
    ("S1", "A", 7, 20),
    ("S1", "B", 7, 22),
    ("S1", "C", 28, 30),
    ("S1", "D", 29, 32),
    ("S2", "A", 7, 15),
]
LAYOUTS = {
    "a row a specimen": [
        ["Set No", "Cylinder", "Date Cast", "Mix", "Age", "Strength"],
        *([name, mark, DAY, "M", age, mpa] for name, mark, age, mpa in SPECIMENS),
    ],
    "specimens' ids": [
        ["Specimen ID", "Date Cast", "Mix", "Age", "Strength"],
        *([f"{name}-{mark}", DAY, "M", age, mpa] for name, mark, age, mpa in SPECIMENS),
    ],
    "serial numbers beside the set": [
        ["Specimen ID", "Set", "Date Cast", "Mix", "Age", "Strength"],
        *([9100 + n, name, DAY, "M", age, mpa] for n, (name, _, age, mpa) in enumerate(SPECIMENS)),
    ],
    "told apart by the element": [
        ["Element", "Date Cast", "Mix", "Age", "Strength"],
        *([f"Slab {name}", DAY, "M", age, mpa] for name, _, age, mpa in SPECIMENS),
    ],
    "a row a test": [
        ["Sample", "Date Cast", "Mix", "Age", "Cyl 1", "Cyl 2"],
        ["S1", DAY, "M", 7, 20, 22],
        ["S1", DAY, "M", 28, 30, 32],
        ["S2", DAY, "M", 7, 15, ""],
    ],
    "a row a pour, without ids": [
        ["Date Cast", "Mix", "7 days", "28 days"],
        [DAY, "M", 21, 31],
        [DAY, "M", 15, ""],
    ],
}


@pytest.mark.parametrize("layout", LAYOUTS)
def test_each_layout_gives_the_same_two_pours(workspace, layout):
    loaded(workspace, LAYOUTS[layout])
    found = pours(workspace)
    assert found["strength_7d_mpa"].tolist() == [21, 15]
    assert found["result_mpa"].fillna(0).tolist() == [31, 0]
    assert open_samples(get_site(workspace, "lab"), stored(workspace)).index.tolist() == [found.index[1]]


def test_pours_without_ids_stay_apart_as_their_results_arrive(workspace):
    header = ["Date Cast", "Mix", "7 days", "28 days"]
    earlier = ["2026-10-01", "M", 20, 30]
    for first, second in ([("", ""), ("", "")], [(21, ""), (15, "")], [(21, 31), (15, 24)]):
        assert not loaded(
            workspace, [header, earlier, [DAY, "M", *first], [DAY, "M", *second]], kind="concrete"
        ).questions
    assert pours(workspace)[["strength_7d_mpa", "result_mpa"]].to_numpy().tolist() == [
        [20, 30],
        [21, 31],
        [15, 24],
    ]


@pytest.mark.parametrize(
    ("ids", "keys"),
    [
        (["101", "102", "103", "104"], [0, 0, 0, 0]),
        (["S14", "S14", "S14B", "S14B"], [0, 0, 2, 2]),
        (["14A", "14B", "15A", "15B"], [0, 0, 2, 2]),
        (["S14-7", "S14-28", "S15-7", "S15-28"], [0, 0, 2, 2]),
    ],
)
def test_ids_are_read_by_the_labs_habit(ids, keys):
    tests = pd.DataFrame({"sample_id": ids, "age_days": [7, 28, 7, 28], "mix_name": "M"})
    assert pour_keys(tests.assign(cast_at=pd.Timestamp(DAY))).tolist() == keys


@pytest.mark.parametrize(
    ("header", "column", "unit"),
    [
        ("Slump (in)", "slump_mm", "in"),
        ("Revenimiento (cm)", "slump_mm", "cm"),
        ("Air Content, %", "air_pct", "%"),
        ("Design strength (N/mm2)", "specified_mpa", "MPa"),
        ("Spec. Age (days)", "specified_age_days", "days"),
        ("f'c age", "specified_age_days", None),
        ("Project No.", "job", None),
        ("Batch Plant", "plant", None),
        ("Water (gal/yd3)", "water_kg_m3", "gal/yd³"),
        ("Required average strength", None, None),
        ("Air Temp (F)", None, None),
        ("Set time", None, None),
    ],
)
def test_headers(header, column, unit):
    meaning = recognise(header, "concrete")
    assert ((meaning.column, meaning.unit) if meaning else (None, None)) == (column, unit)


def test_a_set_holds_together_where_a_row_spells_its_mix_otherwise_or_not_at_all():
    tests = pd.DataFrame({"sample_id": "S1", "age_days": [7, 28, 28], "mix_name": ["40 AE", "40ae", None]})
    assert pour_keys(tests.assign(cast_at=pd.Timestamp(DAY))).tolist() == [0, 0, 0]


def test_a_us_sheet_that_names_few_units():
    header = [
        "Set",
        "Date Cast",
        "Mix",
        "f'c",
        "Slump",
        "Temp",
        "Unit Wt",
        "Cement (lb/cy)",
        "AEA (oz/cwt)",
        "28 days (psi)",
    ]
    row = read(
        [
            header,
            ["S1", DAY, "M", 4000, 4, 68, 145, 600, 2, 4810],
            ["S2", DAY, "M", 4000, "4 1/2", 70, 146, 600, 2, 4730],
        ]
    ).values
    wanted = {
        "specified_mpa": 27.579,
        "slump_mm": 101.6,
        "concrete_temp_c": 20,
        "density_kg_m3": 2322.68,
        "aea_kg_m3": 0.464,
    }
    assert row.loc[0, list(wanted)].tolist() == pytest.approx(list(wanted.values()), rel=1e-4)
    assert row.at[1, "slump_mm"] == pytest.approx(114.3)


@pytest.mark.parametrize("asked", [{"f'c (psi)": 6000, "Spec age": 56}, {"f'c at 56 days (psi)": 6000}])
def test_a_pour_specified_at_56_days_is_open_until_then_and_judged_then(workspace, asked):
    def sheet(last):
        days = ("2026-10-20", "2026-10-21", "2026-10-22")
        results = zip(days, (6500, 6600, last), strict=True)
        header = ["Set", "Date Cast", "Mix", *asked, "28 days (psi)", "56 days (psi)"]
        return [header, *([day[-2:], day, "M", *asked.values(), 5200, psi] for day, psi in results)]

    loaded(workspace, sheet(""))
    today = site_today(workspace, get_site(workspace, "lab"), date(2026, 12, 1))
    assert (today.waiting["due"].tolist(), len(today.overdue)) == ([pd.Timestamp("2026-12-17")], 0)
    loaded(workspace, sheet(6400))
    assert not pours(workspace)["is_open"].any()
    assert statuses(judged(workspace)) == {"M": "conforms"}


def test_a_mix_sold_at_two_strengths_is_judged_against_each(workspace):
    rows = [[n, f"2026-10-0{n}", "M", 3000 if n < 5 else 5000, 28, 4010 + n] for n in range(1, 8)]
    loaded(workspace, [["Set", "Date Cast", "Mix", "f'c (psi)", "Age", "Strength (psi)"], *rows])
    assert statuses(judged(workspace)) == {"M": "conforms", "M @ 5000 psi": "does not conform"}
    site, tests = get_site(workspace, "lab"), stored(workspace)
    assert (limits_mpa(site, tests) / PSI).round().tolist() == [3000] * 4 + [5000] * 3
    assert breaches(site, tests)["sample"].tolist() == ["5", "6", "7"]


def test_fck_names_no_standard(workspace):
    loaded(workspace, [["Set", "Date Cast", "Mix", "fck", "Age", "Strength"], ["S1", DAY, "M", 30, 28, 41.2]])
    assert [(each.limit, each.reason.code) for each in judged(workspace).verdicts] == [
        (30, "rules.which_standard")
    ]


@pytest.mark.parametrize("side_by_side", [False, True])
def test_a_stray_specimen_is_flagged_and_the_scatter_reported(workspace, side_by_side):
    sets = {"S1": (40, 41, 42), "S2": (40, 41, 30)}
    rows = [["Set", "Date Cast", "Mix", "Age", "Strength"]] + [
        [name, DAY, "M", 28, mpa] for name in sets for mpa in sets[name]
    ]
    if side_by_side:
        rows = [[*rows[0][:4], "Cube 1", "Cube 2", "Cube 3"]] + [
            [name, DAY, "M", 28, *sets[name]] for name in sets
        ]
    assert loaded(workspace, rows).flagged == 1
    found = judged(workspace, limits=ProductLimits.checked(designation="4000 psi"))
    assert ["checks.far_from_set" in each.codes() for each in found.doubtful] == [True]
    assert (found.within_test.tests, found.within_test.deviation_mpa) == (2, pytest.approx(6.5 / 1.693))


def test_a_site_of_the_first_release_gains_its_sets_and_specified_strengths(tmp_path):
    rows = [
        [
            "Set No",
            "Cylinder",
            "Date Cast",
            "Mix Code",
            "f'c (psi)",
            "Slump (in)",
            "Job",
            "Age (days)",
            "Strength (psi)",
        ],
        *(
            [name, mark, "2026-03-14", "M", 4000, 4, 2611, age, mpa * 150]
            for name, mark, age, mpa in SPECIMENS
        ),
    ]
    script = (
        "from pathlib import Path; from day28.storage.workspace import Workspace; from tests.labs import load"
    )
    kept = {"f'c (psi)": "keep"}
    run_released(f"{script}; load(Workspace(Path('w').resolve()), {rows!r}, mapping={kept!r})", tmp_path)
    workspace = Workspace(tmp_path / "w")
    wanted = [[name, "2611", 27.57904, 101.6] for name in ("S1", "S2")]
    assert pours(workspace)[["sample_id", "job", "specified_mpa", "slump_mm"]].to_numpy().tolist() == wanted
    assert judged(workspace).products[0].standard
    again = loaded(workspace, [*rows, ["S2", "C", "2026-03-14", "M", 4000, 4, 2611, 28, 3300]], mapping=kept)
    assert (again.samples, again.new_samples, again.questions) == (6, 1, [])
    assert stored(workspace)["specified_mpa"].tolist() == [27.57904] * 6


def test_sets_and_cylinders(workspace):
    case(workspace, "sets_and_cylinders.csv")
    site = get_site(workspace, "lab")
    today = site_today(workspace, site, TODAY.date())
    assert (len(pours(workspace)), len(today.waiting), today.without_limit) == (120, 24, 0)
    assert set((limits_mpa(site, stored(workspace)) / PSI).round()) == {3000, 4000, 5000}


def test_with_recipes(workspace):
    case(workspace, "with_recipes.csv")
    is_open = pours(workspace).set_index("sample_id")["is_open"]
    assert is_open[["S1114", "S1114B", "S1077"]].tolist() == [True, True, False]
    assert "S1077" not in set(
        site_today(workspace, get_site(workspace, "lab"), TODAY.date()).overdue["sample"]
    )


def test_specified_beside_measured(workspace):
    case(workspace, "specified_beside_measured.csv")
    assert statuses(judged(workspace))["5000-PT"] == "does not conform"


def test_specimen_ids(workspace):
    case(workspace, "specimen_ids.csv")
    names = [name for each in judged(workspace).products for name in each.measured["strength_mpa"].samples]
    assert (len(names), names.count("S1070")) == (96, 1)


def test_late_break(workspace):
    case(workspace, "late_break.csv")
    (found,) = judged(workspace, limits=ProductLimits.checked(designation="4000 psi")).products
    assert (found.conforms, [each.sample for each in found.left_out]) == (None, ["P6"])


def test_two_mixes_one_day(workspace):
    assert not case(workspace, "two_mixes_one_day.csv").flagged


def test_us_headers(workspace):
    report = case(workspace, "us_headers.xlsx")
    assert [each.header for each in report.mapping if each.use == "unmapped"] == ["w/cm"]
    first = stored(workspace).iloc[0]
    assert "curing_temp_c" not in first
    names = ["cement_kg_m3", "fly_ash_kg_m3", "superplasticizer_kg_m3", "concrete_temp_c"]
    assert np.allclose(first[names].astype(float), [381.48, 7.713, 0.7736, 15.556], rtol=1e-3)
