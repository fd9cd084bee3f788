"""Pours whose file gives no limit, or another specified age than 28 days."""

import numpy as np
import pandas as pd
import pytest

from day28.domain.products import products
from day28.domain.reading import Reading, SeenHeader
from day28.domain.standards.stated import coded_mpa
from day28.domain.standards.tables import PSI
from day28.monitoring.arrivals import arrivals
from day28.operations.data.lab_files import read_inputs
from day28.operations.forecasting.champion import load_champion
from day28.operations.forecasting.forecast import issue_forecasts, what_if
from day28.operations.kinds.forecasting import FORECASTING
from day28.operations.monitoring.attention import attention
from day28.operations.monitoring.notices import risk_notices
from day28.operations.pours.log import pour_log
from day28.operations.sites.limits import risk_limit
from day28.operations.sites.recall import current_samples
from day28.operations.training.train import train
from day28.services.forecaster import Forecaster
from day28.storage.sites import get_site
from day28.storage.workspace import Workspace
from day28.validation.options import ReadOptions
from tests.dashboard.visitor import Visitor
from tests.labs import NOW, load

TODAY = pd.Timestamp(NOW.date())


def pour(name, mix, days_ago, strengths, age=28, **more):
    cast = (TODAY - pd.Timedelta(days=days_ago)).date()
    facts = {"Sample ID": name, "Date Cast": cast, "Mix Code": mix, "Spec age": age, **more}
    return [
        facts | {"Age (days)": day, "Strength (psi)": round(psi)}
        for day, psi in strengths.items()
        if day <= days_ago
    ]


def history(mix, age=28, **more):
    levels = np.random.default_rng(0).normal(5000, 150, 110)
    return [
        row
        for day, psi in enumerate(levels, 1)
        for row in pour(f"{mix}{day}", mix, day, {7: 0.7 * psi, age: psi}, age, **more)
    ]


@pytest.fixture(scope="module")
def lab(tmp_path_factory):
    rows = [
        *history("4000-AE"),
        *history("DECK"),
        *history("PIER 4500 psi", 56),
        *pour("CODED", "4000-AE", 9, {7: 2300}),
        *pour("FREE", "DECK", 9, {7: 2300}),
        *pour("SLOW", "PIER 4500 psi", 40, {7: 2300}, 56),
        *pour("SHORT", "PIER 4500 psi", 70, {7: 3200, 56: 4400}, 56),
        *pour("MISSED", "PIER 4500 psi", 60, {7: 3500}, 56),
    ]
    workspace = Workspace(tmp_path_factory.mktemp("lab"))
    load(workspace, pd.DataFrame(rows).to_csv(index=False))
    train(workspace, "lab", NOW)
    issue_forecasts(workspace, "lab", NOW)
    return workspace, get_site(workspace, "lab")


@pytest.mark.parametrize(
    ("code", "unit", "psi"),
    [("4000-AE", "psi", 4000), ("4000-AE", "MPa", 0), ("4012", "psi", 0), ("1000-A", "psi", 0)],
)
def test_only_a_usual_strength_in_a_log_in_psi_is_read_from_a_code(code, unit, psi):
    seen = {"strength": SeenHeader(column="strength_mpa", unit=unit)}
    assert coded_mpa(code, Reading(seen=seen)) == (psi * PSI or None)
    assert coded_mpa(code, Reading(seen=seen | {"f c": SeenHeader(column="specified_mpa")})) is None


def test_the_strength_in_a_mix_code_gives_a_risk_and_no_verdict(lab):
    found = attention(*lab, NOW)
    risky = found.today.risky.set_index("sample")
    assert set(risky.index) == {"CODED", "SLOW"} and risky["current"].all()
    assert risky.at["CODED", "limit_mpa"] == pytest.approx(4000 * PSI)
    assert risk_limit(lab[1], "4000-AE", own_mpa=4000 * PSI).name.code == "standards.from_mix_code"
    assert pour_log(*lab).pours.query("mix == '4000-AE'")["limit_mpa"].isna().all()
    assert "attention.no_limit" in [gap.code for gap in found.gaps]


def test_a_request_is_set_against_its_own_limit_or_else_its_code(lab):
    forecaster = Forecaster(lab[1], "v1", load_champion(*lab).model)
    rows = [{"mix_name": "4000-AE"}, {"mix_name": "4000-AE", "specified_mpa": 24}]
    made = forecaster.forecast(forecaster.check(rows), 0.9, None)["forecasts"]
    assert [each["limit_mpa"] for each in made] == pytest.approx([4000 * PSI, 24])


def test_a_mix_is_no_stronger_for_being_sold_at_a_higher_strength(lab):
    rows = pd.DataFrame({"mix_name": "4000-AE", "specified_mpa": [4000 * PSI, 6000 * PSI]})
    usual, oversold = load_champion(*lab).model.predict(rows)
    assert oversold == pytest.approx(usual)


@pytest.mark.parametrize("text", ["Mix Code\n4000-AE\nDECK\n", "Mix Code,Slump (in)\n4000-AE,\nDECK,4\n"])
def test_a_what_if_file_may_name_a_mix_alone(lab, tmp_path, text):
    (path := tmp_path / "asked.csv").write_text(text)
    site, champion = lab[1], load_champion(*lab)
    rows = FORECASTING["concrete"].asked(site, champion.model, read_inputs(*lab, path, ReadOptions()))
    assert what_if(site, champion, rows)["forecast_mpa"].tolist() == pytest.approx([5000 * PSI] * 2, rel=0.1)


def test_a_weak_pour_without_any_limit_is_named(lab):
    assert [line.params["pour"] for _, line in attention(*lab, NOW).weak] == ["FREE"]
    visitor = Visitor(lab[0])
    assert "FREE" in str(visitor.read("/sites/lab")) and "FREE" in str(visitor.read("/sites/lab/samples"))


def test_a_pour_is_late_and_told_of_by_its_own_age(lab):
    site, found = lab[1], attention(*lab, NOW)
    assert found.today.overdue["sample"].tolist() == ["MISSED"]
    slow = found.today.risky.query("sample == 'SLOW'")
    (notice,) = risk_notices(site, site.target, slow, ()).values()
    assert notice.params["age"] == 56 and not slow["late"].any()
    (short,) = found.shortfalls
    assert (short.line.params["sample"], short.line.params["age"]) == ("SHORT", 56)
    assert short.due == TODAY - pd.Timedelta(days=14)


def test_results_that_are_not_due_until_day_56_are_not_missing(lab):
    tests = current_samples(*lab)
    assert arrivals("concrete", tests, products(tests), []).shortfalls(NOW.date()) == []
    stopped = tests[(tests["age_days"] != 56) | (tests["cast_at"] < TODAY - pd.Timedelta(days=80))]
    (missing,) = arrivals("concrete", stopped, products(stopped), []).shortfalls(NOW.date())
    assert missing.quantity.is_target
