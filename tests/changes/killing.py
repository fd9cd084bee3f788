"""A real kill between a load's commit and the steps that follow it."""

import signal
import subprocess
import sys

from day28.operations.forecasting.forecast import issued_forecasts
from day28.operations.sites.recall import current_samples
from day28.storage.sites import get_site

NEW_SAMPLE = "sample_id,sampled_at,so3_pct,compressive_3d_mpa\nLAST,2025-03-03,2.9,27\n"
_KILLED = """
import os, signal
from day28.cli.main import main
from day28.operations.running import after_change

after_change.follow_changes = lambda *_: os.kill(os.getpid(), signal.SIGKILL)
main()
"""


def ingest_and_be_killed(workspace):
    (file := workspace.root.parent / "last.csv").write_text(NEW_SAMPLE)
    command = [
        sys.executable,
        "-c",
        _KILLED,
        "ingest",
        file,
        "--site",
        "plant",
        "--workspace",
        workspace.root,
    ]
    ended = subprocess.run(command, capture_output=True, text=True, check=False)
    assert ended.returncode == -signal.SIGKILL, ended.stderr
    assert "LAST" in set(current_samples(workspace, get_site(workspace, "plant"))["sample_id"])


def is_forecast(workspace):
    return "LAST" in set(issued_forecasts(workspace, get_site(workspace, "plant"), True)["sample_id"])
