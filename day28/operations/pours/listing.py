"""The list of a site's pours, and the forecast of each that is open."""

import pandas as pd

from day28.domain.pours import CAST
from day28.operations.data.finding import find_samples
from day28.operations.forecasting.today import open_standing
from day28.operations.pours.log import POUR, pour_log
from day28.operations.pours.report import verdicts
from day28.storage.results import KEY
from day28.storage.sites import Site
from day28.storage.workspace import Workspace

_FORECAST = ["forecast_mpa", "lower_mpa", "upper_mpa", "probability_below", "outside_range"]


def find_pours(workspace: Workspace, site: Site, words: str, only_open: bool) -> pd.DataFrame:
    """Those with a specimen that matches the words, newest first, each with its verdict."""
    pours = verdicts(workspace, site)
    if words.strip():
        matching = find_samples(workspace, site, words, only_open=False).index
        pours = pours[pours.index.isin(pour_log(workspace, site).specimens.loc[matching, POUR])]
    return (pours[pours["is_open"]] if only_open else pours).sort_values([CAST, KEY], ascending=False)


def with_forecasts(workspace: Workspace, site: Site, pours: pd.DataFrame) -> pd.DataFrame:
    """A forecast that does not know a pour's newest results is left out."""
    standing = open_standing(workspace, site)
    return pours.join(standing.loc[standing["current"], _FORECAST])
