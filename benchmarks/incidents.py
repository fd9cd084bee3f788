"""Is each incident on Today and notified after the first load that shows it, and are steady plants quiet?

    python benchmarks/incidents.py [--file HISTORY.csv] [--plants 4] [--steady 4] [--seed 0]

Incidents are injected into simulated plants, and into a real one's history in the product's columns.
Everything goes through the loop's own operations, with the method `auto`, to Today's page and a webhook on
loopback. docs/monitoring.md has the figures.
"""

import argparse
import html
import json
import re
import shutil
import tempfile
import threading
from collections import Counter
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from datetime import UTC, datetime, timedelta
from functools import partial
from http.server import BaseHTTPRequestHandler, HTTPServer
from pathlib import Path
from typing import Any, get_args

import pandas as pd
from starlette.testclient import TestClient

from day28.domain.kinds import CEMENT
from day28.domain.progress import silent
from day28.evaluation.simulator import TYPES, simulate_plant, workbook_on
from day28.operations.data.ingest import ingest_table
from day28.operations.forecasting.forecast import issue_forecasts
from day28.operations.monitoring.alerts import acknowledge, list_alerts
from day28.operations.running.loop import Steps, follow_results
from day28.operations.training.train import train
from day28.services.alarms import sound_alarms, sound_first_alarms
from day28.services.app import create_app
from day28.services.dependencies import Now
from day28.storage.environment import own_workspace
from day28.storage.sites import get_site
from day28.storage.workspace import Workspace

SITE = "plant"
REAL_LIMIT_MPA = 50
EXPORTED_DAYS = 60
FOLLOWED_DAYS = 14
LEAD_IN_DAYS, STEADY_YEARS, LOAD_EVERY_DAYS, TRAIN_EVERY_DAYS = 120, 2, 14, 56
# What stands out on Today: a warning, or a sample's row if it is at risk.
_STANDS_OUT = re.compile(
    r'<div class="message (?:problem|attention).*?</div>|<tr>(?:(?!</tr>).)*"risk [hr]', re.S
)


@dataclass(frozen=True)
class Incident:
    """`change` alters the samples from the incident on; the first load with a `shown_by` result shows it."""

    change: Callable[[pd.DataFrame], pd.DataFrame]
    shown_by: str


def scaled(samples: pd.DataFrame, prefix: str, factor: float) -> dict[str, pd.Series]:
    return {name: (samples[name] * factor).round(1) for name in samples if name.startswith(prefix)}


INCIDENTS = {
    "a dead cement": Incident(lambda rows: rows.assign(**scaled(rows, "compressive", 0.3)), "compressive"),
    "a stuck limestone feeder": Incident(
        lambda rows: rows.assign(loi_pct=rows["loi_pct"] + 6, **scaled(rows, "compressive", 0.85)), "loi"
    ),
    "a coarse mill": Incident(
        lambda rows: rows.assign(
            **scaled(rows, "blaine", 0.7), **scaled(rows, "residue", 2.5), **scaled(rows, "compressive", 0.85)
        ),
        "blaine",
    ),
    "lost gypsum": Incident(
        lambda rows: rows.assign(**scaled(rows, "so3", 0.3), **scaled(rows, "compressive", 0.85)), "so3"
    ),
    "a new product": Incident(
        lambda rows: rows.assign(cement_type="Slag blend", **scaled(rows, "compressive", 0.7)), "cement_type"
    ),
}


class Plant:
    """A site in a workspace of its own, with what its webhook has been sent."""

    def __init__(self, folder: Path, samples: pd.DataFrame, inbox: list[dict[str, str]]) -> None:
        self.workspace, self.samples, self.inbox = own_workspace(str(folder)), samples, inbox

    def load(
        self, now: datetime, settings: dict[str, str] | None = None, retrain_days: float | None = None
    ) -> None:
        """The first load has the settings and the whole history; later ones are rolling exports."""
        workbook = workbook_on(self.samples, now.date())
        if not settings:
            workbook = workbook[workbook["sampled_at"] > pd.Timestamp(now.date() - timedelta(EXPORTED_DAYS))]
        if len(workbook):
            ingest_table(self.workspace, SITE, workbook, now, "workbook", settings or {})
        steps = Steps(
            first_alarms=sound_first_alarms,
            alarms=sound_alarms,
            train=partial(train, only=["auto"]),
            forecast=_forecast,
            retrain_days=retrain_days,
        )
        follow_results(self.workspace, SITE, now, "", silent, steps)

    def heard(self) -> str:
        text = "\n".join(message["body"] for message in self.inbox)
        self.inbox.clear()
        return text

    def stands_out(self, now: datetime) -> str:
        app = create_app(self.workspace)
        app.dependency_overrides[get_args(Now)[1].dependency] = lambda: now
        page = TestClient(app, "http://127.0.0.1", client=("127.0.0.1", 50000)).get(f"/sites/{SITE}")
        return html.unescape(" ".join(_STANDS_OUT.findall(page.raise_for_status().text)))

    def copy(self, samples: pd.DataFrame) -> "Plant":
        self.workspace.close()
        folder = Path(tempfile.mkdtemp(dir=self.workspace.root.parent))
        return Plant(shutil.copytree(self.workspace.root, folder, dirs_exist_ok=True), samples, self.inbox)


def _forecast(workspace: Workspace, site: str, now: datetime) -> None:
    """From the record itself, as a replay does: the feature store would add nothing but time."""
    issue_forecasts(workspace, site, now, online=False)


@contextmanager
def webhook() -> Iterator[tuple[str, list[dict[str, str]]]]:
    inbox: list[dict[str, str]] = []

    class Receiver(BaseHTTPRequestHandler):
        def do_POST(self) -> None:
            inbox.append(json.loads(self.rfile.read(int(self.headers["Content-Length"]))))
            self.send_response(200)
            self.end_headers()

        def log_message(self, *_: Any) -> None:
            pass

    with HTTPServer(("127.0.0.1", 0), Receiver) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        yield f"http://127.0.0.1:{server.server_port}", inbox
        server.shutdown()


def evening(day: pd.Timestamp) -> datetime:
    return datetime(day.year, day.month, day.day, 23, 59, tzinfo=UTC)


def inject(before: Plant, began: pd.Timestamp, incident: Incident) -> tuple[bool, bool]:
    """Whether the first load that shows it puts a sample of it on Today, and whether it notifies one.

    Only what the same load without the incident does not bring counts.
    """
    hit = before.samples["sampled_at"] >= began
    samples = pd.concat([before.samples[~hit], incident.change(before.samples[hit])])
    columns = [name for name in samples if name.startswith(incident.shown_by) and CEMENT.target.sees(name)]
    for day in pd.date_range(began, periods=FOLLOWED_DAYS):
        known = workbook_on(samples[hit], day)
        if ids := list(known.loc[known[columns].notna().any(axis="columns"), "sample_id"]):
            break
    named = []
    for plant in (before.copy(before.samples), before.copy(samples)):
        plant.load(evening(day))
        texts = plant.stands_out(evening(day)), plant.heard()
        named.append([sum(text.count(name) for name in ids) for text in texts])
    (usual_shown, usual_sent), (shown, sent) = named
    return shown > usual_shown, sent > usual_sent


def silence(before: Plant, began: pd.Timestamp) -> int | None:
    """The days from the last load until the silence is on Today and notified."""
    plant = before.copy(before.samples)
    for days, day in enumerate(pd.date_range(began, periods=FOLLOWED_DAYS), 1):
        sound_alarms(plant.workspace, SITE, evening(day))
        if "No result has arrived" in plant.heard():
            return days if "No result has arrived" in plant.stands_out(evening(day)) else None
    return None


def incidents(name: str, starts: list[tuple[Plant, pd.Timestamp, dict[str, str]]]) -> None:
    found: dict[str, list[tuple[bool, bool]]] = {what: [] for what in INCIDENTS}
    silences = []
    for plant, began, settings in starts:
        plant.load(evening(began - pd.Timedelta(days=1)), settings)
        plant.heard()
        for what, incident in INCIDENTS.items():
            found[what].append(inject(plant, began, incident))
        silences.append(silence(plant, began))
    print(f"{name}, {len(starts)} times each, after the first load that shows it:")
    for what, outcomes in found.items():
        shown, sent = map(sum, zip(*outcomes, strict=True))
        print(f"  {what}: on Today {shown}, notified {sent}")
    print(f"  a silent lab: on Today and notified after days {silences}", flush=True)


def steady(plant: Plant, settings: dict[str, str]) -> Counter[str]:
    """Alerts by kind, and notices of unfamiliar samples. Each alert is acknowledged at the next load."""
    start, counts = plant.samples["sampled_at"].min() + pd.Timedelta(days=LEAD_IN_DAYS), Counter[str]()
    plant.load(evening(start - pd.Timedelta(days=LOAD_EVERY_DAYS)), settings)
    plant.load(evening(start))
    site = get_site(plant.workspace, SITE)
    earlier = {alert.id for alert in list_alerts(plant.workspace, site)}
    plant.heard()
    for days in range(LOAD_EVERY_DAYS, 365 * STEADY_YEARS + 1, LOAD_EVERY_DAYS):
        now = evening(start + pd.Timedelta(days=days))
        sound_alarms(plant.workspace, SITE, now - timedelta(hours=1))
        for alert in list_alerts(plant.workspace, site, open_only=True):
            acknowledge(plant.workspace, site, alert.id, now, "lab")
        plant.load(now, retrain_days=TRAIN_EVERY_DAYS)
        heard = plant.heard()
        counts["unfamiliar"] += heard.count("is far outside") + heard.count("is a new product")
    return counts + Counter(
        each.kind for each in list_alerts(plant.workspace, site) if each.id not in earlier
    )


def main(file: Path | None, plants: int, steady_plants: int, seed: int) -> None:
    with tempfile.TemporaryDirectory() as scratch, webhook() as (url, inbox):
        settings = {"timezone": "UTC", "notify_webhook": url}
        simulated = settings | {"simulated": "true"}

        def plant(samples: pd.DataFrame) -> Plant:
            return Plant(Path(tempfile.mkdtemp(dir=scratch)), samples, inbox)

        def simulation(number: int, days: int) -> pd.DataFrame:
            return simulate_plant(days, seed=seed, plant=number, types=TYPES if number % 2 else TYPES[:1])

        if file:
            real = pd.read_csv(file, parse_dates=["sampled_at"])
            days = real["sampled_at"].dt.normalize().iloc[[len(real) * part // 5 for part in (2, 3, 4)]]
            limited = settings | {"limit_mpa": str(REAL_LIMIT_MPA)}
            incidents(file.name, [(plant(real), day, limited) for day in days])
        if plants:
            made = [simulation(number, 450) for number in range(plants)]
            incidents(
                "Simulated",
                [(plant(each), each["sampled_at"].iloc[-30].normalize(), simulated) for each in made],
            )
        counts = Counter[str]()
        for number in range(steady_plants):
            counts += steady(plant(simulation(number, LEAD_IN_DAYS + 365 * STEADY_YEARS + 1)), simulated)
        if years := steady_plants * STEADY_YEARS:
            true = sum(counts.pop(kind, 0) for kind in ("breach", "rule"))
            print(f"Steady, simulated, {years} plant-years: {counts.total() / years:.2f} false alerts a year")
            print(f"  {dict(counts)}; and {true} for results that did fail a limit")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--file", type=Path)
    parser.add_argument("--plants", type=int, default=4)
    parser.add_argument("--steady", type=int, default=4)
    parser.add_argument("--seed", type=int, default=0)
    arguments = parser.parse_args()
    main(arguments.file, arguments.plants, arguments.steady, arguments.seed)
