"""The installed commands on a whole fleet set-up, from machines that share no folder."""

import json
import signal
import subprocess
from datetime import UTC, datetime, timedelta
from pathlib import Path
from types import SimpleNamespace

import httpx
import pandas as pd
import pytest
from distributed import Client

from day28.evaluation.simulator import simulate_plant, workbook_on
from day28.operations.data.export import table_of
from day28.operations.data.ingest import ingest_table
from day28.storage.fleet_settings import FleetSettings
from day28.storage.sites import get_site, set_champion
from day28.storage.workspace import Workspace
from tests.fleet import servers
from tests.fleet.servers import BIN, as_variables, machine
from tests.plants import QUICK, trial_mixes
from tests.waiting import wait_until
from tests.working import settle

TODAY = datetime.now(UTC).date()
SAMPLES = simulate_plant(70, start=TODAY - timedelta(days=70))
NEVER = "0 0 29 2 *"


def workbook(days_ago):
    return workbook_on(SAMPLES, TODAY - timedelta(days=days_ago), delays=False)


def day28(folder, settings, *arguments, exit_code=0):
    environment = machine(folder, **as_variables(settings))
    done = subprocess.run(
        [BIN / "day28", *map(str, arguments)],
        cwd=folder,
        env=environment,
        capture_output=True,
        text=True,
        timeout=900,
    )
    assert done.returncode == exit_code, done.stdout + done.stderr
    assert "Traceback" not in done.stderr
    assert "s3cret" not in done.stdout + done.stderr
    return done.stdout


def forecasts(workspace, site):
    table = table_of(workspace, get_site(workspace, site), "forecasts", everything=True)
    return table.drop(columns="issued_at")


@pytest.fixture(scope="module")
def prefect(tmp_path_factory):
    with servers.prefect_server(tmp_path_factory.mktemp("prefect")) as access:
        yield access


@pytest.fixture(scope="module")
def whole(new_stores, prefect, tmp_path_factory):
    folder, settings = tmp_path_factory.mktemp("fleet"), new_stores() | prefect
    workspace = Workspace(folder / "observer", FleetSettings(**settings))
    workspace.bucket.create()
    with servers.dask_cluster(folder, 2, settings) as address:
        yield SimpleNamespace(
            folder=folder, settings=settings | {"dask_address": address}, workspace=workspace
        )


def ended(prefect, flow):
    states = {"type": {"any_": ["COMPLETED", "FAILED", "CRASHED"]}}
    wanted = {"flows": {"name": {"any_": [flow]}}, "flow_runs": {"state": states}}
    url, login = f"{prefect['prefect_url']}/flow_runs/filter", tuple(prefect["prefect_auth"].split(":"))
    return httpx.post(url, json=wanted, auth=login, trust_env=False, timeout=120).json()


def test_the_main_job_and_a_retraining_on_dask_give_the_embedded_forecasts(whole, prefect, tmp_path):
    workbook(8).to_csv(file := tmp_path / "lab.csv", index=False)
    run = [
        "run",
        file,
        "--site",
        "north",
        "--json",
        *(f"--set={name}={value}" for name, value in QUICK.items()),
    ]
    day28(tmp_path / "pc", {}, *run)
    summary = json.loads(day28(tmp_path / "first", whole.settings, *run))
    embedded, fleet = Workspace(tmp_path / "pc" / "workspace"), whole.workspace
    assert len(forecasts(embedded, "north")) > 20
    pd.testing.assert_frame_equal(forecasts(fleet, "north"), forecasts(embedded, "north"), check_exact=True)
    assert [each["name"] for each in ended(prefect, "day28-run")] == ["north"]
    assert not list(tmp_path.glob("first/workspace/**/*.sqlite"))
    assert Path(summary["report"]).name in {
        each.path.name for each in fleet.bucket.listing(fleet.root / "reports")
    }

    now = datetime.now(UTC)
    for workspace in (embedded, fleet):
        ingest_table(workspace, "north", workbook(0), now, "lab.csv")
    for name, days_ago in {"east": 0, "young": 60, "broken": 60}.items():
        ingest_table(fleet, name, workbook(days_ago), now, "lab.csv", QUICK)
    with fleet.write() as connection:
        broken = get_site(fleet, "broken")
        set_champion(connection, broken, broken.target, "lost")
    answer = day28(tmp_path / "second", whole.settings, "retrain", "--json", exit_code=1)
    outcomes = {each["site"]: each["outcome"] for each in json.loads(answer)["sites"]}
    assert outcomes == {"broken": "failed", "east": "trained", "north": "trained", "young": "waiting"}
    assert len(list(whole.folder.glob("worker-*/workspace/features"))) == 2

    # The same on a Dask cluster that day28 starts itself.
    day28(tmp_path / "pc", {"dask_address": "local", **prefect}, "retrain", "--workers", 1)
    assert forecasts(fleet, "north")["model"].nunique() == 2
    pd.testing.assert_frame_equal(forecasts(fleet, "north"), forecasts(embedded, "north"), check_exact=True)


def test_a_study_runs_on_the_scheduler(whole, tmp_path):
    trial_mixes(12).to_csv(file := tmp_path / "mixes.csv", index=False)
    with Client(whole.settings["dask_address"], set_as_default=False) as client:

        def tasks_done():
            return sum(client.run(lambda dask_worker: dask_worker.state.executed_count).values())

        before = tasks_done()
        answer = day28(
            tmp_path, whole.settings, "study", "concrete", file, "--quick", "--only", "bootstrap", "--json"
        )
        assert [each["status"] for each in json.loads(answer)["experiments"]] == ["done"]
        assert tasks_done() > before
    assert whole.workspace.bucket.listing(whole.workspace.root / "studies")


def test_a_worker_takes_a_scheduled_run_and_the_service_answers_with_its_model(new_stores, prefect, tmp_path):
    settings = new_stores() | prefect
    workspace, then = (
        Workspace(tmp_path / "observer", FleetSettings(**settings)),
        datetime.now(UTC) - timedelta(days=2),
    )
    workspace.bucket.create()
    missed = {**QUICK, "monitor_cron": NEVER, "retrain_cron": f"0 {then.hour} * * *"}
    ingest_table(workspace, "south", workbook(2), then, "lab.csv", missed)
    settle(workspace)
    assert "start one with: day28 worker" in day28(tmp_path / "pc", settings, "doctor", exit_code=1)

    def started(name, port, *arguments):
        environment = machine(tmp_path / name, **as_variables(settings))
        return servers.running(
            [BIN / "day28", name, *arguments, port], tmp_path / name, port, signal.SIGTERM, env=environment
        )

    port, health_port = servers.free_ports(2)
    with started("up", port, "--port") as up, started("worker", health_port, "--health-port") as worker:
        done = wait_until(lambda: ended(prefect, "day28-retrain"), "the run", 600, pause=1)
        assert (done[0]["state_type"], done[0]["work_pool_name"]) == ("COMPLETED", "day28")
        asked = {"site": "south", "samples": [{"blaine_m2_kg": 355}]}
        answer = httpx.post(f"http://127.0.0.1:{port}/v1/forecast", json=asked, trust_env=False, timeout=120)
        assert answer.json()["model"] == get_site(workspace, "south").champion
        assert httpx.get(f"http://127.0.0.1:{health_port}/health", trust_env=False, timeout=60).is_success
    assert (up.returncode, worker.returncode) == (0, 0)
    assert (tmp_path / "worker" / "workspace" / "features" / "south").is_dir()
    assert not (tmp_path / "up" / "workspace" / "features" / "south").exists()
