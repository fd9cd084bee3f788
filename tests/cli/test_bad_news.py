"""What the commands that change the record print and notify, against a real webhook on loopback."""

import io
import json
from datetime import UTC, datetime, timedelta

import pandas as pd
import pytest
from typer.testing import CliRunner

from day28.cli.main import app
from day28.domain.messages import Message
from day28.evaluation.simulator import simulate_plant, workbook_on
from day28.operations.data.ingest import ingest_table
from day28.operations.forecasting.forecast import issue_forecasts
from day28.operations.forecasting.today import site_today
from day28.operations.monitoring.alerts import list_alerts
from day28.operations.sites.settings import change_settings
from day28.operations.training.train import train
from day28.storage.sites import get_site
from tests.flows.listeners import webhook
from tests.monitoring.told import figure, parts, results_named, sent_lines, subject
from tests.plants import QUICK, trial_mixes
from tests.working import settle

EARLY = "compressive_3d_mpa"
TODAY = datetime.now(UTC).date()


@pytest.fixture
def day28(workspace, monkeypatch, tmp_path):
    monkeypatch.setattr("day28.storage.environment.confine_frameworks", lambda workspace: None)

    def run(command, *arguments):
        if command == "ingest":
            pd.DataFrame(arguments[0]).to_csv(path := tmp_path / "lab.csv", index=False)
            arguments = (path, *arguments[1:])
        words = [command, *map(str, arguments), "--site", "lab", "--workspace", str(workspace.root)]
        done = CliRunner().invoke(app, words, catch_exceptions=False)
        assert done.exit_code == 0
        return done

    return run


@pytest.fixture
def hook():
    with webhook() as listening:
        yield listening


def stored(workspace, table, **settings):
    ingest_table(workspace, "lab", table, datetime.now(UTC), "lab", QUICK | settings)


def forecast(workspace):
    train(workspace, "lab", datetime.now(UTC))
    issue_forecasts(workspace, "lab", datetime.now(UTC))


def cement(days=100):
    samples = simulate_plant(days, start=TODAY - timedelta(days=days), types=["P.O 42.5"])
    return workbook_on(samples, TODAY, delays=False)


def chloride(*values):
    return [
        {"sample_id": f"S{at}", "sampled_at": TODAY, "cement_type": "CEM I 42.5 N", "cl_pct": value}
        for at, value in enumerate(values)
    ]


def newest_alert(workspace):
    return list_alerts(workspace, get_site(workspace, "lab"))[0]


def printed(done):
    return "".join(line for line in done.splitlines() if line.startswith("Alert"))


def numbered(alert, text=None):
    return str(Message("alerts.numbered", number=alert.id, alert=text or alert.text))


def test_new_and_worse_alerts_are_printed_once_and_never_into_json(workspace, day28):
    assert printed(day28("ingest", chloride(0.14)).stdout) == numbered(newest_alert(workspace))
    assert not printed(day28("ingest", chloride(0.14, 0.13)).output)
    done = day28("ingest", chloride(0.14, 0.13, 0.45), "--json")
    assert json.loads(done.stdout)["new_samples"] == 1
    alert = newest_alert(workspace)
    assert printed(done.stderr) == numbered(alert, Message("alerts.worse", alert=alert.sentence))
    (listed,) = json.loads(day28("alerts", "--json").stdout)["alerts"]
    assert (listed["code"], listed["sentence"], listed["action"]) == (
        "alerts.breach",
        str(alert.sentence),
        "",
    )


def test_new_limits_and_a_reinstated_result_print_their_alerts(workspace, day28):
    def tells_of_the_result(done):
        alert = newest_alert(workspace)
        assert results_named(alert.sentence) == [("S0", 0.08)]
        return json.loads(done.stdout) and printed(done.stderr) == numbered(alert)

    day28("ingest", chloride(0.08))
    assert tells_of_the_result(
        day28("limits", "--product", "CEM I 42.5 N", "--limit", "cl_pct.max=0.05", "--json")
    )
    assert not printed(day28("withdraw", "S0", "cl_pct", "--reason", "retest").output)
    assert tells_of_the_result(day28("reinstate", "S0", "cl_pct", "--json"))


def test_an_answer_that_brings_a_breach_is_printed_and_notified(workspace, day28, hook):
    def breaches():
        return [each for each in list_alerts(workspace, get_site(workspace, "lab")) if each.urgent]

    stored(workspace, table := cement(), notify_webhook=hook.url)
    day28("ingest", table.assign(so3_pct=table["so3_pct"] * 1.6))
    assert not breaches()
    (question,) = json.loads(day28("questions", "--json").stdout)["questions"]
    assert [each["subject"] for each in hook.received].count(subject("question", "lab", simulated=False)) == 1
    said = day28("answer", question["id"], "follow").stdout
    breach = breaches()[-1]
    assert (breach.column, breach.direction, figure(breach.sentence.params["limit"])) == (
        "so3_pct",
        "up",
        3.5,
    )
    assert numbered(breach) in said
    assert sent_lines(workspace, hook.received).count(breach.text) == 1


def test_ingest_forecasts_with_the_model_at_hand_and_no_old_forecast_gives_comfort(workspace, day28, hook):
    stored(workspace, table := cement())
    forecast(workspace)
    change_settings(workspace, "lab", {"notify_webhook": hook.url})
    assert json.loads(day28("conformity", "--json").stdout)["products"][0]["outlook"]

    first, second = table[EARLY].dropna().index[-2:]
    table.loc[first, EARLY] = 12
    stored(workspace, table)
    settle(workspace)  # or the command would first renew the forecasts
    (product,) = json.loads(day28("conformity", "--json").stdout)["products"]
    assert product["outlook"] is None
    assert any("1 open sample has results that no forecast has seen" in note for note in product["notes"])
    listed = pd.read_csv(io.StringIO(day28("export", "forecasts").stdout), index_col="sample_id")
    assert listed.index[listed["out_of_date"]].tolist() == [table.loc[first, "sample_id"]]

    table.loc[second, EARLY], name = 11, table.loc[second, "sample_id"]
    said = day28("ingest", table).stdout
    now = pd.read_csv(io.StringIO(day28("export", "forecasts").stdout), index_col="sample_id")
    assert not now["out_of_date"].any()
    assert listed.loc[name, "probability_below"] < 0.2 < now.loc[name, "probability_below"]
    lines = sent_lines(workspace, hook.received)
    (risk,) = [line for line in lines if line.code == "notices.risk" and line.params["sample"] == name]
    assert str(Message("notices.at_risk", risk=risk)) in said
    (far,) = [
        line for line in lines if name in [each["sample"] for each in parts(line, "notices.far_outside")]
    ]
    assert [figure(each["value"]) for each in parts(far, "notices.far_input")] == [11]
    forecast_told = far.params["forecast"].params["forecast"].value
    assert forecast_told == pytest.approx(now.loc[name, "forecast_mpa"], abs=0.05)


def test_a_concrete_forecast_is_out_of_date_once_its_batch_has_a_correction(workspace, day28):
    def outdated():
        return site_today(workspace, get_site(workspace, "lab"), TODAY).outdated

    mixes = trial_mixes()
    stored(workspace, mixes.assign(sample_id=[f"T{number}" for number in mixes.index]))
    forecast(workspace)
    batch = mixes.iloc[[0]].assign(sample_id="new", cement_kg_m3=333, age_days=7, strength_mpa=25.0)
    day28("ingest", batch)
    assert outdated() == 0
    stored(workspace, batch.assign(strength_mpa=14.0))
    assert outdated() == 1
    day28("ingest", batch.assign(strength_mpa=13.0))
    assert outdated() == 0
