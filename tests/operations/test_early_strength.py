"""A cement site also forecasts the early strengths that have a limit. The data is simulated."""

import json
import shutil
from dataclasses import replace

import pandas as pd
import pytest
from typer.testing import CliRunner

from day28.cli.main import app
from day28.domain.columns import age_when_known
from day28.domain.kinds import CEMENT, CONCRETE
from day28.domain.messages import Message
from day28.domain.progress import silent
from day28.domain.standards.entered import ProductLimits
from day28.models.cement import CementRegressor
from day28.operations.data.quarantine import enter_results
from day28.operations.data.withdrawals import restore, withdraw
from day28.operations.forecasting.champion import load_champion
from day28.operations.forecasting.forecast import issue_forecasts, issued_forecasts
from day28.operations.forecasting.today import site_today
from day28.operations.monitoring.alarms import check_alarms
from day28.operations.monitoring.alerts import list_alerts
from day28.operations.monitoring.attention import attention, attention_so_far
from day28.operations.monitoring.notifications import empty_outbox, queue_alerts
from day28.operations.running.after_change import follow_changes
from day28.operations.running.owed import ask_for, worth_showing
from day28.operations.running.working_off import claiming
from day28.operations.sites.early_strength import early_limits
from day28.operations.sites.limits import change_limits
from day28.operations.sites.recall import current_samples
from day28.operations.training.due import training_due
from day28.operations.training.train import train
from day28.operations.training.versions import pin, rollback, unpin
from day28.operations.upkeep.backups import back_up
from day28.operations.upkeep.backups import restore as restore_backup
from day28.storage import ledger, registry
from day28.storage.model_files import estimator_folder
from day28.storage.results import KEY
from day28.storage.sites import get_site
from day28.storage.workspace import Workspace
from tests.dashboard.visitor import Visitor
from tests.plants import day, plant, save
from tests.refusals import refused

AT_3, AT_7 = (CEMENT.target_for(f"compressive_{age}d_mpa") for age in (3, 7))
SAMPLES = plant(100, early_ages=(1, 3, 7)).assign(cement_type="Own")
TODAY = 80


def limit(workspace, **least):
    values = {f"compressive_{age[1:]}d_mpa.min": mpa for age, mpa in least.items()}
    return change_limits(workspace, "plant", "Own", ProductLimits(values=values))


def learn(workspace, number=TODAY):
    training = train(workspace, "plant", day(number), only=["auto"])
    issue_forecasts(workspace, "plant", day(number))
    return training


def site(workspace):
    return get_site(workspace, "plant")


def today(workspace):
    return site_today(workspace, site(workspace), day(TODAY).date())


def entries(workspace, target, **wanted):
    with workspace.read() as connection:
        return ledger.entries(connection, site(workspace), target=target, **wanted)


@pytest.fixture(scope="module")
def _trained(tmp_path_factory):
    workspace = Workspace(tmp_path_factory.mktemp("early"))
    save(workspace, SAMPLES, TODAY)
    limit(workspace, d3=10, d28=30)
    learn(workspace)
    return workspace


@pytest.fixture
def workspace(_trained, tmp_path):
    return Workspace(shutil.copytree(_trained.root, tmp_path / "copy"))


@pytest.mark.parametrize(
    ("product", "ages"),
    [
        ("CEM I 42.5 N", [2]),
        ("CEM II/B-L 32.5 N", [7]),
        ("P.O 42.5", [3]),
        ("ASTM C150 Type I", [3, 7]),
        ("X", []),
    ],
)
def test_a_class_names_the_early_strengths(_trained, product, ages):
    assert [target.age_days for target in early_limits(site(_trained), product)] == ages


def test_only_an_earlier_compressive_strength_of_cement_is_a_further_target():
    assert not any(map(CEMENT.target_for, ("flexural_3d_mpa", "compressive_90d_mpa", "so3_pct", "own")))
    assert CONCRETE.target_for(AT_3.key) is None


def test_no_strength_of_that_age_or_later_reaches_the_model_or_the_ledger(workspace, monkeypatch):
    seen, fit = {}, CementRegressor.fit

    def watched(model, inputs, strength):
        seen.setdefault(strength.name, set()).update(map(age_when_known, inputs))
        return fit(model, inputs, strength)

    monkeypatch.setattr(CementRegressor, "fit", watched)
    limit(workspace, d7=15)
    train(workspace, "plant", day(TODAY))
    issue_forecasts(workspace, "plant", day(TODAY))
    assert seen == {AT_3.column: {0, 1}, AT_7.column: {0, 1, 3}, CEMENT.target.column: {0, 1, 3, 7}}
    for target in (AT_3, AT_7):
        issued = entries(workspace, target, with_inputs=True)
        assert {age_when_known(name) for inputs in issued["inputs"] for name in inputs} == seen[target.column]
        assert set(issued["stage_days"]) == seen[target.column]
        assert load_champion(workspace, site(workspace), target).version.rmse_mpa


def test_other_later_strengths_give_the_same_early_forecasts(workspace, tmp_path):
    other, later = Workspace(tmp_path / "other"), [AT_7.column, CEMENT.target.column]
    save(other, SAMPLES.assign(**SAMPLES[later][::-1].set_axis(SAMPLES.index)), TODAY)
    limit(other, d3=10, d28=30)
    learn(other)
    pd.testing.assert_frame_equal(entries(other, AT_3), entries(workspace, AT_3))
    assert not entries(other, CEMENT.target).equals(entries(workspace, CEMENT.target))


def test_a_result_of_that_age_or_a_later_one_closes_the_early_forecast(workspace):
    samples = current_samples(workspace, site(workspace))
    first, second, *others = waiting = samples.index[
        samples[[AT_3.column, AT_7.column]].isna().all(axis=1)
    ].tolist()
    assert sorted(today(workspace).early.index) == entries(workspace, AT_3)[KEY].tolist() == waiting
    enter_results(workspace, site(workspace), first, {AT_3.column: 27.0}, day(87))
    enter_results(workspace, site(workspace), second, {AT_7.column: 38.0}, day(87))
    assert issue_forecasts(workspace, "plant", day(87)) == 2
    assert sorted(today(workspace).early.index) == others
    assert len(entries(workspace, AT_3)) == len(waiting)


def test_an_early_risk_counts_once_a_sample_and_shows_everywhere(workspace):
    assert (today(workspace).at_risk, today(workspace).early_not_judged) == (0, 0)
    limit(workspace, d3=40, d28=41)
    waiting = today(workspace).early.index.tolist()
    assert today(workspace).early_not_judged == len(waiting) > 0
    issue_forecasts(workspace, "plant", day(TODAY))
    assert (today(workspace).at_risk, len(today(workspace).risky)) == (len(waiting), 0)

    visitor, key = Visitor(workspace), waiting[0]
    page = visitor.client.get("/sites/plant").text
    assert f'data-at-risk="{len(waiting)}"' in page
    assert page.count(f'data-target="{AT_3.key}" data-risk="high"') == len(waiting)
    listed = visitor.client.get("/v1/sites/plant/forecasts").json()["forecasts"]
    assert {row["key"] for row in listed if row["early"]} == set(waiting)
    (row,) = (row for row in listed if row["key"] == key)
    (early,) = row["early"]
    assert (early["target"], early["limit_mpa"], row["limit_mpa"]) == (AT_3.key, 40, 41)
    assert early["probability_below"] > 0.9 > row["probability_below"]
    assert f"{early['forecast_mpa']:.1f}" in visitor.read(f"/sites/plant/samples/{key}")
    assert "v1-auto-3d" in visitor.read("/sites/plant/models")
    address = f"/v1/sites/plant/samples/{row['sample']}/forecast"
    (now,) = visitor.client.get(address, params={"target": AT_3.key}).json()["forecasts"]
    assert (now["forecast_mpa"], now["limit_mpa"]) == (pytest.approx(early["forecast_mpa"]), 40)
    for target, code in ((AT_7.key, "registry.no_early_model"), ("so3_pct", "sites.unknown_target")):
        assert visitor.client.get(address, params={"target": target}).json()["code"] == code

    limit(workspace, d28=70)
    issue_forecasts(workspace, "plant", day(TODAY))
    assert today(workspace).at_risk == len(today(workspace).waiting)


def test_a_limit_without_enough_results_is_not_judged_and_calls_for_no_training(workspace):
    assert not attention(workspace, site(workspace), day(TODAY)).risk_gaps
    limit(workspace, d2=8)
    assert training_due(workspace, site(workspace), day(TODAY)) is None
    assert today(workspace).early_not_judged == len(today(workspace).early.index.unique()) > 0
    gaps = attention(workspace, site(workspace), day(TODAY)).risk_gaps
    assert Message("attention.too_few_early", age=2, count=0, needed=20) in gaps
    assert "data-at-risk" not in Visitor(workspace).client.get("/sites/plant").text


def test_a_failure_stops_no_other_forecast_and_is_not_tried_at_every_run(workspace, monkeypatch):
    fit, said = CementRegressor.fit, []
    monkeypatch.setattr(
        CementRegressor, "fit", lambda model, X, y: 1 / 0 if y.name == AT_7.column else fit(model, X, y)
    )
    limit(workspace, d7=15)
    assert training_due(workspace, site(workspace), day(TODAY)).code == "training.due_early"
    train(workspace, "plant", day(81), progress=said.append, only=["auto"])
    assert [each.params["age"] for each in said if each.code == "training.early_failed"] == [7]
    assert site(workspace).champions == {CEMENT.target.key: "v2-auto", AT_3.key: "v2-auto-3d"}
    assert training_due(workspace, site(workspace), day(81)) is None

    with workspace.read() as connection:
        for version in registry.versions(connection, site(workspace), target=AT_3):
            shutil.rmtree(estimator_folder(workspace, version.tag))
    assert issue_forecasts(workspace, "plant", day(81)) == len(today(workspace).waiting)
    causes = {each.kind: each.sentence.params for each in list_alerts(workspace, site(workspace), True)}
    assert "ZeroDivisionError" in causes["early_training"]["why"].params["text"]
    assert causes["early_forecasts"]["why"].code == "registry.all_damaged"
    assert len(told(workspace, 81)["failure"]) == 2
    monkeypatch.undo()
    learn(workspace, 82)
    assert {each.state for each in list_alerts(workspace, site(workspace)) if each.kind in causes} == {
        "ended"
    }


def told(workspace, number):
    sent = {}

    def post(_channel, topic, lines):
        sent[topic] = lines
        yield len(lines)

    settings = site(workspace).settings.changed({"notify_email": "qa@example.org"})
    notified = replace(site(workspace), settings=settings)
    queue_alerts(workspace, notified, day(number))
    empty_outbox(workspace, notified, day(number), post, silent)
    return sent


def test_a_result_under_its_risk_limit_shows_and_is_told_once_unless_it_is_a_breach(tmp_path):
    workspace = Workspace(tmp_path)
    rows = plant(6, early_ages=(2,)).assign(cement_type="CEM I 42.5 R")
    rows["compressive_2d_mpa"] = [21, 18.6, 17.5, 20, 21, 21]
    rows["compressive_28d_mpa"] = [45, 45, 45, 45, 41.5, 42.5]
    save(workspace, rows, 35)

    def short(number):
        found = attention(workspace, site(workspace), day(number)).shortfalls
        return [(each.key, each.target.age_days) for each in found]

    assert short(35) == [(5, 28), (2, 2)]
    assert (short(50), short(90)) == ([(5, 28)], [])
    assert len(told(workspace, 35)["shortfall"]) == 2
    assert not told(workspace, 36)
    pages = [Visitor(workspace).client.get(f"/sites/plant/samples/{key}").text for key in range(1, 7)]
    assert ["data-below-limit" in page for page in pages] == [False, True, True, False, True, False]


def test_a_page_vouches_for_no_alerts_until_a_change_is_followed(workspace):
    def behind():
        gaps = attention_so_far(workspace, site(workspace), day(TODAY)).alert_gaps
        return Message("attention.unfollowed") in gaps

    enter_results(workspace, site(workspace), today(workspace).early.index[0], {AT_3.column: 27.0}, day(87))
    assert behind()
    follow_changes(workspace, "plant", day(87), silent, lambda *args: check_alarms(*args[:3]))
    assert not behind()


def test_what_is_said_of_a_model_changes_with_the_model_in_use(workspace):
    def news():
        shown = worth_showing(workspace, site(workspace), day(81), False)
        return {each.code for work in shown for each in work.outcome}

    def action():
        check_alarms(workspace, "plant", day(82))
        (alert,) = (each for each in list_alerts(workspace, site(workspace)) if each.kind == "damage")
        return alert.action

    ask_for(workspace, site(workspace), day(81), "")
    with claiming(workspace, "plant", day(81), silent):
        learn(workspace, 81)
    assert "running.model_is_new" in news()
    pin(workspace, "plant", day(81), "", "v2-auto-3d")
    withdraw(workspace, site(workspace), 1, AT_3.column, "wrong sample", day(81), "")
    assert not news() & {"running.model_is_new", "running.up_to_date"}
    assert action() == Message("registry.none_meanwhile", age=3)
    assert told(workspace, 82)["model"]
    learn(workspace, 82)
    assert action() == Message("registry.in_use_now", version="v3-auto-3d")


def test_each_target_has_its_own_pin_and_a_rollback_means_the_sites_own(workspace):
    pin(workspace, "plant", day(TODAY), "", "v1-auto-3d")
    assert [each.action for each in learn(workspace, 81).early] == ["refused"]
    assert (site(workspace).champion, site(workspace).pinned) == ("v2-auto", False)
    assert site(workspace).champions[AT_3.key] == "v1-auto-3d"
    assert unpin(workspace, "plant", day(81), "").version == "v1-auto-3d"
    assert training_due(workspace, site(workspace), day(81)).code == "training.due_stand_in"
    learn(workspace, 82)
    assert rollback(workspace, "plant", day(82), "").version == "v2-auto"
    assert (site(workspace).champions[AT_3.key], site(workspace).pins) == ("v3-auto-3d", [CEMENT.target.key])


@pytest.mark.parametrize(("column", "left"), [(AT_7.column, [AT_3.key]), (AT_3.column, []), ("so3_pct", [])])
def test_a_withdrawal_takes_just_the_models_that_saw_the_value(workspace, column, left):
    before = site(workspace).champions
    withdraw(workspace, site(workspace), 1, column, "wrong sample", day(81), "")
    assert list(site(workspace).champions) == left
    assert entries(workspace, AT_3).empty == (not left)
    if not left:
        with refused("registry.newest_withdrawn"):
            load_champion(workspace, site(workspace), AT_3)
    restore(workspace, site(workspace), 1, column, day(82), "")
    assert site(workspace).champions == before


def test_listings_keep_to_the_sites_own_target_and_a_backup_holds_all(workspace, tmp_path):
    assert set(issued_forecasts(workspace, site(workspace), False)["model"]) == {"v1-auto"}
    back_up(workspace, tmp_path / "backup.zip", day(81))
    restore_backup(restored := Workspace(tmp_path / "restored"), tmp_path / "backup.zip")
    SAMPLES.tail(1).to_csv(tmp_path / "new.csv", index=False)

    def command(*words):
        done = CliRunner().invoke(
            app, [*words, "--site", "plant", "--workspace", str(restored.root), "--json"]
        )
        return json.loads(done.stdout)

    listed = command("models")
    assert [each["version"] for each in (*listed["models"], *listed["decisions"])] == ["v1-auto"] * 2
    assert listed["early"][AT_3.key]["champion"] == "v1-auto-3d"
    answer = command("forecast", str(tmp_path / "new.csv"), "--target", AT_3.key)
    assert (answer["model"], answer["forecasts"][0]["limit_mpa"]) == ("v1-auto-3d", 10)
