"""At a terminal, what stops a file is asked instead."""

from day28.cli import reading
from day28.validation.options import ReadOptions


def test_the_kind_and_the_order_of_dates_are_asked_in_one_go(workspace, tmp_path, monkeypatch):
    (path := tmp_path / "cubes.csv").write_text("Date,avg7days,avg28days\n03/04/2026,29.5,41.2\n")
    answers = iter(["mortar", "concrete", "dmy"])
    monkeypatch.setattr(reading, "at_terminal", lambda: True)
    monkeypatch.setattr(reading.typer, "prompt", lambda *_, **__: next(answers))
    (file,) = reading.lab_files(workspace, "lab", [path], ReadOptions())
    assert (file.kind, file.table.values.at[0, "cast_at"].month) == ("concrete", 4)
