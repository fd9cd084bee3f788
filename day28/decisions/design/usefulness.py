"""What a trial is worth, from the model's joint distribution of all the mixes on offer."""

import numpy as np
import pandas as pd
from scipy.special import ndtri

from day28.decisions.design.brief import Brief

_DRAWS = 2000
_SHORTLIST_ROWS = 600
_OPEN_MIXES = 60
_APART = 0.15  # of a component's width
_LEAST_GAIN = 1e-4  # of the mark to beat


def most_useful(
    brief: Brief,
    offered: pd.DataFrame,
    known: pd.DataFrame,
    measured: np.ndarray,
    rival: np.ndarray,
    per_kg: np.ndarray | None,
    count: int,
) -> list[int]:
    """The positions of up to `count` offered mixes. `measured` has the known mixes' strengths, or NaN.

    Each pick promises the greatest expected saving on the best mix that passes, given the picks before it.
    Where no saving is sought or left, it is the one that takes most from the doubt about the others.
    """
    unfinished = np.isnan(measured).any(axis=1) & ~(measured < brief.required).any(axis=1)
    open_mixes = known[unfinished & rival].fillna(brief.conditions).tail(_OPEN_MIXES)
    mixes = pd.concat([open_mixes, offered], ignore_index=True)
    ages, first = len(brief.ages), len(open_mixes)
    short = brief.distribution(mixes).cdf(np.tile(brief.required, len(mixes))).reshape(-1, ages)

    saving = np.zeros(len(mixes))
    if per_kg is not None:
        cost = mixes[brief.names].to_numpy() @ per_kg
        passed = known[rival & (measured >= brief.required).all(axis=1)][brief.names].to_numpy() @ per_kg
        # While nothing has passed, even the dearest mix on offer would be a find.
        mark = passed.min() if len(passed) else cost.max() + 0.25 * np.ptp(cost) + 1e-9
        saving = np.maximum(mark - cost, 0) / (abs(mark) + 1e-9)
    rng = np.random.default_rng(0)
    promise = (saving * (1 - short).min(axis=1))[first:]
    shortlist = _shortlist(promise, max(_SHORTLIST_ROWS // ages, 2 * count), rng)
    kept = np.r_[np.arange(first), first + shortlist]

    rows = brief.at_ages(mixes.iloc[kept])
    doubt, total = (brief.model.predict_covariance(rows, measured=flag) for flag in (False, True))
    gains = _passes(total, short[kept], rng) * saving[kept] if saving.any() else np.zeros((1, len(kept)))
    scatter = np.maximum(total.diagonal() - doubt.diagonal(), 1e-6)

    places = mixes.iloc[kept].to_numpy()
    places = places / np.maximum(np.ptp(places, axis=0), 0.1 * np.abs(places).mean(axis=0) + 1e-9)
    distance = np.full(len(kept), np.inf)
    picks: list[int] = []
    while len(picks) < first + min(count, len(shortlist)):
        if len(picks) < first:
            pick = len(picks)
        else:
            distance[picks] = -1
            free = distance >= min(_APART, 0.7 * distance.max())
            worth = gains.mean(axis=0) * free
            if worth.max() < _LEAST_GAIN:
                taught = (doubt**2).sum(axis=0) / (doubt.diagonal() + scatter)
                worth = np.where(free, taught.reshape(-1, ages).sum(axis=1), -np.inf)
            pick = int(worth.argmax())
        picks.append(pick)
        gains = np.maximum(gains - gains[:, [pick]], 0)
        distance = np.minimum(distance, np.abs(places - places[pick]).max(axis=1))
        for row in range(pick * ages, (pick + 1) * ages):
            doubt = doubt - np.outer(doubt[row], doubt[row]) / (doubt[row, row] + scatter[row])
    return [int(shortlist[pick - first]) for pick in picks[first:]]


def _shortlist(promise: np.ndarray, size: int, rng: np.random.Generator) -> np.ndarray:
    """The most promising mixes fill half of it. The rest are any, to stand for the whole region."""
    best = np.argsort(-promise, kind="stable")[: min(size // 2, np.count_nonzero(promise))]
    return np.r_[best, rng.permutation(np.setdiff1d(np.arange(len(promise)), best))][:size]


def _passes(covariance: np.ndarray, short: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    """(draws, mixes): whether a mix reaches every strength, given its chance of falling `short` of each."""
    deviation = np.sqrt(covariance.diagonal())
    correlation = covariance / np.outer(deviation, deviation) + 1e-6 * np.eye(len(deviation))
    drawn = rng.standard_normal((_DRAWS, len(deviation))) @ np.linalg.cholesky(correlation).T
    return (drawn.reshape(_DRAWS, *short.shape) > ndtri(short)).all(axis=2)
