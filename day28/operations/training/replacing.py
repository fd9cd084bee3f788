"""A new model in place of a withdrawn one, for a command: it has no worker to leave that to."""

from datetime import datetime

from day28.domain.errors import NotEnoughDataError
from day28.domain.messages import Message
from day28.domain.progress import Progress, silent
from day28.storage import registry
from day28.storage.sites import Site, all_sites
from day28.storage.workspace import Workspace


def bereft_sites(workspace: Workspace, since: datetime) -> list[Site]:
    """Those at which a model or a forecast has been withdrawn. A source comes before its learners."""
    with workspace.read() as connection:
        touched = registry.sites_with_withdrawals(connection, since)
    sites = (each for each in all_sites(workspace) if each.id in touched)
    return sorted(sites, key=lambda each: bool(each.settings.sources))


def replace_withdrawn(
    workspace: Workspace, site: Site, now: datetime, by: str = "", progress: Progress = silent
) -> Message | None:
    """Train, if the site's newest model is withdrawn. Says what came of that."""
    # Only here, since it brings scikit-learn with it.
    from day28.operations.training.train import train

    with workspace.read() as connection:
        newest = registry.newest(connection, site, target=site.target)
    if not (newest and newest.withdrawn):
        return None
    progress(Message("changes.training_again", site=site.name))
    try:
        model = train(workspace, site.name, now, by, progress).champion
    except NotEnoughDataError as error:
        return Message("changes.no_new_model", site=site.name, cause=error.message)
    return Message("changes.new_model", site=site.name, model=model)
