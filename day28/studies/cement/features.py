"""The scaling and the Transformer of one split, learned from its training rows and shared by its models."""

from dataclasses import dataclass, replace
from typing import Self

import numpy as np
import pandas as pd

from day28.domain.kinds import CEMENT
from day28.models.cement import boosting
from day28.models.cement.encoding import Encoding, Inputs
from day28.models.cement.extractor import Extractor
from day28.models.cement.history import History
from day28.models.cement.samples import Samples
from day28.models.concrete.joint import Rows
from day28.models.table import as_table
from day28.studies.cement.splits import inputs_of, measured
from day28.studies.plan import Split

MOST_STEPS = 600


@dataclass(frozen=True)
class Features:
    extractor: Extractor

    @classmethod
    def restored(cls, split: Split, trained: pd.DataFrame) -> Self:
        """From the table that `train_extractor` gave for this split."""
        row = trained.iloc[0]
        weights = {
            name: np.array(row[name], np.float32).reshape(row[f"shape of {name}"])
            for name in trained
            if f"shape of {name}" in trained
        }
        return cls(Extractor(_encoding(split), weights))

    @property
    def encoding(self) -> Encoding:
        return self.extractor.encoding

    def matrix(self, samples: pd.DataFrame) -> np.ndarray:
        return _matrix(self.encoding, samples)

    def inputs(self, samples: pd.DataFrame) -> Inputs:
        return self.encoding.inputs(self.matrix(samples))

    def columns(self, samples: pd.DataFrame) -> np.ndarray:
        """The standardised inputs, then the extracted features."""
        return boosting.tree_columns(self.extractor, self.inputs(samples))

    def rows(self, samples: pd.DataFrame) -> Rows:
        samples = measured(samples)
        return Rows(self.columns(samples), samples[CEMENT.target.column].to_numpy())

    def attention_shares(self, samples: pd.DataFrame) -> np.ndarray:
        return boosting.attention_shares(self.extractor, self.inputs(measured(samples)))


def train_extractor(split: Split, effort: float, tuned: pd.DataFrame | None = None) -> pd.DataFrame:
    """One row with the weights and `steps`: those of `tuned`, or the best on the split's validation rows."""
    from day28.models.cement import transformer

    encoding, train = _encoding(split), measured(split.train)
    # The paper's model has one stage, at which every early strength is in.
    unstaged = replace(encoding, ages=np.zeros_like(encoding.ages), stages=np.zeros(1, dtype=int))
    level = train[CEMENT.target.column].mean()

    def examples(samples: pd.DataFrame) -> Samples:
        inputs = encoding.inputs(_matrix(encoding, samples))
        excess = samples[CEMENT.target.column].to_numpy() - level
        return Samples(unstaged, np.full(len(encoding.centres), level), inputs, excess, np.ones(len(excess)))

    extractor, steps = transformer.train(
        transformer.untrained(unstaged, split.seed),
        examples(train),
        steps=round(MOST_STEPS * effort) if tuned is None else int(tuned["steps"].item()),
        seed=split.seed,
        validation=examples(split.validation) if tuned is None else None,
    )
    row: dict[str, object] = {"steps": steps}
    for name, array in extractor.weights.items():
        row |= {name: array.ravel(), f"shape of {name}": np.array(array.shape)}
    return pd.DataFrame([row])


def _encoding(split: Split) -> Encoding:
    train = measured(split.train)
    names = [name for name in inputs_of(train) if name != CEMENT.date_column]
    return Encoding.of(
        History.of(as_table(train, "cement", names), train[CEMENT.target.column].to_numpy(), names)
    )


def _matrix(encoding: Encoding, samples: pd.DataFrame) -> np.ndarray:
    return encoding.matrix(as_table(samples, "cement", encoding.columns))
