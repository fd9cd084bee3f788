import json
import shutil
from pathlib import Path

import pandas as pd
import pytest
from evidently.ui.workspace import Workspace
from playwright.sync_api import sync_playwright

from day28.evaluation.simulator import TYPES, Shift, simulate_plant, workbook_on
from day28.monitoring import evidently_runs
from day28.monitoring.decision import decide
from day28.monitoring.reports import run_reports
from day28.presentation.voice import PLAIN
from tests.monitoring.plants import NO_FORECASTS, honest_ledger, inputs_of, ledger, on, ready_mix, watched_on

HOSTILE = "</script><img src=x onerror=alert(1)>"


def report(folder, kind, samples, day, issued=NO_FORECASTS, own=()):
    inputs = [*inputs_of(samples, kind), *own]
    folders = {"workspace": folder / "evidently", "pages": folder / "pages"}
    return run_reports(kind, samples, issued, inputs, on(day), site="north", simulated=True, **folders)


def drifted(summary):
    return [each["column"] for each in summary["columns"] if each["drifted"]]


@pytest.fixture(scope="module")
def shifted(tmp_path_factory):
    """SO3 rises while production moves to another type and the lab stops testing chloride."""
    shifts = [Shift("so3_pct", 400, 0.5), Shift("mix", 390, 0.7, cement_type=TYPES[2])]
    plant = simulate_plant(430, shifts=shifts)
    plant["cl_pct"] = plant["cl_pct"].where(plant["sampled_at"] < on(380))
    plant[HOSTILE] = plant["water_demand_pct"]
    issued = honest_ledger(plant)
    known = workbook_on(plant, on(425))
    return plant, report(tmp_path_factory.mktemp("site"), "cement", known, 425, issued, own=[HOSTILE])


def test_the_input_that_moved_drifts_and_the_product_mix_does_not(shifted):
    _, summary = shifted
    worded = PLAIN.worded(summary)
    assert json.loads(json.dumps(worded, allow_nan=False)) == worded
    assert drifted(summary) == ["so3_pct"]
    assert {each["role"] for each in summary["columns"]} == {"input", "target", "forecast", "error"}
    [so3] = [each for each in summary["columns"] if each["drifted"]]
    assert so3["current_mean"] - so3["reference_mean"] == pytest.approx(0.5, abs=0.15)
    assert so3["score"] > so3["threshold"] == 1


def test_a_dropped_test_is_missing_but_pending_results_are_not(shifted):
    shares = {each["column"]: each["current_share"] for each in shifted[1]["missing"]}
    assert shares["cl_pct"] == 1
    assert shares["compressive_28d_mpa"] < 0.1


def test_evidentlys_verdict_decides_input_drift(shifted):
    plant, summary = shifted
    alerted, quiet = watched_on(plant, 425), watched_on(plant, 395)
    passed = {**summary, "columns": [{**each, "drifted": False} for each in summary["columns"]]}
    assert decide(alerted).drifted and abs(decide(alerted, summary).since - on(400)).days <= 3
    assert not decide(alerted, passed).drifted
    assert not decide(quiet).drifted and decide(quiet, summary).drifted
    assert not decide(quiet, {**summary, "basis": "row order"}).drifted


@pytest.mark.skipif(not shutil.which("chromium"), reason="chromium is not installed")
def test_the_pages_render_offline_and_keep_a_columns_name_as_text(shifted):
    with sync_playwright() as playwright:
        page = playwright.chromium.launch(executable_path=shutil.which("chromium")).new_page(offline=True)
        requests = []
        page.on("request", lambda request: requests.append(request.url))
        pages = [Path(path).as_uri() for path in shifted[1]["html"].values()]
        for address in pages:
            page.goto(address)
            page.get_by_text("Simulated data.").wait_for()
            page.get_by_text("onerror=alert(1)").first.wait_for()
    assert len(pages) == 2
    assert [address for address in requests if not address.startswith(("data:", "blob:"))] == pages


def test_the_workspace_keeps_one_run_a_day_for_a_limited_time(tmp_path, monkeypatch, capfd):
    monkeypatch.setattr(evidently_runs, "KEPT_DAYS", 2)
    plant = simulate_plant(200)[["sampled_at", "cement_type", "so3_pct"]]
    for day in (150, 160, 170, 170):
        report(tmp_path, "cement", workbook_on(plant, on(day)), day)
    workspace = Workspace.create(str(tmp_path / "evidently"))
    [project] = workspace.list_projects()
    runs = [workspace.get_run(project.id, run) for run in workspace.list_runs(project.id)]
    assert sorted(run.timestamp for run in runs) == [on(160), on(160), on(170), on(170)]
    assert (project.name, len(project.dashboard.model().panels)) == ("north", 5)
    # The dashboard joins points only where the metric is the very same from run to run.
    assert len({frozenset(run.metric_results) for run in runs}) == 2
    assert capfd.readouterr() == ("", "")


def test_undated_concrete_is_compared_with_the_source_domain(tmp_path):
    mixes = pd.DataFrame(
        {
            "cement_kg_m3": range(150, 450, 20),
            "water_kg_m3": 300.0,
            "phosphogypsum_kg_m3": 80.0,
            "age_days": 28,
        }
    )
    summary = report(tmp_path, "concrete", mixes, 0)
    assert summary["basis"] == "source" and summary["compared"].code == "drift.compared_with_source"
    assert {"water_kg_m3", "phosphogypsum_kg_m3"} <= set(drifted(summary))
    assert "cement_kg_m3" not in drifted(summary)


def test_dated_concrete_is_compared_with_its_past(tmp_path):
    tests = ready_mix(200)
    tests.loc[tests["cast_at"] >= on(175), "strength_mpa"] -= 4
    cast = tests[tests["age_days"] == 7]
    summary = report(tmp_path, "concrete", tests, 200, ledger(cast["cement_kg_m3"] / 10, cast["cast_at"]))
    assert (summary["basis"], drifted(summary)) == ("recent", ["strength_7d_mpa"])
    assert set(summary["html"]) == {"drift", "quality"}


def test_undated_cement_is_compared_by_row_order(tmp_path):
    plant = simulate_plant(300, shifts=[Shift("so3_pct", 275, 0.6)])[["cement_type", "so3_pct", "loi_pct"]]
    summary = report(tmp_path, "cement", plant, 300)
    assert (summary["basis"], drifted(summary)) == ("row order", ["so3_pct"])


def test_too_short_a_history_says_so_and_writes_nothing(tmp_path):
    summary = report(tmp_path, "cement", simulate_plant(25), 25)
    assert summary["basis"] is None and summary["compared"].code == "drift.nothing_to_compare"
    assert not list(tmp_path.iterdir())
