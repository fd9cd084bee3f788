"""Experiments on the models as day28 serves them: their intervals, and their error at each stage."""

from collections.abc import Sequence
from functools import partial

import numpy as np
import pandas as pd
from scipy.stats import binomtest

from day28.domain.columns import CEMENT_TYPE
from day28.domain.errors import NotEnoughDataError
from day28.domain.kinds import CEMENT
from day28.domain.messages import Message, mpa
from day28.evaluation.backtest import backtest, scores
from day28.evaluation.folds import Fold
from day28.models.cement import CementRegressor
from day28.studies.cement import splits
from day28.studies.cement.jobs import YARDSTICKS, Jobs
from day28.studies.cement.methods import TF_XGBOOST, Fitter
from day28.studies.claims import SIGNIFICANCE, judged
from day28.studies.comparison import ERROR, per_protocol
from day28.studies.metrics import outcomes_of
from day28.studies.plan import PAPER, Budget, Finding, Job, Plan, Split, Study, Verdict
from day28.studies.tuning import settings_by_method

SERVED = "tf-xgboost as served"
_PUBLISHED = Message("cement_study.covers_published")
_PLOTTED = 40


def served_model(budget: Budget, seed: int, **options: object) -> CementRegressor:
    swarm = {"quick": "1x1", "full": "paper"}.get(budget.name, "default")
    return CementRegressor("tf-xgboost", swarm=swarm, random_state=seed, **options)  # type: ignore[arg-type]


def intervals(study: Study) -> Plan:
    def conclude(quantiles: pd.DataFrame, staged: pd.DataFrame) -> Finding:
        latest = staged.sort_values("day", kind="stable").drop_duplicates(
            ["protocol", "method", "unit"], keep="last"
        )
        outcomes = pd.concat([quantiles, latest.dropna(subset="lower")], ignore_index=True)
        outcomes["type"] = outcomes["type"].astype(object).fillna("not named")
        overall = scores(outcomes, ["protocol"])
        headline = pd.DataFrame({"published_coverage": 0.91, "published_width_mpa": 1.43}, [TF_XGBOOST])
        for protocol, rows in overall.set_index("method").groupby("protocol"):
            prefix = "paper_" if protocol == PAPER else "real_"
            headline = headline.join(rows[["coverage", "width_mpa"]].add_prefix(prefix), how="outer")
        shown = (
            quantiles.sort_values("unit")
            .groupby("protocol")
            .tail(_PLOTTED)
            .sort_values("protocol", kind="stable")
        )
        return Finding(
            [judged(Message("cement_study.covers"), _PUBLISHED, quantiles, _covers)],
            headline.reset_index(names="method"),
            {"by-cement-type": scores(outcomes, ["protocol", "type"])},
            per_protocol("intervals", Message("cement_study.newest"), shown, "", ""),
        )

    parts = _splits(study)
    return Plan(
        conclude, [Jobs(study, parts).each("quantiles", [TF_XGBOOST], _quantiles), _served(study, parts)]
    )


def stages(study: Study) -> Plan:
    def conclude(outcomes: pd.DataFrame) -> Finding:
        table = scores(outcomes, ["protocol", "day"])
        charts = per_protocol("lines", ERROR, table, "day", "rmse_mpa", "method")
        return Finding(tables={"by-stage": table}, charts=charts)

    parts = _splits(study)
    if not any(name.startswith(("compressive_", "flexural_")) for name in splits.numeric_inputs(study.table)):
        raise NotEnoughDataError("cement_study.one_stage")
    return Plan(conclude, [_served(study, parts)])


def _splits(study: Study) -> list[Split]:
    return [*splits.k_fold(study, 5), *splits.forward(study)]


def _served(study: Study, parts: Sequence[Split]) -> list[Job]:
    return [Job(f"{SERVED}, {split.name}", partial(_staged, split, study.budget)) for split in parts]


def _staged(split: Split, budget: Budget) -> pd.DataFrame:
    """The served model tunes and calibrates itself within the training rows, as it does at a plant."""
    model = served_model(budget, split.seed)
    fold = Fold(split.train, split.test, split.test.index.to_numpy())
    outcomes = backtest(CEMENT.target, [fold], {SERVED: model.fit, **YARDSTICKS})
    return outcomes.drop(columns="date").assign(protocol=split.protocol, split=split.name)


def _quantiles(split: Split, trained: pd.DataFrame, tuning: pd.DataFrame) -> pd.DataFrame:
    fitter, settings = Fitter(split, trained), settings_by_method(tuning)[TF_XGBOOST]
    columns = fitter.features.columns(split.test)
    lower, upper = np.sort(fitter.quantile_trees(settings).inplace_predict(columns), axis=1).astype(float).T
    outcomes = outcomes_of("cement", split, TF_XGBOOST, fitter.fit(TF_XGBOOST, settings)(columns))
    types = split.test.reindex(columns=[CEMENT_TYPE])[CEMENT_TYPE].to_numpy()
    return outcomes.assign(lower=lower, upper=upper, type=types)


def _covers(outcomes: pd.DataFrame) -> Verdict:
    inside = outcomes["measured"].between(outcomes["lower"], outcomes["upper"])
    short = binomtest(int(inside.sum()), len(inside), 0.9, "less").pvalue < SIGNIFICANCE
    width = (outcomes["upper"] - outcomes["lower"]).mean()
    return Verdict(
        True if inside.mean() >= 0.88 else False if short else None,
        Message("cement_study.coverage", share=inside.mean(), count=len(inside), width=mpa(width)),
    )
