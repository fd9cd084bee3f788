"""Early results of any age, brought to a few nominal ones by the curve of EN 1992-1-1, 3.1.2:

share(t) = exp(s (1 - √(28 / t)))
"""

from typing import TypeVar

import numpy as np

from day28.domain.early_strengths import result_age
from day28.models.table import Table

NOMINAL_DAYS = np.array([1.0, 3, 7, 14, 28, 56])
# Between the code's values for normal and slow cement, since most mixes hold some slag or fly ash.
_PACE = 0.3
_LEAST_DAYS = 0.5

Days = TypeVar("Days", float, np.ndarray)


def root_share(days: Days) -> Days:
    """√share(t), the factor on the scale of the models."""
    return np.exp(_PACE / 2 * (1 - np.sqrt(28 / np.maximum(days, _LEAST_DAYS))))


def early_results(table: Table, final_days: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """√MPa by row and nominal age, and the column of each row's latest. None from its final age on counts."""
    roots, latest = np.full((table.size, len(NOMINAL_DAYS)), np.nan), np.full(table.size, None)
    for name in sorted(filter(result_age, table.columns), key=result_age):
        days, values = result_age(name), table.columns[name]
        nominal = np.abs(np.log(NOMINAL_DAYS / days)).argmin()
        rows = ~np.isnan(values) & (days < final_days)
        factor = root_share(NOMINAL_DAYS[nominal]) / root_share(days)
        roots[rows, nominal], latest[rows] = np.sqrt(np.maximum(values[rows], 0)) * factor, name
    return roots, latest
