import os
from concurrent.futures import ThreadPoolExecutor

import httpx

from day28.flows.engine import _private_server


def test_two_servers_can_start_at_once_in_a_new_workspace(tmp_path):
    os.environ.update(PREFECT_HOME=str(tmp_path), PREFECT_API_BLOCKS_REGISTER_ON_START="false")

    def ready(_):
        with _private_server(tmp_path, "day28:x", scheduling=False) as (url, _server):
            return httpx.get(f"{url}/ready", auth=("day28", "x"), timeout=300, trust_env=False).status_code

    with ThreadPoolExecutor() as pool:
        assert list(pool.map(ready, range(2))) == [200, 200]
