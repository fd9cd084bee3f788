"""What follows any change at once: the alerts that need no model, and the notifications."""

from datetime import datetime

from day28.operations.monitoring.notifications import notify
from day28.operations.progress import Progress, silent
from day28.storage.sites import get_site
from day28.storage.workspace import Workspace


def sound_alarms(workspace: Workspace, site_name: str, now: datetime, progress: Progress = silent) -> None:
    """Call it outside a write transaction. It never waits for a training."""
    notify(workspace, get_site(workspace, site_name), now, progress)
