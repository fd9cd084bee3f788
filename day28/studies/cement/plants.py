"""The cement paper's future work: a plant left out, fine-tuning on a few samples, and no SO3 or MgO."""

from collections.abc import Callable, Sequence
from functools import partial
from typing import Any

import numpy as np
import pandas as pd

from day28.domain.columns import label
from day28.domain.errors import NotEnoughDataError
from day28.domain.kinds import CEMENT
from day28.domain.messages import ColumnName, Message, mpa
from day28.evaluation.backtest import RIVALS
from day28.models.cement import CementRegressor
from day28.studies.cement import splits
from day28.studies.cement.jobs import YARDSTICKS
from day28.studies.cement.served import SERVED, served_model
from day28.studies.claims import beats, judged
from day28.studies.comparison import AUTO, ERROR, FUTURE_WORK, compared, per_protocol
from day28.studies.metrics import outcomes_of, side_by_side, summary
from day28.studies.plan import PAPER, REAL, Budget, Finding, Job, Plan, Split, Study, Verdict

FINE_TUNED, ADAPTED = "tf-xgboost fine-tuned", "auto adapted"
SAMPLE_SIZES = (20, 50, 100)
_OXIDES = ("so3_pct", "mgo_pct")
_TESTED_AFTER, _FEWEST_TESTED = 100, 10
_TOLERABLE_LOSS = 0.1

Pretrained = tuple[CementRegressor, list[CementRegressor]]


def left_out_plant(study: Study) -> Plan:
    def conclude(everything: pd.DataFrame) -> Finding:
        outcomes = everything[everything["lacking"] == "nothing"]
        statement = Message("cement_study.carries_over")
        return compared(outcomes, {}, [beats(statement, FUTURE_WORK, outcomes, SERVED, ["recent mean"])])

    return Plan(conclude, [_each_plant(study, "plant left out", _left_out)])


def fine_tuning(study: Study) -> Plan:
    def conclude(outcomes: pd.DataFrame) -> Finding:
        table, fewest = summary(outcomes, ["samples"]), outcomes[outcomes["samples"] == SAMPLE_SIZES[0]]
        statement = Message("cement_study.pretraining_helps", samples=SAMPLE_SIZES[0])
        return Finding(
            [beats(statement, FUTURE_WORK, fewest, FINE_TUNED, [SERVED])],
            side_by_side(fewest, {}),
            {"accuracy": table},
            per_protocol("lines", ERROR, table, "samples", "rmse_mpa", "method"),
        )

    return Plan(conclude, [_each_plant(study, "fine-tuning", _fine_tuned)])


def missing_oxides(study: Study) -> Plan:
    def conclude(outcomes: pd.DataFrame, elsewhere: pd.DataFrame | None = None) -> Finding:
        table = summary(outcomes, ["lacking"])
        lacking = outcomes["lacking"].iloc[-1]
        oxides = [ColumnName(name, "cement") for name in _OXIDES if name in study.table]
        statement = Message("cement_study.usable_without", oxides=oxides, loss=_TOLERABLE_LOSS)
        tables = {"accuracy": table}
        if elsewhere is not None:
            tables["at-a-plant-left-out"] = summary(elsewhere, ["lacking"])
        return Finding(
            [judged(statement, FUTURE_WORK, table[table["method"] == SERVED], _stays_usable)],
            side_by_side(outcomes[outcomes["lacking"] == lacking], {}),
            tables,
            per_protocol("lines", ERROR, table, "lacking", "rmse_mpa", "method"),
        )

    if not study.table.columns.isin(_OXIDES).any():
        raise NotEnoughDataError("cement_study.no_oxides")
    periods = splits.forward(study)
    # Four periods spread over the history are enough, for each is compared with itself.
    parts = [splits.hold_out(study), *periods[:: -(-len(periods) // 4) or 1]]
    jobs = [
        [Job(f"missing oxides, {split.name}", partial(_own_plant, split, study.budget)) for split in parts]
    ]
    if study.plants:
        jobs.append(_each_plant(study, "plant left out", _left_out))
    return Plan(conclude, jobs)


def _each_plant(study: Study, what: str, run: Callable[..., pd.DataFrame]) -> list[Job]:
    if not study.plants:
        raise NotEnoughDataError("cement_study.one_plant")
    plants = {study.name: study.table, **study.plants}
    for name, samples in plants.items():
        if (count := samples[CEMENT.target.column].count()) < splits.FEWEST_RESULTS:
            raise NotEnoughDataError(
                "cement_study.small_plant", plant=name, count=count, fewest=splits.FEWEST_RESULTS
            )
    jobs = []
    for name, samples in plants.items():
        others = [table for other, table in plants.items() if other != name]
        jobs.append(Job(f"{what}, {name}", partial(run, name, samples, others, study.budget, study.seed)))
    return jobs


def _fitted(learn: Callable[[pd.DataFrame, pd.Series], Any], samples: pd.DataFrame) -> Any:
    return learn(splits.inputs_of(samples), samples[CEMENT.target.column])


def _pooled(plants: Sequence[pd.DataFrame]) -> pd.DataFrame:
    pool = pd.concat(plants, ignore_index=True)
    return pool.sort_values(CEMENT.date_column, kind="stable") if CEMENT.date_column in pool else pool


def _pretrained(others: Sequence[pd.DataFrame], budget: Budget, seed: int) -> Pretrained:
    """The Transformer learns from the other plants together; `auto` starts from a model of each."""
    pool = _pooled(others).tail(budget.most_rows)
    return _fitted(served_model(budget, seed).fit, pool), [_fitted(YARDSTICKS[AUTO], each) for each in others]


def _left_out(
    name: str, samples: pd.DataFrame, others: list[pd.DataFrame], budget: Budget, seed: int
) -> pd.DataFrame:
    """The plant is new, so there is no protocol but that of real use."""
    pool, (transformer, sources) = _pooled(others), _pretrained(others, budget, seed)
    models = {SERVED: transformer, AUTO: _fitted(CementRegressor(source=sources).fit, samples.iloc[:0])}
    models |= {rival: _fitted(learn, pool) for rival, learn in RIVALS["cement"].items()}
    test = splits.measured(samples)
    return _with_oxides_hidden(
        Split(REAL, name, pool, test.reindex(columns=test.columns.union(pool.columns)), seed), models
    )


def _own_plant(split: Split, budget: Budget) -> pd.DataFrame:
    learners = {SERVED: served_model(budget, split.seed).fit, **YARDSTICKS}
    known = split.known.sort_index()
    return _with_oxides_hidden(split, {name: _fitted(learn, known) for name, learn in learners.items()})


def _with_oxides_hidden(split: Split, models: dict[str, Any]) -> pd.DataFrame:
    present = [name for name in _OXIDES if name in split.test]
    parts = []
    for hidden in dict.fromkeys([(), *((name,) for name in present), tuple(present)]):
        asked = splits.inputs_of(split.test).assign(**dict.fromkeys(hidden, np.nan))
        lacking = " and ".join(label(name, "cement") for name in hidden) or "nothing"
        parts += [
            outcomes_of("cement", split, method, model.predict(asked)).assign(lacking=lacking)
            for method, model in models.items()
        ]
    return pd.concat(parts, ignore_index=True)


def _fine_tuned(
    name: str, samples: pd.DataFrame, others: list[pd.DataFrame], budget: Budget, seed: int
) -> pd.DataFrame:
    transformer, sources = _pretrained(others, budget, seed)
    learners = {
        FINE_TUNED: served_model(budget, seed, source=transformer, recipe=transformer.recipe_).fit,
        SERVED: served_model(budget, seed).fit,
        ADAPTED: CementRegressor(source=sources).fit,
        **YARDSTICKS,
    }
    parts = []
    for split in _small_samples(name, splits.measured(samples), budget, seed):
        for method, learn in learners.items():
            forecast = _fitted(learn, split.train).predict(splits.inputs_of(split.test))
            parts.append(outcomes_of("cement", split, method, forecast).assign(samples=len(split.train)))
    return pd.concat(parts, ignore_index=True)


def _small_samples(name: str, samples: pd.DataFrame, budget: Budget, seed: int) -> list[Split]:
    """Random samples against the rest; the first against those taken once their results were in."""
    shuffled, found = samples.sample(frac=1, random_state=seed), []
    for size in SAMPLE_SIZES[: budget.most_folds]:
        first, later = samples.iloc[:size], samples.iloc[size:]
        if CEMENT.date_column in samples and first[CEMENT.date_column].notna().any():
            later = later[
                later[CEMENT.date_column]
                >= first[CEMENT.date_column].max() + pd.Timedelta(days=CEMENT.target.age_days)
            ]
        found += [
            Split(PAPER, name, shuffled.iloc[:size].sort_index(), shuffled.iloc[size:], seed),
            Split(REAL, name, first, later.head(_TESTED_AFTER), seed),
        ]
    return [split for split in found if len(split.test) >= _FEWEST_TESTED]


def _stays_usable(table: pd.DataFrame) -> Verdict:
    whole, lacking = table["rmse_mpa"].iloc[[0, -1]]
    return Verdict(
        bool(lacking < whole * (1 + _TOLERABLE_LOSS)),
        Message("cement_study.error_grows", whole=mpa(whole), lacking=mpa(lacking)),
    )
