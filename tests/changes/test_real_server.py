"""`day28 serve` itself: requests that wait for a site, and the work that it finds owed."""

import http.client
import json
from urllib.parse import urlencode, urlsplit

import httpx
import psutil

from day28.operations.locks import site_lock
from day28.operations.running.owed import owed_at
from day28.operations.sites.recall import current_samples
from day28.services.launcher import Listening, running_service
from day28.storage.sites import get_site
from tests.changes.killing import ingest_and_be_killed, is_forecast
from tests.waiting import wait_until

# The server has 40 threads.
WAITING = 48


def post(url, path, body, kind):
    """Sent whole, and not yet answered."""
    connection = http.client.HTTPConnection(urlsplit(url).netloc, timeout=300)
    connection.request("POST", path, body, {"Content-Type": kind})
    return connection


def test_posts_that_wait_for_a_site_hold_up_no_page_and_no_probe(workspace):
    with (
        running_service(workspace, Listening(port=0)) as service,
        httpx.Client(base_url=service.url, timeout=25, trust_env=False) as client,
    ):
        client.post("/v1/sites", json={"site": "lab", "kind": "cement"}).raise_for_status()
        row = {"sample_id": "A", "sampled_at": "2025-03-03", "so3_pct": 2.9}
        with site_lock(workspace, "lab"):
            sent = ("/v1/sites/lab/results", json.dumps({"samples": [row]}), "application/json")
            results = [post(service.url, *sent) for _ in range(WAITING)]
            form = urlencode({"reason": "late"}), "application/x-www-form-urlencoded"
            forms = [post(service.url, "/sites/lab/samples/99/withdraw", *form) for _ in range(WAITING)]
            for path in ("/readyz", "/sites/lab", "/sites/lab/samples", "/v1/sites", "/readyz"):
                assert client.get(path).status_code == 200
            assert current_samples(workspace, get_site(workspace, "lab")).empty
        answers = [each.getresponse() for each in results]
        assert [each.status for each in answers] == [200] * WAITING
        assert sum(json.load(each)["new_samples"] for each in answers) == 1
        # Each has had its turn, or has been told that the site is busy.
        assert {each.getresponse().status for each in forms} <= {404, 409}
        for each in (*results, *forms):
            each.close()


def test_a_server_makes_up_for_a_kill_and_its_worker_runs_the_whole_flow(trained):
    ingest_and_be_killed(trained)
    site = get_site(trained, "plant")
    with running_service(trained, Listening(port=0)) as service:
        wait_until(lambda: is_forecast(trained))
        wait_until(lambda: not owed_at(trained, site), seconds=600)
        children = psutil.Process(service.process.pid).children(recursive=True)
    assert get_site(trained, "plant").champion != site.champion
    assert list(trained.root.glob("reports/plant/report-*.html"))
    assert list(trained.root.rglob("bento.yaml"))
    wait_until(lambda: not any(map(_lives, children)))


def _lives(process):
    try:
        return process.status() != psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return False
