"""What the commands that change the record print and notify, against a real webhook on loopback."""

import io
import json
from datetime import UTC, datetime, timedelta

import pandas as pd
import pytest
from typer.testing import CliRunner

from day28.cli.main import app
from day28.evaluation.simulator import simulate_plant, workbook_on
from day28.operations.data.ingest import ingest_table
from day28.operations.forecasting.forecast import issue_forecasts
from day28.operations.forecasting.today import site_today
from day28.operations.sites.settings import change_settings
from day28.operations.training.train import train
from day28.storage.sites import get_site
from tests.flows.listeners import webhook
from tests.plants import QUICK, trial_mixes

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


def test_new_and_worse_alerts_are_printed_once_and_never_into_json(day28):
    assert "Alert 1: Chloride of CEM I 42.5 N is above" in day28("ingest", chloride(0.14)).stdout
    assert "Alert" not in day28("ingest", chloride(0.14, 0.13)).output
    done = day28("ingest", chloride(0.14, 0.13, 0.45), "--json")
    assert json.loads(done.stdout)["new_samples"] == 1
    assert "Alert 1: It has grown worse." in done.stderr


def test_new_limits_and_a_reinstated_result_print_their_alerts(day28):
    day28("ingest", chloride(0.08))
    done = day28("limits", "--product", "CEM I 42.5 N", "--limit", "cl_pct.max=0.05", "--json")
    assert json.loads(done.stdout) and "0.08 % in S0" in done.stderr
    assert "Alert" not in day28("withdraw", "S0", "cl_pct", "--reason", "retest").output
    done = day28("reinstate", "S0", "cl_pct", "--json")
    assert json.loads(done.stdout) and "0.08 % in S0" in done.stderr


def test_an_answer_that_brings_a_breach_is_printed_and_notified(workspace, day28, hook):
    stored(workspace, table := cement(), notify_webhook=hook.url)
    assert "Alert" not in day28("ingest", table.assign(so3_pct=table["so3_pct"] * 1.6)).output
    (question,) = json.loads(day28("questions", "--json").stdout)["questions"]
    assert [each["subject"] for each in hook.received] == ["day28, lab: a question waits for an answer"]
    breach = "SO3 of P.O 42.5 is above the limit of 3.5 %"
    assert f"Alert 1: {breach}" in day28("answer", question["id"], "follow").stdout
    assert sum(each["body"].startswith(breach) for each in hook.received) == 1


def test_ingest_forecasts_with_the_model_at_hand_and_no_old_forecast_gives_comfort(workspace, day28, hook):
    stored(workspace, table := cement())
    forecast(workspace)
    change_settings(workspace, "lab", {"notify_webhook": hook.url})
    assert json.loads(day28("conformity", "--json").stdout)["products"][0]["outlook"]

    first, second = table[EARLY].dropna().index[-2:]
    table.loc[first, EARLY] = 12
    stored(workspace, table)
    (product,) = json.loads(day28("conformity", "--json").stdout)["products"]
    assert product["outlook"] is None
    assert any("1 open sample has results that no forecast has seen" in note for note in product["notes"])
    listed = pd.read_csv(io.StringIO(day28("export", "forecasts").stdout), index_col="sample_id")
    assert listed.index[listed["out_of_date"]].tolist() == [table.loc[first, "sample_id"]]

    table.loc[second, EARLY], name = 11, table.loc[second, "sample_id"]
    assert f"At risk: {name}: " in day28("ingest", table).stdout
    now = pd.read_csv(io.StringIO(day28("export", "forecasts").stdout), index_col="sample_id")
    assert not now["out_of_date"].any()
    assert listed.loc[name, "probability_below"] < 0.2 < now.loc[name, "probability_below"]
    lines = [line for each in hook.received for line in each["body"].splitlines()]
    (line,) = [line for line in lines if line.startswith(f"{name} is unfamiliar")]
    assert "is 11 MPa, where" in line and f"is {now.loc[name, 'forecast_mpa']:.1f} MPa (" in line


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
