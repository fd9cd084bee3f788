import numpy as np
import pytest
from sklearn.linear_model import LinearRegression

from day28 import ConcreteRegressor
from day28.domain.errors import InputError
from day28.models.concrete import joint, uci_concrete, weighted_transfer
from day28.models.concrete.joint import Alignment, Knobs, Rows
from day28.models.concrete.source import source_results, uci_results
from tests.models.simulated_mixes import replacement_study
from tests.refusals import refused

MIXES, STRENGTH = replacement_study()
TARGET = source_results(MIXES.assign(strength_mpa=STRENGTH, steamed=1), [*MIXES, "steamed"])
ALIGNMENT = Alignment.of(uci_results(), TARGET)
SOURCE_ROWS, TARGET_ROWS = ALIGNMENT.rows(uci_results(), TARGET)


def test_components_become_fractions_and_the_source_has_none_of_the_targets_own():
    for rows in (SOURCE_ROWS, TARGET_ROWS):
        np.testing.assert_allclose(rows.x[:, : len(ALIGNMENT.components)].sum(axis=1), 1, atol=1e-6)
    source = dict(zip(ALIGNMENT.names, SOURCE_ROWS.x.T, strict=True))
    assert source["superplasticizer_kg_m3"][0] == pytest.approx(2.5 / 2420.5)
    assert (source["age_days"].min(), source["age_days"].max()) == (0, 1)
    assert not source["residue_kg_m3"].any()
    assert not source["steamed"].any()


def test_source_only_components_are_kept_unless_dropped():
    dropped = Alignment.of(uci_results(), TARGET, drop_source_only=True)
    lost = set(ALIGNMENT.names) - set(dropped.names)
    assert lost == {"slag_kg_m3", "fly_ash_kg_m3", "superplasticizer_kg_m3"}


def test_the_row_that_the_pilot_misses_most_weighs_beta_plus_gamma():
    rows = Rows(np.arange(11.0)[:, None], np.r_[np.arange(5.0), 40, np.arange(6.0, 11)])
    weights = joint.dynamic_weights(rows, Knobs(beta=1, gamma=4))
    assert (weights.argmax(), weights.max()) == (5, 5)
    assert 1 <= weights.min() < 1.5


def test_a_pilot_without_errors_gives_every_row_beta():
    rows = Rows(np.arange(6.0)[:, None], np.full(6, 31.7))
    assert joint.dynamic_weights(rows, Knobs()).tolist() == [2] * 6


def test_any_learner_gets_the_source_and_a_bootstrap_of_the_training_rows_alone():
    training, validation = joint.split_validation(TARGET_ROWS, seed=42)
    assert (len(training.y), len(validation.y)) == (27, 9)

    def learner(rows, held_out):
        assert held_out is validation
        assert len(rows.y) == 1030 + 7 * 27
        assert (rows.weight[:1030] == 1).all()
        assert set(rows.y[1030:]) <= set(training.y) - set(validation.y)
        return LinearRegression().fit(rows.x, rows.y, rows.weight)

    fitted = joint.transfer(SOURCE_ROWS, training, validation, Knobs(bootstrap_multiplier=7), 42, learner)
    assert fitted.score(validation.x, validation.y) > 0.4


def test_no_held_out_mix_reaches_a_calibration_folds_bootstrap_or_validation(monkeypatch):
    mix_of = dict(zip(STRENGTH, TARGET.mix, strict=True))
    left_out = []

    def watched(rows, validation, haste):
        left_out.append(set(TARGET.mix) - {mix_of[y] for y in [*rows.y, *validation.y] if y in mix_of})
        return joint.boost(rows, validation, haste)

    monkeypatch.setattr(weighted_transfer, "boost", watched)
    ConcreteRegressor("weighted-transfer", uci_concrete()[::8], bootstrap_multiplier=20).fit(MIXES, STRENGTH)
    assert sorted(mix for fold in left_out for mix in fold) == list(range(12))


def test_the_interval_follows_the_errors_on_held_out_mixes():
    quirks = np.random.default_rng(0).normal(1, 0.3, 12).repeat(3)
    widths = []
    for strength in (STRENGTH, STRENGTH * quirks):
        model = ConcreteRegressor("weighted-transfer", uci_concrete()[::8]).fit(MIXES, strength)
        widths.append(np.diff(model.predict_interval(MIXES)).mean())
    assert widths[1] > 1.4 * widths[0]
    with refused("models.no_covariance", InputError):
        model.predict_covariance(MIXES)
