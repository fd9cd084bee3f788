from types import SimpleNamespace

import numpy as np
import pandas as pd
import pytest
from scipy.stats import ttest_rel
from sklearn import metrics

from day28.models.concrete.joint import Rows
from day28.models.swarm import Range
from day28.studies.claims import beats
from day28.studies.learners import LEARNERS, Learner
from day28.studies.metrics import accuracy, by_split, paired_tests, summary


def outcomes(scatter, protocol="paper"):
    """Ten splits, on which each method errs by its own scatter."""
    luck = np.random.default_rng(0)
    split = np.repeat(np.arange(10), 20)
    rows = pd.DataFrame({"protocol": protocol, "split": split, "measured": luck.normal(40 + split, 2)})
    return pd.concat(
        rows.assign(method=name, forecast=luck.normal(rows["measured"], size), test_share=1 / 9)
        for name, size in scatter.items()
    ).reset_index(drop=True)


def test_the_metrics_are_scikit_learns():
    rows = outcomes({"a": 1})
    pair = rows["measured"], rows["forecast"]
    rmse = metrics.root_mean_squared_error(*pair)
    expected = [
        metrics.r2_score(*pair),
        rmse,
        metrics.mean_absolute_error(*pair),
        100 * metrics.mean_absolute_percentage_error(*pair),
        100 * rmse / pair[0].mean(),
    ]
    np.testing.assert_allclose(accuracy(rows, ["method"]).loc["a"], expected)


def test_the_paper_averages_splits_and_real_use_pools_them():
    paper, real = outcomes({"a": 1}), outcomes({"a": 1}, "real use")
    expected = [by_split(paper)["r2"].mean(), metrics.r2_score(real["measured"], real["forecast"])]
    np.testing.assert_allclose(summary(pd.concat([paper, real], ignore_index=True))["r2"], expected)


def test_the_paired_test_is_scipys_and_its_correction_is_stricter():
    rows = outcomes({"a": 1, "b": 1.2})
    rmse = by_split(rows).pivot(index="split", columns="method", values="rmse_mpa")
    found = paired_tests(rows, "a", "b").set_index("metric").loc["rmse_mpa"]
    assert (found["t"], found["p"]) == pytest.approx(tuple(ttest_rel(rmse["a"], rmse["b"])))
    assert found["corrected_p"] > found["p"]


@pytest.mark.parametrize(("own", "held"), [(0.5, True), (1.05, None), (1.5, False)])
def test_a_claim_meets_the_best_rival(own, held):
    claim = beats("", "", outcomes({"own": own, "good": 1.1, "poor": 3}), "own", ["poor", "good"])
    assert claim.verdicts["paper"].held is held
    assert claim.verdicts["paper"].evidence.params["evidence"].params["rival"] == "good"


def test_tuning_finds_the_known_optimum_of_the_validation_rows():
    def fit(settings, _rows, _stop, _seed):
        return SimpleNamespace(predict=lambda x: settings["slope"] * x[:, 0] + settings["level"])

    x = np.linspace(-1, 1, 9)[:, None]
    learner = Learner(fit, {"slope": Range(-10, 10), "level": Range(-10, 10)})
    found = learner.tune(Rows(x, -x[:, 0]), Rows(x, 3 * x[:, 0] - 2), (20, 50), 1, seed=0)
    assert found.settings == pytest.approx({"slope": 3, "level": -2}, abs=0.02)


@pytest.mark.parametrize("name", ["LightGBM", "XGBoost", "1D CNN", "TabNet"])
def test_the_transfer_learners_honour_weights(name):
    """Each row is there twice, at 10 and at 30 MPa, and the second weighs nine times as much."""
    x = np.tile(np.random.default_rng(0).normal(size=(20, 3)), (2, 1))
    rows = Rows(x, np.repeat([10.0, 30.0], 20), np.repeat([1.0, 9.0], 20))
    settings = {setting: span.at(0.5) for setting, span in LEARNERS[name].space.items()} | {"rounds": 40}
    assert LEARNERS[name].fit(settings, rows, None, 0).predict(x).mean() == pytest.approx(28, abs=3)
