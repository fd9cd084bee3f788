"""A batch's own early result counts in its forecast, and a failed batch spoils no other's."""

import numpy as np
import pandas as pd
import pytest

from day28 import ConcreteRegressor
from day28.models.concrete import uci_concrete
from day28.models.concrete.regressor import METHODS
from tests.models.simulated_mixes import replacement_study
from tests.models.stored_models import stored
from tests.plants import daily_batches

EARLY = "compressive_7d_mpa"
MIXES, STRENGTH = replacement_study()
USUAL = MIXES[MIXES["age_days"] == 28][2:8]


@pytest.fixture(
    scope="module",
    params=[(method, made) for method in METHODS for made in ("today", "stored")],
    ids="-".join,
)
def model(request):
    method, made = request.param
    return (
        fit(MIXES.assign(strength_mpa=STRENGTH), method) if made == "today" else stored(f"concrete-{method}")
    )


def fit(tests, method):
    inputs = tests.drop(columns="strength_mpa")
    return ConcreteRegressor(method, uci_concrete()[::8]).fit(inputs, tests["strength_mpa"])


def at_7_days(model):
    return model.predict(USUAL.assign(age_days=7))


@pytest.mark.parametrize("three_days", [np.nan, 4.0, 70.0])
def test_a_weaker_early_strength_never_gives_a_higher_forecast_nor_drops_the_warning(model, three_days):
    factors = np.r_[0, np.geomspace(0.02, 3, 40)]
    swept = pd.concat([USUAL.assign(**{EARLY: at_7_days(model) * factor}) for factor in factors])
    made = model.forecast(swept.assign(compressive_3d_mpa=three_days), limit_mpa=25)
    unwarned = [EARLY not in found for found in made.outside_range]
    for values in (made.forecast_mpa, made.lower_mpa, made.upper_mpa, -made.probability_below, unwarned):
        assert np.diff(np.reshape(values, (len(factors), -1)).astype(float), axis=0).min() > -1e-9


def test_an_ordinary_or_strong_early_result_changes_nothing(model):
    for factor in (0.93, 1, 1.1, 10):
        made = model.forecast(USUAL.assign(**{EARLY: at_7_days(model) * factor}))
        np.testing.assert_allclose(made.forecast_mpa, model.predict(USUAL))
        assert not any(EARLY in found for found in made.outside_range)


def test_a_dead_batch_fails_and_its_explanation_says_why(model):
    dead, usual = USUAL.assign(**{EARLY: at_7_days(model) * 0.28}), model.forecast(USUAL)
    made = model.forecast(dead, limit_mpa=0.75 * usual.forecast_mpa)
    assert (made.forecast_mpa < 0.45 * usual.forecast_mpa).all() and made.probability_below.min() > 0.85
    assert (made.upper_mpa - made.lower_mpa > usual.upper_mpa - usual.lower_mpa).all()
    assert all(EARLY in found for found in made.outside_range)
    found = model.attribute(dead)
    np.testing.assert_allclose(found.base + found.values.sum(axis=1), made.forecast_mpa)
    assert {found.names[position] for position in found.values.argmin(axis=1)} == {EARLY}


@pytest.mark.parametrize("method", METHODS)
@pytest.mark.parametrize("told_by", ["cast_at", "sample_id", "weighing"])
def test_a_model_knows_the_dead_batches_that_it_was_given(method, told_by, tmp_path):
    tests = daily_batches(weighing_kg=3 * (told_by == "weighing"))
    tests = tests.drop(columns=[name for name in ("cast_at", "sample_id") if name != told_by])
    healthy = fit(tests.drop(tests.index[-8::2]), method)
    tests.loc[tests.index[-8::2], "strength_mpa"] = [10, 9.5, 2.5, 9]
    fit(tests, method).save(tmp_path)
    model, waiting = ConcreteRegressor.load(tmp_path), tests[tests["strength_mpa"].isna()]

    dead = model.forecast(waiting[-4:])
    assert dead.forecast_mpa.max() < 20 and dead.forecast_mpa.argmin() == 2
    assert all(EARLY in found for found in dead.outside_range)
    others, before = model.forecast(waiting[:-4]), healthy.forecast(waiting[:-4])
    np.testing.assert_allclose(others.forecast_mpa, before.forecast_mpa)
    np.testing.assert_allclose(others.lower_mpa, before.lower_mpa)
    assert not any(EARLY in found for found in others.outside_range)
    # A corrected result overrules the one that was learned.
    assert model.predict(waiting[-1:].assign(**{EARLY: 32.0}))[0] > 43


def test_a_batch_that_failed_at_28_days_spoils_no_other_but_a_weak_quarter_counts():
    tests = daily_batches()
    before = fit(tests, "auto").forecast(tests[-1:])
    for weak_rows, counts in ((6, False), (40, True)):
        weak = tests.assign(strength_mpa=tests["strength_mpa"] * np.where(tests.index < weak_rows, 0.3, 1))
        after = fit(weak, "auto").forecast(tests[-1:])
        assert (abs(after.lower_mpa - before.lower_mpa)[0] > 0.5) == counts
