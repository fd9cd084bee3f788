import numpy as np
import pandas as pd
import pytest

from day28.domain.kinds import CEMENT
from day28.domain.mixes import mix_ids
from day28.evaluation import folds
from day28.evaluation.backtest import RIVALS, backtest, scores
from tests.plants import plant, trial_mixes

TARGET = "compressive_28d_mpa"


def test_a_fold_trains_only_on_what_had_been_measured():
    samples = plant(300)
    splits = list(folds.forward_folds(samples, folds.evidence_origins(samples), 20))
    assert len(splits) == 4
    for fold in splits:
        first = fold.test["sampled_at"].min()
        for column, age in ((TARGET, 28), ("compressive_3d_mpa", 3)):
            assert (first - fold.train.dropna(subset=column)["sampled_at"].max()).days >= age
    assert not pd.concat([fold.test for fold in splits]).index.has_duplicates


def test_next_weeks_folds_start_where_this_weeks_do():
    samples = plant(700)
    assert len(set(folds.evidence_origins(samples[:600])) & set(folds.evidence_origins(samples[:607]))) >= 3


def test_undated_samples_are_split_in_row_order():
    samples = plant(200).drop(columns="sampled_at")
    splits = list(folds.forward_folds(samples, folds.calendar_origins(samples, 28), 20))
    assert len(splits) >= 4
    assert all(fold.train.index.max() < fold.test.index.min() for fold in splits)


def test_no_mix_is_on_both_sides():
    tests = trial_mixes(8)
    mix = pd.Series(mix_ids(tests))
    splits = list(folds.held_out_mixes(tests))
    assert sorted(pd.concat([fold.test for fold in splits]).index) == tests.index.tolist()
    assert all(set(mix[fold.train.index]).isdisjoint(mix[fold.test.index]) for fold in splits)
    assert not list(folds.held_out_mixes(tests[mix == mix[0]]))


def test_day_zero_forecasts_do_not_see_early_strength():
    samples = plant(300, types=["P.O 42.5"]).dropna(subset=TARGET).reset_index(drop=True)
    samples["compressive_3d_mpa"] = samples[TARGET] / 2
    splits = folds.forward_folds(samples, folds.evidence_origins(samples), 20)
    table = scores(backtest(CEMENT.target, splits, RIVALS["cement"]), ["day"]).set_index(["method", "day"])
    assert table.loc[("plain regression", 3), "rmse_mpa"] < 0.3
    assert table.loc[("plain regression", 0), "rmse_mpa"] > 1


def test_scores():
    outcomes = pd.DataFrame(
        {
            "method": "a",
            "unit": [1, 2],
            "measured": [50, 50],
            "forecast": [53, 46],
            "lower": [49, 44],
            "upper": [57, 48],
        }
    )
    row = scores(outcomes).iloc[0]
    assert row["rmse_mpa"] == pytest.approx(np.sqrt(12.5))
    assert row[["tested", "bias_mpa", "coverage", "width_mpa"]].tolist() == [2, -0.5, 0.5, 6]
