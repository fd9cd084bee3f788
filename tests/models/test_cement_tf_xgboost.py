import json

import numpy as np
import pytest
import torch

from day28.evaluation.simulator import simulate_plant
from day28.models import cores
from day28.models.cement import boosting, transformer
from day28.models.cement.extractor import tokenise
from day28.models.cement.tf_xgboost import Residuals
from tests.models.cement_plants import LATER, PAST, TARGET, coverage, fit, fitted, rmse


@pytest.fixture(scope="module")
def extractor():
    return fitted("tf-xgboost").model_.extractor


@pytest.fixture(scope="module")
def residuals():
    return Residuals.of(fitted("tf-xgboost").model_.linear, fitted("tf-xgboost").history_)


@pytest.fixture(scope="module")
def samples(residuals):
    return residuals.samples


def test_the_numpy_pass_equals_pytorchs(extractor, samples):
    inputs, network = samples.at_every_stage().inputs, transformer.Network(extractor)
    values, states = map(torch.from_numpy, tokenise(extractor.encoding, inputs))
    with torch.no_grad():
        tokens = values[:, :, None] * network.embedding + network.position[states]
        attention = network.layer.self_attn(tokens, tokens, tokens, average_attn_weights=False)[1]
        np.testing.assert_allclose(extractor.attention(inputs), attention, atol=1e-5)
        np.testing.assert_allclose(extractor.features(inputs), network.features(values, states), atol=1e-5)
        np.testing.assert_allclose(
            extractor.head(extractor.features(inputs)), network(values, states), atol=1e-5
        )


def test_the_network_learns(extractor, samples):
    assert np.corrcoef(extractor.head(extractor.features(samples.inputs)), samples.excess)[0, 1] > 0.7


def test_guidance_changes_which_inputs_the_trees_split_on(extractor, samples):
    examples, columns = boosting.Examples.of(extractor, samples), extractor.encoding.columns

    def splits(favoured):
        guidance = boosting.guidance(np.where(np.array(columns) == favoured, 1, 0.01))
        settings = {"rounds": 40, "max_depth": 4, "colsample_bytree": boosting.SPACE["colsample_bytree"].low}
        counts = boosting.fit_trees(examples.binned(guidance), settings, seed=0).get_score()
        return np.array([counts.get(f"f{columns.index(name)}", 0) for name in ("so3_pct", "mgo_pct")])

    so3, mgo = splits("so3_pct"), splits("mgo_pct")
    assert so3[0] > 3 * mgo[0] and mgo[1] > 3 * so3[1]


def test_the_fitted_trees_are_guided_by_attention(extractor, residuals):
    matrix, shares = residuals.guided(extractor)
    np.testing.assert_allclose(matrix.get_float_info("feature_weights")[: len(shares)], shares, rtol=1e-5)
    np.testing.assert_allclose(fitted("tf-xgboost").model_.attention_shares, shares)
    assert boosting.SPACE["colsample_bytree"].high < 1


@pytest.mark.parametrize("swarm", [(3, 2), (20, 5)])
def test_tuning_reports_the_error_of_its_settings_on_any_number_of_cores(
    extractor, residuals, swarm, monkeypatch
):
    training = residuals.take(np.arange(250)).guided(extractor)[0]
    validation = residuals.take(np.arange(250, 360)).examples(extractor)
    monkeypatch.setattr(cores, "cpu_count", lambda: 4)
    settings, loss = boosting.tune(training, validation, *swarm, seed=0)
    monkeypatch.setattr(cores, "cpu_count", lambda: 1)
    assert boosting.tune(training, validation, *swarm, seed=0) == (settings, loss)
    errors = (
        boosting.fit_trees(training, settings, seed=0).inplace_predict(validation.columns)
        - validation.strength
    )
    assert np.sqrt(np.mean(errors**2)) == pytest.approx(loss, rel=1e-4)


def test_the_trees_learn_what_the_linear_term_leaves():
    plant = simulate_plant(900, types=["P.O 42.5"])
    plant[TARGET] -= 1.5 * ((plant["so3_pct"].fillna(2.45) - 2.45) / 0.14) ** 2
    past, later = plant[:650], plant[650:]
    assert rmse(fit(past, "tf-xgboost"), later) < 0.8 * rmse(fit(past), later)


def test_a_recipe_skips_the_tuning(monkeypatch):
    first = fitted("tf-xgboost")
    monkeypatch.delattr(boosting, "tune")
    again = fit(PAST, "tf-xgboost", recipe=json.loads(json.dumps(first.recipe_)))
    assert again.recipe_ == first.recipe_
    assert rmse(again, LATER) < 1.05 * rmse(first, LATER)


def test_intervals_hold_at_every_stage():
    covered = []
    for seed in range(6):
        plant = simulate_plant(700, seed=seed, plant=seed)
        model = fit(plant[:400], "tf-xgboost", swarm="2x1")
        covered.append([coverage(model, plant[428:], day) for day in (0, 3)])
    np.testing.assert_allclose(np.mean(covered, axis=0), 0.9, atol=0.045)
