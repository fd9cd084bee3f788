"""What a sample of a cement plant is: a spot, a composite, a dispatch sample or clinker."""

import numpy as np
import pandas as pd

from day28.domain.columns import CEMENT_TYPE, SAMPLE_ID, SAMPLE_KIND, age_when_known
from day28.domain.kinds import CEMENT

SPOT, COMPOSITE, DISPATCH, CLINKER = SAMPLE_KINDS = ("spot", "composite", "dispatch", "clinker")
TESTED = (COMPOSITE, DISPATCH)
"""The kinds that wait for their strengths, and are judged."""

_FEWEST_SPOTS_A_DAY, _DAYS_COMPARED, _FEWEST_DAYS = 3, 7, 3


def sample_kinds(samples: pd.DataFrame) -> pd.Series:
    """Each sample's kind: its `sample_kind`, or else composite, unless this rule makes it a spot.

    A product has spots where, on most of the seven nearest days with a tested sample, it also has three or
    more rows with no strength, and over twice as many as tested ones. Its rows with no strength are then
    spots. On a day whose tested sample has no strength yet, the row that is most like the tested ones waits.

    >>> times = pd.date_range("2026-03-02", periods=16, freq="6h")
    >>> samples = pd.DataFrame({"sampled_at": times, "compressive_2d_mpa": [None, 25, None, None] * 4})
    >>> samples.loc[13, "compressive_2d_mpa"] = None
    >>> sample_kinds(samples).tail(4).tolist()
    ['spot', 'composite', 'spot', 'spot']
    """
    kinds = np.full(len(samples), COMPOSITE, dtype=object)
    stated = np.zeros(len(samples), dtype=bool)
    if SAMPLE_KIND in samples:
        given = samples[SAMPLE_KIND].astype("string").str.strip().str.lower()
        stated = given.isin(SAMPLE_KINDS).to_numpy()
        kinds[stated] = given[stated].to_numpy(dtype=object)
    if CEMENT.date_column in samples:
        kinds[_unstated_spots(samples, stated, np.isin(kinds, TESTED))] = SPOT
    return pd.Series(kinds, samples.index, name=SAMPLE_KIND)


def judged_samples(samples: pd.DataFrame) -> pd.DataFrame:
    """Without the spots and the clinker."""
    tested = sample_kinds(samples).isin(TESTED)
    return samples if tested.all() else samples[tested]


def _unstated_spots(samples: pd.DataFrame, stated: np.ndarray, counted: np.ndarray) -> np.ndarray:
    """Their positions."""
    strengths = [name for name in samples if isinstance(name, str) and age_when_known(name)]
    tested = stated | samples[strengths].notna().any(axis="columns").to_numpy()
    times = pd.DatetimeIndex(pd.to_datetime(samples[CEMENT.date_column], errors="coerce"))
    rows = pd.DataFrame({"day": times.normalize(), "tested": tested})[counted & times.notna()]
    if (rows.loc[~rows["tested"], "day"].value_counts() >= _FEWEST_SPOTS_A_DAY).sum() < _FEWEST_DAYS:
        return np.empty(0, dtype=int)
    named = samples.reindex(columns=[CEMENT_TYPE, "mill"]).reset_index(drop=True).astype("string").fillna("")
    rows = rows.join(named).assign(time=(times - times.normalize())[rows.index])
    found = []
    for product, own in rows.groupby(CEMENT_TYPE):
        # Spots may name no product, and a new product has no habit of its own yet.
        habit = own if own.loc[own["tested"], "day"].nunique() >= _FEWEST_DAYS else rows
        if habit is rows and not product:
            habit = pd.concat([own[~own["tested"]], rows[rows["tested"]]])
        if len(among := own[_takes_spots(habit).reindex(own["day"], fill_value=False).to_numpy()]):
            spots = among.index[~among["tested"]]
            awaits = product or own["tested"].any()
            found += spots.difference(_awaited(samples, among, habit) if awaits else []).tolist()
    return np.array(found, dtype=int)


def _takes_spots(rows: pd.DataFrame) -> pd.Series:
    """By day. A day with no tested sample is as the last one that had any."""
    days = rows.groupby("day")["tested"].agg(["sum", "size"])
    untested = days["size"] - days["sum"]
    shows = ((untested >= _FEWEST_SPOTS_A_DAY) & (untested > 2 * days["sum"]))[days["sum"] > 0]
    near = shows.astype(float).rolling(_DAYS_COMPARED, center=True, min_periods=1)
    habit = ((near.sum() >= _FEWEST_DAYS) & (near.mean() > 0.5)).astype(float)
    return habit.reindex(days.index).ffill().bfill().eq(1)


def _awaited(samples: pd.DataFrame, rows: pd.DataFrame, habit: pd.DataFrame) -> pd.Index:
    """For each day and mill with no tested sample, the row that is to have the strengths, if any.

    It has the time of day and the form of id that most tested samples have; of several, the most results.
    """
    tested = habit[habit["tested"]].sort_values("day").tail(100)
    by = ["day", "mill"] if tested["mill"].ne("").any() else ["day"]
    rows = rows[~rows.groupby(by)["tested"].transform("any")]
    traits = [(tested[name], rows[name]) for name in ("time", "mill")[: len(by)]]
    if SAMPLE_ID in samples:
        ids = samples[SAMPLE_ID].astype("string").fillna("").reset_index(drop=True)
        theirs, ours = (ids[each.index].str.replace(r"\d+", "", regex=True) for each in (tested, rows))
        traits.append((theirs, ours))
    alike = pd.Series(True, rows.index)
    for theirs, ours in traits:
        shares = theirs.value_counts(normalize=True)
        if len(shares) and shares.iloc[0] >= 0.5:
            alike &= ours.isin(shares.index[shares >= 0.1])
    rows = rows[alike].assign(filled=samples.iloc[rows.index[alike]].count(axis="columns").to_numpy())
    return rows.sort_values(["filled", "time"], kind="stable").drop_duplicates(by, keep="last").index
