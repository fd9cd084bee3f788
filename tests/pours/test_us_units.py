"""A site whose file is in psi and lb/yd³ gets its designs, trials and conformity in them."""

import re
from datetime import UTC, datetime
from pathlib import Path

import pandas as pd
import pytest
from typer.testing import CliRunner

from day28.cli.main import app
from day28.storage.workspace import Workspace
from tests.labs import load, read
from tests.shared_data import shared_file

METRIC = re.compile("MPa|kg/m³")


@pytest.fixture(scope="module")
def day28(tmp_path_factory):
    from day28.operations.training.train import train

    workspace, now = Workspace(tmp_path_factory.mktemp("us")), datetime(2027, 1, 2, tzinfo=UTC)
    load(workspace, shared_file("cases/pours/us_trials.xlsx").read_bytes(), "us.xlsx", now=now)
    train(workspace, "lab", now)

    def run(*arguments):
        done = CliRunner().invoke(app, [*arguments, "--site", "lab", "--workspace", str(workspace.root)])
        assert done.exception is None, done.exception
        return done.stdout

    return run


def test_a_design(day28):
    said = day28("design", "--strength", "28=4000psi", "--range", "cement=450lb/yd3:")
    assert not METRIC.search(said)
    assert "Chance of 4000 psi" in said
    assert min(map(float, re.search("Cement, lb/yd³(.*)", said)[1].split())) >= 449


def test_the_trial_sheet_is_read_back_as_it_was_meant(day28, tmp_path):
    path = tmp_path / "trials.xlsx"
    assert not METRIC.search(day28("design", "--next", "2", "--output", str(path)))
    sheet, values = pd.read_excel(path), read(path.read_bytes()).values
    assert "Strength (psi)" in sheet
    assert sheet["Cement (lb/yd³)"].between(300, 800).all()
    assert values["cement_kg_m3"].tolist() == pytest.approx((sheet["Cement (lb/yd³)"] * 0.593276).tolist())


def test_conformity(day28):
    said = day28("conformity", "--designation", "4000 psi", "--product", "M-102")
    assert "3240 < 3500 psi" in said
    assert not METRIC.search(said)
    report = Path(re.search("Report: (.*)", said)[1]).read_text(encoding="utf-8")
    page = re.sub(r"(?s)<script>.*?</script>", "", report)
    assert "3240" in page
    assert not METRIC.search(page)
