"""The clinker's recent analysis, as inputs for the cement that is made from it."""

import pandas as pd

from day28.domain.columns import CLINKER_ANALYSIS, RECENT_CLINKER
from day28.domain.kinds import CEMENT

_AVERAGED, _OLDEST = pd.Timedelta(days=3), pd.Timedelta(days=30)
# Bogue's equations, as in ASTM C150.
_BOGUE = {
    "c3s_pct": {"cao_pct": 4.071, "sio2_pct": -7.600, "al2o3_pct": -6.718, "fe2o3_pct": -1.430},
    "c3a_pct": {"al2o3_pct": 2.650, "fe2o3_pct": -1.692},
}
READ_OF_CLINKER = frozenset({CEMENT.date_column, *CLINKER_ANALYSIS}.union(*_BOGUE.values()))


def with_recent_clinker(cement: pd.DataFrame, clinker: pd.DataFrame) -> pd.DataFrame:
    """Adds `recent_clinker_c3s_pct` and the like: the mean of the last three days of clinker before a sample.

    Clinker with no time of day counts from the end of its day, and none counts for over 30 days. Where the
    lab gives no C3S or C3A at all, they are Bogue's, without a correction for free lime or SO3.

    >>> days = pd.to_datetime(["2026-03-01", "2026-03-02", "2026-03-03"])
    >>> clinker = pd.DataFrame({"sampled_at": days, "c3s_pct": [60.0, 62.0, 40.0]})
    >>> with_recent_clinker(pd.DataFrame({"sampled_at": days}), clinker)["recent_clinker_c3s_pct"].tolist()
    [nan, 60.0, 61.0]
    """
    date = CEMENT.date_column
    if clinker.empty or date not in clinker or date not in cement:
        return cement
    clinker = clinker.dropna(subset=date).dropna(axis="columns", how="all")
    for phase, factors in _BOGUE.items():
        if phase not in clinker and all(oxide in clinker for oxide in factors):
            share = clinker[list(factors)].astype(float) @ pd.Series(factors)
            clinker = clinker.assign(**{phase: share.where(share.between(0, 100))})
    inputs = {}
    for name in clinker.columns.intersection(CLINKER_ANALYSIS):
        taken = pd.DatetimeIndex(clinker[date])
        known = taken.where(taken != taken.normalize(), taken + pd.Timedelta(days=1))
        values = clinker[name].astype(float).set_axis(known).dropna().sort_index(kind="stable")
        means = values.rolling(_AVERAGED).mean().round(3).groupby(level=0).last()
        times = pd.DatetimeIndex(cement[date].dropna().unique()).sort_values()
        inputs[RECENT_CLINKER + name] = cement[date].map(
            means.reindex(times, method="ffill", tolerance=_OLDEST)
        )
    return cement.assign(**{name: values for name, values in inputs.items() if values.notna().any()})
