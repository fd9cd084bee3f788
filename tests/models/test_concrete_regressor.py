"""What both concrete methods promise."""

import pickle
import subprocess
import sys

import numpy as np
import pandas as pd
import pytest
from sklearn.base import clone
from sklearn.model_selection import GridSearchCV, GroupKFold
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import FunctionTransformer

from day28 import ConcreteRegressor
from day28.domain.errors import InputError, NotEnoughDataError
from day28.domain.messages import Message, Quantity
from day28.domain.mixes import mix_ids
from day28.models.concrete import uci_concrete
from tests.models.simulated_mixes import replacement_study, rmse
from tests.refusals import refused

MIXES, STRENGTH = replacement_study()
MIXES["steamed"] = np.arange(len(MIXES)) // 3 % 3 == 0
STRENGTH = STRENGTH * np.where(MIXES["steamed"], 1.15, 1)


@pytest.fixture(scope="module", params=["auto", "weighted-transfer"])
def model(request):
    return ConcreteRegressor(request.param).fit(MIXES, STRENGTH)


def width(model, rows):
    """Of the interval in √MPa, so that weaker and stronger mixes compare."""
    return np.diff(np.sqrt(model.predict_interval(rows)))[:, 0]


def test_the_source_is_yehs_table():
    table = uci_concrete()
    assert table.shape == (1030, 9)
    assert table["strength_mpa"].mean() == pytest.approx(35.82, abs=0.005)


def test_column_order_changes_nothing(model):
    backwards = MIXES[MIXES.columns[::-1]]
    refitted = clone(model).fit(backwards, STRENGTH)
    np.testing.assert_allclose(refitted.predict_interval(MIXES), model.predict_interval(backwards))


def test_a_row_is_answered_alike_alone_as_a_dict_and_beside_a_new_component(model):
    rows = MIXES.assign(silica_fume_kg_m3=[0.0] * 35 + [30.0])
    together = model.predict_interval(rows)
    for row in (0, 35):
        np.testing.assert_allclose(
            model.predict_interval(rows.iloc[[row]].to_dict("records")), together[[row]]
        )
    np.testing.assert_allclose(model.predict_interval(MIXES)[:35], together[:35])


def test_pipelines_and_grid_search():
    pipeline = make_pipeline(FunctionTransformer(), ConcreteRegressor())
    grid = {"concreteregressor__transfer": [True, False]}
    search = GridSearchCV(pipeline, grid, cv=GroupKFold(3)).fit(MIXES, STRENGTH, groups=mix_ids(MIXES))
    assert search.best_score_ > 0.9


def test_a_clone_keeps_a_fitted_source(model):
    adapted = ConcreteRegressor(source=model)
    as_table = ConcreteRegressor(source=[MIXES.assign(strength_mpa=STRENGTH)])
    forecasts = [each.fit(MIXES[:6], STRENGTH[:6]).predict(MIXES) for each in (clone(adapted), as_table)]
    np.testing.assert_allclose(*forecasts)


@pytest.mark.parametrize("method", ["auto", "weighted-transfer"])
@pytest.mark.parametrize("rows", [0, 12])
def test_a_saved_model_is_complete_without_its_source(method, rows, tmp_path):
    fitted = ConcreteRegressor(method, source=uci_concrete()[::8]).fit(MIXES[:rows], STRENGTH[:rows])
    fitted.save(tmp_path)
    new = MIXES.assign(slag_kg_m3=20.0)
    expected = fitted.forecast(new, limit_mpa=30)
    for copy in (ConcreteRegressor.load(tmp_path), pickle.loads(pickle.dumps(fitted))):
        np.testing.assert_equal(vars(copy.forecast(new, limit_mpa=30)), vars(expected))
        np.testing.assert_equal(vars(copy.attribute(new[:2])), vars(fitted.attribute(new[:2])))


def test_auto_answers_without_lightgbm(tmp_path):
    ConcreteRegressor().fit(MIXES, STRENGTH).save(tmp_path)
    script = (
        "import sys, day28; day28.ConcreteRegressor.load(sys.argv[1])"
        ".forecast([dict(cement_kg_m3=300, water_kg_m3=180, age_days=28)]);"
        "sys.exit('lightgbm' in sys.modules)"
    )
    assert subprocess.run([sys.executable, "-c", script, tmp_path], check=False).returncode == 0


def test_shap_values_are_over_the_users_columns_and_sum_to_the_forecast(model):
    explanation = model.explain(MIXES[::4])
    assert sorted(explanation.feature_names) == sorted(MIXES.columns)
    np.testing.assert_allclose(explanation.base_values, explanation.base_values[0], atol=1e-3)
    total = explanation.values.sum(axis=1) + explanation.base_values[0]
    np.testing.assert_allclose(total, model.predict(MIXES[::4]), atol=1e-3)
    by_age = explanation.values[:, explanation.feature_names.index("age_days")]
    assert np.corrcoef(by_age, np.log(MIXES["age_days"][::4]))[0, 1] > 0.8


def test_an_absent_or_empty_component_is_zero(model):
    control = MIXES[:3]
    for rows in (control.drop(columns="residue_kg_m3"), control.assign(residue_kg_m3=np.nan)):
        np.testing.assert_allclose(model.predict(rows), model.predict(control))


def test_an_unseen_component_counts_widens_and_is_flagged(model):
    known = MIXES[13:14]
    new = known.assign(red_mud_kg_m3=120.0)
    assert model.predict(new) != pytest.approx(model.predict(known), abs=0.01)
    assert width(model, new) > 1.3 * width(model, known)
    assert model.forecast(new).outside_range == [["red_mud_kg_m3"]]
    assert "red_mud_kg_m3" in model.attribute(new).names


def test_leaving_out_a_component_that_every_mix_had_is_flagged(model):
    mortar = MIXES[:1].drop(columns="coarse_aggregate_kg_m3")
    assert model.forecast(mortar).outside_range == [["coarse_aggregate_kg_m3"]]


def test_an_unmeasured_descriptor_widens_the_interval(model):
    absent = MIXES.drop(columns="steamed")
    assert (width(model, absent) > width(model, MIXES)).all()
    np.testing.assert_allclose(model.predict(absent), model.predict(MIXES.assign(steamed=np.nan)))


def test_risk_agrees_with_the_interval(model):
    lower, upper = model.predict_interval(MIXES, 0.8).T
    np.testing.assert_allclose(model.probability_below(MIXES, lower), 0.1)
    np.testing.assert_allclose(model.probability_below(MIXES, upper), 0.9)


def test_without_trial_mixes_the_source_answers_with_a_wide_interval(model):
    untried = clone(model).fit(pd.DataFrame(), [])
    lower, upper = untried.predict_interval(MIXES).T
    assert np.mean((lower < STRENGTH) & (upper > STRENGTH)) > 0.85
    assert (width(untried, MIXES) > 1.5 * width(model, MIXES)).all()
    assert rmse(untried.predict(uci_concrete()), uci_concrete()["strength_mpa"]) < 7


def test_without_transfer_the_source_plays_no_part(model):
    alone = clone(model).set_params(transfer=False)
    forecast = alone.fit(MIXES, STRENGTH).predict(MIXES)
    assert rmse(forecast, STRENGTH) < STRENGTH.std() / 2
    assert not np.allclose(forecast, model.predict(MIXES))
    np.testing.assert_equal(alone.set_params(source=model).fit(MIXES, STRENGTH).predict(MIXES), forecast)
    with pytest.raises(NotEnoughDataError):
        alone.fit(MIXES[:0], [])


@pytest.mark.parametrize(
    ("column", "value", "fault"),
    [
        ("water_kg_m3", np.nan, Message("models.no_water", column="water_kg_m3")),
        ("age_days", 0, Message("models.no_age", column="age_days")),
        ("cement_kg_m3", np.nan, Message("models.no_binder")),
        (
            "fine_aggregate_kg_m3",
            -5,
            Message("models.negative_mass", column="fine_aggregate_kg_m3", mass=Quantity(-5, "kg/m³")),
        ),
    ],
)
def test_an_unusable_mix_is_named_by_row_and_column(model, column, value, fault):
    rows = MIXES.copy()
    rows.loc[2, column] = value
    with refused("models.in_row", InputError, row=3, fault=fault):
        model.predict(rows)
    with refused("models.in_row", InputError, row=3, fault=fault):
        clone(model).fit(rows, np.r_[np.nan, STRENGTH[1:]])


@pytest.mark.parametrize(
    ("params", "codes"),
    [
        ({"method": "tf-xgboost"}, ["models.unknown_method"]),
        ({"source": MIXES}, ["models.source_without_strength"]),
        ({"source": "uci.csv"}, ["models.not_a_source"]),
        (
            {"source": MIXES.assign(strength_mpa=-1)},
            ["models.in_source", "models.in_row", "models.negative_strength"],
        ),
        ({"method": "weighted-transfer", "bootstrap_multiplier": 0}, ["models.impossible_bootstrap"]),
    ],
)
def test_bad_settings_are_refused(params, codes):
    with refused(codes[0], InputError) as caught:
        ConcreteRegressor(**params).fit(MIXES, STRENGTH)
    assert caught.value.message.codes() == set(codes)
