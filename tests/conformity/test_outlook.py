import numpy as np
import pandas as pd
import pytest

from day28 import check_conformity
from day28.decisions.conformity.criteria import Criterion
from day28.decisions.conformity.outlook import FADING_DAYS, chances, error_correlation
from day28.domain.standards.limits import specification
from day28.domain.standards.rules import EachResult
from day28.models.base import Forecasts
from tests.conformity.results import cement, concrete, scattered


class Told:
    """A model that forecasts one strength, give or take 2 MPa."""

    def __init__(self, strength):
        self.strength = strength

    def forecast(self, rows):
        centre = np.full(len(rows), self.strength)
        return Forecasts(centre, centre - 2, centre + 2, centre * np.nan, [])


def test_forecasts_move_the_outlook_and_never_a_verdict():
    table = cement("CEM I 42.5 N", [*scattered(25, 48, 1.5), *[np.nan] * 15])
    good, bad = (check_conformity(table, model=Told(strength)) for strength in (48, 40))
    assert good.verdicts == bad.verdicts
    assert good.products[0].outlook.probability > 0.95
    assert bad.products[0].outlook.probability < 0.01
    assert (bad.products[0].outlook.open_samples, bad.products[0].outlook.forecast_samples) == (15, 15)


def test_errors_that_go_together_are_not_multiplied_as_if_independent():
    rule = EachResult(specification("P.O 42.5", "cement", {}).limits["compressive_28d_mpa.min"], "")
    waiting = pd.DataFrame({"day": np.zeros(20), "forecast_mpa": 45, "lower_mpa": 42.5, "upper_mpa": 47.5})

    def chance(rows, correlation):
        places = np.arange(len(rows))
        return chances(
            [Criterion(rule, places)], np.zeros(len(rows)), rows.assign(place=places), correlation
        )[0]

    assert chance(waiting.head(1), 0.5) == pytest.approx(0.95, abs=0.015)
    assert chance(waiting, 1.0) == pytest.approx(0.95, abs=0.015)
    assert chance(waiting, 0.0) + 0.15 < chance(waiting, 0.5) < 0.8


@pytest.mark.parametrize("share", [0.0, 0.7])
def test_the_correlation_is_learned_from_past_errors(share):
    rng, kept = np.random.default_rng(0), np.exp(-1 / FADING_DAYS)
    shared = [0.0]
    for step in rng.normal(size=2999):
        shared.append(kept * shared[-1] + (1 - kept**2) ** 0.5 * step)
    errors = share**0.5 * np.array(shared) + (1 - share) ** 0.5 * rng.normal(size=3000)
    assert error_correlation(errors, np.arange(3000.0)) == pytest.approx(share, abs=0.1)
    assert error_correlation(np.empty(0), np.empty(0)) == 0.5


def test_a_rule_that_is_already_broken_leaves_no_chance():
    table = cement("P.O 42.5", [*scattered(8, 55, 1), np.nan], so3_pct=[3.9, *[2.0] * 8])
    assert check_conformity(table).products[0].outlook.probability == 0


def test_no_outlook_without_open_samples_or_enough_of_them():
    assert check_conformity(cement("CEM I 42.5 N", scattered(25, 50, 1))).products[0].outlook is None
    assert (
        check_conformity(cement("CEM I 42.5 N", [*scattered(10, 50, 1), np.nan])).products[0].outlook is None
    )


def test_concrete_that_is_cast_and_not_yet_broken_is_open():
    outlook = (
        check_conformity(concrete("4000 psi", [*scattered(9, 40, 1), np.nan, np.nan])).products[0].outlook
    )
    assert (outlook.open_samples, outlook.forecast_samples, outlook.probability) == (2, 0, 1)


@pytest.mark.parametrize("age", [27, 28, 29])
def test_a_batch_that_was_broken_within_the_tolerance_is_not_open_too(age):
    table = concrete("4000 psi", [*scattered(9, 40, 1), np.nan])
    table = table.assign(cement_kg_m3=300 + 5 * np.arange(10), water_kg_m3=170, age_days=age)
    assert check_conformity(table).products[0].outlook.open_samples == 1
