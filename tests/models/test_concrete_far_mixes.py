"""What every concrete model promises beyond its trial mixes, whether fitted today or stored in format 1."""

import numpy as np
import pandas as pd
import pytest

from day28 import ConcreteRegressor
from day28.models.concrete import uci_concrete
from day28.models.concrete.regressor import METHODS
from tests.models.simulated_mixes import replacement_study
from tests.models.stored_models import stored
from tests.shared_data import shared_file

MIXES, STRENGTH = replacement_study()
USUAL = MIXES[MIXES["age_days"] == 28][2:8]


@pytest.fixture(
    scope="module",
    params=[(method, made) for method in METHODS for made in ("today", "stored")],
    ids="-".join,
)
def model(request):
    method, made = request.param
    return ConcreteRegressor(method).fit(MIXES, STRENGTH) if made == "today" else stored(f"concrete-{method}")


def width(model, rows):
    """Of the interval in √MPa, so that weaker and stronger mixes compare."""
    return np.diff(np.sqrt(model.predict_interval(rows)))[:, 0]


def assert_rises_with_age(model, mixes):
    ages = np.union1d(np.geomspace(0.2, 2000, 40), [3, 7, 14, 28, 56, 90])
    curves = model.predict(pd.concat([mixes.assign(age_days=age) for age in ages])).reshape(len(ages), -1)
    assert np.diff(curves, axis=0).min() > -1e-9


@pytest.mark.parametrize("seed", range(3))
def test_strength_never_falls_with_age(model, seed):
    mixes = MIXES.sample(10, random_state=seed)
    assert_rises_with_age(model, mixes * np.random.default_rng(seed).lognormal(0, 0.25, mixes.shape))


@pytest.mark.parametrize("method", METHODS)
def test_not_even_where_the_trial_results_do(method):
    falling = STRENGTH * MIXES["age_days"].map({7: 1.5, 28: 1, 90: 0.6})
    assert_rises_with_age(ConcreteRegressor(method).fit(MIXES, falling), USUAL)


@pytest.mark.parametrize(
    ("name", "near", "far", "most_left"),
    [
        ("water_kg_m3", 280, 450, 0.45),
        ("cement_kg_m3", 130, 50, 0.4),
        ("age_days", 2, 0.4, 0.3),
        ("curing_temp_c", 5, -15, 0.75),
    ],
)
def test_far_mixes_follow_physics_and_widen_the_interval(model, name, near, far, most_left):
    near, far = USUAL.assign(**{name: near}), USUAL.assign(**{name: far})
    assert (model.predict(far) < np.minimum(model.predict(near), most_left * model.predict(USUAL))).all()
    assert (width(model, far) > 1.5 * width(model, USUAL)).all()
    assert (width(model, near) > width(model, USUAL)).all()
    assert all(name in found for found in model.forecast(far).outside_range)
    found = model.attribute(far)
    np.testing.assert_allclose(found.base + found.values.sum(axis=1), model.predict(far))
    assert {found.names[position] for position in found.values.argmin(axis=1)} == {name}


@pytest.mark.parametrize("method", METHODS)
def test_a_mix_with_a_dead_early_result_is_forecast_weak(method):
    batch, forecasts = USUAL[:1].assign(water_kg_m3=185.0), []
    for early in (3, 11, 33):
        mixes, strength = pd.concat([MIXES, batch.assign(age_days=7)]), np.append(STRENGTH, early)
        forecasts.append(
            ConcreteRegressor(method, uci_concrete()[::8]).fit(mixes, strength).predict(batch)[0]
        )
    assert forecasts[0] < forecasts[1] < 0.65 * forecasts[2]


@pytest.mark.parametrize("method", METHODS)
def test_with_no_trial_mix_the_interval_holds_for_each_real_material(method):
    for path in sorted(shared_file("data/concrete").glob("*.csv")):
        mixes = pd.read_csv(path)
        strength = mixes.pop("strength_mpa")
        interval = ConcreteRegressor(method).fit(mixes[:0], strength[:0]).predict_interval(mixes)
        assert strength.between(*interval.T).mean() >= 0.8, path.stem
