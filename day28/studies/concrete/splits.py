"""The transfer paper's random splits by row, and splits that hold whole mixes out."""

from dataclasses import replace
from itertools import islice
from math import ceil

import numpy as np
import pandas as pd
from sklearn.model_selection import RepeatedKFold

from day28.domain.errors import NotEnoughDataError
from day28.evaluation.folds import held_out_mixes
from day28.studies.plan import PAPER, REAL, Split, Study

FEWEST_RESULTS = 10
_FEWEST_KNOWN = 4


def both_protocols(study: Study, results: pd.DataFrame, most: int | None = None) -> list[Split]:
    """At most `most` splits for each protocol. Real use has none where there are too few mixes."""
    require_results(results)
    budget = study.budget
    by_row = [at_random(results, study.seed, number) for number in range(budget.random_splits)]
    folds = (
        fold
        for number in range(budget.mix_rounds)
        for fold in islice(held_out_mixes(results, study.seed + number), budget.most_folds)
    )
    by_mix = [
        with_validation(Split(REAL, f"mixes {number}", fold.train, fold.test, study.seed + number))
        for number, fold in enumerate(folds, 1)
        if len(fold.train) >= _FEWEST_KNOWN
    ]
    return [*by_row[:most], *by_mix[:most]]


def source_splits(study: Study, source: pd.DataFrame) -> list[Split]:
    """Rounds of five folds by row, which test every row equally often, and then the held-out mixes."""
    by_mix = [split for split in both_protocols(study, source) if split.protocol == REAL]
    count = study.budget.random_splits
    folds = RepeatedKFold(n_splits=5, n_repeats=ceil(count / 5), random_state=study.seed).split(source)
    by_row = [
        Split(PAPER, f"fold {number}", source.iloc[train], source.iloc[test], study.seed + number)
        for number, (train, test) in enumerate(islice(folds, count), 1)
    ]
    return [*by_row, *by_mix]


def require_results(results: pd.DataFrame) -> None:
    if len(results) < FEWEST_RESULTS:
        raise NotEnoughDataError("concrete_study.too_few_results", count=len(results), fewest=FEWEST_RESULTS)


def at_random(results: pd.DataFrame, seed: int, number: int = 0) -> Split:
    """The paper's 60/20/20."""
    shuffled = results.sample(frac=1, random_state=np.random.default_rng([seed, number]))
    tested = round(0.2 * len(results))
    split = Split(PAPER, f"random split {number + 1}", shuffled[tested:], shuffled[:tested], seed + number)
    return with_validation(split)


def with_validation(split: Split) -> Split:
    """A quarter of the known rows is set aside to stop early on, as the served model does."""
    known = split.known.sample(frac=1, random_state=split.seed)
    held = max(round(len(known) / 4), 1)
    return replace(split, train=known[held:], validation=known[:held])
