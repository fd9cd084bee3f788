"""What follows any change at once, and the passing of time: alerts that need no model, and notifications."""

from collections.abc import Iterator
from contextlib import contextmanager, suppress
from datetime import datetime

from day28.domain.errors import Day28Error, NotEnoughDataError
from day28.domain.progress import Progress, silent
from day28.operations.locks import SiteLock, site_lock
from day28.operations.monitoring.breaches import failed_rules, record_breaches
from day28.operations.monitoring.findings import record_findings
from day28.operations.monitoring.model_health import stopped_forecasts, worse_model
from day28.operations.monitoring.notifications import notify, notify_alerts, queue
from day28.operations.monitoring.silence import silences
from day28.operations.sites.recall import current_samples
from day28.storage.sites import Site, find_site, get_site
from day28.storage.workspace import Workspace


def sound_alarms(workspace: Workspace, site_name: str, now: datetime, progress: Progress = silent) -> None:
    """Call it outside a write transaction. It waits for no training, and for a channel only with news."""
    check_alarms(workspace, site_name, now)
    notify(workspace, get_site(workspace, site_name), now, progress, retry=False)


def sound_first_alarms(workspace: Workspace, site_name: str, now: datetime, progress: Progress) -> None:
    """The same ahead of a run, which is about to see to the forecasts: a breach must not wait for it."""
    with _alone(workspace, site_name):
        _check_results(workspace, get_site(workspace, site_name), now)
    notify_alerts(workspace, get_site(workspace, site_name), now, progress)


@contextmanager
def notifying(
    workspace: Workspace, site_name: str, job: str, now: datetime, progress: Progress
) -> Iterator[None]:
    """Send the site's news after the block, and the block's failure with it, once a day at most."""
    try:
        yield
    except Exception as error:
        # A young site that waits for results has not failed.
        if (site := find_site(workspace, site_name)) and not isinstance(error, NotEnoughDataError):
            queue(workspace, site, "failure", {f"{job} {now:%Y-%m-%d}": f"The {job} failed: {error}"}, now)
            # The results may be stored, and the failure must not hide what they show.
            with suppress(Day28Error):
                check_alarms(workspace, site_name, now)
        raise
    finally:
        if site := find_site(workspace, site_name):
            notify(workspace, site, now, progress)


def check_alarms(workspace: Workspace, site_name: str, now: datetime) -> None:
    """Bring the alerts up to date, and send nothing."""
    with _alone(workspace, site_name):
        site = get_site(workspace, site_name)
        _check_results(workspace, site, now)
        record_findings(workspace, site, "forecasts", stopped_forecasts(workspace, site, now), now)
        record_findings(workspace, site, "error", worse_model(workspace, site, now), now)


def _check_results(workspace: Workspace, site: Site, now: datetime) -> None:
    record_breaches(workspace, site, current_samples(workspace, site), now)
    record_findings(workspace, site, "rule", failed_rules(workspace, site, now), now)
    record_findings(workspace, site, "silence", silences(workspace, site, now), now)


def _alone(workspace: Workspace, site_name: str) -> SiteLock:
    return site_lock(workspace, f"{site_name}.alarms")
