"""Where a site's Feast stores are: files in the workspace, unless its settings name servers."""

from day28.features.folder import InFolder
from day28.features.places import Places
from day28.storage.sites import Site
from day28.storage.workspace import Workspace


def places_for(workspace: Workspace, site: Site) -> Places:
    if not workspace.settings.redis_url:
        return InFolder(workspace, site)
    from day28.features.servers import OnServers

    return OnServers(workspace, site)
