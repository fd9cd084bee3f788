"""SHAP values for pours, in the order in which things become known.

The mix, the date and the fresh tests share the forecast as cast by their Shapley values. The latest early
result gets what it then changes: Frye, Rowat and Feige (2020), Asymmetric Shapley values. A mix's name,
class and recipe count as one input, since none of them varies alone.
"""

from dataclasses import replace

import numpy as np

from day28.domain.pours import CAST
from day28.models.base import Attribution
from day28.models.pours.auto import AutoModel
from day28.models.pours.encoding import PLANT, Pours
from day28.models.shapley import shapley_values

MIX = "mix_name"


def attribute(model: AutoModel, pours: Pours, background: Pours, names: list[str]) -> Attribution:
    """Over `names`, which hold the mix, the date and each early result that a row has."""
    pooled = Pours(
        **{name: np.concatenate([each, vars(background)[name]]) for name, each in vars(pours).items()}
    )
    players, size = [MIX, CAST, PLANT, *model.encoding.fresh_names], len(pours.day)

    def as_cast(sources: np.ndarray) -> np.ndarray:
        """`sources` says from which of the pooled rows each player comes."""
        rows = sources.astype(int)
        fresh = np.take_along_axis(pooled.fresh, rows[:, 3:], axis=0)
        mixed = replace(pooled.take(rows[:, 0]), day=pooled.day[rows[:, 1]], plant=pooled.plant[rows[:, 2]])
        return model.centre_as_cast(replace(mixed, fresh=fresh))

    sources = np.repeat(np.arange(len(pooled.day), dtype=float)[:, None], len(players), axis=1)
    shares = shapley_values(as_cast, sources[:size], sources[size:], players)
    values = np.zeros((size, len(names)))
    for name, effects in zip(players, shares.values.T, strict=True):
        values[:, names.index(name if name in names else MIX)] += effects
    rows = np.flatnonzero(pours.latest_column.astype(bool))
    moved = model.distribution(pours)[0].centre - shares.base - values.sum(axis=1)
    values[rows, [names.index(name) for name in pours.latest_column[rows]]] = moved[rows]
    return Attribution(names, values, shares.base)
