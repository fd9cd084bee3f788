"""What every cement model promises outside the ordinary, whether fitted today or stored in format 1."""

from functools import cache

import numpy as np
import pandas as pd
import pytest

from day28 import CementRegressor
from day28.domain.columns import CEMENT_TYPE
from day28.domain.stages import at_stage
from day28.evaluation.simulator import TYPES, simulate_plant
from day28.models.cement.products import MIN_RESULTS
from tests.models.cement_plants import LATER, PAST, TARGET, coverage, fit, fitted, widths
from tests.models.stored_models import stored
from tests.shared_data import shared_file

both_methods = pytest.mark.parametrize("method", CementRegressor.METHODS)
MODELS = [(method, made) for method in CementRegressor.METHODS for made in ("today", "stored")]
EARLY = ["compressive_3d_mpa", "flexural_3d_mpa"]
FACTORS = np.r_[0.01, 0.1, 0.2, 1 / 3, np.linspace(0.5, 1.4, 19), 2, 4]


@pytest.fixture(params=MODELS, ids="-".join)
def model(request):
    method, made = request.param
    return fitted(method) if made == "today" else stored(f"cement-{method}")


@pytest.fixture
def ordinary(model):
    full = LATER.dropna()
    return full[[not names for names in model.forecast(full).outside_range]][::6]


def odd_samples(samples, seed):
    """Samples with random gaps, wild values and unknown or missing types."""
    random, rows = np.random.default_rng(seed), samples.sample(12, random_state=seed)
    numbers = rows.select_dtypes("number")
    wild = np.where(random.random(numbers.shape) < 0.08, random.lognormal(0, 0.8, numbers.shape), 1)
    rows[numbers.columns] = (numbers * wild).mask(random.random(numbers.shape) < 0.15)
    names = random.choice(np.array(["CEM III/B 42.5 N", "Special", None]), len(rows))
    return rows.assign(cement_type=rows[CEMENT_TYPE].where(random.random(len(rows)) < 0.7, names))


def assert_rises_with(model, rows, names):
    swept = pd.concat([rows.assign(**{name: rows[name] * factor for name in names}) for factor in FACTORS])
    limits = np.tile(np.linspace(25, 62, len(rows)), len(FACTORS))
    made, trees = model.forecast(swept, limit_mpa=limits), model.method == "tf-xgboost"

    def worst_fall(values):
        by_factor = np.reshape(values, (len(FACTORS), -1)).astype(float)
        return (np.maximum.accumulate(by_factor) - by_factor).max()

    for values in (made.forecast_mpa, made.lower_mpa, made.upper_mpa):
        assert worst_fall(values) <= (0.3 if trees else 1e-9)
    assert worst_fall(-made.probability_below) <= (0.1 if trees else 1e-3)
    weak = ~(swept[names] > 0.7 * rows[names].median()).any(axis="columns")
    assert not worst_fall(
        [not (found and is_weak) for found, is_weak in zip(made.outside_range, weak, strict=True)]
    )


@pytest.mark.parametrize("seed", range(3))
def test_a_weaker_early_strength_never_gives_a_higher_forecast_nor_drops_the_warning(model, seed):
    for names in (EARLY[:1], EARLY[1:], EARLY):
        assert_rises_with(model, odd_samples(LATER, seed), names)


@both_methods
@pytest.mark.parametrize("seed", range(3))
def test_that_holds_for_short_histories_with_many_early_strengths(method, seed):
    plant = simulate_plant(100, seed=seed, plant=seed, early_ages=(1, 2, 7))
    model = fit(plant[:60], method, swarm="1x1")
    for name in plant.filter(regex=r"_\dd_mpa"):
        assert_rises_with(model, odd_samples(plant[60:], seed), [name])


@pytest.mark.parametrize("factor", [0.1, 1 / 3])
@pytest.mark.parametrize("names", [EARLY[:1], EARLY])
def test_a_dead_cement_fails(model, ordinary, names, factor):
    dead = ordinary.assign(**{name: ordinary[name] * factor for name in names})
    made = model.forecast(dead, limit_mpa=42.5)
    assert made.forecast_mpa.max() < 38 and made.probability_below.min() > 0.85
    assert (widths(model, dead) > 1.5 * widths(model, ordinary)).all()
    assert all(set(names) <= set(found) for found in made.outside_range)


def test_an_early_strength_at_an_age_that_was_never_learned_counts_if_it_is_weak(model, ordinary):
    usual = ordinary.assign(compressive_7d_mpa=0.75 * ordinary[TARGET])
    np.testing.assert_allclose(model.predict(usual), model.predict(ordinary))
    made = model.forecast(ordinary.assign(compressive_7d_mpa=13.0))
    assert made.forecast_mpa.max() < 32
    assert made.outside_range == [["compressive_7d_mpa"]] * len(ordinary)


def test_a_lone_strong_result_is_not_good_news(model, ordinary):
    strong, absurd = (ordinary.assign(compressive_3d_mpa=value) for value in (48.0, 110.0))
    np.testing.assert_allclose(model.predict(absurd), model.predict(strong))
    assert (widths(model, absurd) > widths(model, strong)).all()


@pytest.mark.parametrize("side", [-1, 1])
def test_the_interval_widens_with_the_distance_of_any_input(model, ordinary, side):
    usual = PAST.groupby(CEMENT_TYPE).median(numeric_only=True).loc[ordinary[CEMENT_TYPE]]
    spread = PAST.groupby(CEMENT_TYPE).std(numeric_only=True).mean()
    for name in spread.index.drop(TARGET):
        near, far = (
            ordinary.assign(**{name: usual[name].to_numpy() + side * sds * spread[name]}) for sds in (5.5, 10)
        )
        assert all(name in found for found in model.forecast(near).outside_range)
        assert (widths(model, far) > widths(model, near)).all(), name
        assert (widths(model, far) > 1.5 * widths(model, ordinary)).all(), name


def test_a_coarse_or_diluted_cement_is_forecast_weaker(model, ordinary):
    day_0 = at_stage(ordinary, 0)
    for change in ({"blaine_m2_kg": 200.0}, {"loi_pct": 14.0}):
        assert (model.predict(day_0.assign(**change)) < model.predict(day_0) - 3).all()


def test_whatever_is_clipped_is_named(model):
    rows = pd.concat([odd_samples(LATER, seed) for seed in range(10)])
    encoding = model.model_.encoding
    matrix = encoding.matrix(model._table(rows))
    as_given = (matrix[:, : len(encoding.names)] - encoding.centres[-1]) / encoding.scales
    as_used = encoding.inputs(model._extrapolator.extrapolate(model._table(rows)).matrix, raw_strengths=True)
    changed = ~np.isclose(as_used.numbers, as_given, equal_nan=True)
    assert changed.sum() > 30
    for found, row in zip(model.forecast(rows).outside_range, changed, strict=True):
        assert set(np.array(encoding.names)[row]) <= set(found)


def test_explanations_add_up_far_outside(model):
    rows = odd_samples(LATER, 0).assign(compressive_7d_mpa=[15.0, np.nan] * 6)
    found = model.attribute(rows)
    np.testing.assert_allclose(found.base + found.values.sum(axis=1), model.predict(rows))
    dead = model.attribute(LATER.dropna()[:1].assign(compressive_3d_mpa=9.0))
    assert dead.names[dead.values[0].argmin()] == "compressive_3d_mpa"


def test_few_samples_of_a_steady_plant_are_unfamiliar(model):
    assert np.mean([bool(found) for found in model.forecast(LATER).outside_range]) < 0.1


@both_methods
def test_unfamiliar_is_judged_within_the_product(method):
    blended = PAST[CEMENT_TYPE] == "P.C 42.5"
    noise = np.random.default_rng(0).normal(size=len(PAST))
    past = PAST.assign(limestone_pct=np.where(blended, 17 + 2 * noise, 3 + 0.3 * noise))
    model = fit(past, method, swarm="1x1")
    for product, expected in (("P.C 42.5", []), ("P.O 52.5", ["limestone_pct"])):
        assert model.forecast([{CEMENT_TYPE: product, "limestone_pct": 20.0}]).outside_range == [expected]
    usual, stuck = widths(model, [{CEMENT_TYPE: "P.O 52.5", "limestone_pct": share} for share in (3.0, 17.0)])
    assert stuck > 1.5 * usual


def test_a_typing_error_in_the_history_does_not_make_its_like_familiar():
    mistyped = PAST.copy()
    mistyped.loc[PAST.index[::50], "compressive_3d_mpa"] /= 10
    made = fit(mistyped).forecast([{CEMENT_TYPE: "P.O 42.5", "compressive_3d_mpa": 9.0}])
    assert made.forecast_mpa[0] < 35 and made.outside_range == [["compressive_3d_mpa"]]


def test_another_spelling_is_the_same_product(model):
    rows = LATER[LATER[CEMENT_TYPE] == "P.O 42.5"][:5]
    spelled = model.forecast(rows.assign(cement_type="P·O42.5"))
    np.testing.assert_array_equal(spelled.lower_mpa, model.forecast(rows).lower_mpa)
    assert not any(CEMENT_TYPE in found for found in spelled.outside_range)


def test_a_new_product_starts_from_its_class(model):
    names = ["CEM II/B-L 32.5 N", "Mortar cement 32,5", "CEM I 42.5 R", "CEM I 52.5 N", "Type IL", "Special"]
    made = model.forecast([{CEMENT_TYPE: name} for name in names])
    np.testing.assert_allclose(made.forecast_mpa[:5], [41.5, 41.5, 51.5, 61.5, 44])
    assert made.outside_range == [[CEMENT_TYPE]] * len(names)
    width = made.upper_mpa - made.lower_mpa
    assert 18 < width[:5].min() <= width[:5].max() < width[5] < 35


def test_a_slow_new_cement_is_no_alarm_and_a_dead_one_is(model):
    slag = [{CEMENT_TYPE: "CEM III/B 42.5 N", "compressive_2d_mpa": value} for value in (12.0, 2.0)]
    slow, dead = model.probability_below(slag, 42.5)
    assert slow < 0.2 and dead > 0.8


@pytest.mark.parametrize("results", range(MIN_RESULTS + 1))
def test_a_product_is_new_until_it_has_a_few_results(results):
    covered = []
    for seed, product in enumerate(TYPES * 2):
        plant = simulate_plant(400, seed=seed, plant=seed).dropna(subset=TARGET)
        its = plant[CEMENT_TYPE] == product
        plant.loc[its, CEMENT_TYPE] = "Special"
        past, later = plant[:250], plant[250:][its[250:]]
        model = fit(pd.concat([past[~its[:250]], past[its[:250]].tail(results)]))
        assert {CEMENT_TYPE in found for found in model.forecast(later).outside_range} == {
            results < MIN_RESULTS
        }
        covered.append([coverage(model, later, day) for day in (0, 3)])
    assert np.mean(covered, axis=0).min() > 0.8


@cache
def real_plant(method):
    samples = pd.read_csv(shared_file("data/cement/cpn50.csv"))
    return fit(samples, method), samples.median(numeric_only=True).filter(regex="pct|blaine|_[27]d").to_dict()


@both_methods
def test_the_worst_days_of_a_real_plant(method):
    model, usual = real_plant(method)
    changes = [
        {},
        {"compressive_2d_mpa": 9, "compressive_7d_mpa": 15},
        {"blaine_m2_kg": 250},
        {"loi_pct": 12},
        {CEMENT_TYPE: "CEM III/B 42.5 N", "compressive_2d_mpa": 12, "compressive_7d_mpa": None},
        {CEMENT_TYPE: "CEM II/B-L 32.5 N", "compressive_2d_mpa": 14, "compressive_7d_mpa": 26},
    ]
    made = model.forecast([usual | change for change in changes], limit_mpa=[50, 50, 50, 50, 42.5, 32.5])
    width = made.upper_mpa - made.lower_mpa
    assert made.outside_range[0] == [] and (width[1:] > 1.5 * width[0]).all()
    assert made.probability_below[1] > 0.99
    assert made.outside_range[2:4] == [["blaine_m2_kg"], ["loi_pct"]]
    assert all(CEMENT_TYPE in found for found in made.outside_range[4:])
    assert made.probability_below[4] < 0.2
    assert 33 < made.forecast_mpa[5] < 42 and made.probability_below[5] > 0.05


@both_methods
def test_a_run_of_weak_open_samples_does_not_make_them_familiar(method):
    past = PAST[PAST[CEMENT_TYPE] == "P.O 42.5"][:70].copy()
    past.loc[past.index[-14:], [TARGET, *EARLY]] = np.nan, 14.0, 3.5
    made = fit(past, method, swarm="1x1").forecast(past[-14:], limit_mpa=42.5)
    assert made.probability_below.min() > 0.8


@both_methods
def test_no_other_strength_lifts_a_forecast_over_what_a_weak_one_gives_alone(method):
    model = fit(simulate_plant(150, seed=1, plant=1, early_ages=(2, 7)), method, swarm="1x1")
    usual = simulate_plant(150, seed=1, plant=1, early_ages=(2, 7)).dropna()[:8]
    names = ["compressive_2d_mpa", "compressive_7d_mpa"]
    for weak, other in (names, names[::-1]):
        alone = at_stage(usual, 0).assign(**{weak: usual[weak] / 2})
        mistyped = alone.assign(**{other: usual[other] * 2})
        before, after = (model.forecast(rows, limit_mpa=42.5) for rows in (alone, mistyped))
        for figure in ("forecast_mpa", "lower_mpa", "upper_mpa"):
            assert (getattr(after, figure) <= getattr(before, figure) + 1e-9).all()
        assert (after.probability_below >= before.probability_below - 1e-9).all()
        assert all(set(names) <= set(found) for found in after.outside_range)
        found = model.attribute(mistyped)
        np.testing.assert_allclose(found.base + found.values.sum(axis=1), after.forecast_mpa)


@pytest.mark.parametrize(
    ("names", "least", "most"),
    [
        (["MC 5", "mc5", "MC-5 masonry"], 5, 15),
        (["MC 12.5 X", "MC12,5", "M 12.5", "砌筑水泥M12.5"], 12.5, 32.5),
        (["MC 22.5", "MC 22,5 X", "VLH III/B 22.5", "VLH IV/A 225", "M 22.5"], 22.5, 42.5),
        (["M 32.5", "M32.5"], 32.5, 52.5),
        (["Masonry Type N", "ASTM C91 N", "Type N"], 6.2, 14.5),
        (["Masonry cement, type S", "Type S", "Masonry"], 14.5, 26),
        (["Masonry Type M", "ASTM C91/C91M Type M"], 20, 35),
        (["Special 12.5 kg", "Blend 22.5% slag", "Mill M", "MC 50"], 42, 60),
    ],
)
def test_a_new_masonry_or_low_heat_cement_starts_from_its_class(names, least, most):
    made = fitted("auto").forecast([{CEMENT_TYPE: name} for name in names])
    assert least < made.forecast_mpa.min() == made.forecast_mpa.max() < most
    assert made.lower_mpa.min() > 0


def test_an_input_in_doubt_is_named_and_never_lowers_a_risk(model, ordinary):
    rows, limits = ordinary[:4], model.predict(ordinary[:4]) + np.array([-3, 3, -3, 3])
    usual = model.forecast(rows, limit_mpa=limits)
    made = model.forecast(rows, limit_mpa=limits, in_doubt=[["so3_pct"], ["so3_pct"], None, []])
    assert made.outside_range == [["so3_pct"], ["so3_pct"], [], []]
    assert (made.lower_mpa < usual.lower_mpa - 1).tolist() == [True, True, False, False]
    assert np.sign((made.probability_below - usual.probability_below).round(9)).tolist() == [1, 0, 0, 0]
