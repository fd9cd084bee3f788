"""What Windows and network shares call for, as far as any system can show it."""

import mimetypes
import subprocess
import sys
from pathlib import Path
from types import SimpleNamespace

import psutil
import pytest

from day28.operations.data.inbox import SETTLED_AFTER, Inboxes, take_file
from day28.operations.data.ingest import ingest_table
from day28.operations.sites.new_site import add_site
from day28.operations.upkeep.backups import back_up, restore
from day28.operations.upkeep.doctor import examine
from day28.services import children
from day28.services.dashboard.assets import asset
from day28.services.launcher import Listening, running_service
from day28.storage import disks, files, schema
from day28.storage.fleet_settings import FleetSettings
from day28.storage.sites import get_site
from day28.storage.workspace import Workspace
from tests.plants import day, plant
from tests.refusals import refused

NOW = day(50)


def offered(workspace):
    inboxes = Inboxes(workspace)
    inboxes.ready(NOW)
    return inboxes.ready(NOW + SETTLED_AFTER)


@pytest.mark.parametrize("name", ["con", "AUX", "nul", "Com1", "lpt9"])
def test_a_device_names_no_new_site(workspace, name):
    with refused("sites.reserved_name"):
        add_site(workspace, name, "cement", {}, NOW)
    assert not workspace.root.exists()


@pytest.mark.parametrize(("windows", "folder"), [(False, "con"), (True, "_con")])
def test_a_stored_site_with_such_a_name_still_works(workspace, tmp_path, monkeypatch, windows, folder):
    add_site(workspace, "concrete", "cement", {}, NOW)
    with workspace.write() as connection:
        connection.execute(schema.sites.update().values(name="con"))
    (workspace.folder("reports", "con") / "report.html").touch()
    file = back_up(workspace, tmp_path, NOW).file
    monkeypatch.setattr(disks, "_WINDOWS", windows)
    restore(moved := Workspace(tmp_path / "moved"), file)
    assert (moved.root / "reports" / folder / "report.html").exists()
    assert offered(moved) == {}
    plant(3).to_csv(moved.inbox / folder / "lab.csv", index=False)
    assert take_file(moved, "con", "lab.csv", offered(moved)["con"]["lab.csv"], NOW, str).report.changed
    assert (moved.root / "locks" / f"{folder}.lock").exists()


def test_the_registry_has_no_say_in_a_content_type(monkeypatch):
    mimetypes.init()
    for ending in (".js", ".css"):
        monkeypatch.setitem(mimetypes.types_map, ending, "text/plain")
    assert mimetypes.guess_type("plots.js")[0] == "text/plain"
    assert [asset(name).media_type for name in ("plots.js", "day28.css")] == ["text/javascript", "text/css"]


def test_an_open_file_is_replaced_once_it_is_closed_or_else_kept(tmp_path, monkeypatch):
    refusals, replace, path = [], Path.replace, tmp_path / "forecasts.xlsx"

    def as_on_windows(draft, target):
        if refusals:
            raise refusals.pop()
        return replace(draft, target)

    monkeypatch.setattr(Path, "replace", as_on_windows)
    monkeypatch.setattr(files, "_PAUSES", (0, 0, 0))
    refusals += [PermissionError()] * 2
    with files.replace_atomically(path) as draft:
        draft.write_text("first")
    refusals += [PermissionError()] * 3
    with refused("workspace.file_in_use"), files.replace_atomically(path) as draft:
        draft.write_text("second")
    assert [each.read_text() for each in tmp_path.iterdir()] == ["first"]


@pytest.fixture
def hanging(tmp_path):
    (program := tmp_path / "python").write_text(f"#!/bin/sh\necho $$ > {tmp_path}/pid\nsleep 600\n")
    program.chmod(0o700)
    return program


def test_a_service_that_hangs_at_its_start_is_ended(workspace, hanging, monkeypatch):
    monkeypatch.setattr(sys, "executable", str(hanging))
    monkeypatch.setattr(children, "START_SECONDS", 1)
    with refused("serving.start_timed_out"), running_service(workspace, Listening(port=0)):
        pass
    assert not psutil.pid_exists(int(hanging.with_name("pid").read_text()))


def test_a_child_that_will_not_stop_is_killed(hanging):
    child = subprocess.Popen([hanging], stdin=subprocess.PIPE)
    children.stop(child, seconds=0.2)
    assert child.returncode not in (None, 0)


def test_sqlite_on_a_share_is_refused_but_can_be_taken_off_it(tmp_path, monkeypatch):
    add_site(Workspace(tmp_path / "share" / "old"), "north", "cement", {}, NOW)
    kinds = {"/": "ext4", tmp_path / "share": "cifs", tmp_path / "share" / "disk": "ext4"}
    mounts = [SimpleNamespace(mountpoint=str(place), fstype=kind) for place, kind in kinds.items()]
    monkeypatch.setattr(psutil, "disk_partitions", lambda all: mounts)
    new, old = Workspace(tmp_path / "share" / "new"), Workspace(tmp_path / "share" / "old")
    with refused("workspace.on_share"):
        ingest_table(new, "north", plant(3), NOW, "workbook", {})
    assert not new.exists
    assert [each.detail.code for each in examine(old) if each.check == "database"] == ["workspace.on_share"]
    restore(local := Workspace(tmp_path / "share" / "disk"), back_up(old, tmp_path, NOW).file)
    assert get_site(local, "north")


def test_an_inbox_elsewhere_is_watched_and_missed_while_it_is_away(tmp_path):
    share = tmp_path / "share"
    workspace = Workspace(tmp_path / "workspace", FleetSettings(inbox_folder=str(share)))
    add_site(workspace, "north", "cement", {}, NOW)
    with refused("workspace.inbox_away"):
        offered(workspace)
    assert [each.state for each in examine(workspace) if each.check == "inbox"] == ["problem"]
    share.mkdir()
    assert offered(workspace) == {}
    plant(3).to_csv(share / "north" / "lab.csv", index=False)
    stamp = offered(workspace)["north"]["lab.csv"]
    assert take_file(workspace, "north", "lab.csv", stamp, NOW, str).report.changed
    assert offered(workspace) == {}
