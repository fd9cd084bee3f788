"""Which unfamiliar samples are far outside what their product has shown, and not just beyond its range."""

import numpy as np
import pandas as pd

from day28.operations.sites.naming import products

_FAR_SD = 5
_LEAST_RESULTS, _MOST_RESULTS = 20, 365
_DECILES_IN_SD = 2.563
_LEAST_SD_SHARE = 0.02  # of the usual value


def far_outside(samples: pd.DataFrame, finished: pd.Series, outside_range: pd.Series) -> pd.Series:
    """For each key of `outside_range`, those of its names whose value is far from the `finished` samples'."""
    far: dict[int, list[str]] = {key: [] for key in outside_range.index}
    named = outside_range.dropna().explode().dropna()
    named = named[named.isin(samples.select_dtypes("number").columns)]
    if len(named):
        made = products(samples)
        for (name, product), keys in named.groupby([named, made[named.index].to_numpy()]).groups.items():
            usual = samples.loc[finished & (made == product), name].dropna()
            if len(usual) >= _LEAST_RESULTS:
                centre, sd = _spread(usual.tail(_MOST_RESULTS).to_numpy())
                for key in keys[(samples.loc[keys, name] - centre).abs() > _FAR_SD * sd]:
                    far[key].append(name)
    return pd.Series(far, outside_range.index, dtype=object)


def _spread(values: np.ndarray) -> tuple[float, float]:
    """The median and an SD that typing errors do not widen, and that rounding does not bring to zero."""
    low, centre, high = np.quantile(values, [0.1, 0.5, 0.9])
    steps = np.diff(np.unique(values))
    least = steps.min() / 2 if len(steps) else _LEAST_SD_SHARE * abs(centre)
    return float(centre), float(max((high - low) / _DECILES_IN_SD, least))
