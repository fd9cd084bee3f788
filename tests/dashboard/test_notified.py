"""Each way in notifies a breach, with no model, no scheduler and no Prefect server."""

from datetime import UTC, datetime

import pytest

from day28.operations.sites.settings import change_settings
from tests.flows.listeners import webhook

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
    assert ["4.9 % in A1" in message["body"] for message in hook.received] == [True]
