"""Runs the first release, out of the repository's history, to make the workspaces that it stored."""

import io
import os
import subprocess
import sys
import tarfile
from pathlib import Path

import pytest

RELEASE = "75f429d"


def run_released(script, folder):
    """The script runs in `folder`, and can import that release's `tests.labs` too.

    The release's code and docs stay in the folder `release`.
    """
    source = folder / "release"
    command = ["git", "archive", RELEASE, "day28", "tests/labs.py", "docs", "README.md"]
    archive = subprocess.run(command, cwd=Path(__file__).parents[1], capture_output=True)
    if archive.returncode:
        pytest.skip(f"this checkout lacks commit {RELEASE}")
    with tarfile.open(fileobj=io.BytesIO(archive.stdout)) as files:
        files.extractall(source, filter="data")
    variables = {**os.environ, "PYTHONPATH": str(source)}
    done = subprocess.run(
        [sys.executable, "-c", script], cwd=folder, env=variables, capture_output=True, text=True
    )
    assert not done.returncode, done.stderr
