"""The fits that several concrete experiments share."""

from collections.abc import Sequence
from functools import partial

import pandas as pd

from day28.models.concrete import uci_concrete
from day28.studies.concrete.methods import forecasts
from day28.studies.plan import Job, Split, Study


def source_of(study: Study) -> pd.DataFrame:
    return uci_concrete() if study.source is None else study.source


def method_jobs(
    study: Study, splits: Sequence[Split], names: Sequence[str], data: str = "target"
) -> list[Job]:
    """One job for each method and split, so that any two experiments share what they have in common."""
    source = source_of(study)
    return [
        Job(f"{name}, {data}, {split.name}", partial(forecasts, split, source, study.budget, [name]))
        for split in splits
        for name in names
    ]
