"""The transfer paper's sensitivity analyses: the weights, the target's size, the bootstrap and cement."""

from collections.abc import Sequence
from dataclasses import replace
from functools import partial
from itertools import product

import numpy as np
import pandas as pd

from day28.domain.columns import AGE, WATER, components
from day28.domain.errors import NotEnoughDataError
from day28.domain.kinds import CONCRETE
from day28.domain.messages import Message, Quantity, mpa
from day28.domain.mixes import mix_ids
from day28.models.concrete.joint import Knobs
from day28.studies.claims import beats, judged, reaches
from day28.studies.comparison import AUTO, ERROR, per_protocol
from day28.studies.concrete import splits
from day28.studies.concrete.jobs import method_jobs, source_of
from day28.studies.concrete.methods import TRANSFER, YARDSTICKS, Fitter, forecasts
from day28.studies.metrics import side_by_side, summary
from day28.studies.plan import (
    PAPER,
    REAL,
    Budget,
    Chart,
    Claim,
    Finding,
    Job,
    Plan,
    Split,
    Study,
    Verdict,
)

_BETAS = {"quick": [2], "default": [0, 1, 2, 5], "full": range(6)}
_GAMMAS = {"quick": [0, 3], "default": [0, 1, 3, 10], "full": range(11)}
_MULTIPLIERS = {
    "quick": [1, 4, 10],
    "default": [1, 2, 3, 4, 10, 30, 100],
    "full": [*range(1, 11), *range(20, 101, 10)],
}
_SIZES = {"quick": [15], "default": [5, 10, 12, 15, 19, 30], "full": [5, 10, 12, 15, 19, 30, 50, 100]}
_PUBLISHED_SIZES = {
    5: (np.nan, 19.14),
    10: (0.77, 4.54),
    12: (0.76, 4.67),
    15: (0.91, 1.25),
    19: (0.95, 2.86),
}
_CEMENT = "cement_kg_m3"
_PUBLISHED_SWEEP = {300.0: 48.7, 350.0: 49.3, 400.0: 51.4, 450.0: 50.3, 500.0: 52.9, 550.0: 53.9}
_WATER_CEMENT_RATIO = 0.45
_PLATEAU = 0.1


def weights(study: Study) -> Plan:
    def conclude(outcomes: pd.DataFrame, yardsticks: pd.DataFrame) -> Finding:
        table = summary(outcomes, ["beta", "gamma"])
        chosen, constant = _weights_name(2, 3), _weights_name(2, 0)
        claims = [
            beats(
                Message("concrete_study.weighting_helps"),
                Message("concrete_study.weighting_helps_published"),
                outcomes,
                chosen,
                [constant],
            ),
            judged(
                Message("concrete_study.on_plateau"),
                Message("concrete_study.on_plateau_published"),
                table,
                partial(_on_plateau, chosen),
            ),
        ]
        shown = pd.concat([outcomes[outcomes["method"].isin([chosen, constant])], yardsticks])
        return Finding(
            claims,
            side_by_side(shown, {chosen: (0.95, 2.86)}),
            {"accuracy": table.drop(columns="method")},
            per_protocol("heatmap", Message("concrete_study.r2"), table, "gamma", "beta", "r2"),
        )

    grid = [cell for cell in product(_BETAS[study.budget.name], _GAMMAS[study.budget.name]) if any(cell)]
    return Plan(conclude, _knob_jobs(study, {_weights_name(*cell): Knobs(*cell) for cell in grid}))


def bootstrap(study: Study) -> Plan:
    def conclude(outcomes: pd.DataFrame, yardsticks: pd.DataFrame) -> Finding:
        table = summary(outcomes, ["multiplier"])
        claims = [
            beats(
                Message("concrete_study.bootstrap_helps"),
                Message("concrete_study.bootstrap_helps_published"),
                outcomes,
                "× 4",
                ["× 1"],
            ),
            judged(
                Message("concrete_study.four_enough"),
                Message("concrete_study.four_enough_published"),
                table[table["multiplier"] >= 4],
                partial(_on_plateau, "× 4"),
            ),
        ]
        return Finding(
            claims,
            side_by_side(pd.concat([outcomes, yardsticks]), {"× 1": (0.45, 9.87), "× 4": (0.95, 2.47)}),
            {"accuracy": table.drop(columns="method")},
            [Chart("lines", ERROR, table, "multiplier", "rmse_mpa", "protocol")],
        )

    settings = {f"× {times}": Knobs(bootstrap_multiplier=times) for times in _MULTIPLIERS[study.budget.name]}
    return Plan(conclude, _knob_jobs(study, settings))


def target_size(study: Study) -> Plan:
    def conclude(outcomes: pd.DataFrame) -> Finding:
        table, fifteen = summary(outcomes, ["samples"]), outcomes[outcomes["samples"] == 15]
        named = outcomes[(outcomes["method"] == TRANSFER) | (outcomes["samples"] == 15)]
        named = named.assign(method=named["method"] + ", " + named["samples"].astype(str) + " samples")
        published = {f"{TRANSFER}, {size} samples": scores for size, scores in _PUBLISHED_SIZES.items()}
        return Finding(
            [
                reaches(
                    Message("concrete_study.fifteen_enough"),
                    Message("concrete_study.fifteen_enough_published"),
                    fifteen,
                    TRANSFER,
                    0.9,
                )
            ]
            if len(fifteen)
            else [],
            side_by_side(
                named.sort_values("method", key=lambda names: ~names.str.startswith(TRANSFER), kind="stable"),
                published,
            ),
            {"accuracy": table},
            per_protocol("lines", ERROR, table, "samples", "rmse_mpa", "method"),
        )

    parts, source = _splits(study), source_of(study)
    sizes = [*(size for size in _SIZES[study.budget.name] if size < len(study.table)), len(study.table)]
    jobs = [
        Job(
            f"{size} samples, {split.name}",
            partial(_with_fewer, split, source, study.budget, size, size == sizes[-1]),
        )
        for size in sizes
        for split in parts
    ]
    return Plan(conclude, [jobs])


def cement_sweep(study: Study) -> Plan:
    def conclude(sweep: pd.DataFrame) -> Finding:
        own = sweep[sweep["method"] == TRANSFER]
        first, last = own["forecast_mpa"].iloc[[0, -1]]
        least, most = (Quantity(mass, "kg/m³") for mass in own[_CEMENT].iloc[[0, -1]])
        rises = last > first and own["forecast_mpa"].rank().corr(own[_CEMENT].rank()) >= 0.8
        verdict = Verdict(
            bool(rises),
            Message("concrete_study.swept", first=mpa(first), last=mpa(last), least=least, most=most),
        )
        claim = Claim(
            Message("concrete_study.cement_helps"),
            Message("concrete_study.cement_helps_published"),
            {PAPER: verdict},
        )
        table = (
            sweep.pivot(index=[_CEMENT, WATER], columns="method", values="forecast_mpa")
            .add_suffix("_mpa")
            .reset_index()
        )
        table.insert(2, "published_mpa", table[_CEMENT].map(_PUBLISHED_SWEEP))
        chart = Chart("lines", Message("concrete_study.median_mix"), sweep, _CEMENT, "forecast_mpa", "method")
        return Finding([claim], None, {"forecasts": table}, [chart])

    splits.require_results(study.table)
    if _CEMENT not in study.table or not study.table[_CEMENT].sum():
        raise NotEnoughDataError("concrete_study.no_cement")
    split = splits.at_random(study.table, study.seed)
    return Plan(conclude, [[Job("cement sweep", partial(_swept, split, source_of(study), study.budget))]])


def _splits(study: Study) -> list[Split]:
    return splits.both_protocols(study, study.table, study.budget.sweep_splits)


def _weights_name(beta: float, gamma: float) -> str:
    return f"β = {beta}, γ = {gamma}"


def _knob_jobs(study: Study, settings: dict[str, Knobs]) -> Sequence[list[Job]]:
    parts, source = _splits(study), source_of(study)
    jobs = [
        Job(f"{name}, {split.name}", partial(_with_knobs, split, source, study.budget, name, knobs))
        for name, knobs in settings.items()
        for split in parts
    ]
    return [jobs, method_jobs(study, parts, YARDSTICKS)]


def _with_knobs(split: Split, source: pd.DataFrame, budget: Budget, name: str, knobs: Knobs) -> pd.DataFrame:
    outcomes = forecasts(split, source, budget, [TRANSFER], knobs=knobs)
    return outcomes.assign(
        method=name, beta=knobs.beta, gamma=knobs.gamma, multiplier=knobs.bootstrap_multiplier
    )


def _with_fewer(split: Split, source: pd.DataFrame, budget: Budget, size: int, whole: bool) -> pd.DataFrame:
    """The model knows 80% of `size` rows, as in the paper, but every size meets the same test rows."""
    if not whole:
        known = split.known
        if split.protocol == REAL:
            # A lab with fewer results has tried fewer mixes, each at all its ages.
            known = known.iloc[np.argsort(pd.factorize(mix_ids(known))[0], kind="stable")]
        split = splits.with_validation(replace(split, train=known.head(round(0.8 * size)), validation=None))
    return forecasts(split, source, budget, [TRANSFER, *YARDSTICKS]).assign(samples=size)


def _swept(split: Split, source: pd.DataFrame, budget: Budget) -> pd.DataFrame:
    known, cement = split.known, np.array(list(_PUBLISHED_SWEEP))
    typical = known.fillna(dict.fromkeys(components(known), 0)).median()
    changes = {_CEMENT: cement, WATER: cement * _WATER_CEMENT_RATIO, AGE: float(CONCRETE.target.age_days)}
    mixes = pd.DataFrame([typical] * len(cement)).assign(**changes)
    fitter = Fitter(split, source, budget)
    return pd.concat(
        mixes[[_CEMENT, WATER]].assign(method=name, forecast_mpa=fitter.forecaster(name)(mixes))
        for name in (TRANSFER, AUTO)
    )


def _on_plateau(chosen: str, table: pd.DataFrame) -> Verdict:
    rmse = table.set_index("method")["rmse_mpa"]
    return Verdict(
        bool(rmse[chosen] <= rmse.min() * (1 + _PLATEAU)),
        Message("concrete_study.plateau", own=mpa(rmse[chosen]), best=rmse.idxmin(), least=mpa(rmse.min())),
    )
