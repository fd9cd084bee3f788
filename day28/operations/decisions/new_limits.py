"""What follows a change of limits, whoever made it."""

from datetime import datetime

from day28.operations.forecasting.forecast import issue_forecasts
from day28.operations.monitoring.alarms import sound_alarms
from day28.storage.sites import Site
from day28.storage.workspace import Workspace


def follow_limits(workspace: Workspace, site: Site, now: datetime) -> None:
    """Open samples get their risk against the new limits. Breaches are alerted, with a model or without."""
    try:
        if site.champion:
            issue_forecasts(workspace, site.name, now)
    finally:
        sound_alarms(workspace, site.name, now)
