"""Uses day28 as the first release's docs say, and notes what comes back.

That release runs this file too, so it imports only what both have.
"""

import importlib
import inspect
import json
import re
import shlex
from datetime import UTC, datetime, timedelta
from pathlib import Path

import pandas as pd
import typer.main
from fastapi.routing import iter_route_contexts
from starlette.testclient import TestClient
from typer.testing import CliRunner

from day28.cli.main import app
from day28.evaluation.simulator import Shift, simulate_plant, workbook_on
from day28.models.concrete import uci_concrete
from day28.services.app import create_app
from day28.storage.model_store import load_model
from day28.storage.registry import get_version
from day28.storage.sites import all_sites, get_site
from day28.storage.workspace import Workspace

PASSWORD = "a long password"
DAYS = 160
SITES = ("plant", "lab")
METHODS = {"plant": ("auto", "tf-xgboost"), "lab": ("auto", "weighted-transfer")}
_SET = "--set swarm=2x1 --set timezone=UTC --set simulated=true"
_MODULES = (
    "day28",
    "day28.evaluation.simulator",
    "day28.models.concrete",
    "day28.models.concrete.joint",
    "day28.monitoring.decision",
    "day28.monitoring.reports",
    "day28.monitoring.watch",
)
# What is on record, and must read the same after an upgrade.
_STORED = [
    "sites",
    "users list",
    "tokens list",
    "materials --site lab",
    *(
        f"{command} --site {site}"
        for site in SITES
        for command in (
            "export samples",
            "export forecasts --all",
            "alerts --all",
            "loads",
            "quarantine list",
            "limits",
            "settings",
            "models",
            f"forecast new-{site}.csv",
        )
    ),
]
# In this order, since each changes the workspace for the next.
_OTHERS = [
    "conformity --site plant",
    "conformity --site lab",
    "explain SIM0-00150 --site plant",
    "backtest --site plant --method auto",
    "design --site lab --strength 28=30",
    "design --site lab --strength 28=30 --next 2",
    "users changes",
    "doctor",
    "prune --dry-run",
    "monitor --site plant",
    "package --site lab",
    "ingest later.csv --site plant",
    "train --site plant --set method=auto",
    "rollback --site plant",
    "unpin --site plant",
    "pin --site plant --method auto",
    "undo --site plant",
    "ingest short.csv --site second",
    "replay short.csv --method auto",
    "backup another.zip",
]


def command(line, workspace, typed=None):
    done = CliRunner().invoke(app, [*shlex.split(line), "--workspace", str(workspace)], input=typed)
    assert done.exit_code == 0, (line, done.exception, done.output[-2000:])
    return done.stdout


def answer(line, workspace):
    return json.loads(command(f"{line} --json", workspace))


def write_lab_files():
    """A plant whose strength has dropped, with one typing error, and real trial mixes."""
    today = datetime.now(UTC).date()
    drop = Shift("every_age", day=DAYS - 45, size=-7.0)
    plant = simulate_plant(DAYS, start=today - timedelta(DAYS), shifts=[drop], types=["P.O 42.5"])
    for name, days_ago in (("plant", 3), ("later", 0), ("short", DAYS - 70)):
        sheet = workbook_on(plant, today - timedelta(days_ago), delays=False)
        sheet.loc[sheet["so3_pct"].first_valid_index(), "so3_pct"] *= 100
        sheet.to_csv(f"{name}.csv", index=False)
    plant.drop(columns="compressive_28d_mpa").tail(3).to_csv("new-plant.csv", index=False)
    tests = uci_concrete().query("fly_ash_kg_m3 > 0").head(50)
    # The last two mixes have not reached 28 days.
    pd.concat([tests.head(40), tests.tail(10).query("age_days < 28")]).to_csv("lab.csv", index=False)
    tests.drop(columns="strength_mpa").tail(3).to_csv("new-lab.csv", index=False)


def make_workspace(workspace):
    """Returns the token, and what the first run answered."""
    command(f"ingest short.csv --site plant {_SET}", workspace)
    command("limits --site plant --product 'P.O 42.5' --limit compressive_28d_mpa.min=44", workspace)
    ran = answer("run plant.csv --site plant", workspace)
    command(f"ingest lab.csv --site lab {_SET} --set limit_mpa=25 --set specimen=cylinder", workspace)
    command("train --site lab", workspace)
    command("materials --site lab --co2 fly_ash=0.02", workspace)
    command("users add manager --role editor", workspace, f"{PASSWORD}\n")
    return command("tokens add lims", workspace).split()[0], ran


def stored(workspace):
    return {line: answer(line, workspace) for line in _STORED}


def every_versions_forecasts(workspace):
    """Of models that are not served, too, for familiar rows at 28 days.

    Since the release, unfamiliar rows are doubted more, and concrete's strength no longer falls with age.
    """
    found, opened = {}, Workspace(workspace)
    for site in all_sites(opened):
        rows = pd.read_csv(f"{site.name}.csv").drop(
            columns=["compressive_28d_mpa", "strength_mpa"], errors="ignore"
        )
        for method in METHODS[site.name]:
            with opened.read() as connection:
                version = get_version(connection, site, f"v1-{method}")
            made = load_model(opened, site, version).forecast(rows[10:40])
            numbers = zip(made.forecast_mpa, made.lower_mpa, made.upper_mpa, made.outside_range, strict=True)
            found[f"{site.name} {method}"] = {
                str(row): list(map(float, mpa))
                for row, (*mpa, unfamiliar) in enumerate(numbers)
                if not unfamiliar and rows.iloc[10 + row].get("age_days", 28) == 28
            }
    return found


def other_commands(workspace):
    return {line: answer(line, workspace) for line in _OTHERS}


def client_of(workspace, token):
    served = create_app(Workspace(workspace))
    return TestClient(served, base_url="http://127.0.0.1", headers={"Authorization": f"Bearer {token}"})


def api_answers(workspace, token):
    """Of the requests that change nothing."""
    rows = {site: json.loads(pd.read_csv(f"new-{site}.csv").to_json(orient="records")) for site in SITES}
    asked = {"/v1/sites": None, "/v1/sites/lab/materials": None}
    for site in SITES:
        asked |= {f"/v1/sites/{site}/{what}": None for what in ("model", "forecasts", "alerts", "limits")}
        asked[f"/v1/sites/{site}/conformity"] = {}
        asked |= {
            f"/v1/{what}#{site}": {"site": site, "samples": rows[site]} for what in ("forecast", "explain")
        }
    asked |= {f"/v1/sites/plant/samples/SIM0-00150/{what}": None for what in ("forecast", "explanation")}
    asked |= {f"/v1/sites/lab/{what}": {"strengths": {"28": 30}} for what in ("design", "trials")}
    client, answers = client_of(workspace, token), {}
    for path, body in asked.items():
        response = client.get(path) if body is None else client.post(path, json=body)
        assert response.status_code == 200, (path, response.text)
        answers[path] = response.json()
    answers["a refusal"] = client.post("/v1/forecast", json={"site": "plant"}).json()
    return answers


def options():
    """Each command with its options, and its arguments by their place."""

    def below(group, words):
        arguments = [each for each in group.params if not each.opts[0].startswith("-")]
        yield from (f"{words} argument {place}" for place in range(len(arguments)))
        yield from (f"{words} {name}" for each in group.params for name in each.opts if name.startswith("-"))
        yield from (f"{words} needs {each.opts[0]}" for each in group.params if each.required)
        for name, each in getattr(group, "commands", {}).items():
            yield from below(each, f"{words} {name}")

    return list(below(typer.main.get_command(app), "day28"))


def routes(served):
    found = iter_route_contexts(served.routes)
    return [f"{method} {re.sub(r'{.*?}', '{}', each.path)}" for each in found for method in each.methods]


def python_names(docs):
    """What the docs' modules offer under a name that the docs' code uses, with each one's parameters."""
    code = " ".join(re.findall(r"```.*?```|`[^`]+`", docs, re.DOTALL))
    used, found = set(re.findall(r"[A-Za-z]\w*", code)), []

    def note(name, value):
        found.append(name)
        if callable(value) and not (inspect.isclass(value) and issubclass(value, Exception)):
            found.extend(f"{name}({each})" for each in inspect.signature(value).parameters if each in used)

    for module in map(importlib.import_module, _MODULES):
        for name in getattr(module, "__all__", None) or dir(module):
            value = getattr(module, name)
            is_its_own = hasattr(module, "__all__") or getattr(value, "__module__", "") == module.__name__
            if name in used and is_its_own:
                note(f"{module.__name__}.{name}", value)
                for member in used.intersection(dir(value)) if name.endswith("Regressor") else ():
                    note(f"{module.__name__}.{name}.{member}", getattr(value, member))
    return found


def read_docs(release):
    return {path.name: path.read_text() for path in (release / "README.md", *release.glob("docs/*.md"))}


def first_release_takes_notes():
    """In the current folder: the lab's files, `made`, its backup, and `notes.json`."""
    from day28.operations.monitoring.monitor import _record

    write_lab_files()
    token, ran = make_workspace("made")
    command("backup made.zip", "made")
    served = create_app(Workspace("made"))
    notes = {
        "token": token,
        "run": ran,
        "stored": stored("made"),
        "versions": every_versions_forecasts("made"),
        "api": api_answers("made", token),
        "options": options(),
        "routes": routes(served),
        "openapi": served.openapi(),
        "python": python_names(" ".join(read_docs(Path("release")).values())),
    }
    _, samples, issued, *_ = _record(
        Workspace("made"), get_site(Workspace("made"), "plant"), datetime.now(UTC)
    )
    pd.to_pickle((samples, issued), "monitored.pickle")
    command("restore made.zip", "changed")
    notes["others"] = other_commands("changed")
    Path("another.zip").unlink()
    Path("notes.json").write_text(json.dumps(notes))
