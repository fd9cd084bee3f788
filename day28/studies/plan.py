"""What a study is made of: its data and budget, the jobs of each experiment, and what they found."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Literal

import pandas as pd

from day28.domain.columns import Kind
from day28.domain.messages import Message

PAPER, REAL = "paper", "real use"
"""The protocols: random rows as published, and forward in time or with whole mixes held out."""

ChartKind = Literal[
    "agreement", "bars", "beeswarm", "box", "heatmap", "histogram", "intervals", "lines", "scatter"
]


@dataclass(frozen=True)
class Budget:
    """A swarm is particles and iterations. `effort` scales every learner's trees and training steps."""

    name: str
    most_rows: int
    effort: float
    cement_swarm: tuple[int, int]
    concrete_swarm: tuple[int, int]
    most_folds: int
    forward_folds: int
    random_splits: int
    mix_rounds: int
    sweep_splits: int


BUDGETS = {
    budget.name: budget
    for budget in (
        Budget("quick", 300, 0.05, (2, 1), (1, 1), 2, 2, 2, 1, 1),
        Budget("default", 2000, 1, (8, 6), (4, 2), 25, 12, 10, 1, 5),
        Budget("full", 10_000, 1, (20, 50), (10, 10), 25, 36, 100, 10, 25),
    )
}


@dataclass(frozen=True)
class StudyFiles:
    """Cement takes one file a plant, the first being the one studied. Concrete pools each list."""

    main: Sequence[Path]
    source: Sequence[Path] = ()
    external: Sequence[Path] = ()


@dataclass(frozen=True)
class Study:
    """Tables hold the inputs, the target and a cement's date. All but `table` may be absent.

    `plants` are further cement plants by name. `source` and `external` belong to concrete.
    """

    kind: Kind
    name: str
    table: pd.DataFrame
    seed: int = 42
    budget: Budget = BUDGETS["default"]
    plants: Mapping[str, pd.DataFrame] = field(default_factory=dict)
    source: pd.DataFrame | None = None
    external: pd.DataFrame | None = None


@dataclass(frozen=True)
class Split:
    """`validation` is apart from both other parts, where the protocol has one."""

    protocol: str
    name: str
    train: pd.DataFrame
    test: pd.DataFrame
    seed: int
    validation: pd.DataFrame | None = None

    @property
    def known(self) -> pd.DataFrame:
        """Every row that a model may learn from."""
        return pd.concat([self.train, self.validation])


@dataclass(frozen=True)
class Job:
    """`run` gets the results of its `needs`, in order. Experiments share the jobs that have one name."""

    name: str
    run: Callable[..., pd.DataFrame]
    needs: Sequence["Job"] = ()


@dataclass(frozen=True)
class Verdict:
    """`held` is None where the result points the claimed way, but no further than chance may."""

    held: bool | None
    evidence: Message

    @property
    def word(self) -> Message:
        return Message("studies.verdict", held=self.held)


@dataclass(frozen=True)
class Claim:
    """`verdicts` are by protocol. A claim that scores no forecast has the paper's alone."""

    statement: Message
    published: Message
    verdicts: Mapping[str, Verdict]


@dataclass(frozen=True)
class Chart:
    """`x`, `y` and `by` name columns of `data`."""

    kind: ChartKind
    title: Message
    data: pd.DataFrame
    x: str = ""
    y: str = ""
    by: str = ""


@dataclass(frozen=True)
class Finding:
    """`headline` sets the published figures beside both protocols'. Tables are keyed by file name."""

    claims: Sequence[Claim] = ()
    headline: pd.DataFrame | None = None
    tables: Mapping[str, pd.DataFrame] = field(default_factory=dict)
    charts: Sequence[Chart] = ()


@dataclass(frozen=True)
class Plan:
    """`conclude` gets one table for each list of jobs: their results, one below the other."""

    conclude: Callable[..., Finding]
    jobs: Sequence[Sequence[Job]]


@dataclass(frozen=True)
class Experiment:
    """`plan` raises NotEnoughDataError where the data cannot support the experiment."""

    name: str
    title: Message
    method: Message
    plan: Callable[[Study], Plan]
