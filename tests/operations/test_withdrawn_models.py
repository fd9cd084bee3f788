"""After an undo or a withdrawal, nothing that saw the value stays in use."""

import asyncio
import shutil
from pathlib import Path

import pandas as pd
import pytest
import sqlalchemy as sa
from alembic import command
from alembic.config import Config
from pydantic import TypeAdapter

from day28.domain.errors import InputError, NotFoundError, WorkspaceError
from day28.domain.messages import Message
from day28.operations.data.ingest import ingest_table
from day28.operations.data.quarantine import enter_results
from day28.operations.data.questions import answer
from day28.operations.data.undo import undo
from day28.operations.data.withdrawals import restore, withdraw
from day28.operations.forecasting.champion import load_champion
from day28.operations.forecasting.forecast import issue_forecasts, issued_forecasts
from day28.operations.monitoring.alerts import list_alerts
from day28.operations.sites.settings import change_settings
from day28.operations.training.due import training_due
from day28.operations.training.replacing import bereft_sites, replace_withdrawn
from day28.operations.training.train import train, training_set
from day28.operations.training.versions import pin, rollback
from day28.services.packaged import _Pinned
from day28.services.packaging import Packaged, package_champion
from day28.storage import ledger, loads, migrations, registry, results
from day28.storage.model_files import estimator_folder
from day28.storage.results import KEY
from day28.storage.sites import get_site
from day28.storage.workspace import Workspace
from tests.dashboard.visitor import Visitor
from tests.plants import day, plant, save, trial_mixes
from tests.refusals import refused
from tests.services.clients import client_for
from tests.services.served_sites import FORECAST

TARGET, EARLY = "compressive_28d_mpa", "compressive_3d_mpa"
SAMPLES = plant(100)


def learn(workspace, number, name="plant", method="auto"):
    train(workspace, name, day(number), only=[method])
    issue_forecasts(workspace, name, day(number))


@pytest.fixture(scope="module")
def _two_trainings(tmp_path_factory):
    """Load 1 has too few results to train, v1 learned from loads 1 and 2, and v2 from all three."""
    workspace = Workspace(tmp_path_factory.mktemp("withdrawn"))
    save(workspace, SAMPLES, 35)
    for number in (70, 80):
        save(workspace, SAMPLES, number)
        learn(workspace, number)
    return workspace


@pytest.fixture
def workspace(_two_trainings, tmp_path):
    return Workspace(shutil.copytree(_two_trainings.root, tmp_path / "copy"))


def site(workspace, name="plant"):
    return get_site(workspace, name)


def withdrawn(workspace, name="plant"):
    with workspace.read() as connection:
        versions = registry.versions(connection, site(workspace, name), target=site(workspace, name).target)
    return sorted(each.version for each in versions if each.withdrawn)


def entries(workspace, **wanted):
    with workspace.read() as connection:
        return ledger.entries(connection, site(workspace), target=site(workspace).target, **wanted)


def first_without(workspace, column):
    with workspace.read() as connection:
        return int(results.samples(connection, site(workspace))[column].last_valid_index()) + 1


def test_an_undo_goes_back_to_the_last_clean_model_for_good(workspace):
    client, stale = client_for(workspace), site(workspace)
    assert client.post("/v1/forecast", json=FORECAST).json()["model"] == "v2-auto"
    undo(workspace, site(workspace), 3, day(81))
    client.app.state.champions.forget()
    assert client.post("/v1/forecast", json=FORECAST).json()["model"] == "v1-auto"
    assert load_champion(workspace, stale).version.version == "v1-auto"
    assert (
        set(entries(workspace)["model"]) == set(entries(workspace, in_time_only=True)["model"]) == {"v1-auto"}
    )
    why = training_due(workspace, site(workspace), day(81)).params["why"]
    assert why == Message("registry.learned_undone", load=3, source=None)

    learn(workspace, 81)
    assert rollback(workspace, "plant", day(82), "").version == "v1-auto"
    for choose in (rollback, pin):
        with refused("registry.withdrawn", InputError, version="v2-auto"):
            choose(workspace, "plant", day(82), "", "v2-auto")


def test_too_few_results_leave_no_model_even_if_it_was_pinned(workspace):
    pin(workspace, "plant", day(80), "")
    undo(workspace, site(workspace), 2, day(81), with_later=True)
    assert replace_withdrawn(workspace, site(workspace), day(81)).code == "changes.no_new_model"
    assert (site(workspace).champion, site(workspace).pinned) == (None, False)
    assert entries(workspace).empty
    assert any(each.sentence.params.get("pinned") for each in list_alerts(workspace, site(workspace), True))
    refusal = client_for(workspace).post("/v1/forecast", json=FORECAST)
    assert (refusal.status_code, refusal.json()["code"]) == (404, "registry.newest_withdrawn")
    page = Visitor(workspace).client.get("/sites/plant/models").text
    assert 'id="withdrawn"' in page and 'id="champion"' not in page
    assert "/models/pin" not in page


def test_a_damaged_model_never_falls_back_to_a_withdrawn_one(workspace):
    withdraw(workspace, site(workspace), 1, TARGET, "wrong prism", day(81), "")
    learn(workspace, 81)
    shutil.rmtree(estimator_folder(workspace, load_champion(workspace, site(workspace)).version.tag))
    with refused("registry.all_damaged", WorkspaceError):
        load_champion(workspace, site(workspace))


def test_one_old_cell_costs_a_training_and_no_record_of_accuracy(workspace):
    scored, listed = entries(workspace, in_time_only=True), issued_forecasts(workspace, site(workspace), True)
    withdraw(workspace, site(workspace), 1, "so3_pct", "wrong sample", day(81), "")
    assert withdrawn(workspace) == ["v1-auto", "v2-auto"]
    assert entries(workspace).empty
    pd.testing.assert_frame_equal(entries(workspace, in_time_only=True), scored)

    change_settings(workspace, "plant", {"method": "auto"})
    assert bereft_sites(workspace, day(81)) == [site(workspace)] and not bereft_sites(workspace, day(82))
    assert replace_withdrawn(workspace, site(workspace), day(81)).params["model"] == "v3-auto"
    assert replace_withdrawn(workspace, site(workspace), day(82)) is None
    issue_forecasts(workspace, "plant", day(81))
    after = issued_forecasts(workspace, site(workspace), True)
    assert after["sample_id"].tolist() == listed["sample_id"].tolist()
    assert after["withdrawn"].notna().equals(after["measured_mpa"].notna())
    assert not list_alerts(workspace, site(workspace))


def test_a_restore_lifts_the_marks_and_another_value_does_not(workspace):
    before, key = entries(workspace), first_without(workspace, EARLY) - 20
    withdraw(workspace, site(workspace), key, EARLY, "doubted", day(81), "")
    assert site(workspace).champion is None
    restore(workspace, site(workspace), key, EARLY, day(82), "")
    assert (site(workspace).champion, withdrawn(workspace)) == ("v2-auto", [])
    pd.testing.assert_frame_equal(entries(workspace), before)

    withdraw(workspace, site(workspace), key, EARLY, "doubted", day(83), "")
    enter_results(workspace, site(workspace), key, {EARLY: 27.123}, day(84))
    withdraw(workspace, site(workspace), 1, "sample_id", "misspelt", day(85), "")
    with refused("registry.newest_withdrawn", NotFoundError):
        load_champion(workspace, site(workspace))


@pytest.mark.parametrize("how", ["undo", "withdraw"])
def test_the_forecast_of_a_wrong_early_result_is_marked_and_the_model_stays(workspace, how):
    key = first_without(workspace, EARLY)
    enter_results(workspace, site(workspace), key, {EARLY: 21.0}, day(81))
    assert issue_forecasts(workspace, "plant", day(81)) == 1
    if how == "undo":
        undo(workspace, site(workspace), None, day(82))
    else:
        withdraw(workspace, site(workspace), key, EARLY, "another sample's", day(82), "")
    assert (site(workspace).champion, withdrawn(workspace)) == ("v2-auto", [])
    kept = entries(workspace, withdrawn_too=True).dropna(subset="withdrawn")
    assert kept[[KEY, "stage_days"]].to_numpy().tolist() == [[key, 3]]
    for scored in (True, False):
        assert entries(workspace, keys=[key], in_time_only=scored)["stage_days"].max() < 3
    assert issued_forecasts(workspace, site(workspace), True)["withdrawn"].isna().all()
    assert issued_forecasts(workspace, site(workspace), False)["withdrawn"].count() == 1


def test_a_correction_or_a_value_that_no_model_reads_withdraws_nothing(workspace):
    enter_results(workspace, site(workspace), 1, {TARGET: 50.5}, day(81))
    withdraw(workspace, site(workspace), 2, "sample_id", "misspelt", day(82), "")
    assert not withdrawn(workspace)


def test_a_plant_that_learned_from_this_one_loses_its_model_too(workspace):
    save(workspace, plant(20, seed=3), 81, site="new", sources="plant")
    learn(workspace, 81, "new", "adapted")
    save(workspace, SAMPLES, 82)
    undo(workspace, site(workspace), None, day(83))
    assert not withdrawn(workspace, "new")

    undo(workspace, site(workspace), 3, day(84))
    assert site(workspace, "new").champion is None
    why = list_alerts(workspace, site(workspace, "new"))[0].sentence.params["why"]
    assert (why.params["load"], why.params["source"]) == (3, "plant")
    learn(workspace, 85, "new", "adapted")
    assert (site(workspace, "new").champion, withdrawn(workspace, "new")) == ("v2-adapted", ["v1-adapted"])


def test_a_concrete_lab_that_learned_from_another_loses_its_model(tmp_path):
    workspace, mixes = Workspace(tmp_path), trial_mixes(8)
    ingest_table(workspace, "source", mixes[:30], day(1), "trials")
    ingest_table(workspace, "lab", mixes[30:], day(1), "trials", {"sources": "source"})
    learn(workspace, 1, "lab")
    withdraw(workspace, site(workspace, "source"), 1, "strength_mpa", "cracked cube", day(2), "")
    assert withdrawn(workspace, "lab") == ["v1-auto"]


def test_a_bento_in_its_workspace_stops_answering(workspace):
    package_champion(workspace, "plant")
    (manifest,) = workspace.root.glob("bentoml/bentos/*/*/src/packaged.json")
    packaged = TypeAdapter(Packaged).validate_json(manifest.read_bytes())
    undo(workspace, site(workspace), 3, day(81))
    with refused("serving.withdrawn", NotFoundError, model="v2-auto"):
        asyncio.run(_Pinned(packaged, manifest.parents[1]).forecaster("plant"))


def test_an_undo_by_the_first_release_takes_effect_when_its_workspace_is_opened(workspace, tmp_path):
    old = Workspace(tmp_path / "old")
    old.folder()
    engine, settings = sa.create_engine(f"sqlite:///{old.database}"), Config()
    settings.set_main_option("script_location", str(Path(migrations.__file__).parent))
    with engine.begin() as connection:
        settings.attributes["connection"] = connection
        command.upgrade(settings, "0001")
    with workspace.write() as connection:
        loads.mark_undone(connection, [3], day(81))
        connection.exec_driver_sql(
            "UPDATE models SET evidence = json_remove(evidence, '$.learned_from', '$.format')"
        )
        for table, column in (("decisions", "version"), ("models", "version"), ("forecasts", "model")):
            connection.exec_driver_sql(f"DELETE FROM {table} WHERE {column} LIKE '%-3d'")
    with engine.begin() as connection, workspace.read() as source:
        for name in ("sites", "loads", "samples", "results", "models", "decisions", "forecasts"):
            columns = [each["name"] for each in sa.inspect(connection).get_columns(name)]
            rows = pd.read_sql(f"SELECT * FROM {name}", source).reindex(columns=columns)
            rows = rows.assign(champion="v2-auto", pinned=False) if name == "sites" else rows
            rows.to_sql(name, connection, if_exists="append", index=False)
    engine.dispose()
    assert (site(old).champion, withdrawn(old)) == ("v1-auto", ["v2-auto"])


def test_a_withdrawn_early_test_of_concrete_takes_its_forecast_out_of_the_scores(tmp_path):
    workspace, mixes = Workspace(tmp_path), trial_mixes(8)
    young = mixes.head(2).assign(water_kg_m3=[150.0, 160.0], age_days=7.0, cast_at=day(0).date().isoformat())
    ingest_table(workspace, "plant", pd.concat([young, mixes], ignore_index=True), day(8), "trials")
    learn(workspace, 8)
    withdraw(workspace, site(workspace), 1, "strength_mpa", "cracked cube", day(9), "")
    assert entries(workspace, keys=[1, 2], in_time_only=True)[KEY].tolist() == [2]


@pytest.mark.parametrize("taken_back", ["undo", "answer"])
def test_a_forecast_believes_a_low_reading_until_it_is_taken_back(workspace, taken_back):
    key = first_without(workspace, EARLY)
    (question,) = enter_results(workspace, site(workspace), key, {EARLY: 2.7}, day(81)).questions
    issue_forecasts(workspace, "plant", day(81))
    low = entries(workspace, keys=[key], with_inputs=True).iloc[-1]
    assert (low["inputs"][EARLY], low["stage_days"]) == (2.7, 3)
    if taken_back == "undo":
        undo(workspace, site(workspace), None, day(82))
    else:
        answer(workspace, site(workspace), question.id, question.suggested, day(82))
    assert entries(workspace, keys=[key])["stage_days"].max() < 3


def test_a_concrete_forecast_believes_a_low_early_test(tmp_path):
    workspace, mixes = Workspace(tmp_path), trial_mixes(8)
    mix = mixes.head(1).assign(water_kg_m3=150.0, product="C30", age_days=7.0)
    dates = [day(number).date().isoformat() for number in range(8)]
    pours = pd.concat([mix] * 8).assign(cast_at=dates, strength_mpa=[25, 26, 24, 25.5, 23, 2.5, 2.6, 2.4])
    assert ingest_table(
        workspace, "plant", pd.concat([pours, mixes], ignore_index=True), day(15), "pours"
    ).questions
    assert 2.5 in training_set(workspace, site(workspace), day(15))["compressive_7d_mpa"].tolist()
