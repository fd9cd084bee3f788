"""Which rows a correction or a withdrawal is about. Changing a pour's mix on one row would split the pour."""

import pandas as pd

from day28.domain.columns import AGE, SPECIMEN, STRENGTH
from day28.operations.pours.log import POUR, keeps_pours, pour_log
from day28.operations.sites.recall import current_samples
from day28.storage.sites import Site
from day28.storage.workspace import Workspace

_A_SPECIMENS_OWN = (AGE, STRENGTH, SPECIMEN)


def rows_alike(workspace: Workspace, site: Site, key: int, column: str | None) -> list[int]:
    """The pour's other specimens that have the same in this column, if it tells of the pour."""
    if not column or column in _A_SPECIMENS_OWN or not keeps_pours(workspace, site):
        return []
    pours = pour_log(workspace, site).specimens[POUR]
    if key not in pours.index:
        return []
    values = current_samples(workspace, site).reindex(pours.index[pours == pours[key]], columns=[column])[
        column
    ]
    alike = values.isna() if pd.isna(values[key]) else values == values[key]
    return [other for other in values.index[alike].tolist() if other != key]
