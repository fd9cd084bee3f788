"""What both cement methods promise."""

import subprocess
import sys

import numpy as np
import pandas as pd
import pytest
from sklearn.base import clone
from sklearn.exceptions import NotFittedError
from sklearn.model_selection import GridSearchCV, TimeSeriesSplit
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import FunctionTransformer

from day28 import CementRegressor
from day28.domain.errors import InputError, NotEnoughDataError
from day28.domain.stages import at_stage
from tests.models.cement_plants import LATER, PAST, TARGET, fit, fitted, rmse, widths
from tests.refusals import refused

both_methods = pytest.mark.parametrize("method", CementRegressor.METHODS)
MIXED_STAGES = pd.concat([LATER[:6], at_stage(LATER[6:12], 0)])


@both_methods
def test_each_stage_beats_the_one_before_and_the_mean_of_the_type(method):
    model, day_0 = fitted(method), at_stage(LATER, 0)
    type_means = LATER["cement_type"].map(PAST.groupby("cement_type")[TARGET].mean())
    assert (
        rmse(model, LATER) < rmse(model, LATER, day=0) < np.sqrt(((type_means - LATER[TARGET]) ** 2).mean())
    )
    assert widths(model, LATER).mean() < widths(model, day_0).mean()


@both_methods
def test_the_order_of_rows_and_columns_changes_nothing(method):
    shuffled = fit(PAST.sample(frac=1, random_state=0).iloc[:, ::-1], method)
    np.testing.assert_array_equal(shuffled.predict(LATER.iloc[:, ::-1]), fitted(method).predict(LATER))


@both_methods
def test_a_forecast_sees_neither_other_samples_nor_late_strengths(method):
    model = fitted(method)
    alone = [model.predict([row])[0] for row in MIXED_STAGES.drop(columns=TARGET).to_dict("records")]
    np.testing.assert_allclose(alone, model.predict(MIXED_STAGES), atol=1e-9)
    assert TARGET not in model.inputs_
    assert "compressive_90d_mpa" not in fit(PAST[:30].assign(compressive_90d_mpa=60.0), method).inputs_
    assert model.predict_interval(LATER[:0]).shape == (0, 2)


@both_methods
def test_shap_values_sum_to_the_forecast_over_the_users_columns(method):
    model = fitted(method)
    explanation = model.explain(MIXED_STAGES)
    np.testing.assert_allclose(
        explanation.values.sum(axis=1) + explanation.base_values, model.predict(MIXED_STAGES)
    )
    assert set(explanation.feature_names) == set(PAST) - {"sample_id", "sampled_at", TARGET}
    early = explanation[:, "compressive_3d_mpa"].values
    assert early[:6].any() and not early[6:].any()


def test_the_shap_values_of_auto_account_for_all_that_an_input_changes():
    model = fitted("auto")
    rows = MIXED_STAGES.assign(mgo_pct=np.nan, loi_pct=3.0)
    changed = rows.assign(loi_pct=3.3)
    before, after = model.attribute(rows), model.attribute(changed)
    moved = (after.values - before.values)[:, before.names.index("loi_pct")]
    assert np.abs(moved).max() > 0.1
    np.testing.assert_allclose(moved, model.predict(changed) - model.predict(rows), atol=1e-9)
    np.testing.assert_allclose(after.base, before.base)


@both_methods
def test_a_saved_model_answers_alike(method, tmp_path):
    model = fitted(method)
    model.save(tmp_path)
    loaded = CementRegressor.load(tmp_path)
    np.testing.assert_array_equal(loaded.predict_interval(MIXED_STAGES), model.predict_interval(MIXED_STAGES))
    np.testing.assert_array_equal(loaded.attribute(MIXED_STAGES).values, model.attribute(MIXED_STAGES).values)
    assert loaded.recipe_ == model.recipe_


def test_serving_imports_no_framework_that_it_does_not_use(tmp_path):
    for method in CementRegressor.METHODS:
        fitted(method).save(tmp_path / method)
    script = """
import sys
from day28 import CementRegressor
for method in CementRegressor.METHODS:
    model = CementRegressor.load(method)
    model.forecast([{"so3_pct": 2.5}])
    print([name for name in ("torch", "shap", "xgboost") if name in sys.modules])
"""
    run = subprocess.run(
        [sys.executable, "-c", script], cwd=tmp_path, capture_output=True, text=True, check=True
    )
    assert run.stdout.splitlines() == ["[]", "['xgboost']"]


@both_methods
def test_missing_inputs_and_unseen_types_widen_the_interval(method):
    model, full = fitted(method), LATER.dropna()
    assert widths(model, full.drop(columns=["so3_pct", "mgo_pct"])).mean() > widths(model, full).mean()
    assert widths(model, full.drop(columns="compressive_3d_mpa")).mean() > widths(model, full).mean()
    stranger = full.assign(cement_type="CEM III")
    assert (widths(model, stranger) > 1.5 * widths(model, full)).all()
    assert all("cement_type" in names for names in model.forecast(stranger).outside_range)
    assert 45 < model.predict([{}])[0] < 60


@both_methods
def test_slipped_decimal_points_wreck_nothing(method):
    model = fitted(method)
    for name, factor in [("so3_pct", 10), ("blaine_m2_kg", 10)]:
        slipped = LATER.assign(**{name: LATER[name] * factor})
        np.testing.assert_array_equal(model.predict(slipped), model.predict(LATER.drop(columns=name)))
    mistyped = PAST.copy()
    mistyped.loc[PAST.index[::40], "mgo_pct"] *= 10
    mistyped.loc[PAST.index[-5::-90], TARGET] /= 10
    mistyped.loc[PAST.index[100], "sampled_at"] = pd.Timestamp("2099-01-01")
    assert rmse(fit(mistyped, method), LATER) < 1.1 * rmse(model, LATER)


@both_methods
def test_the_risk_agrees_with_the_interval(method):
    model = fitted(method)
    lower, upper = model.predict_interval(MIXED_STAGES, confidence=0.8).T
    np.testing.assert_allclose(model.probability_below(MIXED_STAGES, lower), 0.1)
    np.testing.assert_allclose(model.probability_below(MIXED_STAGES, upper), 0.9)


@both_methods
@pytest.mark.parametrize(
    "samples",
    [
        PAST[:20],
        PAST[:40][["cement_type", TARGET]],
        PAST[:40][["compressive_3d_mpa", TARGET]],
        PAST[:40].assign(
            sampled_at=pd.Timestamp("2024-01-01"), so3_pct=np.nan, mgo_pct=2.0, cement_type=None
        ),
        PAST[:40].assign(**{TARGET: 50.0}),
    ],
    ids=["fewest", "type only", "undated strength only", "empty and constant columns", "constant strength"],
)
def test_meagre_tables_give_sane_intervals(method, samples):
    forecasts = fit(samples, method, swarm="1x1").forecast(MIXED_STAGES)
    assert (
        (forecasts.lower_mpa < forecasts.forecast_mpa) & (forecasts.forecast_mpa < forecasts.upper_mpa)
    ).all()
    assert ((forecasts.lower_mpa > 30) & (forecasts.upper_mpa < 75)).all()


def test_pipelines_and_grid_search():
    pipeline = make_pipeline(FunctionTransformer(), CementRegressor(swarm="1x1"))
    search = GridSearchCV(
        pipeline, {"cementregressor__method": CementRegressor.METHODS}, cv=TimeSeriesSplit(2)
    )
    search.fit(PAST.drop(columns=TARGET), PAST[TARGET])
    assert search.cv_results_["mean_test_score"].min() > 0.7
    with pytest.raises(NotFittedError):
        clone(fitted("auto")).predict(LATER)


@pytest.mark.parametrize(
    ("params", "code"),
    [
        ({"method": "xgboost"}, "models.unknown_method"),
        ({"swarm": "big"}, "models.unknown_swarm"),
        ({"source": CementRegressor()}, "models.unfitted_source"),
        ({"method": "tf-xgboost", "recipe": {"depth": 3}}, "models.foreign_recipe"),
    ],
)
def test_wrong_settings_are_refused(params, code):
    with refused(code, InputError):
        fit(PAST, **params)


def test_a_failed_fit_leaves_no_half_model():
    model, few = fit(PAST[:30]), PAST[: CementRegressor.MIN_RESULTS - 1]
    with refused("models.too_few_results", NotEnoughDataError, count=19, needed=20):
        model.fit(few, few[TARGET])
    with pytest.raises(NotFittedError):
        model.predict(LATER)
