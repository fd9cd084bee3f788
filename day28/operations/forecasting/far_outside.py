"""Which open samples are far outside their product's earlier results.

A model's own range will not do: one typing error in the history stretches it over a real fault.
"""

import numpy as np
import pandas as pd

from day28.domain.products import products

_FAR_SD, _NEAR_SD = 5, 2
_LEAST_RESULTS, _MOST_RESULTS = 20, 365
_FAMILIAR = 5  # earlier results near a value
_DECILES_IN_SD = 2.563
# A tightly held value can be many SDs out and mean nothing.
_LEAST_SD_SHARE, _LEAST_SD_PCT = 0.02, 0.1


def far_outside(waiting: pd.DataFrame, finished: pd.DataFrame, inputs: list[str]) -> pd.Series:
    """For each waiting sample, the inputs in which it is far from the `finished` ones, oldest first.

    Each has the sample's value, and the first and last decile of the usual ones.
    """
    far: dict[int, dict[str, tuple[float, ...]]] = {key: {} for key in waiting.index}
    made = products(finished)
    for product, own in waiting.groupby(products(waiting)):
        earlier = finished.loc[made == product, inputs].to_numpy(float)
        for name, values, known in zip(inputs, own[inputs].to_numpy(float).T, earlier.T, strict=True):
            usual = known[np.isfinite(known)][-_MOST_RESULTS:]
            for at in np.flatnonzero(_is_far(name, values, usual)):
                far[own.index[at]][name] = (float(values[at]), *np.quantile(usual, [0.1, 0.9]).tolist())
    return pd.Series(far, waiting.index, dtype=object)


def _is_far(name: str, values: np.ndarray, usual: np.ndarray) -> np.ndarray:
    if len(usual) < _LEAST_RESULTS:
        return np.zeros(len(values), dtype=bool)
    # Typing errors do not widen this SD. One from few results may be half of the true one.
    low, centre, high = np.quantile(usual, [0.1, 0.5, 0.9])
    sd = (high - low) / _DECILES_IN_SD * (1 + _LEAST_RESULTS / len(usual))
    sd = max(sd, _LEAST_SD_SHARE * abs(centre), _LEAST_SD_PCT if name.endswith("_pct") else 0)
    near = (np.abs(values[:, None] - usual) <= _NEAR_SD * sd).sum(axis=1)
    return (np.abs(values - centre) > _FAR_SD * sd) & (near < _FAMILIAR)
