"""`day28 up` with its real Prefect server and service, from an inbox file to a new model's answers."""

import json
import os
import signal
import subprocess
import sys
from datetime import UTC, datetime, timedelta
from functools import partial
from pathlib import Path
from types import SimpleNamespace

import httpx
import psutil
import pytest

from day28.evaluation.simulator import Shift, simulate_plant, workbook_on
from day28.operations.data.ingest import recording
from day28.operations.monitoring.alerts import list_alerts
from day28.operations.sites.settings import change_settings
from day28.storage.sites import get_site
from day28.storage.workspace import Workspace
from tests.flows.listeners import webhook
from tests.labs import stored
from tests.lims import rows as lims_rows
from tests.lims.databases import Lims
from tests.plants import QUICK
from tests.waiting import wait_until

COMMAND = Path(sys.executable).with_name("day28")
NEVER = "0 0 29 2 *"
TODAY = datetime.now(UTC).date()
SAMPLES = simulate_plant(
    220, start=TODAY - timedelta(days=220), types=["P.O 42.5"], shifts=[Shift("every_age", 200, -6)]
)


until = partial(wait_until, seconds=400, pause=1)


def create_site(workspace, name, now, **settings):
    with recording(workspace, name, "cement", now, {**QUICK, "retrain_cron": NEVER, **settings}):
        pass


@pytest.fixture
def up(tmp_path):
    """Started on a workspace whose one site has missed three days of monitoring."""
    home, workspace = tmp_path / "home", Workspace(tmp_path / "workspace")
    home.mkdir()
    three_days_ago = datetime.now(UTC) - timedelta(days=3, hours=1)
    create_site(workspace, "idle", three_days_ago, monitor_cron=f"0 {three_days_ago.hour} * * *")
    environment = {"PATH": os.environ["PATH"], "HOME": str(home), "TMPDIR": str(home)}
    command = [COMMAND, "up", "--port", "0", "--workspace", workspace.root]
    log = tmp_path / "stderr"
    with (
        log.open("w") as errors,
        subprocess.Popen(
            command, env=environment, stdout=subprocess.PIPE, stderr=errors, text=True, start_new_session=True
        ) as process,
    ):
        try:
            url = process.stdout.readline().partition(" ")[2].strip()
            assert url, log.read_text()
            access = json.loads((workspace.root / "prefect" / "up" / "client.json").read_text())
            login = tuple(access["PREFECT_API_AUTH_STRING"].split(":"))
            with (
                httpx.Client(base_url=url, trust_env=False, timeout=120) as service,
                httpx.Client(
                    base_url=access["PREFECT_API_URL"], auth=login, trust_env=False, timeout=120
                ) as prefect,
            ):
                yield SimpleNamespace(
                    process=process, workspace=workspace, home=home, log=log, service=service, prefect=prefect
                )
        finally:
            process.kill()
            print(log.read_text())


def served(up):
    answer = up.service.post("/v1/forecast", json={"site": "north", "samples": [{"blaine_m2_kg": 355}]})
    return answer.json()["model"] if answer.is_success else ""


def finished(up, flow, site):
    wanted = {"flows": {"name": {"any_": [flow]}}, "flow_runs": {"state": {"type": {"any_": ["COMPLETED"]}}}}
    return [run for run in up.prefect.post("/flow_runs/filter", json=wanted).json() if run["name"] == site]


def drop(inbox, name, days_ago):
    workbook_on(SAMPLES, TODAY - timedelta(days=days_ago), delays=False).to_csv(inbox / name, index=False)


def test_files_in_the_inbox_lead_to_a_new_model_with_nobody_watching(up):
    workspace, inbox = up.workspace, up.workspace.root / "inbox" / "north"
    with webhook() as hook:
        create_site(workspace, "north", datetime.now(UTC), monitor_cron=NEVER, notify_webhook=hook.url)
        lims = Lims(f"sqlite:///{up.home.parent / 'lims.db'}")
        lims.fill(lims_rows.samples(12))
        lims_rows.connect(workspace, lims.url, site="pulled")
        until(inbox.is_dir)
        (inbox / "a-note.csv").write_text("colour,size\nred,1\n")
        drop(inbox, "lab.csv", 22)
        until(lambda: served(up).startswith("v1-"))
        assert "a-note.csv was not loaded" in (inbox / "a-note.csv.refused.txt").read_text()

        drop(inbox, "lab.csv", 1)
        soon = datetime.now(UTC) + timedelta(seconds=80)
        change_settings(workspace, "north", {"monitor_cron": f"{soon.minute} {soon.hour} * * *"})
        until(lambda: served(up).startswith("v2-"))
        retraining = until(lambda: finished(up, "day28-retrain", "north"))[0]
        assert retraining["created_by"]["type"] == "AUTOMATION"
        assert until(lambda: finished(up, "day28-monitor", "north"))[0]["auto_scheduled"]

    events = up.prefect.post("/events/filter", json={"filter": {"event": {"name": ["day28.drift"]}}}).json()
    assert {event["payload"]["site"] for event in events["events"]} == {"north"}
    alert, silence = list_alerts(workspace, get_site(workspace, "north"), open_only=True)
    # The first file was three weeks old.
    assert (silence.kind, silence.state) == ("silence", "ended")
    assert (alert.action.params["version"], alert.action.params["pinned"]) == (served(up), False)
    assert list(workspace.root.glob(f"bentoml/bentos/*north/{served(up)}-*"))
    subjects = sorted(message["subject"] for message in hook.received)
    assert [
        subjects.count(f"day28, north: {news}") for news in ("a change was found", "something failed")
    ] == [1, 1]
    assert len(finished(up, "day28-monitor", "idle")) == 1
    assert finished(up, "day28-pull", "pulled") and len(stored(workspace, "pulled")) == 12

    stranger = up.prefect.post("/flow_runs/filter", auth=None, headers={"Origin": "https://example.org"})
    assert (stranger.status_code, stranger.headers.get("access-control-allow-origin")) == (401, None)
    family = [psutil.Process(up.process.pid), *psutil.Process(up.process.pid).children(recursive=True)]
    ends = [
        end for each in family for link in each.net_connections() for end in (link.laddr, link.raddr) if end
    ]
    assert {end.ip for end in ends} == {"127.0.0.1"}

    os.killpg(up.process.pid, signal.SIGINT)
    assert up.process.wait(60) == 0
    assert all(each.status() == psutil.STATUS_ZOMBIE for each in psutil.wait_procs(family, 10)[1])
    assert list(up.home.iterdir()) == []
    for noise in ("warning", "traceback", "site-packages"):
        assert noise not in up.log.read_text().lower()
