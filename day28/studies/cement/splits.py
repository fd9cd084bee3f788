"""The cement paper's random splits, and the forward splits of real use."""

from dataclasses import replace
from math import ceil

import numpy as np
import pandas as pd

from day28.domain.errors import NotEnoughDataError
from day28.domain.kinds import CEMENT
from day28.evaluation import folds
from day28.studies.plan import PAPER, REAL, Split, Study

FEWEST_RESULTS = 60
HOLD_OUT = "hold-out"
_FEWEST_TO_TRAIN = 30
_TRAINING, _VALIDATION = 0.7, 0.15


def measured(samples: pd.DataFrame) -> pd.DataFrame:
    return samples.dropna(subset=CEMENT.target.column)


def inputs_of(samples: pd.DataFrame) -> pd.DataFrame:
    return samples.drop(columns=CEMENT.target.column)


def numeric_inputs(samples: pd.DataFrame) -> list[str]:
    return list(inputs_of(samples).select_dtypes("number"))


def hold_out(study: Study) -> Split:
    """The paper's 70/15/15. All tuning under its protocol scores this one set of validation rows."""
    samples = measured(study.table)
    if len(samples) < FEWEST_RESULTS:
        raise NotEnoughDataError("cement_study.too_few_results", count=len(samples), fewest=FEWEST_RESULTS)
    if not numeric_inputs(samples):
        raise NotEnoughDataError("cement_study.no_inputs")
    ends = [round(share * len(samples)) for share in (_TRAINING, _TRAINING + _VALIDATION)]
    parts = np.split(np.random.default_rng(study.seed).permutation(len(samples)), ends)
    train, validation, test = (samples.iloc[np.sort(part)] for part in parts)
    return Split(PAPER, HOLD_OUT, train, test, study.seed, validation)


def k_fold(study: Study, count: int) -> list[Split]:
    rows = np.random.default_rng([study.seed, count]).permutation(_testable(study))
    tests = np.array_split(rows, count)[: study.budget.most_folds]
    return [_around(study, f"fold {number} of {count}", test, number) for number, test in enumerate(tests, 1)]


def monte_carlo(study: Study) -> list[Split]:
    rows, size = _testable(study), len(hold_out(study).test)
    luck = np.random.default_rng([study.seed, 0])
    return [
        _around(study, f"random split {number}", luck.choice(rows, size, replace=False), number)
        for number in range(1, study.budget.most_folds + 1)
    ]


def forward(study: Study) -> list[Split]:
    """Refits at even intervals, each on what the lab knew by then. None where the history is too short."""
    samples = study.table
    dates = samples.reindex(columns=[CEMENT.date_column])[CEMENT.date_column].dropna()
    days = (dates.max() - dates.min()).days if len(dates) else len(samples)
    refit_days = ceil((days + 1 - min(365, days // 3)) / study.budget.forward_folds)
    found = folds.forward_folds(samples, folds.calendar_origins(samples, refit_days), _FEWEST_TO_TRAIN)
    return [
        Split(REAL, f"period {number}", fold.train, fold.test, study.seed + number)
        for number, fold in enumerate(found, 1)
    ]


def tuning_split(study: Study, protocol: str) -> Split:
    """Real use tunes on the newest results that the first period knew, and so on no row that it tests."""
    if protocol == PAPER:
        return hold_out(study)
    first = forward(study)[0]
    known = measured(first.train)
    cut = round(len(known) * _TRAINING / (_TRAINING + _VALIDATION))
    return replace(first, name="first history", train=known.iloc[:cut], validation=known.iloc[cut:])


def _testable(study: Study) -> np.ndarray:
    """The settings were chosen on the validation rows, so no split may test them."""
    split = hold_out(study)
    return split.train.index.union(split.test.index).to_numpy()


def _around(study: Study, name: str, tested: np.ndarray, number: int) -> Split:
    samples = measured(study.table)
    held = samples.index.isin(tested)
    return Split(PAPER, name, samples[~held], samples[held], study.seed + number)
