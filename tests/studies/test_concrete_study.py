from dataclasses import replace

import numpy as np
import pytest
from sklearn.metrics import r2_score

from day28.domain.mixes import mix_ids
from day28.models.concrete import uci_concrete
from day28.storage.workspace import Workspace
from day28.studies.concrete import methods, splits
from day28.studies.concrete.source import as_given, fit_source_model
from day28.studies.plan import REAL, Study
from tests.studies.running import QUICK, finite_methods, outcome, reported

YARDSTICKS = {"auto", "mean at that age", "plain regression"}


@pytest.fixture(scope="module")
def study():
    uci = uci_concrete().astype(float)
    with_ash, without = uci[uci["fly_ash_kg_m3"] > 0], uci[uci["fly_ash_kg_m3"] == 0]
    target = with_ash.head(40).drop(columns="slag_kg_m3").reset_index(drop=True)
    external = with_ash.tail(14).drop(columns="superplasticizer_kg_m3").reset_index(drop=True)
    source = without[::5].drop(columns="fly_ash_kg_m3").reset_index(drop=True)
    return Study("concrete", "fly ash", target, budget=QUICK, source=source, external=external)


@pytest.fixture(scope="module")
def report(study, tmp_path_factory):
    return reported(Workspace(tmp_path_factory.mktemp("concrete")), study)


def test_every_experiment_runs(report):
    assert [(each.experiment.name, each.reason) for each in report.outcomes if each.status != "done"] == []


@pytest.mark.parametrize(
    ("name", "compared"),
    [
        ("source-model", ["source model"]),
        ("baselines", methods.BASELINES),
        ("transfer", [methods.TRANSFER, methods.DROPPED, *methods.BASELINES]),
        ("external-transfer", [methods.TRANSFER, *methods.BASELINES]),
        ("algorithms", [f"transfer with {name}" for name in ("XGBoost", "1D CNN", "TabNet")]),
    ],
)
def test_every_model_stands_under_both_protocols(report, name, compared):
    assert finite_methods(report, name) >= {*compared, *YARDSTICKS}


def test_the_held_out_external_set_is_scored_whole(study, report):
    scored = outcome(report, "external-held-out").finding.tables["each-result"]
    np.testing.assert_array_equal(scored["measured_mpa"], study.external["strength_mpa"])


def test_the_material_split_ranks_by_the_new_component(report):
    thirds = outcome(report, "material-split").finding.tables["each-split"]["split"].unique()
    assert list(thirds) == ["least fly ash", "middle fly ash", "most fly ash"]


def test_one_mix_has_the_papers_protocol_alone(study, workspace):
    ages = np.arange(1.0, 13)
    table = study.table.iloc[[0] * 12].assign(age_days=ages, strength_mpa=10 * np.log1p(ages))
    one_mix = replace(study, table=table.reset_index(drop=True))
    baselines, by_material = reported(workspace, one_mix, ["baselines", "material-split"]).outcomes
    assert list(baselines.finding.claims[0].verdicts) == ["paper"]
    assert (by_material.status, by_material.reason.code) == ("skipped", "concrete_study.too_few_mixes")


def test_splits_are_60_20_20_or_hold_whole_mixes_out(study):
    mixes = mix_ids(study.table)
    for split in splits.both_protocols(study, study.table):
        assert sorted([*split.known.index, *split.test.index]) == list(study.table.index)
        if split.protocol == REAL:
            assert not set(mixes[split.test.index]) & set(mixes[split.known.index])
        else:
            assert (len(split.train), len(split.validation), len(split.test)) == (24, 8, 8)


def test_only_training_rows_are_bootstrapped(study):
    split = splits.at_random(study.table, 42)
    fitter = methods.Fitter(split, study.source, QUICK)
    drawn = fitter.joint.x[len(study.source) :]
    assert len(drawn) == 4 * len(split.train)
    assert set(map(tuple, drawn)) <= set(map(tuple, fitter.rows(split.train).x))


def test_no_test_row_reaches_scaling_tuning_or_the_bootstrap(study):
    names = [methods.TRANSFER, *methods.BASELINES, "transfer with 1D CNN", "transfer with TabNet", "auto"]
    network = {"channels": 4, "width": 4, "steps": 1, "learning_rate": 0.01, "decay": 0, "rounds": 2}
    parts = splits.at_random(study.table, 42)

    def first_forecasts(spoilt_rows):
        table = study.table.copy()
        table.loc[spoilt_rows, ["age_days", "cement_kg_m3", "strength_mpa"]] *= [100, 2, 2]
        made = methods.forecasts(
            splits.at_random(table, 42), study.source, QUICK, names, dict.fromkeys(names, network)
        )
        return made.groupby("method")["forecast"].first()

    clean = first_forecasts([])
    np.testing.assert_allclose(first_forecasts(parts.test.index[1:]), clean, rtol=1e-6)
    assert (first_forecasts(parts.train.index[:8]) != clean).all()


def test_the_source_model_reaches_the_published_accuracy():
    study, scores = Study("concrete", "", uci_concrete()), []
    for split in splits.source_splits(study, study.table)[: study.budget.random_splits]:
        model = fit_source_model(split.known, study.budget, split.seed)
        scores.append(r2_score(split.test["strength_mpa"], model.predict(as_given(split.test).to_numpy())))
    assert np.mean(scores) >= 0.93
