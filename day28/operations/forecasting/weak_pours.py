"""Open pours that have no limit, and so no risk, but are forecast far under their mix's results."""

import pandas as pd

from day28.domain.columns import SPECIFIED_AGE
from day28.domain.messages import Message, mpa
from day28.domain.pours import CAST, RESULT
from day28.domain.products import products
from day28.operations.pours.log import keeps_pours, pour_log
from day28.storage.sites import Site
from day28.storage.workspace import Workspace

_LEAST_RESULTS, _LAST_RESULTS = 5, 30
_WEAK_SHARE = 0.85


def weak_pour_lines(workspace: Workspace, site: Site, waiting: pd.DataFrame) -> list[tuple[int, Message]]:
    """Those of `Today.waiting` that are forecast 15% or more under the median of the mix's last results."""
    free = waiting[~waiting["has_limit"] & waiting["current"] & waiting["product"].ne("")]
    if free.empty or not keeps_pours(workspace, site):
        return []
    pours = pour_log(workspace, site).pours.dropna(subset=RESULT).sort_values(CAST, kind="stable")
    by_mix = pours[RESULT].groupby([products(pours), pours[SPECIFIED_AGE]])
    last = {mix: results.tail(_LAST_RESULTS) for mix, results in by_mix if len(results) >= _LEAST_RESULTS}
    lines = []
    for row in free.itertuples():
        results = last.get((row.product, row.due_age_days))
        if results is not None and row.forecast_mpa <= _WEAK_SHARE * results.median():
            figures = {"forecast": mpa(row.forecast_mpa), "usual": mpa(results.median())}
            lines.append(
                (row.Index, Message("pour_models.weak", pour=row.sample, mix=row.product, **figures))
            )
    return lines
