import numpy as np
import pandas as pd
import pytest

from day28 import check_conformity
from day28.domain.standards.arithmetic import aci_301_required_average
from tests.conformity.results import assessed, concrete, scattered, verdict

sides = pytest.mark.parametrize(("shift", "conforms"), [(0, True), (-0.01, False)])


def en_206(*tables, **options):
    return check_conformity(pd.concat(tables), specimen="cylinder", **options)


def means(found):
    return [(each.rule, each.results, each.conforms) for each in found.verdicts if "mean" in each.rule]


@sides
@pytest.mark.parametrize(("specified", "least"), [(20, 16.5), (30, 26.5), (35, 31.5), (36, 32.4)])
def test_metric_aci_318(specified, least, shift, conforms):
    table = concrete(f"f'c {specified} MPa", [50, least + shift, 50])
    assert verdict(check_conformity(table), "single result").conforms is conforms
    entered = {"standard": "ACI 318", "limits": {"strength_mpa.specified": specified}}
    assert check_conformity(table.assign(product="A"), **entered).products[0].conforms is conforms


def test_a_strength_entered_in_psi_keeps_the_rule_in_psi():
    found = check_conformity(
        concrete("A", [40]), standard="ACI 318", limits={"strength_mpa.specified": 27.58}
    )
    assert verdict(found, "single result").bound == pytest.approx(24.133, abs=0.001)


@pytest.mark.parametrize(
    ("specified", "deviation", "tests", "required"),
    [
        (20, 0, 0, 27),
        (21, 0, 0, 29.3),
        (35, 0, 0, 43.3),
        (40, 0, 0, 49),
        (30, 4, 30, 35.82),
        (30, 2, 30, 32.68),
    ],
)
def test_metric_aci_301(specified, deviation, tests, required):
    assert aci_301_required_average(specified, deviation, tests) == pytest.approx(required)


def test_en_206_is_initial_again_after_a_pause():
    found = en_206(concrete("C30/37", scattered(35, 40, 1), "2021-03-01"), concrete("C30/37", [33.0] * 15))
    assert means(found) == [("mean of 3", 15, False)]


def test_en_206_needs_its_35_results_within_12_months():
    table = concrete(
        "C30/37", scattered(60, 40, 2), cast_at=pd.date_range("2025-01-01", periods=60, freq="11D")
    )
    assert [rule for rule, *_ in means(en_206(table))] == ["mean of 3"]


@pytest.mark.parametrize(
    ("count", "rules"),
    [(35, [("mean of 3", 35, True)]), (49, [("mean of 3", 49, True)]),
     (50, [("mean of 3", 35, True), ("mean", 15, True)])],
)  # fmt: skip
def test_en_206_judges_each_phase_by_its_own_rule(count, rules):
    assert means(en_206(concrete("C30/37", scattered(count, 45, 2)))) == rules


def test_en_206_gives_no_verdict_on_under_15_results_of_continuous_production():
    found = en_206(concrete("C30/37", scattered(60, 45, 2)), since="2026-02-20")
    assert means(found) == [("mean", 10, None)]


@pytest.mark.parametrize(
    ("deviation", "sigma"),
    # With 20 earlier results of s = 3 and the same mean: sqrt((19 × 9 + 14 s²) / 34).
    [(1.9, None), (4.1, None), (4.2, 3.5061), (1.8, 2.5226)],
)
def test_en_206_sigma_is_from_before_the_period_while_it_stands(deviation, sigma):
    earlier = np.r_[scattered(15, 40, 3), scattered(20, 40, 3)]
    found = en_206(
        concrete(
            "C30/37",
            np.r_[earlier, scattered(15, 40, deviation * (33 / 34) ** 0.5 if sigma is None else deviation)],
        )
    )
    assert verdict(found, "mean").bound == pytest.approx(30 + 1.48 * (sigma or 2.9556), abs=1e-3)


def test_a_good_year_does_not_hide_a_bad_assessment_period():
    table = concrete("C30/37", np.r_[scattered(70, 42, 3), scattered(35, 33, 3), scattered(70, 46, 3)])
    waiting = en_206(table)
    assert waiting.products[0].conforms is None
    assert [each.offer for each in waiting.verdicts if each.offer] == ["assessment_period"]
    confirmed = en_206(table, confirmed=["assessment_period"])
    assert [conforms for *_, conforms in means(confirmed)] == [True, True, False, True, True]


@sides
@pytest.mark.parametrize(
    ("grade", "sets", "deviation", "mean", "lowest"),
    [
        (30, 9, 1, 34.5, 28.5), (60, 3, 1, 66, 57), (30, 10, 1, 32.875, 27), (30, 14, 3, 33.45, 27),
        (30, 15, 3, 33.15, 25.5), (30, 20, 4, 33.8, 25.5),
    ],
)  # fmt: skip
def test_gb_50107(grade, sets, deviation, mean, lowest, shift, conforms):
    found = check_conformity(
        concrete(f"C{grade}P6", scattered(sets, mean + shift, deviation)), standard="GB/T 50107"
    )
    assert verdict(found, "mean").conforms is conforms
    found = check_conformity(concrete("A", [*[80] * (sets - 1), lowest + shift]), f"C{grade}")
    assert verdict(found, "lowest").conforms is conforms


@pytest.mark.parametrize(
    ("sample", "age", "strength", "conforms"),
    [
        ("D", 30, 20, None), ("D", 30, 40, None), ("D", 25, 40, None), ("D", np.nan, 40, None),
        ("D", 56, 20, None), ("C", 30, 20, None),
        ("D", 7, 20, True), ("D", 56, 45, True), ("C", 30, 40, True),
    ],
)  # fmt: skip
def test_a_result_at_an_odd_age_is_named(sample, age, strength, conforms):
    table = concrete(
        "4000 psi", [35, 36, 37, strength], sample_id=[*"ABC", sample], age_days=[28, 28, 28, age]
    )
    (found,) = check_conformity(table.assign(cast_at="2026-01-05")).products
    assert found.conforms is conforms
    assert [(each.state, each.sample) for each in found.left_out] == [("at an odd age", sample)] * (
        not conforms
    )


def test_a_fresh_test_is_judged_before_its_concrete_is_28_days_old():
    table = concrete("4000 psi", [35, 36, 37, 25], age_days=[28, 28, 28, 7], slump_mm=[90, 90, 90, 200])
    assert check_conformity(table, limits={"slump_mm.max": 150}).products[0].conforms is False


def test_a_weaker_specified_strength_does_not_meet_the_class():
    table = concrete("C30/37", [30, 31, 30])
    for specimen in ("cube", None):
        found = assessed(table, specimen=specimen, limits={"strength_mpa.specified": 20})
        assert not found.products[0].conforms and found.products[0].notes[0].code == "standards.weaker"
