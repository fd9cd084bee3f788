"""Reasons, doubts and checks that were stored as sentences still show, and still do their work."""

import json
from pathlib import Path

from alembic import command, config

from day28.domain.messages import Message, verbatim
from day28.operations.data.load_checks import load_checks
from day28.operations.data.quarantine import quarantined
from day28.operations.data.questions import open_questions
from day28.operations.running.owed import owed_at
from day28.storage import migrations, quarantine
from day28.storage.engines import sqlite_engine
from day28.storage.sites import get_site
from day28.storage.workspace import Workspace
from tests.labs import load, stored
from tests.released import run_released

SCRIPT = """
from day28.operations.data.quarantine import discard, quarantined
from day28.storage.sites import get_site
from day28.storage.workspace import Workspace
from tests.labs import NOW, load
load(workspace := Workspace("workspace"), "id,date,so3,mgo,28d\\nA,2026-04-01,285,120,50\\n")
site = get_site(workspace, "lab")
discard(workspace, site, int(quarantined(workspace, site)["id"].iloc[0]), NOW)
"""


def test_the_first_releases_reasons_are_kept_and_its_discarded_values_are_listed(tmp_path):
    run_released(SCRIPT, tmp_path)
    workspace = Workspace(tmp_path / "workspace")
    site = get_site(workspace, "lab")
    (reason,) = quarantined(workspace, site)["reason"]
    assert reason.code == "common.verbatim" and reason.params["text"].startswith("MgO of 120")
    with workspace.read() as connection:
        gone = quarantine.withdrawn(connection, site)
    assert gone[["column", "reason"]].to_numpy().tolist() == [["so3_pct", Message("record.discarded")]]
    load(workspace, "id,date,so3,mgo,28d\nA,2026-04-01,285,1.2,50\n")
    assert quarantined(workspace, site).empty and "so3_pct" not in stored(workspace)


def test_an_upgraded_site_owes_the_quick_steps_and_the_flow(tmp_path):
    run_released(SCRIPT, tmp_path)
    workspace = Workspace(tmp_path / "workspace")
    (work,) = owed_at(workspace, get_site(workspace, "lab"))
    assert (work.task, work.state, work.followed, work.outcome) == ("load", "waiting", False, [])


def test_doubts_and_checks_that_were_stored_as_sentences_are_kept(tmp_path):
    run_released(SCRIPT, tmp_path)
    workspace = Workspace(tmp_path / "workspace")
    choices = [
        {"name": "dmy", "label": "Day first", "options": {"mapping": {}, "dates": "dmy", "sheets": []}}
    ]
    doubt = {"key": "dates", "text": "Which order?", "evidence": ["03/04"], "choices": choices, "columns": []}
    outcome = {
        "expectation_config": {"description": "Is possible"},
        "result": {"partial_unexpected_list": ["A: no"]},
    }
    with sqlite_engine(workspace.database).begin() as connection:
        settings = config.Config(attributes={"connection": connection})
        settings.set_main_option("script_location", str(Path(migrations.__file__).parent))
        command.upgrade(settings, "0002")
        insert = connection.exec_driver_sql
        insert(
            "INSERT INTO questions (load_id, topic, details) VALUES (1, 'reading', ?)", (json.dumps(doubt),)
        )
        insert("INSERT INTO held_files (question_id, load_id, options, content) VALUES (1, 1, '{}', x'')")
        insert(
            "INSERT INTO validations (load_id, result) VALUES (1, ?)", (json.dumps({"results": [outcome]}),)
        )
    site = get_site(workspace, "lab")
    (question,) = open_questions(workspace, site)
    assert (question.text.params["doubt"], question.evidence) == (
        verbatim("Which order?"),
        [verbatim("03/04")],
    )
    assert question.choices[0].label == verbatim("Day first")
    (outcome,) = load_checks(workspace, site).result["results"]
    assert outcome["expectation_config"]["description"] == verbatim("Is possible")
    assert outcome["result"]["partial_unexpected_list"] == [verbatim("A: no")]
