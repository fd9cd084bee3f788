"""What moves the forecasts of the model in use, over a site's newest results."""

from day28.operations.forecasting.champion import Champion
from day28.operations.forecasting.explain import Explained, explain_site
from day28.operations.sites.recall import current_samples, remembered
from day28.storage.sites import Site
from day28.storage.workspace import Workspace


@remembered(8)
def site_reasons(workspace: Workspace, site: Site, champion: Champion) -> Explained | None:
    return explain_site(site, champion.model, current_samples(workspace, site))
