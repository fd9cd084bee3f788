"""Alerts, their answers and a person's say, on a plant whose 28-day strength alone drops by 4 MPa."""

import shutil
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

from day28.domain.errors import InputError, NotEnoughDataError, NotFoundError, WorkspaceError
from day28.domain.messages import Message, verbatim
from day28.domain.progress import silent
from day28.domain.standards.limits import ProductLimits
from day28.evaluation.simulator import Shift
from day28.monitoring.history import ERROR
from day28.operations.data.ingest import ingest_table
from day28.operations.data.questions import answer, open_questions
from day28.operations.forecasting.champion import load_champion
from day28.operations.forecasting.forecast import issue_forecasts, issued_forecasts
from day28.operations.forecasting.today import site_today
from day28.operations.kinds.learning import LEARNING
from day28.operations.monitoring.alerts import acknowledge, list_alerts, record_episodes
from day28.operations.monitoring.monitor import monitor, raise_alerts, watch_site
from day28.operations.running.loop import Steps, follow_results, keep_up
from day28.operations.running.run_summary import standing_summary
from day28.operations.sites.limits import set_limits
from day28.operations.sites.settings import change_settings
from day28.operations.training import versions
from day28.operations.training.due import drift_due, training_due
from day28.operations.training.recipes import Recipe
from day28.operations.training.train import train
from day28.presentation.reports.run import write_run_report
from day28.services.alarms import sound_alarms
from day28.storage import registry
from day28.storage.model_store import estimator_folder
from day28.storage.registry import Decision
from day28.storage.sites import get_site, set_champion
from day28.storage.workspace import Workspace
from tests.monitoring.told import parts
from tests.plants import day, plant, save, trial_mixes

TARGET = "compressive_28d_mpa"
SAMPLES = plant(300, seed=1, types=["P.O 42.5"], shifts=[Shift("28d_only", 200, -4)])


@pytest.fixture(scope="module")
def history(tmp_path_factory):
    """The workspace just before the drop shows, and just after it was acted on."""
    before = Workspace(tmp_path_factory.mktemp("before"))
    save(before, SAMPLES, 225, retrain_days="365")
    follow_results(before, "plant", day(225), "", silent, Steps())
    save(before, SAMPLES, 240)
    after = Workspace(shutil.copytree(before.root, tmp_path_factory.mktemp("after") / "copy"))
    return before, after, keep_up(after, "plant", day(240))


@pytest.fixture
def winner(history):
    """The two methods are close on this plant."""
    return site(history[0]).champion.removeprefix("v1-")


@pytest.fixture
def drifting(history, tmp_path):
    return Workspace(shutil.copytree(history[0].root, tmp_path / "copy"))


@pytest.fixture
def answered(history, tmp_path):
    return Workspace(shutil.copytree(history[1].root, tmp_path / "copy"))


def site(workspace):
    return get_site(workspace, "plant")


def open_changes(workspace):
    return [each for each in list_alerts(workspace, site(workspace), open_only=True) if each.kind == "change"]


def bias(workspace):
    later = SAMPLES[SAMPLES["sampled_at"] > str(day(240).date())].dropna(subset=TARGET)
    return np.mean(load_champion(workspace, site(workspace)).model.predict(later) - later[TARGET])


def open_models(workspace):
    latest = issued_forecasts(workspace, site(workspace), latest_only=True)
    return set(latest[latest["measured_mpa"].isna()].tail(20)["model"])


def test_a_drop_at_28_days_alone_is_alerted_once_and_its_bias_removed(history, winner):
    before, after, monitoring = history
    (alert,) = open_changes(after)
    assert (alert.column, alert.direction, alert.raised_at) == (TARGET, "down", day(240))
    assert abs((alert.since - day(200).date()).days) <= 3
    assert -6 < alert.shift_mpa < -2
    assert site(after).champion == f"v2-{winner}-tuned"
    assert (alert.action.params["version"], alert.action.params["pinned"]) == (f"v2-{winner}-tuned", False)
    assert monitoring.lines() == [alert.text]
    assert bias(before) > 3
    assert abs(bias(after)) < 1
    assert open_models(after) == {f"v2-{winner}-tuned"}
    assert training_due(after, site(after), day(250)) is None


def test_plain_refits_take_over_once_the_change_has_many_results(answered, winner):
    save(answered, SAMPLES, 280)
    raise_alerts(answered, "plant", day(280))
    assert train(answered, "plant", day(280)).champion == f"v3-{winner}"
    assert len(open_changes(answered)) == 1
    assert abs(bias(answered)) < 1


def test_a_second_alert_waits_for_the_cool_down(answered):
    episodes = watch_site(answered, site(answered), day(241)).episodes
    record_episodes(answered, site(answered), [*episodes, replace(episodes[-1], key="another")], day(241))
    assert drift_due(answered, site(answered), day(242)) is None
    assert training_due(answered, site(answered), day(243)).code == "training.due_drift"


def test_evidently_alone_can_call_for_a_retraining(drifting):
    assert drift_due(drifting, site(drifting), day(240)) is None
    failed = verbatim("SO3 fails")
    assert drift_due(drifting, site(drifting), day(240), [failed]) == Message(
        "training.due_drift", finding=failed
    )
    assert drift_due(drifting, site(drifting), day(226), [failed]) is None


def test_the_first_acknowledgement_stands_while_the_episode_goes_on(answered):
    (alert,) = open_changes(answered)
    acknowledge(answered, site(answered), alert.id, day(241), "lab")
    assert acknowledge(answered, site(answered), alert.id, day(242), "office").acknowledged_by == "lab"
    save(answered, SAMPLES, 250)
    raise_alerts(answered, "plant", day(250))
    assert open_changes(answered) == []
    with pytest.raises(NotFoundError, match="no alert 99"):
        acknowledge(answered, site(answered), 99, day(250), "lab")


def test_an_alert_is_withdrawn_when_its_results_are_corrected(answered):
    save(answered, plant(300, seed=1, types=["P.O 42.5"]), 240.01)
    for question in open_questions(answered, site(answered)):
        answer(answered, site(answered), question.id, "follow", day(240.01))
    raise_alerts(answered, "plant", day(240.01))
    withdrawn = list_alerts(answered, site(answered))[0]
    assert withdrawn.state == "withdrawn"
    assert withdrawn.sentence.params["state"] == "withdrawn"
    assert open_changes(answered) == []


def test_episodes_that_were_long_over_when_loaded_are_history(workspace):
    save(workspace, plant(300, shifts=[Shift("loi_pct", 120, 2, until=150)]), 300)
    raise_alerts(workspace, "plant", day(300))
    alert = next(each for each in list_alerts(workspace, site(workspace)) if each.column == "loi_pct")
    assert alert.historic
    assert day(120) < alert.raised_at < day(150)
    assert alert not in open_changes(workspace)


def test_a_rollback_reissues_forecasts_and_holds_until_it_is_lifted(answered, winner):
    assert versions.rollback(answered, "plant", day(240.01), "lab").version == f"v1-{winner}"
    assert open_models(answered) == {f"v1-{winner}"}
    with pytest.raises(NotFoundError, match=f"no model before v1-{winner}"):
        versions.rollback(answered, "plant", day(241), "lab")
    training = train(answered, "plant", day(247))
    assert training.champion == f"v1-{winner}"
    assert {decision.action for decision in training.decisions} == {"refused"}
    assert training_due(answered, site(answered), day(248)) is None

    versions.unpin(answered, "plant", day(248), "lab")
    follow_results(answered, "plant", day(248), "", silent, Steps())
    assert site(answered).champion == f"v4-{winner}-tuned"


def test_a_pinned_method_is_served_at_once_and_still_refitted(answered, winner):
    (loser,) = {"auto", "tf-xgboost"} - {winner}
    versions.pin(answered, "plant", day(240.01), "lab", method=loser)
    assert open_models(answered) == {f"v2-{loser}"}
    assert train(answered, "plant", day(241)).champion.startswith(f"v3-{loser}")
    with pytest.raises(InputError, match="no method for cement"):
        versions.pin(answered, "plant", day(241), "lab", method="weighted-transfer")


def test_a_damaged_version_is_not_rolled_back_to(answered, winner):
    with answered.read() as connection:
        old = registry.get_version(connection, site(answered), f"v1-{winner}")
    (estimator_folder(answered, old.tag) / "model.json").write_text("{}")
    with pytest.raises(WorkspaceError, match="damaged"):
        versions.rollback(answered, "plant", day(241), "lab")
    assert (site(answered).champion, site(answered).pinned) == (f"v2-{winner}-tuned", False)


def test_a_challenger_that_only_remembers_its_rows_is_refused(drifting, monkeypatch):
    auto = LEARNING["cement"].recipes(drifting, site(drifting), site(drifting).target)[0]

    class Memorising(type(auto.unfitted())):
        """Next to faultless on the rows that it has seen, since it is told their strengths."""

        def fit(self, X, y):
            self.seen = dict(zip(X["sampled_at"], y, strict=True))
            return super().fit(X, y)

        def forecast(self, X, *options):
            made = super().forecast(X, *options)
            recalled = X["sampled_at"].map(self.seen).to_numpy()
            return replace(made, forecast_mpa=np.where(np.isnan(recalled), made.forecast_mpa + 3, recalled))

    challenger = Recipe("memorising", "memorising", Memorising)
    monkeypatch.setattr(LEARNING["cement"], "recipes", lambda *_: [challenger, auto])
    monkeypatch.setattr("day28.operations.training.due.limited_early_targets", lambda *_: [])
    refused, promoted = train(drifting, "plant", day(240)).decisions
    assert (refused.version, refused.action) == ("v2-memorising", "refused")
    assert refused.reason.code == "training.greater_error"
    assert (promoted.version, promoted.action) == ("v2-auto", "promoted")


def test_a_refit_reuses_tuned_settings_until_the_settings_change(history, answered):
    with history[1].read() as connection:
        latest = registry.versions(connection, site(history[1]), 1, target=site(history[1]).target)[0]
    assert (latest.evidence.run, latest.evidence.tuning["tf-xgboost"].run) == (2, 1)
    change_settings(answered, "plant", {"swarm": "1x1"})
    assert train(answered, "plant", day(241)).versions[0].evidence.tuning["tf-xgboost"].run == 3


def test_a_concrete_forecast_is_scored_against_its_batch_and_a_drop_is_followed(workspace):
    mix = trial_mixes(1).iloc[0].drop(["age_days", "strength_mpa"]).to_dict()
    luck = np.random.default_rng(0)
    tests = pd.DataFrame(
        {
            **mix,
            "cast_at": day(cast).date(),
            "age_days": age,
            "strength_mpa": level - 6 * (cast >= 60) + luck.normal(),
        }
        for cast in range(100)
        for age, level in ((7, 28), (28, 40), (28, 40))
    )

    def load(today):
        due = pd.to_datetime(tests["cast_at"]) + pd.to_timedelta(tests["age_days"], unit="D")
        ingest_table(
            workspace, "lab", tests[due <= str(day(today).date())], day(today), "lab", {"timezone": "UTC"}
        )
        raise_alerts(workspace, "lab", day(today))
        return train(workspace, "lab", day(today), only=["auto"]).champion

    load(60)
    issue_forecasts(workspace, "lab", day(60))
    # The model of pours follows the level by itself.
    assert load(97) == "v2-auto"
    lab = get_site(workspace, "lab")
    issued = issued_forecasts(workspace, lab, latest_only=True)
    scored = watch_site(workspace, lab, day(97)).history.samples[ERROR].dropna()
    np.testing.assert_allclose(scored, issued["measured_mpa"] - issued["forecast_mpa"], atol=0.01)
    assert len(scored) == 21
    new = pd.DataFrame([{**mix, "cast_at": pd.Timestamp(day(97).date())}] * 2)
    as_cast, tested = load_champion(workspace, lab).model.predict(new.assign(compressive_7d_mpa=[np.nan, 22]))
    assert as_cast == pytest.approx(34, abs=1.5) and tested == pytest.approx(34, abs=1)


def test_a_change_in_old_results_raises_no_alert_but_is_not_denied(drifting):
    (line,) = monitor(drifting, "plant", day(1500)).lines()
    assert line.codes() >= {"drift.last_results_differ", "drift.no_alert_open"}
    assert "compressive_28d_mpa" in [each["column"].name for each in parts(line, "drift.column")]


def test_only_a_change_calls_for_a_retraining(answered):
    set_limits(answered, "plant", "P.O 42.5", ProductLimits(values={f"{TARGET}.min": 60}))
    sound_alarms(answered, "plant", day(270))
    going_on = {each.kind for each in list_alerts(answered, site(answered)) if each.state == "ongoing"}
    assert going_on >= {"breach", "silence"}
    assert training_due(answered, site(answered), day(270)) is None


def test_forecasts_go_on_when_a_training_fails(drifting):
    def fail(*_):
        raise NotEnoughDataError("adapting.empty_source", site="other")

    with pytest.raises(NotEnoughDataError):
        follow_results(drifting, "plant", day(240), "", silent, Steps(train=fail))
    assert site_today(drifting, site(drifting), day(240).date()).waiting["current"].all()


def test_a_model_whose_error_jumps_is_alerted(answered):
    with answered.write() as connection:
        champion = registry.champion(connection, site(answered), target=site(answered).target)
        for number, error in enumerate([1.5, 1.4, 1.6, 3.1], 3):
            score = champion.evidence.score_of("auto") | {"rmse_mpa": error}
            evidence = champion.evidence.model_copy(update={"overall": [score]})
            version = replace(
                champion, version=f"v{number}", method="auto", evidence=evidence, provisional=False
            )
            registry.add_version(connection, site(answered), version)
            registry.add_decision(
                connection, site(answered), Decision(day(241), "", f"v{number}", "promoted", verbatim(""))
            )

    def errors(version):
        with answered.write() as connection:
            set_champion(connection, site(answered), site(answered).target, version)
        sound_alarms(answered, "plant", day(241))
        return [each.sentence for each in list_alerts(answered, site(answered)) if each.kind == "error"]

    assert errors("v5") == []
    assert [(each.params["version"], each.params["error"].value) for each in errors("v6")] == [("v6", 3.1)]


def test_a_run_with_nothing_new_still_notices_that_results_have_stopped(history, answered):
    summary = write_run_report(answered, "plant", history[2], day(240))
    assert standing_summary(answered, site(answered), day(241)) == summary
    assert standing_summary(answered, site(answered), day(270)) is None
    assert list_alerts(answered, site(answered))[0].sentence.code == "alerts.nothing_arrives"
