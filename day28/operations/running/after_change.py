"""What follows a change to the record that is made outside the loop: from a command, or in a request."""

from datetime import datetime

from day28.domain.errors import Day28Error
from day28.domain.progress import Progress, silent
from day28.operations.monitoring.alarms import sound_alarms
from day28.storage.sites import get_site
from day28.storage.workspace import Workspace


def after_change(
    workspace: Workspace, site_name: str, now: datetime, progress: Progress = silent
) -> tuple[int, list[str]]:
    """Forecast, if there is a model, and sound the alarms. Returns the count of forecasts, and any fault."""
    issued, problems = 0, []
    try:
        if get_site(workspace, site_name).champion:
            # Only here, since forecasting brings scikit-learn with it.
            from day28.operations.forecasting.forecast import issue_forecasts

            issued = issue_forecasts(workspace, site_name, now)
    except Day28Error as error:
        problems.append(f"The change is stored, but {error}")
    sound_alarms(workspace, site_name, now, progress)
    return issued, problems
