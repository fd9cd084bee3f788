"""A new model and new forecasts in place of withdrawn ones, for a change that does not run the loop."""

from datetime import datetime

from day28.domain.errors import NotEnoughDataError
from day28.domain.progress import Progress, silent
from day28.storage import registry
from day28.storage.sites import all_sites, get_site
from day28.storage.workspace import Workspace


def replace_withdrawn(
    workspace: Workspace, now: datetime, by: str = "", progress: Progress = silent
) -> list[str]:
    """Bring up to date each site at which the change made at `now` withdrew something. Says what it did."""
    with workspace.read() as connection:
        touched = registry.sites_with_withdrawals(connection, since=now)
    # A source comes before the sites that learn from it.
    sites = sorted(
        (each for each in all_sites(workspace) if each.id in touched),
        key=lambda each: bool(each.settings.sources),
    )
    return [note for site in sites if (note := _replace(workspace, site.name, now, by, progress))]


def _replace(workspace: Workspace, name: str, now: datetime, by: str, progress: Progress) -> str | None:
    # Only here, since these bring scikit-learn with them.
    from day28.operations.forecasting.forecast import issue_forecasts
    from day28.operations.monitoring.alarms import sound_alarms
    from day28.operations.training.train import train

    with workspace.read() as connection:
        (newest,) = registry.versions(connection, get_site(workspace, name), limit=1)
    note = None
    if newest.withdrawn:
        progress(f"Training {name} again, without what was taken back")
        try:
            note = f"Model {train(workspace, name, now, by, progress).champion} of {name} is in use."
        except NotEnoughDataError as error:
            note = f"No new model of {name} can be trained yet: {error}."
    if get_site(workspace, name).champion:
        issue_forecasts(workspace, name, now)
    sound_alarms(workspace, name, now, progress)
    return note
