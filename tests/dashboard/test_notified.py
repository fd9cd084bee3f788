"""Each way in notifies a breach, with no model, no scheduler and no Prefect server."""

from datetime import UTC, datetime, timedelta

import pytest

from day28.domain.standards.entered import ProductLimits
from day28.operations.data.questions import open_questions
from day28.operations.sites.limits import set_limits
from day28.operations.sites.settings import change_settings
from day28.services.alarms import sound_alarms
from day28.storage.sites import get_site
from tests.flows.listeners import webhook
from tests.labs import load
from tests.monitoring.told import results_named, sent_lines

LIMIT = {"values": {"so3_pct.max": 4.5}}


def by_request(visitor, sample):
    visitor.client.post("/v1/sites/lab/results", json={"samples": [sample]}).raise_for_status()


def by_hand(visitor, sample):
    visitor.send("/sites/lab/samples", {f"value.{name}": value for name, value in sample.items()})


@pytest.mark.parametrize("limit_first", [True, False])
@pytest.mark.parametrize("enter", [by_request, by_hand])
def test_a_breach_is_notified_whether_the_result_or_the_limit_comes_last(
    visitor, workspace, enter, limit_first
):
    visitor.add_site()
    sample = {"sample_id": "A1", "sampled_at": f"{datetime.now(UTC):%Y-%m-%d}", "so3_pct": "4.9"}
    steps = [
        lambda: visitor.client.put("/v1/sites/lab/limits", json=LIMIT).raise_for_status(),
        lambda: enter(visitor, sample),
    ]
    with webhook() as hook:
        change_settings(workspace, "lab", {"notify_webhook": hook.url})
        for step in steps if limit_first else reversed(steps):
            step()
    assert list(map(results_named, sent_lines(workspace, hook.received))) == [[("A1", 4.9)]]


def test_a_breach_that_an_answer_brings_is_notified(visitor, workspace):
    for so3 in (3, 5):
        rows = [f"S{day},2026-01-{day + 10},{so3}.{day},5{day}" for day in range(10)]
        load(workspace, "\n".join(["sample_id,sampled_at,so3_pct,compressive_28d_mpa", *rows]))
    set_limits(workspace, "lab", "*", ProductLimits(**LIMIT))
    (question,) = open_questions(workspace, get_site(workspace, "lab"))
    with webhook() as hook:
        change_settings(workspace, "lab", {"notify_webhook": hook.url})
        visitor.send(f"/sites/lab/questions/{question.id}", {"choice": "follow"})
        visitor.work()
    assert results_named(sent_lines(workspace, hook.received)).count(("S9", 5.9)) == 1


def test_a_psi_site_reads_its_alert_in_psi_and_programs_in_mpa(visitor, workspace):
    now = datetime.now(UTC)
    load(
        workspace,
        f"sample_id,sampled_at,28-day strength (psi)\nA1,{now - timedelta(29):%Y-%m-%d},5950",
        now=now,
    )
    with webhook() as hook:
        change_settings(workspace, "lab", {"notify_webhook": hook.url, "limit_mpa": "41.368544"})
        sound_alarms(workspace, "lab", now)
    visitor.add_site("other")
    for text in (hook.received[0]["body"], *map(visitor.read, ("/", "/sites/lab", "/sites/lab/alerts"))):
        assert "limit of 6000 psi" in text and "5950 psi in A1" in text
    (alert,) = visitor.client.get("/v1/sites/lab/alerts").json()["alerts"]
    assert (alert["code"], alert["action"]) == ("alerts.breach", "")
    assert "41.024 MPa in A1" in alert["sentence"]
