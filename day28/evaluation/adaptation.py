"""How well a site is served by other sites' results: with none of its own, and as its own arrive.

Each curve gives, for each number of own results or mixes, folds with the same test rows.
"""

from collections.abc import Iterator

import numpy as np
import pandas as pd

from day28.domain.columns import STRENGTH
from day28.domain.mixes import mix_ids
from day28.domain.targets import Target
from day28.evaluation.folds import Fold, forward_folds

_RESULTS, _MIXES = (0, 5, 10, 20, 40, 80, 160), (0, 2, 4, 8, 16)
_ORIGINS = (0.5, 0.67, 0.83)
_FEWEST_FOR_A_CURVE = 60
_TESTED_RESULTS = 60


def by_results(samples: pd.DataFrame, target: Target) -> Iterator[tuple[int, list[Fold]]]:
    """The plant as if it had opened a few results before each origin. `samples` is in time order."""
    measured = np.flatnonzero(samples[target.column].notna())
    enough = len(measured) >= _FEWEST_FOR_A_CURVE
    origins = [int(measured[int(share * len(measured))]) for share in _ORIGINS] if enough else [0]
    folds = list(forward_folds(samples, origins, 0, target)) if len(measured) else []
    for size in _RESULTS:
        if folds and size <= folds[0].train[target.column].count():
            yield size, [_opened_late(fold, size, target) for fold in folds]


def _opened_late(fold: Fold, size: int, target: Target) -> Fold:
    start = np.flatnonzero(fold.train[target.column].notna())[-size] if size else len(fold.train)
    return Fold(fold.train.iloc[start:], fold.test.head(_TESTED_RESULTS), fold.units[:_TESTED_RESULTS])


def by_mixes(tests: pd.DataFrame) -> Iterator[tuple[int, list[Fold]]]:
    """Half of the mixes, or more, are never learned from."""
    tests = tests.dropna(subset=STRENGTH)
    if tests.empty:
        return
    names, mixes = np.unique(mix_ids(tests), return_inverse=True)
    turn = np.random.default_rng(0).permutation(len(names))[mixes]
    sizes = [size for size in _MIXES if size <= len(names) // 2]
    held = turn >= sizes[-1]
    for size in sizes:
        yield size, [Fold(tests[turn < size], tests[held], mixes[held])]
