"""Another strength than that at 28 days, on simulated plants."""

from functools import cache

import numpy as np
import pytest

from day28 import CementRegressor
from day28.domain.columns import age_when_known
from day28.domain.errors import InputError, NotEnoughDataError
from day28.domain.stages import at_stage, stage_reached, stages
from day28.evaluation.simulator import Shift, simulate_plant
from tests.models.cement_plants import fitted, widths
from tests.refusals import refused

TARGET = "compressive_2d_mpa"
_PLANT = simulate_plant(420, early_ages=(1, 2, 7))
_PLANT["flexural_2d_mpa"] = 0.62 * _PLANT[TARGET] ** (2 / 3)
PAST, LATER = _PLANT[:300], _PLANT[300:].dropna(subset=TARGET)
TOO_LATE = [name for name in _PLANT if age_when_known(name) >= 2]


def fit(samples, method="auto", target=TARGET, **params):
    return CementRegressor(method, swarm="1x1", target=target, **params).fit(
        samples, PAST[target][samples.index]
    )


@cache
def early(method):
    return fit(PAST, method)


def answers(model, samples, **options):
    made = model.forecast(samples, limit_mpa=20, **options)
    numbers = [made.forecast_mpa, made.lower_mpa, made.upper_mpa, made.probability_below]
    return np.array(numbers).tolist(), made.outside_range


@pytest.mark.parametrize("method", CementRegressor.METHODS)
def test_no_strength_of_the_targets_age_or_later_changes_a_fit_or_a_forecast(method):
    assert {TARGET, "flexural_2d_mpa", "compressive_7d_mpa", "compressive_28d_mpa"} <= set(TOO_LATE)
    model, blind = early(method), fit(PAST.drop(columns=TOO_LATE), method)
    expected = answers(blind, LATER.drop(columns=TOO_LATE))
    failed = LATER.assign(**dict.fromkeys([*TOO_LATE, "compressive_3d_mpa", "flexural_90d_mpa"], 1.0))
    assert answers(model, LATER) == answers(model, failed) == expected
    # A doubt about the target's own result widens its interval, and is no input.
    others = [name for name in TOO_LATE if name != TARGET]
    assert answers(model, failed, in_doubt=[others] * len(failed)) == expected
    assert not set(TOO_LATE) & {*model.inputs_, *model.attribute(failed[:1]).names}


@pytest.mark.parametrize("method", CementRegressor.METHODS)
def test_an_earlier_strength_is_used(method):
    model, truth = early(method), LATER[TARGET]
    day_0, day_1 = (np.std(model.predict(at_stage(LATER, day)) - truth) for day in (0, 1))
    assert day_1 < day_0
    assert (model.predict(LATER.assign(compressive_1d_mpa=2.0)) < 0.5 * truth).all()


def test_the_target_decides_the_stages():
    target = early("auto").target_
    assert stages(_PLANT, target) == [0, 1]
    assert stage_reached(LATER, target).max() == 1


@pytest.mark.parametrize("day", [0, 1])
def test_intervals_hold_their_share(day):
    held = []
    for plant in range(4):
        samples = simulate_plant(420, plant=plant, seed=plant, early_ages=(1, 2)).dropna(subset=TARGET)
        model = CementRegressor(target=TARGET).fit(samples[:300], samples[TARGET][:300])
        held += list(samples[TARGET][300:].between(*model.predict_interval(at_stage(samples[300:], day)).T))
    assert 0.85 <= np.mean(held) <= 0.96


def test_a_fall_is_followed_in_full_only_once_it_has_lasted():
    samples = simulate_plant(500, early_ages=(2,), shifts=[Shift("every_age", 380, -5)])
    day = (samples["sampled_at"] - samples["sampled_at"].min()).dt.days
    new = samples[day > 460].dropna(subset=TARGET)

    def too_high(known_until):
        known = samples[day < known_until]
        return np.mean(CementRegressor(target=TARGET).fit(known, known[TARGET]).predict(new) - new[TARGET])

    unseen, recent, lasting = map(too_high, (380, 400, 460))
    assert 0.35 * unseen < recent < 0.9 * unseen
    assert abs(lasting) < 0.25 * unseen


def test_a_new_product_starts_from_its_class_at_the_targets_age():
    model, sample = early("auto"), at_stage(LATER[:1], 0)
    names = ("CEM III/B 32.5 N", "CEM II/A-L 42.5 N", "CEM I 52.5 R")
    slow, usual, rapid = (model.forecast(sample.assign(cement_type=name)) for name in names)
    assert 8 < slow.forecast_mpa < usual.forecast_mpa < rapid.forecast_mpa < 36
    assert usual.outside_range[0][-1] == "cement_type"
    assert usual.upper_mpa - usual.lower_mpa > 2 * widths(model, sample)


def test_a_later_target_sees_the_28_day_strength():
    samples = PAST.assign(compressive_90d_mpa=1.15 * PAST["compressive_28d_mpa"])
    model = CementRegressor(target="compressive_90d_mpa").fit(samples, samples["compressive_90d_mpa"])
    known = LATER.dropna(subset="compressive_28d_mpa")
    np.testing.assert_allclose(model.predict(known), 1.15 * known["compressive_28d_mpa"], atol=1)


@pytest.mark.parametrize("method", CementRegressor.METHODS)
def test_the_target_is_saved_with_the_model(method, tmp_path):
    early(method).save(tmp_path)
    loaded = CementRegressor.load(tmp_path)
    assert (loaded.target, loaded.target_.age_days) == (TARGET, 2)
    assert answers(loaded, LATER) == answers(early(method), LATER)


def test_a_target_set_after_the_fit_waits_for_the_next(tmp_path):
    model = fit(PAST).set_params(target="compressive_7d_mpa")
    model.save(tmp_path)
    assert (
        answers(model, LATER)
        == answers(CementRegressor.load(tmp_path), LATER)
        == answers(early("auto"), LATER)
    )
    assert TARGET in model.fit(PAST, PAST["compressive_7d_mpa"]).inputs_


def test_a_source_must_have_the_same_target():
    source = early("auto")
    adapted = fit(PAST[:0], source=source)
    np.testing.assert_array_equal(adapted.predict(LATER), source.predict(LATER))
    assert (widths(adapted, LATER) > widths(source, LATER)).all()
    with refused("models.source_target", InputError, theirs="compressive_28d_mpa", ours=TARGET):
        fit(PAST, source=fitted("auto"))


@pytest.mark.parametrize("target", ["flexural_2d_mpa", "compressive_0d_mpa", "so3_pct", "2", 2, None, ["x"]])
def test_a_bad_target_is_refused(target):
    with refused("models.unknown_target", InputError, target=str(target)):
        CementRegressor(target=target).fit(PAST[["so3_pct"]], PAST[TARGET])


def test_too_few_results_are_counted_at_the_targets_age():
    with refused("models.too_few_results", NotEnoughDataError, age=2):
        fit(PAST[:10])
