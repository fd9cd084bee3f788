from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

from day28.domain.errors import NotEnoughDataError
from day28.evaluation.simulator import simulate_plant
from day28.storage.workspace import Workspace
from day28.studies.cement import methods, splits
from day28.studies.cement.jobs import Jobs
from day28.studies.plan import REAL, Study
from tests.refusals import refused
from tests.studies.running import QUICK, finite_methods, outcome, reported, results_of

TARGET = "compressive_28d_mpa"
KEPT = ["sampled_at", "cement_type", "blaine_m2_kg", "loi_pct", "so3_pct", "mgo_pct", "compressive_3d_mpa"]
YARDSTICKS = {"auto", "recent mean", "plain regression"}


def plant(days, number=0):
    samples = simulate_plant(days, plant=number)[[*KEPT, TARGET]]
    return samples.assign(cement_type="=<b>" + samples["cement_type"])


@pytest.fixture(scope="module")
def study():
    return Study("cement", "simulated", plant(150), budget=QUICK)


@pytest.fixture(scope="module")
def report(study, tmp_path_factory):
    with_plants = replace(study, plants={"other": plant(80, 1)})
    return reported(Workspace(tmp_path_factory.mktemp("cement")), with_plants)


def test_every_experiment_runs(report):
    assert [(each.experiment.name, each.reason) for each in report.outcomes if each.status != "done"] == []


@pytest.mark.parametrize(
    ("name", "compared"),
    [
        ("extraction", ["XGBoost"]),
        ("meta-learners", methods.META_LEARNERS),
        ("noise", methods.META_LEARNERS),
        ("missing-inputs", methods.META_LEARNERS),
        ("monte-carlo", ["gradient boosting", "AdaBoost", "1D CNN"]),
        ("ablation", ["XGBoost", methods.LINEAR_HEAD, methods.UNGUIDED, methods.FOREST_GUIDED]),
    ],
)
def test_every_model_stands_under_both_protocols(report, name, compared):
    assert finite_methods(report, name) == {"TF-XGBoost", *compared, *YARDSTICKS}
    assert all(set(claim.verdicts) == {"paper", REAL} for claim in outcome(report, name).finding.claims)


@pytest.mark.parametrize(("name", "level"), [("noise", "noise_sd"), ("missing-inputs", "missing_share")])
def test_stress_hurts_the_models_that_use_inputs(report, name, level):
    table = outcome(report, name).finding.tables["accuracy"].query("protocol == 'paper'")
    rmse = table.pivot(index=level, columns="method", values="rmse_mpa")
    assert rmse["plain regression"].iloc[-1] > rmse["plain regression"].iloc[0]
    assert rmse["recent mean"].nunique() == 1


def test_a_labs_words_stay_text(report):
    assert "<b>P" not in report.page.read_text(encoding="utf-8")
    types = pd.read_csv(report.tables["intervals-by-cement-type"])["type"]
    assert types.str.startswith("'=<b>").all()


def test_what_the_data_cannot_support_says_why_and_the_rest_runs(study, workspace):
    bare = replace(study, table=study.table.drop(columns=["so3_pct", "mgo_pct"]))
    report = reported(workspace, bare, ["pca", "left-out-plant", "missing-oxides"])
    assert [each.status for each in report.outcomes] == ["done", "skipped", "skipped"]
    assert (reason := report.outcomes[1].reason).code == "cement_study.one_plant"
    assert str(reason) in report.page.read_text(encoding="utf-8")
    with refused("cement_study.too_few_results", NotEnoughDataError):
        reported(workspace, replace(study, table=study.table.head(30)))


def test_the_seed_decides_the_tables(study, report, workspace):
    again, other = (reported(workspace, replace(study, seed=seed), ["extraction"]) for seed in (42, 1))
    for name, path in again.tables.items():
        if name != "claims":
            assert path.read_bytes() == report.tables[name].read_bytes()
    assert other.tables["extraction"].read_bytes() != again.tables["extraction"].read_bytes()


def spoilt(study, rows):
    table = study.table.copy()
    table.loc[rows, table.select_dtypes("number").columns] *= 1.2
    return replace(study, table=table)


def learned(study, split_of):
    """The extractors' weights, the tuned settings, and the forecasts of the split's last test row."""
    jobs = Jobs(study, [split_of(study)]).forecasts("forecasts", ["TF-XGBoost", "TF + SVR"])
    results = results_of(jobs)
    forecasts = results.pop(jobs[0].name)
    return results, forecasts.loc[forecasts["unit"] == forecasts["unit"].max(), "forecast"]


@pytest.mark.parametrize("split_of", [splits.hold_out, lambda study: splits.forward(study)[0]])
def test_no_test_row_reaches_scaling_the_extractor_or_tuning(study, split_of):
    split = split_of(study)
    fits, forecasts = learned(study, split_of)
    same_fits, same_forecasts = learned(spoilt(study, split.test.index[:-1]), split_of)
    for name, table in fits.items():
        pd.testing.assert_frame_equal(table, same_fits[name], check_exact=True)
    np.testing.assert_allclose(forecasts, same_forecasts)
    # The same change to training rows is noticed.
    assert not np.allclose(forecasts, learned(spoilt(study, split.train.index[:10]), split_of)[1])


def test_no_split_tests_a_row_that_settings_were_chosen_on(study):
    study = replace(study, budget=replace(QUICK, most_folds=10))
    validation, folds = splits.hold_out(study).validation.index, splits.k_fold(study, 10)
    for split in [*folds, *splits.monte_carlo(study)]:
        assert not split.test.index.isin([*validation, *split.train.index]).any()
    assert sorted([*validation, *(row for fold in folds for row in fold.test.index)]) == list(
        splits.measured(study.table).index
    )


def test_real_use_waits_28_days_for_a_result(study):
    for split in [*splits.forward(study), splits.tuning_split(study, REAL)]:
        newest = split.known.dropna(subset=TARGET)["sampled_at"].max()
        assert split.test["sampled_at"].min() - newest >= pd.Timedelta(days=28)


def test_guidance_changes_which_inputs_xgboost_splits_on(study):
    split = splits.hold_out(study)
    fitter = methods.Fitter(split, *results_of(Jobs(study, [split]).forecasts("", [])[0].needs).values())
    settings = {"max_depth": 2, "colsample_bytree": 0.15, "learning_rate": 0.05, "rounds": 100}

    def splits_on(method, favoured):
        fitter.attention_shares = np.eye(len(fitter.attention_shares))[favoured]
        counts = fitter.trees(method, settings).get_score()
        return counts.get("f0", 0), counts.get("f1", 0)

    first, second = splits_on("TF-XGBoost", 0), splits_on("TF-XGBoost", 1)
    assert first[0] > 5 and first[1] == 0
    assert second[1] > 5 and second[0] == 0
    assert splits_on(methods.UNGUIDED, 0) == splits_on(methods.UNGUIDED, 1)
