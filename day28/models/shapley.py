"""SHAP values for any model, from batched calls of its forecast.

    φⱼ = mean over background rows b and orders of f(x on S + j, b elsewhere) - f(x on S, b elsewhere)

S holds the inputs before j in the order. Lundberg and Lee (2017), A unified approach to interpreting model
predictions. The orders are antithetic pairs: Mitchell et al. (2022), Sampling permutations for Shapley value
estimation, JMLR 23(43).
"""

from collections.abc import Callable, Sequence

import numpy as np
from scipy.spatial.distance import cdist

from day28.models.base import Attribution

_ROWS_A_CALL = 16384
_EXCHANGE_PASSES = 3


def representatives(rows: np.ndarray, count: int) -> np.ndarray:
    """The positions of `count` rows whose every column is spread most like that of all `rows`.

    As a background they stand for many times as many random rows. They are chosen one by one and then
    exchanged, to lessen the columns' energy distances. A NaN counts as its column's mean.
    """
    if len(rows) <= count:
        return np.arange(len(rows))
    known = np.ma.masked_invalid(rows)
    scaled = (known.anom(axis=0) / known.std(axis=0)).filled(0)
    distance = cdist(scaled, scaled, "cityblock")
    from_all = distance.mean(axis=1)
    chosen: list[int] = []
    for _ in range(count * (1 + _EXCHANGE_PASSES)):
        others = chosen[1:] if len(chosen) == count else chosen
        energy = from_all * (len(others) + 1) - distance[others].sum(axis=0)
        energy[others] = np.inf
        chosen = [*others, int(energy.argmin())]
    return np.sort(chosen)


def shapley_values(
    predict: Callable[[np.ndarray], np.ndarray],
    rows: np.ndarray,
    background: np.ndarray,
    names: Sequence[str],
    *,
    rounds: int = 1,
    seed: int = 0,
) -> Attribution:
    """Interventional SHAP values of `rows`, (n, len(names)), against typical `background` rows.

    Each background row is turned into the explained row one input at a time, in `rounds` random orders
    and their reverses, which is exact up to pairwise interactions. Every row meets the same orders, so
    its values do not depend on the other rows, and with the base they sum to its forecast. An input that
    a row lacks (NaN) is lacking in its background too: it gets zero, and the base is that of rows like it.
    """
    starts = np.repeat(background, rounds, axis=0)
    sort_keys = np.random.default_rng(seed).random(starts.shape)
    starts, sort_keys = np.vstack([starts, starts]), np.vstack([sort_keys, -sort_keys])
    values, base = np.zeros(rows.shape), np.zeros(len(rows))
    patterns, pattern_of = np.unique(np.isnan(rows), axis=0, return_inverse=True)
    for number, missing in enumerate(patterns):
        members, measured = np.flatnonzero(pattern_of == number), np.flatnonzero(~missing)
        origins = np.where(missing, np.nan, starts)
        at_origin = predict(origins)
        base[members] = at_origin.mean()
        if measured.size:
            rank = np.zeros(starts.shape, dtype=int)
            rank[:, measured] = sort_keys[:, measured].argsort(axis=1).argsort(axis=1)
            calls = -(-len(members) * len(starts) * measured.size // _ROWS_A_CALL)
            for part in np.array_split(members, min(calls, len(members))):
                contributions = _marginal_contributions(
                    predict, rows[part], origins, at_origin, rank, measured.size
                )
                by_input = np.take_along_axis(contributions, rank[None, :, measured], axis=2)
                values[np.ix_(part, measured)] = by_input.mean(axis=1)
    return Attribution(list(names), values, base)


def _marginal_contributions(
    predict: Callable[[np.ndarray], np.ndarray],
    rows: np.ndarray,
    origins: np.ndarray,
    at_origin: np.ndarray,
    rank: np.ndarray,
    steps: int,
) -> np.ndarray:
    """How far each step of each walk moves the forecast, (rows, walks, steps)."""
    switched = rank[:, None, :] < np.arange(1, steps)[:, None]
    between = np.where(switched, rows[:, None, None, :], origins[:, None, :])
    forecasts = predict(np.vstack([rows, between.reshape(-1, rows.shape[1])]))
    path = np.empty((len(rows), len(origins), steps + 1))
    path[..., 0] = at_origin
    path[..., 1:-1] = forecasts[len(rows) :].reshape(between.shape[:3])
    path[..., -1] = forecasts[: len(rows), None]
    return np.diff(path, axis=2)
