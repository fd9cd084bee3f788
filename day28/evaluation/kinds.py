"""What counts as one unseen case: a cement sample or a pour at each stage, or a trial mix at each age."""

from abc import ABC, abstractmethod

import pandas as pd

from day28.domain.columns import AGE
from day28.domain.early_strengths import early_age
from day28.domain.messages import Message
from day28.domain.production import Practice
from day28.domain.stages import at_stage, stages
from day28.domain.targets import Target
from day28.evaluation.folds import Fold


class Evaluation(ABC):
    fewest_unseen: int
    """Units of evidence that it takes to compare methods."""

    @abstractmethod
    def cases(self, fold: Fold, target: Target) -> pd.DataFrame:
        """A fold's test rows, indexed by unit and day."""

    @abstractmethod
    def unseen(self, count: int) -> Message:
        """So many units of evidence."""

    def last_forecasts(self, outcomes: pd.DataFrame) -> pd.DataFrame:
        """One method's outcomes, with one row for each measured result."""
        return outcomes


class _Cement(Evaluation):
    fewest_unseen = 20

    def cases(self, fold: Fold, target: Target) -> pd.DataFrame:
        inputs = _by_unit(fold)
        strength, staged = inputs.pop(target.column), {}
        for day in stages(inputs):
            known = at_stage(inputs, day)
            arrived = known.count(axis=1) > at_stage(inputs, day - 1).count(axis=1) if day else slice(None)
            staged[day] = known.assign(**{target.column: strength}).loc[arrived]
        return pd.concat({day: rows for day, rows in staged.items() if len(rows)}, names=["day"])

    def unseen(self, count: int) -> Message:
        return Message("training.unseen_samples", count=count)

    def last_forecasts(self, outcomes: pd.DataFrame) -> pd.DataFrame:
        return outcomes.sort_values("day", kind="stable").drop_duplicates("unit", keep="last")


class _Concrete(Evaluation):
    fewest_unseen = 3

    def cases(self, fold: Fold, target: Target) -> pd.DataFrame:
        tests = _by_unit(fold)
        return tests.set_index(tests[AGE].rename("day"), append=True)

    def unseen(self, count: int) -> Message:
        return Message("training.unseen_mixes", count=count)


class _Pours(_Cement):
    def cases(self, fold: Fold, target: Target) -> pd.DataFrame:
        pours = _by_unit(fold)
        early = sorted(filter(early_age, pours), key=early_age)
        staged = {0.0: pours.drop(columns=early)}
        for place, name in enumerate(early):
            staged[early_age(name)] = pours.dropna(subset=name).drop(columns=early[place + 1 :])
        return pd.concat({day: rows for day, rows in staged.items() if len(rows)}, names=["day"])

    def unseen(self, count: int) -> Message:
        return Message("pour_models.unseen", count=count)


EVALUATION: dict[Practice, Evaluation] = {"cement": _Cement(), "concrete": _Concrete(), "pours": _Pours()}


def _by_unit(fold: Fold) -> pd.DataFrame:
    return fold.test.set_axis(pd.Index(fold.units, name="unit"))
