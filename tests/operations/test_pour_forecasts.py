"""A simulated ready-mix lab with recipes, from its file to its forecasts."""

import pandas as pd
import pytest

from day28.decisions.design.request import DesignRequest
from day28.domain.production import has_pours
from day28.evaluation.ready_mix import log_on, simulate_lab
from day28.operations.decisions.design import site_design
from day28.operations.decisions.mixes import site_mixes
from day28.operations.forecasting.champion import load_champion
from day28.operations.forecasting.forecast import issue_forecasts, what_if
from day28.operations.forecasting.misfiled import suspected_misfilings
from day28.operations.forecasting.today import site_today
from day28.operations.kinds.learning import LEARNING
from day28.operations.monitoring.attention import attention
from day28.operations.pours.submittal import submittal
from day28.operations.sites.pour_inputs import pour_inputs
from day28.operations.sites.recall import current_samples
from day28.operations.training.due import training_due
from day28.operations.training.train import train
from day28.services.forecaster import Forecaster
from day28.storage.sites import get_site
from day28.storage.workspace import Workspace
from tests.dashboard.visitor import Visitor
from tests.labs import NOW, load

TODAY = pd.Timestamp(NOW.date())
RECIPE = {
    "cement_kg_m3": 340,
    "water_kg_m3": 175,
    "fine_aggregate_kg_m3": 800,
    "coarse_aggregate_kg_m3": 1050,
}


@pytest.fixture(scope="module")
def lab(tmp_path_factory):
    start = (TODAY - pd.Timedelta(days=70)).date()
    tests = log_on(simulate_lab(70, start=start, recipes=True, specimens=1, misfiled=0), TODAY.date())
    tests = tests.dropna(subset="strength_mpa").drop(columns="product").assign(specified_age_days=28)
    usual = tests[tests["mix_name"] == "M30-1"].iloc[0].to_dict()
    weakest = tests[tests["mix_name"] == "M20-1"].iloc[0].to_dict()

    def test(name, days_ago, age, strength, mix=usual, **more):
        day = TODAY - pd.Timedelta(days=days_ago)
        return mix | {"sample_id": name, "cast_at": day, "age_days": age, "strength_mpa": strength, **more}

    added = [
        test("WEAK", 8, 7, 15),
        test("STRONG", 8, 7, 32),
        test("FRESH", 0, 7, None),
        test("LATE", 40, 28, 40, specified_age_days=56),
        test("MISFILED", 9, 7, 38, weakest),
        test("CLOSED", 35, 7, 28, weakest),
        test("CLOSED", 35, 28, 40, weakest),
    ]
    workspace = Workspace(tmp_path_factory.mktemp("lab"))
    load(workspace, pd.concat([tests, pd.DataFrame(added)]).to_csv(index=False))
    train(workspace, "lab", NOW)
    issue_forecasts(workspace, "lab", NOW)
    return workspace, get_site(workspace, "lab")


def test_each_pour_is_forecast_from_its_own_results(lab):
    waiting = site_today(*lab, NOW.date()).waiting.set_index("sample")
    assert waiting["current"].all()
    assert waiting.loc[["FRESH", "WEAK", "LATE"], "stage_days"].tolist() == [0, 7, 28]
    assert waiting.loc[["WEAK", "FRESH", "STRONG"], "forecast_mpa"].is_monotonic_increasing
    assert waiting.at["WEAK", "probability_below"] > 0.9 and waiting.at["STRONG", "probability_below"] < 0.02
    assert 41 < waiting.at["LATE", "forecast_mpa"] < 47 and not waiting.at["LATE", "late"]
    assert training_due(*lab, NOW) is None


def test_it_is_tested_forward_in_time_beside_the_rules_of_the_trade(lab):
    site = lab[1]
    evidence = load_champion(*lab).version.evidence
    assert {score["method"] for score in evidence.overall} >= {"auto", "mix mean", "mix gain", "mix ratio"}
    table = pour_inputs(site, current_samples(*lab)).sort_values("cast_at")
    for fold in LEARNING["pours"].folds(table, site.target):
        age = (fold.test["cast_at"].min() - fold.train["cast_at"]).dt.days
        assert age[fold.train["strength_mpa"].notna()].min() >= 28
        assert age[fold.train["compressive_7d_mpa"].notna()].min() >= 7


def test_a_misfiled_pour_is_pointed_out_and_a_weak_one_is_not(lab):
    found = suspected_misfilings(*lab)
    assert "MISFILED" in found["sample"].tolist() and "WEAK" not in found["sample"].tolist()
    assert "pour_models.misfiled" in [line.code for line in attention(*lab, NOW).lines()]


def test_a_pour_of_a_stronger_mix_is_named_on_the_submittal_and_casts_doubt_on_the_margin(lab):
    remarks = submittal(*lab, "M20-1").remarks
    assert [each.params["pour"] for each in remarks if each.code == "pour_models.misfiled"] == ["CLOSED"]
    mixes = site_mixes(*lab, NOW.date()).mixes
    assert [mix.mix for mix in mixes if any(each.code == "mixes.misfiled" for each in mix.doubts)] == [
        "M20-1"
    ]


def test_recipes_keep_their_what_ifs_and_design(lab):
    champion = load_champion(*lab)
    rows = pd.DataFrame([RECIPE | {"age_days": age} for age in (3, 28)] + [{"mix_name": "M30-1"}])
    made = what_if(lab[1], champion, rows)["forecast_mpa"]
    assert made[:2].tolist() == pytest.approx(champion.model.of_recipes.predict(rows[:2]))
    assert made[2] == pytest.approx(39.5, abs=4)
    assert site_design(*lab, DesignRequest.checked(strengths={28: 30})).model == champion.version.version


def test_a_request_may_give_a_pours_early_result_and_its_own_limit(lab):
    forecaster = Forecaster(lab[1], "v1", load_champion(*lab).model)
    rows = [
        {"mix_name": "M30-1", "specified_mpa": 33, "slump_mm": 120, "strength_7d_mpa": each}
        for each in (18, 34)
    ]
    weak, strong = forecaster.forecast(forecaster.check(rows), 0.9, None)["forecasts"]
    assert weak["limit_mpa"] == 33 and weak["probability_below"] > 0.9 > 0.05 > strong["probability_below"]


def test_its_pages_and_routes_answer(lab):
    visitor, key = Visitor(lab[0]), site_today(*lab, NOW.date()).waiting.index[0]
    for path in ("", "/curves", "/models", f"/samples/{key}?value.compressive_7d_mpa=30"):
        visitor.read(f"/sites/lab{path}")
    answer = visitor.client.get("/v1/sites/lab/samples/WEAK/explanation").json()
    assert answer["explanations"][0]["effects_mpa"]["compressive_7d_mpa"] < -10


def test_a_trial_lab_that_repeats_its_reference_mix_has_no_pours():
    cements = [*range(250, 450, 20), 340, 340, 340]
    trials = pd.DataFrame({"cement_kg_m3": cements, "water_kg_m3": 180})
    assert not has_pours(trials)
    assert not has_pours(trials.assign(cast_at=pd.date_range("2026-01-01", periods=13)))
    assert has_pours(trials.assign(cast_at=pd.date_range("2026-01-01", periods=13), mix_name="C30"))
