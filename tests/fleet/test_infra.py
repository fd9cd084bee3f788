"""The files in infra/, checked by the tools that read them. No container is started."""

import json
import os
import subprocess
from pathlib import Path
from unittest import mock

import pytest

from day28.storage.settings_sources import load_settings
from tests.fleet.servers import BIN

INFRA = Path(__file__).parents[2] / "infra"
PASSWORDS = dict.fromkeys(
    ["POSTGRES_PASSWORD", "REDIS_PASSWORD", "BUCKET_SECRET", "PREFECT_PASSWORD"], "0a1b"
)


def compose_config(tool, passwords):
    command = [tool("docker-compose"), "--env-file", os.devnull, "config", "--format", "json"]
    return subprocess.run(command, cwd=INFRA, env=passwords, capture_output=True, text=True)


def test_compose_checks_every_service_and_publishes_only_on_loopback(tool, tmp_path):
    done = compose_config(tool, PASSWORDS)
    assert (done.returncode, done.stderr) == (0, "")
    services = json.loads(done.stdout)["services"]
    assert [name for name, service in services.items() if "test" not in service["healthcheck"]] == ["setup"]
    published = [port["host_ip"] for service in services.values() for port in service.get("ports", [])]
    assert published == ["127.0.0.1", "127.0.0.1"]
    for name in ("day28", "worker", "dask-worker"):
        with mock.patch.dict(os.environ, services[name]["environment"]):
            assert load_settings(tmp_path, variables=True).uses_pool


@pytest.mark.parametrize("missing", PASSWORDS)
def test_compose_has_no_default_password(tool, missing):
    done = compose_config(tool, PASSWORDS | {missing: ""})
    assert done.returncode != 0
    assert missing in done.stderr


def test_systemd_accepts_the_unit(tool, tmp_path):
    unit = tmp_path / "day28.service"
    unit.write_text((INFRA / unit.name).read_text().replace("/opt/day28/.venv/bin", str(BIN)))
    done = subprocess.run([tool("systemd-analyze"), "verify", unit], capture_output=True, text=True)
    assert done.returncode == 0
    assert unit.name not in done.stderr
