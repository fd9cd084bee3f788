"""The morning brief as a scheduled message."""

from prefect import flow

from day28.flows import deployed
from day28.operations.mill_samples.brief import has_brief, queue_brief
from day28.operations.monitoring.delivery import channels
from day28.storage.sites import Site
from day28.storage.workspace import Workspace


@flow(name="day28-brief", flow_run_name="{site}")
def brief(workspace: str, site: str) -> None:
    """Queue the brief. The outbox is emptied as after any scheduled job."""
    deployed.on_schedule(workspace, site, "brief", queue_brief)


def is_sent(_workspace: Workspace, site: Site) -> bool:
    return has_brief(site) and bool(channels(site))
