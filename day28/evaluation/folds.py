"""Splits that meet a model as a plant does: forward in time, or with whole trial mixes held out."""

from collections.abc import Iterator
from dataclasses import dataclass
from itertools import pairwise

import numpy as np
import pandas as pd

from day28.domain.columns import SPECIFIED_AGE, STRENGTH, age_when_known
from day28.domain.early_strengths import early_age
from day28.domain.kinds import CEMENT, KINDS
from day28.domain.mixes import mix_ids
from day28.domain.targets import Target

_DATE = CEMENT.date_column
_EVIDENCE_FOLDS = 4
_CONCRETE_FOLDS = 5


@dataclass(frozen=True)
class Fold:
    """Both parts hold the target. `units` names the sample or mix that each test row belongs to."""

    train: pd.DataFrame
    test: pd.DataFrame
    units: np.ndarray


def in_time_order(samples: pd.DataFrame, date: str = _DATE) -> pd.DataFrame:
    """Oldest first. Undated samples keep their order, before the dated ones."""
    return samples.sort_values(date, kind="stable", na_position="first") if date in samples else samples


def evidence_origins(samples: pd.DataFrame, target: Target = CEMENT.target) -> list[int]:
    """Row positions that cut the newest results into a few folds.

    They lie on a grid that stays put as samples arrive, so next week's folds have this week's training rows.
    """
    measured = np.flatnonzero(samples[target.column].notna())
    if not len(measured):
        return []
    size = 2 ** int(np.clip(np.log2(len(measured) / 12), 3, 10))
    return list(range(size, measured[-1] + 1, size))[-_EVIDENCE_FOLDS:]


def calendar_origins(samples: pd.DataFrame, refit_days: int, date: str = _DATE) -> list[int]:
    """Row positions of a refit every so many days, after a year or a third of the history.

    An undated table counts as one sample a day.
    """
    dates = samples.reindex(columns=[date])[date]
    if dates.notna().any():
        days = (dates - dates.min()).dt.days.fillna(0).to_numpy()
    else:
        days = np.arange(len(samples))
    starts = np.arange(min(365, days[-1] // 3), days[-1] + 1, refit_days)
    return np.unique(np.searchsorted(days, starts)).tolist()


def forward_folds(
    samples: pd.DataFrame, origins: list[int], fewest_results: int, target: Target = CEMENT.target
) -> Iterator[Fold]:
    """Each fold trains on what was known when its first sample was taken. `samples` is in time order."""
    date = KINDS[target.kind].date_column
    for start, end in pairwise([*origins, len(samples)]):
        train, test = samples.iloc[:start], samples.iloc[start:end].dropna(subset=target.column)
        if date in samples and pd.notna(today := samples[date].iloc[start]):
            train = _measured_by(train, (today - train[date]).dt.days, target)
        if len(test) and train[target.column].count() >= fewest_results:
            yield Fold(train, test, test.index.to_numpy())


def held_out_mixes(tests: pd.DataFrame, seed: int = 0) -> Iterator[Fold]:
    """Every mix is forecast once, at all its ages, by a model that saw none of them."""
    tests = tests.dropna(subset=STRENGTH)
    if tests.empty:
        return
    names, mixes = np.unique(mix_ids(tests), return_inverse=True)
    fold_of = np.random.default_rng(seed).permutation(len(names))[mixes] % _CONCRETE_FOLDS
    for fold in np.unique(fold_of) if len(names) > 1 else ():
        held = fold_of == fold
        yield Fold(tests[~held], tests[held], mixes[held])


def _measured_by(samples: pd.DataFrame, age: pd.Series, target: Target) -> pd.DataFrame:
    """Without the strengths that samples of that `age`, in days, cannot have yet."""
    age = age.fillna(CEMENT.target.age_days)
    due = {name: days for name in samples if (days := age_when_known(name) or early_age(name))}
    due.setdefault(target.column, samples.get(SPECIFIED_AGE, target.age_days))
    return samples.assign(**{name: samples[name].where(age >= days) for name, days in due.items()})
