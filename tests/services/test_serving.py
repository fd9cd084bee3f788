"""`day28 serve` as a real process on loopback."""

import os
import socket
import time
from concurrent.futures import ThreadPoolExecutor

from day28.domain.errors import InputError
from day28.operations.training.train import train
from day28.services.launcher import Listening, running_service
from tests.plants import day
from tests.refusals import refused
from tests.services.processes import BIN, PATIENCE, has_ended, listeners, reach, started, until
from tests.services.served_sites import FORECAST, MIX, copy_of_trained


def test_an_empty_workspace_is_served_quietly_on_loopback_until_the_command_is_stopped(tmp_path):
    environment = {"PATH": os.environ["PATH"], "HOME": str(tmp_path), "TMPDIR": str(tmp_path)}
    with started(BIN / "day28", "serve", "--port", "0", cwd=tmp_path, env=environment) as command:
        url = command.stdout.readline().split()[-1]
        (service,) = command.children()
        with reach(url) as client:
            for path in ("/", "/livez", "/readyz", "/metrics", "/docs", "/docs/swagger-ui-bundle.js"):
                assert client.get(path, follow_redirects=True).status_code == 200
            assert "googletagmanager" not in client.get("/").text
            assert client.get("/docs.json").status_code == 404
            assert client.get("/schema.json", headers={"Host": "rebound.test"}).status_code == 403
            assert client.post("/v1/forecast", json=FORECAST).status_code == 404
        assert listeners(command) == {"127.0.0.1"}
        assert not any("libtorch" in each.path for each in service.memory_maps())
        command.terminate()
        assert command.communicate(timeout=PATIENCE)[1] == "Press Ctrl+C to stop.\n"
        assert command.returncode == 0
        assert has_ended(service)
    assert [path.name for path in tmp_path.iterdir()] == ["day28-workspace"]


def test_a_promotion_reaches_both_workers_with_no_failed_request_and_they_end_with_their_parent(
    tmp_path_factory,
):
    workspace = copy_of_trained(tmp_path_factory)
    arguments = ["serve", "--port", "0", "--workers", "2", "--workspace", workspace.root]
    with (
        started(BIN / "day28", *arguments) as command,
        reach(command.stdout.readline().split()[-1]) as client,
    ):

        def ask(_=None):
            answer = client.post("/v1/forecast", json={"site": "lab", "samples": [MIX]})
            return answer.raise_for_status().json()["model"]

        with ThreadPoolExecutor(4) as pool:
            seen = list(pool.map(ask, range(40)))
            training = pool.submit(train, workspace, "lab", day(91))
            while not training.done():
                seen.append(ask())
                time.sleep(0.02)
            time.sleep(0.2)
            after = list(pool.map(ask, range(60)))
        assert (seen[0], set(after)) == ("v1-auto", {training.result().champion}) == ("v1-auto", {"v2-auto"})
        counted = f'_count{{route="/v1/forecast",status="200"}} {len(seen) + len(after)}.0'
        until(lambda: counted in client.get("/metrics").text)

        family = command.children(recursive=True)
        command.kill()
        until(lambda: all(map(has_ended, family)))


def test_another_address_needs_credentials_first(workspace):
    with (
        refused("serving.needs_credentials", InputError),
        running_service(workspace, Listening("0.0.0.0")),
    ):
        pass
    assert not workspace.root.exists()


def test_a_port_in_use_is_named(workspace):
    with socket.create_server(("127.0.0.1", 0)) as taken:
        listening = Listening(port=taken.getsockname()[1])
        with refused("serving.cannot_listen", InputError), running_service(workspace, listening):
            pass
