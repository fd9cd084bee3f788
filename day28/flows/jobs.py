"""The jobs that `day28 up` runs for each site, on the schedule in the site's setting NAME_cron."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any

from prefect.events import DeploymentEventTrigger

from day28.flows import brief, deployed
from day28.storage.sites import Site
from day28.storage.workspace import Workspace


@dataclass(frozen=True)
class Job:
    """The `flow` takes a workspace and a site, and does its work through `deployed.on_schedule`.

    `applies` says whether a site has the job at all. It is asked every few seconds.
    """

    name: str
    flow: Any
    applies: Callable[[Workspace, Site], bool] = lambda _workspace, _site: True
    triggers: Sequence[Any] = ()


_ON_DRIFT = DeploymentEventTrigger(
    name="retrain on drift",
    expect={deployed.DRIFT_EVENT},
    for_each={"prefect.resource.id"},
    parameters={"site": "{{ event.payload.site }}"},
)

# Missed runs are made up in this order.
JOBS = (
    Job("retrain", deployed.retrain, triggers=[_ON_DRIFT]),
    Job("monitor", deployed.monitor),
    Job("brief", brief.brief, applies=brief.is_sent),
)
