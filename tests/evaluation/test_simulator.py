import pandas as pd
import pytest

from day28.domain.columns import describe, is_input
from day28.domain.errors import InputError
from day28.domain.kinds import CEMENT
from day28.evaluation.simulator import TYPES, Shift, simulate_plant, workbook_on
from tests.refusals import refused

EARLY = "compressive_3d_mpa"


def test_a_plant_has_the_papers_twelve_inputs_and_four_types():
    plant = simulate_plant(400, samples_per_day=3)
    assert sum(is_input(name, "cement") for name in plant) == 12
    assert set(plant["cement_type"]) == set(TYPES)
    assert plant["sample_id"].is_unique and plant["sample_id"].str.startswith("SIM").all()
    assert plant["sampled_at"].is_monotonic_increasing
    assert plant["sampled_at"].diff().max() > pd.Timedelta(days=10)
    assert 0 < plant[EARLY].isna().mean() < 0.05


@pytest.mark.parametrize("number", range(6))
def test_every_value_is_possible(number):
    plant = simulate_plant(1000, plant=number, early_ages=(1, 3, 7))
    for name in plant.select_dtypes("number"):
        assert plant[name].dropna().between(*describe(name, "cement").possible).all()


def test_the_seed_fixes_the_luck_and_the_plant_its_levels():
    pd.testing.assert_frame_equal(simulate_plant(50, seed=3), simulate_plant(50, seed=3))
    first, again, other = (
        simulate_plant(3000, seed=seed, plant=plant)[CEMENT.target.column].mean()
        for seed, plant in [(0, 0), (1, 0), (0, 2)]
    )
    assert 0 < abs(first - again) < 0.5 < abs(first - other)


def test_strength_scatters_and_wanders_as_in_real_plants():
    strength = simulate_plant(10000, types=TYPES[:1])[CEMENT.target.column]
    assert strength.std() == pytest.approx(2.0, abs=0.15)
    assert 0.5 < strength.autocorr() < 0.6


@pytest.mark.parametrize(
    ("shift", "expected"),
    [
        (Shift("every_age", 50, -3), {EARLY: -2.4, CEMENT.target.column: -3, "loi_pct": 0}),
        (Shift("28d_only", 50, -3), {EARLY: 0, CEMENT.target.column: -3, "loi_pct": 0}),
        (Shift("loi_pct", 50, 0.7), {EARLY: -0.7, CEMENT.target.column: -1.2, "loi_pct": 0.7}),
    ],
)
def test_a_shift_moves_what_it_names_from_its_day_on(shift, expected):
    stable = simulate_plant(100)
    change = simulate_plant(100, shifts=[shift])[list(expected)] - stable[list(expected)]
    after = stable["sampled_at"] >= "2023-02-20"
    assert change[~after].abs().max().max() == 0
    assert change[after].mean().to_dict() == pytest.approx(expected, abs=0.02)


def test_spread_and_mix_can_be_shifted():
    wide = simulate_plant(3000, types=TYPES[:1], shifts=[Shift("spread", 0, 2)])
    assert wide[CEMENT.target.column].std() == pytest.approx(4, abs=0.4)
    mixed = simulate_plant(3000, shifts=[Shift("mix", 0, 0.8, cement_type=TYPES[3])])
    assert (mixed["cement_type"] == TYPES[3]).mean() == pytest.approx(0.8, abs=0.05)


def test_the_workbook_holds_only_what_was_reported():
    plant, day = simulate_plant(200, samples_per_day=4), pd.Timestamp("2023-04-02")
    prompt, delayed = workbook_on(plant, day, delays=False), workbook_on(plant, day)
    age = (day - prompt["sampled_at"].dt.normalize()).dt.days
    assert age.min() == 0
    assert age[prompt[CEMENT.target.column].notna()].min() == 28
    assert age[prompt[EARLY].notna()].min() == 3
    assert delayed[EARLY].count() < prompt[EARLY].count()
    pd.testing.assert_frame_equal(workbook_on(plant, "2024-01-01"), plant)


def test_an_unknown_shift_is_refused():
    with refused("simulator.unknown_shift", InputError, what="loi"):
        simulate_plant(10, shifts=[Shift("loi", 1, 1)])
