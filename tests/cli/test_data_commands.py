import json

import pytest
from typer.testing import CliRunner

from day28.cli import reading
from day28.cli.main import app
from day28.domain.errors import InputError
from day28.domain.messages import ColumnName, Message
from day28.operations.data.ingest import ReadOptions
from day28.storage.sites import get_site
from day28.validation.table import locate
from tests.labs import csv_of, stored
from tests.record.books import LATE, book, edited


@pytest.fixture
def day28(workspace, monkeypatch):
    # The commands point the frameworks at their workspace through the environment.
    monkeypatch.setattr("day28.storage.environment.confine_frameworks", lambda workspace: None)

    def run(*arguments):
        command = [*map(str, arguments), "--site", "lab", "--workspace", str(workspace.root)]
        return CliRunner().invoke(app, command, catch_exceptions=False).stdout

    return run


def test_load_correct_export_and_undo(day28, tmp_path):
    (path := tmp_path / "lab.csv").write_text("ref;Datum;SO3;28d\nA;03.04.2025;285;50,5\n")
    report = json.loads(day28("ingest", path, "--map", "ref=sample_id", "--dates", "dmy", "--json"))
    assert (report["samples"], report["quarantined"]) == (1, 1)
    assert str(Message("loads.nothing_new")) in day28("ingest", path)
    assert str(locate("lab.csv", None, "C2", 2)) in day28("quarantine", "list")
    assert ",2,C2,so3_pct,285," in day28("export", "quarantine")

    (fault,) = json.loads(day28("quarantine", "list", "--json"))
    day28("quarantine", "correct", fault["id"], "2.85")
    assert day28("export", "samples").splitlines()[1] == "A,2025-04-03,2.85,50.5"
    assert str(Message("loads.undone", load=2, origin=Message("loads.from_typing"))) in day28("undo")
    assert day28("loads").splitlines()[2].endswith("undone")
    assert day28("export", "samples").splitlines()[1] == "A,2025-04-03,50.5"


def test_a_terminal_asks_what_is_open(workspace, tmp_path, monkeypatch):
    (path := tmp_path / "lab.csv").write_text("date,sb,so3,remark\n03/04/2025,385,2.9,fine\n")
    answers = iter(["first", "mdy", "blain", "blaine_m2_kg", "keep"])
    monkeypatch.setattr("typer.prompt", lambda *_, **__: next(answers))
    monkeypatch.setattr(reading, "at_terminal", lambda: True)
    (file,) = reading.lab_files(workspace, "lab", [path], ReadOptions())
    assert file.options == ReadOptions({"sb": "blaine_m2_kg", "remark": "keep"}, dates="mdy")


def test_a_setting_and_a_header_may_each_hold_an_equals_sign(day28, workspace, tmp_path):
    (path := tmp_path / "lab.csv").write_text("t=28,SO3\n50.5,2.9\n")
    hook, mail = "https://chat.invalid/send?key=secret&sig=x", "smtps://lab:c2VjcmV0==@mail.invalid"
    day28("ingest", path, "--map", "t=28=compressive_28d_mpa", "--set", f"notify_webhook={hook}")
    shown = day28("settings", f"mail_server={mail}")
    settings = get_site(workspace, "lab").settings
    assert (settings.notify_webhook, settings.mail_server) == (hook, mail)
    assert "key=secret" not in shown and "c2VjcmV0" not in shown
    assert day28("export", "samples") == "so3_pct,compressive_28d_mpa\n2.9,50.5\n"


def test_an_account_without_a_name_can_load_results(day28, tmp_path, monkeypatch):
    def nameless():
        raise KeyError("uid not found")

    monkeypatch.setattr("getpass.getuser", nameless)
    (path := tmp_path / "lab.csv").write_text("SO3,28d\n2.9,50.5\n")
    day28("ingest", path)
    assert [load["loaded_by"] for load in json.loads(day28("loads", "--json"))] == ["local"]


def _saved(path, rows):
    path.write_bytes(csv_of(rows))
    return path


def test_plan_ask_answer_withdraw_and_reinstate(day28, tmp_path):
    rows, path = book(), tmp_path / "lab.csv"
    sample = Message("record.sample", name="A945", day="2026-04-07", age="")
    cell = {"sample": sample, "column": ColumnName("compressive_28d_mpa", "cement")}
    change = Message("loads.value_corrected", old=f"{rows[5][LATE]:g}", new="59", **cell)
    correction = str(Message("loads.placed", what=change, place=locate("", None, "G6", 6)))
    day28("ingest", _saved(path, rows))
    _saved(path, edited(rows, r5=(LATE, 59))[:-1])
    assert correction in day28("ingest", path, "--dry-run")
    assert json.loads(day28("questions", "--json"))["questions"] == []
    assert str(Message("loads.asks", count=1)) in day28("ingest", path)
    assert correction in day28("loads", 2)
    last = Message("record.sample", name="A1000", day="2026-06-01", age="")
    assert str(Message("questions.sample_gone", sample=last)) in day28("questions")
    assert str(Message("loads.samples", kind="cement", count=59)) in day28("answer", 1, "follow")
    day28("undo")
    assert json.loads(day28("questions", "answer", 1, "keep", "--json"))["samples"] == 60

    assert str(Message("loads.value_withdrawn", old="59", reason="re-test", **cell)) in day28(
        "withdraw", "A945", "compressive_28d_mpa", "--reason", "re-test"
    )
    assert ",59\n" not in day28("export", "samples")
    day28("reinstate", "A945", "compressive_28d_mpa")
    assert ",59\n" in day28("export", "samples")


@pytest.mark.parametrize(("typed", "samples"), [("", 60), ("what\nfollow", 59)])
def test_a_terminal_asks_a_loads_questions(day28, workspace, tmp_path, monkeypatch, typed, samples):
    day28("ingest", _saved(path := tmp_path / "lab.csv", book()))
    monkeypatch.setattr("day28.cli.questions.at_terminal", lambda: True)
    command = ["ingest", str(_saved(path, book()[:-1])), "--site", "lab", "--workspace", str(workspace.root)]
    assert (
        str(Message("questions.suggested", label=Message("questions.keep_record")))
        in CliRunner().invoke(app, command, input=typed + "\n", catch_exceptions=False).stdout
    )
    assert len(stored(workspace)) == samples


def test_an_export_replaces_an_earlier_one_but_never_a_labs_file(day28, tmp_path):
    (lab := tmp_path / "lab.csv").write_text(text := "sample_id,sampled_at,SO3,28d\nA,2025-04-03,2.8,50.5\n")
    day28("ingest", lab)
    with pytest.raises(InputError) as refused:
        day28("export", "samples", "-o", lab)
    assert refused.value.message.code == "exports.lab_file" and lab.read_text() == text

    (tmp_path / "out").mkdir()
    (other := tmp_path / "daily.csv").write_text("old")
    for path in (other, namesake := tmp_path / "out" / "lab.csv"):
        day28("export", "quarantine", "-o", path)
        day28("export", "samples", "-o", path)
        assert "50.5" in path.read_text()
    namesake.write_text(text)
    with pytest.raises(InputError):
        day28("export", "samples", "-o", namesake)


def test_a_quarantined_value_in_question_is_listed_once(day28, tmp_path):
    rows = [f"S{at},2025-04-1{at},{value}" for at, value in enumerate([40, 41, 39, 42, 405])]
    (lab := tmp_path / "lab.csv").write_text("\n".join(["sample_id,sampled_at,compressive_7d_mpa", *rows]))
    report = json.loads(day28("ingest", lab, "--json"))
    assert (report["quarantined"], len(report["questions"]), report["faults"]) == (1, 1, [])
