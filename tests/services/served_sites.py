"""A workspace with a trained site of each kind, made once for all the API's tests."""

import shutil
from functools import cache

from day28.operations.data.ingest import ingest_table
from day28.operations.forecasting.forecast import issue_forecasts
from day28.operations.training.train import train
from day28.storage.workspace import Workspace
from tests.plants import day, plant, save, trial_mixes
from tests.working import settle

SAMPLE = {"blaine_m2_kg": 365, "so3_pct": 2.6, "compressive_3d_mpa": 27.4}
MIX = {"cement_kg_m3": 230, "fly_ash_kg_m3": 100, "water_kg_m3": 165, "age_days": 28}
MIX |= {"coarse_aggregate_kg_m3": 1000, "fine_aggregate_kg_m3": 850}
FORECAST = {"site": "plant", "samples": [SAMPLE]}
SAMPLES = plant(100)


@cache
def _trained(base):
    workspace = Workspace(base / "served")
    save(workspace, SAMPLES, 90, method="auto", limit_mpa="42.5", timezone="Europe/Berlin")
    ingest_table(workspace, "lab", trial_mixes(8), day(90), "trials", {"method": "auto"})
    for site in ("plant", "lab"):
        train(workspace, site, day(90))
        issue_forecasts(workspace, site, day(90))
    settle(workspace)
    return workspace


def copy_of_trained(tmp_path_factory):
    folder = tmp_path_factory.mktemp("copy") / "workspace"
    return Workspace(shutil.copytree(_trained(tmp_path_factory.getbasetemp()).root, folder))
