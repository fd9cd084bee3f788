"""The error after a drop that shows only at 28 days, on simulated plants: python benchmarks/retraining.py"""

import argparse
import tempfile
from datetime import UTC, datetime, timedelta

import pandas as pd

from day28.evaluation.simulator import Shift, simulate_plant
from day28.operations.data.ingest import ReadOptions, read_files
from day28.operations.running.replay import replay
from day28.presentation.reports.replay import write_replay
from day28.storage.environment import confine_frameworks
from day28.storage.workspace import Workspace

START = datetime(2023, 1, 1, 23, tzinfo=UTC)
SETTINGS = {"timezone": "UTC", "simulated": "true"}


def day(number: int) -> datetime:
    return START + timedelta(days=number)


def bias(workspace: Workspace, plants: int) -> None:
    change, rows = 300, []
    for seed in range(plants):
        file = workspace.folder() / "plant.csv"
        samples = simulate_plant(
            change + 100, seed=seed, start=START.date(), shifts=[Shift("28d_only", change, -3)]
        )
        samples.to_csv(file, index=False)
        done = replay(
            workspace,
            lambda scratch, site, file=file: read_files(scratch, site, [file], ReadOptions()),
            day(1000),
            SETTINGS,
            start=day(change - 14).date(),
        )
        issued = pd.read_csv(
            write_replay(done, file.parent).forecasts_file, parse_dates=["sampled_at", "issued_at"]
        )
        issued = issued[issued["stage_days"] == 3].drop_duplicates("sample_id")
        since = (issued["issued_at"] - day(change).replace(tzinfo=None)).dt.days
        error = issued["forecast_mpa"] - issued["measured_mpa"]
        raised = [(alert.raised_at - day(change)).days for alert in done.alerts if alert.direction == "down"]
        alerted = min((days for days in raised if days >= 28), default=float("nan"))
        rows.append(
            {
                "days to the alert": alerted,
                "bias before it": error[since.between(0, 27)].mean(),
                "in the 3 weeks after": error[since.between(alerted, alerted + 21)].mean(),
                "days 70 to 100": error[since >= 70].mean(),
            }
        )
    table = pd.DataFrame(rows)
    print(pd.concat([table, table.mean().to_frame("mean").T]).round(1).to_string())


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--plants", type=int, default=8)
    given = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder:
        workspace = Workspace(folder)
        confine_frameworks(workspace)
        bias(workspace, given.plants)


if __name__ == "__main__":
    main()
