"""How well a site is served by other sites' results: with none of its own, and as its own arrive."""

from collections.abc import Iterator

import numpy as np
import pandas as pd

from day28.domain.columns import CEMENT_TARGET, STRENGTH, Kind
from day28.domain.mixes import mix_ids
from day28.evaluation.folds import Fold, forward_folds

SIZES: dict[Kind, tuple[int, ...]] = {"cement": (0, 5, 10, 20, 40, 80, 160), "concrete": (0, 2, 4, 8, 16)}
_ORIGINS = (0.5, 0.67, 0.83)
_FEWEST_FOR_A_CURVE = 60
_TESTED_RESULTS = 60


def learning_folds(kind: Kind, table: pd.DataFrame) -> Iterator[tuple[int, list[Fold]]]:
    """For each number of own results (concrete: mixes), folds with the same test rows."""
    return _by_results(table) if kind == "cement" else _by_mixes(table)


def _by_results(samples: pd.DataFrame) -> Iterator[tuple[int, list[Fold]]]:
    """The plant as if it had opened a few results before each origin. `samples` is in time order."""
    measured = np.flatnonzero(samples[CEMENT_TARGET].notna())
    enough = len(measured) >= _FEWEST_FOR_A_CURVE
    origins = [int(measured[int(share * len(measured))]) for share in _ORIGINS] if enough else [0]
    folds = list(forward_folds(samples, origins, 0)) if len(measured) else []
    for size in SIZES["cement"]:
        if folds and size <= folds[0].train[CEMENT_TARGET].count():
            yield size, [_opened_late(fold, size) for fold in folds]


def _opened_late(fold: Fold, size: int) -> Fold:
    start = np.flatnonzero(fold.train[CEMENT_TARGET].notna())[-size] if size else len(fold.train)
    return Fold(fold.train.iloc[start:], fold.test.head(_TESTED_RESULTS), fold.units[:_TESTED_RESULTS])


def _by_mixes(tests: pd.DataFrame) -> Iterator[tuple[int, list[Fold]]]:
    """Half of the mixes, or more, are never learned from."""
    tests = tests.dropna(subset=STRENGTH)
    if tests.empty:
        return
    names, mixes = np.unique(mix_ids(tests), return_inverse=True)
    turn = np.random.default_rng(0).permutation(len(names))[mixes]
    sizes = [size for size in SIZES["concrete"] if size <= len(names) // 2]
    held = turn >= sizes[-1]
    for size in sizes:
        yield size, [Fold(tests[turn < size], tests[held], mixes[held])]
