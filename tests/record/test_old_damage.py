"""Workspaces that the first release damaged open whole, and the doctor's questions put them right."""

import shutil

import pytest

from day28.operations.data.questions import answer, open_questions
from day28.operations.upkeep.doctor import examine
from day28.storage.sites import get_site
from day28.storage.workspace import Workspace
from tests.labs import NOW, load, stored
from tests.record.pours import pours
from tests.released import run_released

EARLY = "id,date,so3,7d,28d\nA,2026-04-01,2.9,40,50\nB,2026-05-24,2.8,,41\n"
SAVES = {
    "rolling": [pours(97, 7), pours(90, 0)],
    "months": [pours(90, 81, ids="restarting"), pours(60, 51, ids="restarting")],
    "days": [pours(day, day, ids="none") for day in (43, 42, 41, 40)],
    "early": [EARLY],
    "sound": [pours(60, 1), pours(60, 0)],
}
SCRIPT = f"""
from day28.storage.workspace import Workspace
from tests.labs import load
for site, saves in {SAVES!r}.items():
    for save in saves:
        load(Workspace("workspace"), save, site=site)
"""


@pytest.fixture(scope="module")
def released(tmp_path_factory):
    run_released(SCRIPT, folder := tmp_path_factory.mktemp("released"))
    return folder / "workspace"


@pytest.fixture
def workspace(released, tmp_path):
    return Workspace(shutil.copytree(released, tmp_path / "workspace"))


def states(workspace):
    found = [each for each in examine(workspace, NOW) if each.check.startswith("record ")]
    return {each.check.removeprefix("record "): each.state for each in found}


def settle(workspace, name, choice):
    site = get_site(workspace, name)
    (question,) = open_questions(workspace, site)
    answer(workspace, site, question.id, choice, NOW)


def rows(workspace, site):
    return sorted(stored(workspace, site).to_csv(index=False).splitlines())


def test_the_history_restores_what_was_overwritten(workspace):
    assert len(stored(workspace, "days")) == 3
    assert states(workspace) == {**dict.fromkeys(SAVES, "problem"), "sound": "ok"}
    for site in ("rolling", "months", "days"):
        settle(workspace, site, "restore")
        for save in SAVES[site]:
            load(workspace, save, site=f"right-{site}")
        assert rows(workspace, site) == rows(workspace, f"right-{site}")
    settle(workspace, "early", "withdraw")
    assert stored(workspace, "early")["compressive_28d_mpa"].dropna().tolist() == [50]
    assert set(states(workspace).values()) == {"ok"}


def test_a_month_that_was_loaded_again_is_not_restored_twice(workspace):
    states(workspace)
    load(workspace, [*SAVES["months"][0], []], site="months")
    settle(workspace, "months", "restore")
    assert len(stored(workspace, "months")) == 60


def test_what_was_confirmed_is_not_asked_again(workspace):
    states(workspace)
    settle(workspace, "early", "confirm")
    load(workspace, EARLY.replace("2.8", "2.7"), site="early")
    assert states(workspace)["early"] == "ok"
    assert stored(workspace, "early")["compressive_28d_mpa"].tolist() == [50, 41]


def test_a_stored_workbook_is_known_when_it_is_saved_again(workspace):
    save = pours(60, 0)
    save[5][-1] = ""
    assert [change.new for change in load(workspace, save, site="sound").changes] == [None]
