"""Scheduled backups, their rotation, and what else a service does for its workspace."""

import os
import shutil
from datetime import timedelta
from types import SimpleNamespace

import pytest

from day28.operations.sites.new_site import add_site
from day28.operations.upkeep import backups
from day28.operations.upkeep.backups import back_up, restore
from day28.operations.upkeep.doctor import examine
from day28.operations.upkeep.scheduled_backups import back_up_if_due
from day28.services.housekeeping import Housekeeping
from day28.storage.fleet_settings import FleetSettings
from day28.storage.workspace import Workspace
from tests.plants import day
from tests.refusals import refused
from tests.services.clients import client_for


@pytest.fixture
def lab(workspace):
    add_site(workspace, "plant", "cement", {}, day(0))
    return Workspace(workspace.root, FleetSettings(backup_keep=2))


def finding(workspace, now):
    found = next(each for each in examine(workspace, now) if each.check == "backups")
    return found.state, found.detail.code


def test_rotation_deletes_only_its_own_oldest(lab):
    folder = lab.folder("backups")
    (stranger := folder / "day28-scheduled-2020-01-01-020000.zip").write_text("another workspace's")
    by_hand = back_up(lab, folder, day(0)).file
    assert not back_up_if_due(lab, day(0))
    (overwritten := back_up_if_due(lab, day(1)).file).write_text("somebody's own")
    made = [back_up_if_due(lab, day(number)).file for number in (2, 3, 4)]
    assert not back_up_if_due(lab, day(4) + timedelta(minutes=1))
    assert set(folder.iterdir()) == {stranger, by_hand, overwritten, *made[-2:]}


def test_the_last_backup_with_every_model_stays(lab, monkeypatch):
    whole = back_up_if_due(lab, day(1)).file
    monkeypatch.setattr(backups, "_add_models", lambda *_: ["plant/v1-auto"])
    made = [back_up_if_due(lab, day(number)).file for number in (2, 3, 4)]
    assert set(whole.parent.iterdir()) == {whole, *made[-2:]}


def test_a_backup_dated_a_year_ahead_stops_none_and_goes_in_its_turn(lab):
    ahead = back_up_if_due(lab, day(366)).file
    assert all(back_up_if_due(lab, day(number)) for number in (2, 3))
    assert not ahead.exists()


def test_the_doctor_tells_of_a_missing_late_failed_or_damaged_backup(lab, monkeypatch):
    assert finding(lab, day(0)) == ("warning", "doctor.no_backup")
    first = back_up_if_due(lab, day(1)).file
    assert finding(lab, day(1)) == ("ok", "doctor.backup_ok")
    assert finding(lab, day(5)) == ("warning", "doctor.backup_overdue")
    with monkeypatch.context() as full, refused("upkeep.no_room_for_backup"):
        full.setattr(shutil, "disk_usage", lambda _: SimpleNamespace(free=10**8))
        back_up_if_due(lab, day(5))
    assert (finding(lab, day(5)), first.exists()) == (("problem", "upkeep.backup_failed"), True)
    assert "data-failed-backup" in client_for(lab).get("/sites/plant").text
    second = back_up_if_due(lab, day(5) + timedelta(hours=1)).file
    assert "data-failed-backup" not in client_for(lab).get("/sites/plant").text
    second.write_bytes(second.read_bytes()[:-9])
    assert finding(lab, day(6)) == ("problem", "doctor.backup_lost")


def test_a_backup_disk_that_is_away_is_not_made_up(lab, tmp_path):
    with refused("upkeep.no_backup_folder"):
        back_up_if_due(Workspace(lab.root, FleetSettings(backup_folder=str(tmp_path / "usb"))), day(1))
    assert not (tmp_path / "usb").exists()
    assert not back_up_if_due(Workspace(lab.root, FleetSettings(backup_cron="off")), day(9))


def test_a_read_only_workspace_is_saved_untouched_and_restored_for_its_owner_alone(
    lab, tmp_path, monkeypatch
):
    # Modes do not bind root. The site is still in the journal, since the database is open.
    monkeypatch.setattr(os, "access", lambda *_: False)
    lab.folder("cache", "scratch")
    before = {path: path.stat().st_mtime_ns for path in lab.root.rglob("*") if path.is_file()}
    made = back_up(lab, tmp_path, day(1))
    assert {path: path.stat().st_mtime_ns for path in lab.root.rglob("*") if path.is_file()} == before
    assert restore(restored := Workspace(tmp_path / "restored"), made.file).sites == ["plant"]
    assert {path.stat().st_mode & 0o777 for path in (made.file, restored.database)} == {0o600}


def test_a_service_prunes_and_backs_up_with_no_run(lab):
    (old := lab.folder("reports", "plant") / "explain-1.html").touch()
    os.utime(old, (day(0).timestamp(),) * 2)
    Housekeeping(lab).make_round(day(40))
    assert not old.exists()
    assert finding(lab, day(40))[0] == "ok"
