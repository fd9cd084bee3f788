"""Which pours look like another of the lab's mixes."""

import numpy as np
import pandas as pd

from day28.models.pours.auto import AutoModel
from day28.models.pours.encoding import Pours
from day28.models.pours.strays import Strays

_LIKELY, _FITS_SD, _AGREES_SD = 0.9, 2.0, 3.0
_NEAR_DAYS, _LEAST_POURS = 45, 3


def misfilings(model: AutoModel, pours: Pours, final: np.ndarray) -> pd.DataFrame:
    """By position in `pours`, which are in time order: `likely_mix`, `probability` and `stronger`.

    Such a pour is a stray in its own mix, and like one that was cast within weeks of it. A weak one is named
    only once its final result bears the early one out, since until then it must be taken for a failure.
    """
    roots = model.level.scale.results(pours, final)
    tested = np.flatnonzero(np.isfinite(roots))
    found = []
    if len(tested):
        own, roots, mixes = pours.take(tested), roots[tested], len(model.encoding.mixes)
        _, chance, excess = Strays.fit(own.mix, roots, mixes)
        usual, forecast = (chance < 0.5) & (own.mix >= 0), model.distribution(own)[0]
        sd = np.sqrt(np.mean(excess[usual] ** 2)) if usual.any() else 0
        misses = np.abs(final[tested] - forecast.means[0]) / forecast.sds[0]
        borne_out = (misses < _AGREES_SD) & own.latest_column.astype(bool)
        # Results that contradict each other point to the testing, not to the filing.
        suspect = (chance > _LIKELY) & np.where(excess > 0, borne_out | np.isnan(misses), borne_out)
        for row in np.flatnonzero(suspect):
            near = np.arange(*np.searchsorted(own.day, own.day[row] + np.array([-_NEAR_DAYS, _NEAR_DAYS])))
            near = near[usual[near] & (own.mix[near] != own.mix[row])]
            counts = np.bincount(own.mix[near], minlength=mixes)
            gaps = (np.bincount(own.mix[near], roots[near], mixes) / np.maximum(counts, 1) - roots[row]) / sd
            fits = (counts >= _LEAST_POURS) & (np.abs(gaps) < _FITS_SD)
            likelihood = fits * counts * np.exp(-(gaps**2) / 2)
            if fits.any() and (name := model.encoding.labels[likelihood.argmax()]):
                found.append((tested[row], name, chance[row], excess[row] > 0))
    return pd.DataFrame(found, columns=["row", "likely_mix", "probability", "stronger"]).set_index("row")
