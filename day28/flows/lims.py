"""The scheduled pull from a site's LIMS. Its parameters name the site, and never the connection."""

from datetime import UTC, datetime
from functools import partial

from prefect import flow

from day28.domain.errors import Day28Error
from day28.domain.messages import Message
from day28.flows import deployed, tasks
from day28.operations.lims import pulling
from day28.operations.lims.status import find_link, is_due, pull_lock
from day28.services.alarms import sound_alarms
from day28.services.lifeline import end_with_spawner
from day28.storage.environment import own_workspace
from day28.storage.sites import get_site


@flow(name="day28-pull", flow_run_name="{site}")
def pull(workspace: str, site: str) -> None:
    """Load what is new in the LIMS, and do what must follow. One failure alone notifies nobody."""
    opened, clock = own_workspace(workspace), partial(datetime.now, UTC)
    end_with_spawner()
    log = partial(deployed.log, opened, site)
    try:
        # A run that waited behind a slow pull would keep other sites' runs from starting.
        with pull_lock(opened, site).if_free() as free:
            if not (free and is_due(find_link(opened, get_site(opened, site)), clock())):
                return
            pulled = tasks.as_task("pull", pulling.pull)(opened, site, clock, "schedule", scheduled=True)
    except Day28Error as error:
        log(Message("lims.run_failed", cause=error.message))
        sound_alarms(opened, site, clock(), log)
        raise
    for line in pulled.lines() if pulled.changed or not pulled.rows else pulled.notes:
        log(line)
    if pulled.changed:
        with deployed.unattended(workspace, site, "update") as (opened, now):
            deployed.follow_load(opened, site, now, "schedule")
    elif pulled.bears_on_alerts:
        sound_alarms(opened, site, clock(), log)
