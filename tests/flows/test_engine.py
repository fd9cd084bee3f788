import os
from concurrent.futures import ThreadPoolExecutor
from urllib.request import getproxies

import httpx

from day28.flows.engine import _private_server, keep_loopback_from_proxy


def test_two_servers_can_start_at_once_in_a_new_workspace(tmp_path):
    os.environ.update(PREFECT_HOME=str(tmp_path), PREFECT_API_BLOCKS_REGISTER_ON_START="false")

    def ready(_):
        with _private_server(tmp_path, "day28:x", scheduling=False) as (url, _server):
            return httpx.get(f"{url}/ready", auth=("day28", "x"), timeout=300, trust_env=False).status_code

    with ThreadPoolExecutor() as pool:
        assert list(pool.map(ready, range(2))) == [200, 200]


def test_a_flow_keeps_the_systems_proxy_and_the_users_exceptions(monkeypatch):
    # As Windows' registry gives it, where no variable is set.
    system = {"https": "http://127.0.0.1:3128", "no": "lims.local"}
    monkeypatch.setattr("day28.flows.engine.getproxies", lambda: dict(system))
    keep_loopback_from_proxy()
    assert (getproxies()["https"], getproxies()["no"]) == (system["https"], "127.0.0.1,lims.local")
