"""What is known of a stored sample, or in doubt, reaches each of its forecasts without a retraining."""

import shutil

import pytest
from typer.testing import CliRunner

from day28.cli.main import app
from day28.domain.messages import Message
from day28.operations.data.ingest import ingest_table
from day28.operations.data.quarantine import enter_results
from day28.operations.data.questions import answer
from day28.operations.data.undo import undo
from day28.operations.data.withdrawals import withdraw
from day28.operations.forecasting.forecast import issue_forecasts
from day28.operations.training.train import train
from day28.presentation.reports.explain import write_explanation
from day28.storage import ledger, results
from day28.storage.sites import get_site
from day28.storage.workspace import Workspace
from tests.dashboard.visitor import Visitor
from tests.flows.listeners import webhook
from tests.plants import daily_batches, day, plant, save
from tests.services.clients import client_for

EARLY, STRENGTH = "compressive_7d_mpa", "strength_mpa"
# The last batch goes by its 28-day test, and has a 7-day test that is not yet broken.
BATCH, TEST = 99, 100


@pytest.fixture(scope="module")
def _sites(tmp_path_factory):
    workspace, tests = Workspace(tmp_path_factory.mktemp("bad-days")), daily_batches()
    tests.loc[98, ["age_days", STRENGTH]], tests.loc[99, "age_days"] = (28.0, None), 7.0
    ingest_table(workspace, "lab", tests, day(7), "batches")
    save(workspace, plant(100), 80)
    for name, number in (("lab", 7), ("plant", 80)):
        train(workspace, name, day(number), only=["auto"])
        issue_forecasts(workspace, name, day(number))
    return workspace


@pytest.fixture
def workspace(_sites, tmp_path):
    return Workspace(shutil.copytree(_sites.root, tmp_path / "copy"))


def issued(workspace, name, key, **options):
    with workspace.read() as connection:
        return ledger.entries(
            connection,
            get_site(workspace, name),
            target=get_site(workspace, name).target,
            keys=[key],
            **options,
        )


def enter(workspace, name, key, values, number):
    report = enter_results(workspace, get_site(workspace, name), key, values, day(number))
    return report, issue_forecasts(workspace, name, day(number))


def test_a_dead_batch_is_forecast_dead_everywhere_until_its_result_is_corrected(workspace):
    assert enter(workspace, "lab", TEST, {STRENGTH: 9.0}, 8)[1] == 1
    usual, dead = issued(workspace, "lab", BATCH).itertuples()
    assert usual.forecast_mpa > 44 and dead.forecast_mpa < 20
    assert dead.upper_mpa < 37 and dead.outside_range == [EARLY]
    assert issue_forecasts(workspace, "lab", day(8)) == 0

    with client_for(workspace) as client:
        (served,) = client.get("/v1/sites/lab/samples/K49/forecast").json()["forecasts"]
        (explained,) = client.get("/v1/sites/lab/samples/K49/explanation").json()["explanations"]
    for each in (served, explained):
        assert each["forecast_mpa"] == pytest.approx(dead.forecast_mpa)
        assert each["warning"] == "unfamiliar: 7-day strength"
    report = write_explanation(workspace, get_site(workspace, "lab"), "K49")
    assert report.sample.ranking[0] == EARLY and report.outside_range == [EARLY]
    page = Visitor(workspace).client.get(f"/sites/lab/samples/{BATCH}").text
    assert "7-day strength: 9" in page and "unfamiliar: 7-day strength" in page

    report, _ = enter(workspace, "lab", TEST, {STRENGTH: 32.0}, 9)
    assert not report.questions
    forecasts = issued(workspace, "lab", BATCH)["forecast_mpa"].tolist()
    assert forecasts[:2] == pytest.approx([usual.forecast_mpa, dead.forecast_mpa])
    # An ordinary early result counts too, and changes little.
    assert forecasts[2:] == pytest.approx([usual.forecast_mpa], abs=0.5)


@pytest.mark.parametrize("how", ["undo", "withdrawal"])
def test_the_forecast_is_marked_when_its_batchs_early_result_is_taken_back(workspace, how):
    enter(workspace, "lab", TEST, {STRENGTH: 9.0}, 8)
    if how == "undo":
        undo(workspace, get_site(workspace, "lab"), None, day(9))
    else:
        withdraw(workspace, get_site(workspace, "lab"), TEST, STRENGTH, "cracked cube", day(9), "")
    assert issued(workspace, "lab", BATCH, withdrawn_too=True)["withdrawn"].notna().tolist() == [False, True]
    assert issue_forecasts(workspace, "lab", day(9)) == 0


def test_a_batch_believes_its_low_reading_until_the_answer(workspace):
    (question,) = enter(workspace, "lab", TEST, {STRENGTH: 3.2}, 8)[0].questions
    low = issued(workspace, "lab", BATCH).iloc[-1]
    assert low["forecast_mpa"] < 10 and low["outside_range"] == [EARLY]
    answer(workspace, get_site(workspace, "lab"), question.id, question.suggested, day(9))
    issue_forecasts(workspace, "lab", day(9))
    standing = issued(workspace, "lab", BATCH)
    assert standing["stage_days"].tolist() == [0, 7] and standing["forecast_mpa"].min() > 44


@pytest.mark.parametrize(("name", "impossible"), [("blaine_m2_kg", 140.0), ("cl_pct", 2.4)])
def test_a_quarantined_input_is_named_and_widens_the_interval_until_it_is_settled(
    workspace, name, impossible
):
    with workspace.read() as connection:
        sample = results.samples(connection, get_site(workspace, "plant")).iloc[-2]
    mistyped = plant(100)
    mistyped.loc[mistyped["sample_id"] == sample["sample_id"], name] = impossible
    save(workspace, mistyped, 80)
    assert issue_forecasts(workspace, "plant", day(81)) == 1
    with client_for(workspace) as client:
        (served,) = client.get(f"/v1/sites/plant/samples/%23{sample.name}/forecast").json()["forecasts"]
    enter(workspace, "plant", sample.name, {name: sample[name]}, 82)
    usual, doubted, settled = issued(workspace, "plant", sample.name).itertuples()
    assert name in doubted.outside_range and name not in usual.outside_range
    assert doubted.upper_mpa - doubted.lower_mpa > 1.5 * (usual.upper_mpa - usual.lower_mpa)
    assert (served["lower_mpa"], served["outside_range"]) == (
        pytest.approx(doubted.lower_mpa),
        doubted.outside_range,
    )
    assert (settled.lower_mpa, settled.outside_range) == (pytest.approx(usual.lower_mpa), usual.outside_range)


def test_the_train_command_notifies_of_a_dead_batch(workspace, monkeypatch):
    monkeypatch.setattr("day28.storage.environment.confine_frameworks", lambda workspace: None)
    monkeypatch.setattr("day28.cli.model.now", lambda: day(8))
    enter_results(workspace, get_site(workspace, "lab"), TEST, {STRENGTH: 9.0}, day(8))
    with webhook() as hook:
        settings = ["--set", "limit_mpa=37", "--set", f"notify_webhook={hook.url}"]
        command = ["train", "--site", "lab", "--workspace", str(workspace.root), *settings]
        assert CliRunner().invoke(app, command, catch_exceptions=False).exit_code == 0
    lines = [line for message in hook.received for line in message["body"].splitlines()]
    assert any("K49" in line and "unfamiliar: 7-day strength" in line for line in lines), lines


@pytest.mark.parametrize(
    ("name", "key", "column"), [("lab", BATCH, STRENGTH), ("plant", 0, "compressive_28d_mpa")]
)
def test_a_final_result_in_question_is_named_and_its_low_reading_believed(workspace, name, key, column):
    with workspace.read() as connection:
        key = key or int(results.samples(connection, get_site(workspace, name)).index[-2])
    assert enter(workspace, name, key, {column: 4.6}, 140)[0].questions
    usual, doubted = issued(workspace, name, key).tail(2).itertuples()
    assert column in doubted.outside_range and doubted.lower_mpa < usual.lower_mpa
    with client_for(workspace) as client:
        path = f"/v1/sites/{name}/samples/%23{key}/forecast"
        (served,) = client.get(path, params={"limit_mpa": 30}).json()["forecasts"]
    assert served["probability_below"] == 1
    assert served["warning"].startswith(str(Message("forecasts.result_in_doubt", rest=None)))
    assert served["warning"] in Visitor(workspace).read(f"/sites/{name}")
