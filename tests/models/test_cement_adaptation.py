import numpy as np
import pytest
from sklearn.base import clone

from day28 import CementRegressor
from day28.evaluation.simulator import Shift, simulate_plant
from day28.models.cement import transformer
from day28.models.cement.encoding import Encoding
from tests.models.cement_plants import LATER, PAST, TARGET, coverage, fit, fitted, rmse, widths

both_methods = pytest.mark.parametrize("method", CementRegressor.METHODS)


def other_plant(seed, **options):
    """Other levels in every column, a third of the source's columns absent, and one of its own."""
    plant = simulate_plant(200, seed=seed, plant=seed + 1, **options).dropna(subset=TARGET)
    plant = plant.drop(columns=["so3_pct", "mgo_pct", "cl_pct", "final_set_min"])
    plant["k2o_pct"] = np.random.default_rng(seed).normal(1, 0.1, len(plant))
    plant[TARGET] += 5
    plant["compressive_3d_mpa"] -= 3
    return plant[:20], plant[48:]


@both_methods
def test_with_no_results_the_source_answers_less_surely(method):
    source = fitted(method)
    adapted = fit(PAST[:0], method, source=source)
    np.testing.assert_array_equal(adapted.predict(LATER), source.predict(LATER))
    assert (widths(adapted, LATER) > 1.5 * widths(source, LATER)).all()


@both_methods
def test_twenty_results_do_better_with_a_source(method):
    plants = [other_plant(seed) for seed in range(3)]
    adapted = [fit(few, method, source=fitted(method)) for few, _ in plants]
    with_source = np.mean([rmse(model, later) for model, (_, later) in zip(adapted, plants, strict=True)])
    assert with_source < 0.9 * np.mean([rmse(fit(few, method), later) for few, later in plants])
    assert np.mean([coverage(model, later) for model, (_, later) in zip(adapted, plants, strict=True)]) > 0.82


def test_a_noisier_plant_gets_wider_intervals_than_its_source():
    plants = [other_plant(seed, shifts=[Shift("spread", 0, 2)]) for seed in range(8)]
    assert np.mean([coverage(fit(few, source=fitted("auto")), later) for few, later in plants]) > 0.8


@both_methods
@pytest.mark.parametrize("results", [0, 1, 20])
def test_sources_of_either_method_are_pooled_and_not_needed_after_saving(method, results, tmp_path):
    few, later = other_plant(0)
    second = fit(simulate_plant(120, plant=7, early_ages=(2, 7)).drop(columns="loi_pct"))
    adapted = fit(few[:results], method, source=[fitted("tf-xgboost"), second], swarm="1x1")
    assert {"k2o_pct", "so3_pct", "compressive_7d_mpa"} <= set(adapted.inputs_)
    assert results or widths(adapted, later).min() > 10
    adapted.save(tmp_path)
    loaded = CementRegressor.load(tmp_path)
    assert loaded.source is None
    np.testing.assert_array_equal(loaded.predict_interval(later), adapted.predict_interval(later))


def test_clone_keeps_the_source_fitted():
    few, later = other_plant(0)
    adapted = fit(few, source=fitted("auto"))
    np.testing.assert_array_equal(clone(adapted).fit(few, few[TARGET]).predict(later), adapted.predict(later))


@both_methods
def test_a_sites_own_model_is_fine_tuned_toward_a_drop(method):
    dropped = LATER.assign(**{TARGET: LATER[TARGET] - 4})
    tuned = fit(dropped[:12], method, source=fitted(method))
    assert abs((tuned.predict(dropped[12:]) - dropped[TARGET][12:]).mean()) < 1.2


def test_samples_that_the_source_has_seen_count_once():
    assert len(fit(PAST[-30:], source=fitted("auto")).history_.days) == len(PAST)


def test_the_extractor_starts_from_the_sources_for_the_inputs_they_share():
    source = fitted("tf-xgboost").model_.extractor
    encoding = Encoding.of(fit(other_plant(0)[0]).history_)
    start = transformer.untrained(encoding, seed=0, pretrained=source)
    here, there = (part.columns.index("loi_pct") for part in (encoding, source.encoding))
    assert here != there
    np.testing.assert_array_equal(start.weights["embedding"][here], source.weights["embedding"][there])
    np.testing.assert_array_equal(
        start.weights["layer.linear1.weight"], source.weights["layer.linear1.weight"]
    )
