"""Alerts and notices that the first release stored as English sentences."""

import json

from day28.domain.messages import verbatim
from day28.domain.progress import silent
from day28.operations.monitoring.alerts import list_alerts, record_episodes
from day28.operations.monitoring.monitor import raise_alerts
from day28.presentation.voice import PLAIN
from day28.services.alarms import notify
from day28.storage.sites import get_site
from tests.flows.listeners import webhook
from tests.monitoring.told import sent_lines
from tests.plants import day
from tests.released import run_released

SCRIPT = """
import json
from datetime import UTC, datetime
from pathlib import Path
from day28.evaluation.simulator import Shift, simulate_plant, workbook_on
from day28.operations.data.ingest import ingest_table
from day28.operations.monitoring.alerts import list_alerts
from day28.operations.monitoring.monitor import raise_alerts
from day28.operations.monitoring.notifications import send_news
from day28.storage.fleet_settings import FleetSettings
from day28.storage.sites import get_site
from day28.storage.workspace import Workspace

workspace, now = Workspace({root!r}, FleetSettings(database_url={url!r})), datetime.fromisoformat({now!r})
shifts = [Shift("loi_pct", 100, 2, until=130), Shift("every_age", 275, -5)]
samples = simulate_plant(300, start="2025-01-01", types=["P.O 42.5"], shifts=shifts)
settings = dict(timezone="UTC", simulated="true", notify_webhook={hook!r})
told = dict()
for name, delivered in (("told", True), ("untold", False)):
    ingest_table(workspace, name, workbook_on(samples, now.date(), delays=False), now, "lab", settings)
    raise_alerts(workspace, name, now)
    send_news(workspace, site := get_site(workspace, name), now, lambda _: delivered)
    told[name] = [(each.id, each.sentence, each.action) for each in list_alerts(workspace, site)]
Path("alerts.json").write_text(json.dumps(told))
"""


def worded(workspace, name):
    return [
        [alert.id, PLAIN.say(alert.sentence), PLAIN.say(alert.action)]
        for alert in list_alerts(workspace, get_site(workspace, name))
        if alert.kind == "change"
    ]


def test_they_still_show_are_told_afresh_as_codes_and_none_is_raised_or_sent_twice(on_either, tmp_path):
    now, url = day(299), on_either.settings.database_url
    with webhook() as hook:
        run_released(SCRIPT.format(root=str(on_either.root), url=url, now=str(now), hook=hook.url), tmp_path)
        before = json.loads((tmp_path / "alerts.json").read_text())
        assert {name: worded(on_either, name) for name in before} == before
        assert len(before["told"]) == 2

        record_episodes(on_either, get_site(on_either, "told"), [], now)
        withdrawn = list_alerts(on_either, get_site(on_either, "told"))
        assert [each.sentence.params["state"] for each in withdrawn] == ["withdrawn"] * 2

        for name in before:
            raise_alerts(on_either, name, now)
            notify(on_either, site := get_site(on_either, name), now, silent)
            after = list_alerts(on_either, site)
            assert [each.id for each in after] == [number for number, _, _ in before[name]]
            assert not any("common.verbatim" in each.text.codes() for each in after)
    assert worded(on_either, "untold") == before["untold"]
    _, sentence, action = before["untold"][0]
    assert [each["site"] for each in hook.received] == ["untold"]
    assert sent_lines(on_either, hook.received) == [verbatim(f"{sentence} {action}")]
