"""Moving, backing up, restoring, pruning, examining, and a damaged model."""

import json
import os
import shutil
import zipfile

import pandas as pd
import pytest
from typer.testing import CliRunner

from day28.cli.main import app
from day28.domain.errors import InputError, WorkspaceError
from day28.domain.messages import Message
from day28.operations.data.export import table_of
from day28.operations.forecasting.champion import load_champion
from day28.operations.forecasting.forecast import issue_forecasts
from day28.operations.monitoring.alerts import list_alerts
from day28.operations.monitoring.monitor import raise_alerts
from day28.operations.training.due import training_due
from day28.operations.training.train import train
from day28.operations.training.versions import pin
from day28.operations.upkeep.backups import back_up, restore
from day28.operations.upkeep.doctor import examine
from day28.operations.upkeep.moving import move_workspace
from day28.operations.upkeep.pruning import prune
from day28.storage import engines, loads, registry
from day28.storage.fleet_settings import FleetSettings
from day28.storage.model_files import estimator_folder, kept_versions
from day28.storage.sites import all_sites, get_site
from day28.storage.workspace import Workspace
from tests.plants import day, plant, save
from tests.refusals import refused

SAMPLES = plant(70)


@pytest.fixture(scope="module")
def _twice_trained(tmp_path_factory):
    workspace = Workspace(tmp_path_factory.mktemp("trained"))
    for number in (55, 60):
        save(workspace, SAMPLES, number, method="auto")
        train(workspace, "plant", day(number))
        issue_forecasts(workspace, "plant", day(number))
        page = workspace.folder("reports", "plant") / f"report-{day(number):%Y-%m-%d}.html"
        page.write_text(f"day {number}")
        os.utime(page, (day(number).timestamp(),) * 2)
    workspace.close()
    return workspace.root


@pytest.fixture
def trained(_twice_trained, tmp_path):
    return Workspace(shutil.copytree(_twice_trained, tmp_path / "trained"))


def seen_by_users(workspace):
    site = get_site(workspace, "plant")
    champion = load_champion(workspace, site)
    exports = [table_of(workspace, site, what, everything=True).to_csv() for what in ("samples", "forecasts")]
    inputs = SAMPLES.drop(columns="compressive_28d_mpa").tail(5)
    return exports, champion.version, champion.model.predict(inputs).tolist()


def damage(workspace, version):
    with workspace.read() as connection:
        tag = registry.get_version(connection, get_site(workspace, "plant"), version).tag
    file = max(estimator_folder(workspace, tag).rglob("*.json"), key=lambda path: path.stat().st_size)
    file.write_bytes(file.read_bytes().replace(b"1", b"2", 1))


def problems(workspace):
    return {each.check: each.detail for each in examine(workspace) if each.state == "problem"}


def test_a_backup_made_during_a_load_restores_the_state_before_it(trained, workspace, tmp_path):
    expected = seen_by_users(trained)
    with trained.write() as connection:
        loads.mark_undone(connection, [1, 2], day(61))
        made = back_up(trained, tmp_path, day(61))
    assert restore(workspace, made.file).sites == ["plant"]
    assert seen_by_users(workspace) == expected
    assert len(list(workspace.root.glob("reports/plant/*.html"))) == 2
    with refused("upkeep.folder_in_use", InputError):
        restore(workspace, made.file)
    with refused("upkeep.backup_exists", InputError):
        back_up(trained, made.file, day(61))


def test_a_damaged_or_newer_backup_restores_nothing(trained, workspace, tmp_path):
    file = back_up(trained, tmp_path, day(61)).file
    whole = file.read_bytes()
    middle = len(whole) // 2
    for content in (whole[:middle], whole[:middle] + bytes(2000) + whole[middle + 2000 :], b"sample_id\n"):
        file.write_bytes(content)
        with refused("upkeep.not_a_backup", InputError):
            restore(workspace, file)
    with zipfile.ZipFile(file, "w") as archive:
        archive.writestr("backup.json", json.dumps({"format": 2, "day28": "9.0"}))
    with refused("upkeep.newer_backup", InputError):
        restore(workspace, file)
    assert not workspace.exists


def test_a_moved_workspace_is_the_same_from_any_machine_and_backs_up_to_either_kind(
    trained, new_stores, tmp_path
):
    expected, stores, still_running = seen_by_users(trained), new_stores(), Workspace(trained.root)
    all_sites(still_running)
    assert move_workspace(trained, stores).record_copied
    assert not move_workspace(Workspace(trained.root), {}).record_copied
    with refused("workspace.moved", WorkspaceError):
        save(still_running, SAMPLES, 61)

    elsewhere = Workspace(tmp_path / "elsewhere", FleetSettings(**stores))
    assert seen_by_users(Workspace(trained.root)) == seen_by_users(elsewhere) == expected
    assert problems(elsewhere) == {}
    file = back_up(Workspace(tmp_path / "third", elsewhere.settings), tmp_path, day(61)).file
    with refused("upkeep.database_in_use", InputError):
        restore(elsewhere, file)
    for name, settings in {"embedded": FleetSettings(), "fleet": FleetSettings(**new_stores())}.items():
        restore(restored := Workspace(tmp_path / name, settings), file)
        assert seen_by_users(restored) == expected
        assert (restored.root / "reports" / "plant" / "report-2025-03-02.html").read_text() == "day 60"
    # New rows continue the ids that were copied.
    save(restored, SAMPLES, 61)
    assert issue_forecasts(restored, "plant", day(61)) > 0


def test_an_interrupted_move_is_finished_by_the_next_and_nothing_is_used_meanwhile(
    trained, postgres, monkeypatch
):
    expected = seen_by_users(trained)
    (trained.root / "day28.toml").write_text(f'database_url = "{postgres.new_database()}"')
    with monkeypatch.context() as patch, pytest.raises(ZeroDivisionError):
        patch.setattr(engines, "mark_moved", lambda _connection: 1 / 0)
        move_workspace(Workspace(trained.root), {})
    with refused("workspace.awaits_move", WorkspaceError):
        all_sites(Workspace(trained.root))
    move_workspace(Workspace(trained.root), {})
    assert seen_by_users(Workspace(trained.root)) == expected


def test_a_move_into_other_records_is_refused(trained, postgres, tmp_path):
    url, expected = postgres.new_database(), seen_by_users(trained)
    save(Workspace(tmp_path / "other", FleetSettings(database_url=url)), SAMPLES, 10)
    with refused("upkeep.other_records", WorkspaceError):
        move_workspace(trained, {"database_url": url})
    assert seen_by_users(Workspace(trained.root)) == expected


@pytest.mark.parametrize("moved", [False, True])
def test_pruning_takes_old_reports_and_unserved_models_only(trained, request, moved):
    old = trained.folder("bentoml", "bentos", "day28-1-plant", "v1")
    newest = trained.folder("bentoml", "bentos", "day28-1-plant", "v2")
    (trials := trained.root / "reports" / "plant" / "trials-1.xlsx").touch()
    for number, path in ((55, old), (60, newest), (0, trials)):
        os.utime(path, (day(number).timestamp(),) * 2)
    if moved:
        move_workspace(trained, request.getfixturevalue("new_stores")())
    workspace, expected = Workspace(trained.root), seen_by_users(Workspace(trained.root))
    assert not any(vars(prune(workspace, day(80))).values())

    later = pd.Timestamp.now("UTC") + pd.Timedelta(days=31)
    listed, pruned = prune(workspace, later, dry_run=True), prune(workspace, later)
    assert listed == pruned
    with workspace.read() as connection:
        kept = [each.version for each in kept_versions(connection, get_site(workspace, "plant"))]
    assert sorted(kept) == ["v1-auto", "v1-auto-3d", "v2-auto", "v2-auto-3d", "v2-tf-xgboost"]
    assert ([path.name for path in pruned.reports], pruned.bentos) == (["report-2025-02-25.html"], [old])
    for path in (*pruned.models, *pruned.reports, old):
        assert not path.exists()
        assert not (moved and workspace.bucket.listing(path))
    assert seen_by_users(workspace) == expected
    assert problems(workspace) == {}
    with refused("registry.pruned", WorkspaceError):
        pin(workspace, "plant", later, "me", "v1-tf-xgboost")


def test_a_damaged_model_gives_way_to_the_previous_one_with_an_alert(trained):
    damage(trained, "v2-auto")
    assert problems(trained)["site plant"] == Message(
        "doctor.champion_damaged", model="v2-auto", site="plant"
    )
    before = get_site(trained, "plant")
    assert [load_champion(trained, before).version.version for _ in range(2)] == ["v1-auto", "v1-auto"]

    raise_alerts(trained, "plant", day(60))
    site = get_site(trained, "plant")
    (alert,) = (each for each in list_alerts(trained, site, open_only=True) if each.column == "model")
    assert alert.sentence == Message("registry.damage_found", version="v2-auto")
    assert site.champion in alert.action.params.values()
    assert training_due(trained, site, day(60)).code == "training.due_stand_in"

    for version in ("v1-auto", "v1-tf-xgboost", "v2-tf-xgboost"):
        damage(trained, version)
    with refused("registry.all_damaged", WorkspaceError, site="plant"):
        load_champion(trained, site)


def test_a_damaged_copy_is_fetched_again_and_a_bucket_that_refuses_changes_no_champion(trained, new_stores):
    move_workspace(trained, new_stores())
    workspace = Workspace(trained.root)
    site = get_site(workspace, "plant")
    damage(workspace, "v2-auto")
    shut_out = Workspace(workspace.root, workspace.settings.model_copy(update={"bucket_secret": "wrong"}))
    with refused("workspace.bucket_down", WorkspaceError):
        load_champion(shut_out, site)
    assert load_champion(workspace, get_site(workspace, "plant")).version.version == "v2-auto"


def test_doctor_names_each_store_that_refuses_and_no_secret(new_stores, tmp_path):
    stores = {name: value.replace("s3cret", "wr0ng") for name, value in new_stores().items()}
    found = problems(Workspace(tmp_path, FleetSettings(**stores | {"bucket_secret": "wr0ng"})))
    assert set(found) == {"database", "redis", "bucket"}
    assert "wr0ng" not in str(found)


def test_the_commands(trained, tmp_path, monkeypatch):
    monkeypatch.setattr(os, "environ", os.environ.copy())

    def day28(*arguments, folder=trained.root):
        return CliRunner().invoke(app, [*map(str, arguments), "--workspace", str(folder)])

    assert "Saved 1 site" in day28("backup", tmp_path / "saved.zip").output
    assert "Restored 1 site" in day28("restore", tmp_path / "saved.zip", folder=tmp_path / "new").output
    assert "Would remove 1 model, 1 report" in day28("prune", "--dry-run").output
    (trained.root / "features" / "plant" / "online.sqlite").write_text("damaged")
    assert "Rebuilt the features of 1 site" in day28("rebuild").output
    assert json.loads(day28("doctor", "--json").output)["healthy"]

    trained.close()
    with trained.database.open("r+b") as database:
        database.write(b"damaged" * 100)
    examined = day28("doctor")
    assert examined.exit_code == 1
    assert "restore it from a backup" in examined.output
