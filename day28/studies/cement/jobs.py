"""The fits behind the cement comparisons. Each protocol tunes once, and each split has one extractor."""

import time
from collections.abc import Callable, Sequence
from functools import partial
from typing import Any

import numpy as np
import pandas as pd

from day28.domain.kinds import CEMENT
from day28.evaluation.backtest import RIVALS
from day28.models.cement import CementRegressor
from day28.models.cement.history import medians, robust_sds
from day28.studies.cement import methods
from day28.studies.cement.features import train_extractor
from day28.studies.cement.splits import HOLD_OUT, inputs_of, numeric_inputs, tuning_split
from day28.studies.comparison import AUTO
from day28.studies.metrics import outcomes_of
from day28.studies.plan import Job, Split, Study
from day28.studies.tuning import settings_by_method

YARDSTICKS = {AUTO: lambda inputs, strength: CementRegressor().fit(inputs, strength), **RIVALS["cement"]}
NOISE_SD = (0.1, 0.15, 0.2, 0.5)
MISSING_SHARES = (0.1, 0.2, 0.3)


class Jobs:
    """Builds the jobs of some splits, with the tunings and extractors that they need."""

    def __init__(self, study: Study, splits: Sequence[Split]) -> None:
        self._budget, self._splits = study.budget, splits
        self._tuned_on = {
            name: tuning_split(study, name) for name in dict.fromkeys(s.protocol for s in splits)
        }

    def each(self, what: str, names: Sequence[str], run: Callable[..., pd.DataFrame]) -> list[Job]:
        """`run` gets a split, its extractor and the tunings of the named methods."""
        return [
            Job(
                f"{what}, {split.name}",
                partial(run, split),
                [self._extractor(split), *self._tunings(split.protocol, names)],
            )
            for split in self._splits
        ]

    def forecasts(self, what: str, names: Sequence[str], stressed: bool = False) -> list[Job]:
        return self.each(what, names, partial(_forecasts, names=names, stressed=stressed))

    def tunings(self, names: Sequence[str]) -> list[Job]:
        return [job for protocol in self._tuned_on for job in self._tunings(protocol, names)]

    def _tunings(self, protocol: str, names: Sequence[str]) -> list[Job]:
        split = self._tuned_on[protocol]
        return [
            Job(
                f"tuning {name}, {split.name}",
                partial(methods.tune, split, name, self._budget),
                [self._extractor(split)],
            )
            for name in dict.fromkeys(map(methods.tuned_as, names))
        ]

    def _extractor(self, split: Split) -> Job:
        needs = [self._extractor(self._tuned_on[split.protocol])] if split.validation is None else []
        return Job(f"Transformer, {split.name}", partial(train_extractor, split, self._budget.effort), needs)


def without_hold_out(outcomes: pd.DataFrame) -> pd.DataFrame:
    return outcomes[outcomes["split"] != HOLD_OUT]


def _forecasts(
    split: Split, trained: pd.DataFrame, *tunings: pd.DataFrame, names: Sequence[str], stressed: bool
) -> pd.DataFrame:
    """The outcomes of the named methods and the yardsticks, with the CPU time that each learner took."""
    fitter, settings = methods.Fitter(split, trained), settings_by_method(*tunings)
    cases = _stresses(split) if stressed else {(0.0, 0.0): inputs_of(split.test)}
    asked = pd.concat(cases.values(), ignore_index=True)
    columns = fitter.features.columns(asked)
    parts = []
    for name in [*names, *YARDSTICKS]:
        started = time.process_time()
        predict: Callable[[Any], np.ndarray]
        if name in YARDSTICKS:
            predict = YARDSTICKS[name](inputs_of(split.train), split.train[CEMENT.target.column]).predict
        else:
            predict = fitter.fit(name, settings[methods.tuned_as(name)])
        fitted = time.process_time()
        forecasts = predict(asked if name in YARDSTICKS else columns)
        times = {
            "training_s": fitted - started,
            "inference_ms": 1e6 * (time.process_time() - fitted) / len(asked),
        }
        parts += [
            outcomes_of("cement", split, name, forecast).assign(
                noise_sd=noise, missing_share=missing, **times
            )
            for (noise, missing), forecast in zip(cases, np.split(forecasts, len(cases)), strict=True)
        ]
    return pd.concat(parts, ignore_index=True)


def _stresses(split: Split) -> dict[tuple[float, float], pd.DataFrame]:
    """The test rows by noise and missing share. Each level extends the one before it, with the same draws."""
    names, clean = numeric_inputs(split.train), inputs_of(split.test)
    known, values = split.train[names].to_numpy(float), clean[names].to_numpy(float)
    luck = np.random.default_rng(split.seed)
    noise = (
        luck.standard_normal(values.shape)
        * robust_sds(known - medians(known))
        * (split.train[names].std() > 0).to_numpy()
    )
    turn = luck.random(values.shape)
    changed = {(level, 0.0): values + level * noise for level in (0.0, *NOISE_SD)}
    changed |= {(0.0, share): np.where(turn < share, np.nan, values) for share in MISSING_SHARES}
    return {case: clean.assign(**dict(zip(names, new.T, strict=True))) for case, new in changed.items()}
