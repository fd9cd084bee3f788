"""The stages of a cement sample's life: day 0, then each age at which an early strength is measured."""

from collections.abc import Iterable

import numpy as np
import pandas as pd

from day28.domain.columns import age_when_known
from day28.domain.kinds import CEMENT
from day28.domain.targets import Target


def stages(names: Iterable[str], target: Target = CEMENT.target) -> list[int]:
    """The days before the target's on which something new is known, from a table's column names."""
    return sorted({0, *(age_when_known(name) for name in names if target.sees(name))})


def at_stage(samples: pd.DataFrame, day: int) -> pd.DataFrame:
    """The samples as they stood on `day`: strengths of a greater test age are empty."""
    return samples.assign(**{name: np.nan for name in samples if age_when_known(name) > day})


def stage_reached(samples: pd.DataFrame, target: Target = CEMENT.target) -> np.ndarray:
    """For each sample, the greatest age of an early strength that it has and that the target may see."""
    reached = np.zeros(len(samples), dtype=int)
    for name in samples:
        if age_when_known(name) and target.sees(name):
            reached = np.maximum(reached, samples[name].notna().to_numpy() * age_when_known(name))
    return reached
