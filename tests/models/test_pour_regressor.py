"""On simulated labs: these check behaviour, and back no claim of accuracy."""

import numpy as np
import pandas as pd
import pytest

from day28 import ConcreteRegressor, PourRegressor
from day28.evaluation.ready_mix import PourShift, row_a_pour, simulate_lab
from day28.models.pours import rules
from day28.models.pours.kalman import State
from day28.models.pours.variances import FIXED, TIME_SCALES, Design
from tests.refusals import refused

EARLY, FINAL = "strength_7d_mpa", "strength_28d_mpa"
MIX = {"mix_name": "M30-1"}


def fitted(pours, **options):
    return PourRegressor(**options).fit(pours.drop(columns=FINAL), pours[FINAL])


@pytest.fixture(scope="module")
def specimens():
    return simulate_lab(220, seed=3, misfiled=0.04, recipes=True)


@pytest.fixture(scope="module")
def log(specimens):
    return row_a_pour(specimens)


@pytest.fixture(scope="module")
def model(log):
    return fitted(log[:-150])


def test_the_filter_gives_the_posterior_of_the_gaussian_process():
    random = np.random.default_rng(0)
    day, mix = np.sort(random.integers(0, 90, 81)).astype(float), random.integers(0, 3, 81)
    day[-1] += 9
    design = Design(day, mix, np.zeros(81, bool), random.normal(size=(81, 2)), [FIXED] * 2)
    y = random.uniform(-0.1, 0.1, 80)
    prior = dict.fromkeys(["noise", "day", "batch", "weeks", "months", "drift", "mix", "vague"], 0.1)
    state, before = State.fit(design.take(slice(80)), y, np.ones(80), prior, 3)
    assert (np.abs(y - before.mean) < 2.5 * before.sd).all()

    v, gap, same = state.variances, np.abs(day[:, None] - day), mix[:, None] == mix
    slow = {name: v[name] * np.exp(-gap / days) for name, days in TIME_SCALES.items()}
    kernel = (
        design.terms @ design.terms.T + slow["weeks"] + slow["months"] + same * (v["mix"] + slow["drift"])
    )
    kernel += (gap == 0) * (v["day"] + same * v["batch"]) + v["noise"] * np.eye(81)
    weights, found = (
        np.linalg.solve(kernel[:80, :80], kernel[80, :80]),
        state.expected(design.take(slice(80, 81))),
    )
    assert found.mean[0] == pytest.approx(weights @ y)
    assert found.sd[0] ** 2 == pytest.approx(kernel[80, 80] - weights @ kernel[80, :80])


@pytest.mark.parametrize("hidden", [[], [EARLY]])
def test_later_pours_lie_inside_their_intervals_and_nearer_than_the_mix_mean(log, model, hidden):
    later = log[-150:].drop(columns=hidden)
    made, rule = model.forecast(later), rules.MixMean().fit(log[:-150], log[FINAL][:-150])
    assert 0.83 < later[FINAL].between(made.lower_mpa, made.upper_mpa).mean() < 0.97
    assert np.mean((made.forecast_mpa - later[FINAL]) ** 2) < np.mean(
        (rule.predict(later) - later[FINAL]) ** 2
    )


@pytest.mark.parametrize("column", ["strength_3d_mpa", EARLY, "strength_8d_mpa", "strength_14d_mpa"])
def test_a_weaker_early_result_of_any_age_lowers_the_forecast(model, column):
    made = model.forecast([MIX | {column: early} for early in np.arange(4.0, 60)], limit_mpa=30)
    assert (np.diff(made.forecast_mpa) > 0).all()
    assert made.probability_below[:8].min() > 0.9
    assert made.outside_range[0] == [column]


def test_a_weak_result_is_believed_where_early_results_usually_say_nothing():
    random = np.random.default_rng(1)
    pours = pd.DataFrame({EARLY: random.normal(27, 1, 200), FINAL: random.normal(38, 1.5, 200)})
    model = fitted(pours.assign(cast_at=pd.date_range("2025-01-01", periods=200), **MIX))
    usual, lowish, weak = model.forecast(
        [MIX | {EARLY: early} for early in (27, 26, 14)], limit_mpa=30
    ).probability_below
    assert max(usual, lowish) < 0.01 and weak > 0.9


def test_misfiled_pours_are_pointed_out_but_never_a_weak_one_that_is_still_open(specimens, log, model):
    found = model.suspected_misfilings(log, log[FINAL])
    planted = log.loc[found.index, "sample_id"].isin(specimens.attrs["misfiled"])
    assert planted.sum() >= 4 and planted.mean() > 0.8
    assert not found["stronger"].all()
    assert model.suspected_misfilings(log, log[FINAL] * np.nan)["stronger"].all()


def test_a_new_code_starts_from_its_class_or_its_recipe_and_is_wide_with_neither(log, model):
    strong = log[log["mix_name"] == "M40-1"]
    recipe = strong.filter(like="_kg_m3").median().to_dict()
    rows = [{"specified_mpa": 40}, {"product": "C40/50"}, recipe, {}]
    made = model.forecast([{"mix_name": "new", **row} for row in rows])
    assert made.forecast_mpa[:3] == pytest.approx(strong[FINAL].median(), abs=4)
    width = made.upper_mpa - made.lower_mpa
    assert width[3] > 1.3 * width[:3].max()
    assert all("mix_name" in names for names in made.outside_range)


def test_the_early_results_of_open_pours_move_the_level():
    def forecast(shifts):
        pours = row_a_pour(simulate_lab(120, seed=5, shifts=shifts))
        pours.loc[pours["cast_at"] > pours["cast_at"].max() - pd.Timedelta(days=28), FINAL] = np.nan
        return fitted(pours).predict([MIX])[0]

    # The drop is 6.7 MPa, and no 28-day result shows it yet.
    assert forecast([]) - forecast([PourShift("every_age", 98, -2)]) > 4


def test_a_pour_may_be_specified_at_56_days(log):
    pours = log[:200].assign(specified_age_days=np.where(log["mix_name"][:200] == "M30-1", 56, 28))
    final = pours[FINAL] * np.where(pours["specified_age_days"] == 56, 1.25, 1)
    model, late = PourRegressor().fit(pours, final), MIX | {"specified_age_days": 56}
    assert model.predict([late | {FINAL: 36}, late | {FINAL: 44}]) == pytest.approx([45, 55], abs=1.5)
    # A result at the specified age is the answer, and no input.
    assert np.ptp(model.predict([{"mix_name": "M25-1", FINAL: each} for each in (10, 40)])) == 0
    assert PourRegressor(target="strength_56d_mpa").fit(log[:200], 1.2 * log[FINAL][:200]).predict(
        [MIX | {FINAL: 40}]
    ) == pytest.approx(48, abs=1)


@pytest.mark.parametrize("columns", [["mix_name"], ["cast_at", EARLY], ["cement_kg_m3", "water_kg_m3"]])
def test_it_learns_from_whatever_a_log_has(log, columns):
    pours = log[:80]
    made = PourRegressor().fit(pours[columns], pours[FINAL]).forecast(pours[columns])
    assert np.std(made.forecast_mpa - pours[FINAL]) < 0.75 * pours[FINAL].std()


def test_early_results_alone_give_a_first_forecast(log):
    model = fitted(log[:30].assign(**{FINAL: np.nan}))
    assert log[FINAL][:30].between(*model.predict_interval(log[:30]).T).mean() > 0.6


def test_an_unheard_of_slump_widens_the_interval(model):
    made = model.forecast([MIX, MIX | {"slump_mm": 800}])
    assert made.outside_range == [[], ["slump_mm"]]
    assert made.lower_mpa[1] < made.lower_mpa[0] - 5


def test_reasons_sum_to_the_forecast_and_survive_saving(log, model, tmp_path):
    model.save(tmp_path)
    rows = log[-3:].assign(**{EARLY: [12, np.nan, 30]})
    reasons = PourRegressor.load(tmp_path).explain(rows)
    assert reasons.base_values + reasons.values.sum(axis=1) == pytest.approx(model.predict(rows))
    weak, none, _ = reasons.values[:, reasons.feature_names.index(EARLY)]
    assert weak < -3 and none == 0
    with refused("models.other_kind"):
        ConcreteRegressor.load(tmp_path)


def test_refusals(log):
    with refused("pour_models.too_few"):
        fitted(log[:2])
    with refused("pour_models.too_few"):
        fitted(log[:0])
    with refused("pour_models.unknown_target"):
        fitted(log, target="slump_mm")
    with refused("models.unknown_method"):
        fitted(log, method="weighted-transfer")
