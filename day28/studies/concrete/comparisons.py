"""The transfer paper's comparisons: baselines, transfer, the external set and other algorithms."""

from dataclasses import replace
from functools import partial

import numpy as np
import pandas as pd

from day28.domain.columns import WATER, components, label
from day28.domain.errors import NotEnoughDataError
from day28.domain.messages import Message
from day28.domain.mixes import mix_ids, role
from day28.models.concrete.joint import Alignment
from day28.studies.claims import beats, reaches
from day28.studies.comparison import FUTURE_WORK, NOT_TESTED, REGRESSION, agreement, compared
from day28.studies.concrete import splits
from day28.studies.concrete.jobs import method_jobs, source_of
from day28.studies.concrete.methods import (
    ALGORITHMS,
    AUTO_ALONE,
    BASELINES,
    DROPPED,
    SOURCE_ONLY,
    TRANSFER,
    YARDSTICKS,
    forecasts,
    results_of,
)
from day28.studies.learners import LEARNERS
from day28.studies.metrics import by_split, side_by_side, summary
from day28.studies.plan import PAPER, REAL, Budget, Chart, Finding, Job, Plan, Split, Study
from day28.studies.tuning import settings_by_method, settings_shown, settings_table

_FOREST, _XGBOOST = BASELINES
_PUBLISHED = {
    _FOREST: (0.83, 3.20),
    _XGBOOST: (0.81, 3.41),
    TRANSFER: (0.95, 2.86),
    "transfer with XGBoost": (0.92, 3.72),
    "transfer with 1D CNN": (0.61, 6.71),
    "transfer with TabNet": (0.25, 9.13),
}
_PUBLISHED_EXTERNAL = {TRANSFER: (0.97, 3.40), _XGBOOST: (0.86, 11.47)}
_THIRDS = ("least", "middle", "most")


def baselines(study: Study) -> Plan:
    def conclude(outcomes: pd.DataFrame) -> Finding:
        claim = reaches(
            Message("concrete_study.forest_reaches"),
            Message("concrete_study.forest_reaches_published"),
            outcomes,
            _FOREST,
            0.8,
        )
        return compared(outcomes, _PUBLISHED, [claim], None, _median_run(outcomes, BASELINES))

    return Plan(conclude, [_on_target(study, [*BASELINES, *YARDSTICKS])])


def transfer(study: Study) -> Plan:
    def conclude(outcomes: pd.DataFrame) -> Finding:
        claims = [
            beats(
                Message("concrete_study.transfer_helps"),
                Message("concrete_study.transfer_helps_published"),
                outcomes,
                TRANSFER,
                BASELINES,
            ),
            reaches(
                Message("concrete_study.transfer_reaches"),
                Message("concrete_study.transfer_reaches_published"),
                outcomes,
                TRANSFER,
                0.9,
            ),
            beats(Message("concrete_study.beats_regression"), NOT_TESTED, outcomes, TRANSFER, [REGRESSION]),
        ]
        return compared(outcomes, _PUBLISHED, claims, None, _median_run(outcomes, [TRANSFER, _XGBOOST]))

    return Plan(
        conclude, [_on_target(study, [TRANSFER, DROPPED, *BASELINES, SOURCE_ONLY, AUTO_ALONE, *YARDSTICKS])]
    )


def external_transfer(study: Study) -> Plan:
    def conclude(outcomes: pd.DataFrame) -> Finding:
        claims = [
            beats(
                Message("concrete_study.external_helps"),
                Message("concrete_study.external_helps_published"),
                outcomes,
                TRANSFER,
                [_XGBOOST],
            ),
            reaches(
                Message("concrete_study.external_reaches"),
                Message("concrete_study.external_reaches_published"),
                outcomes,
                TRANSFER,
                0.9,
            ),
        ]
        charts = _median_run(outcomes, [TRANSFER, _XGBOOST])
        return compared(
            outcomes, _PUBLISHED_EXTERNAL, claims, {"each-result": _residuals(charts[0].data)}, charts
        )

    parts = splits.both_protocols(study, _external(study))
    return Plan(conclude, [method_jobs(study, parts, [TRANSFER, *BASELINES, *YARDSTICKS], "external")])


def external_held_out(study: Study) -> Plan:
    def conclude(outcomes: pd.DataFrame) -> Finding:
        statement = Message("concrete_study.unfitted_reaches")
        return Finding(
            [
                reaches(
                    statement, Message("concrete_study.external_reaches_published"), outcomes, TRANSFER, 0.9
                )
            ],
            side_by_side(outcomes, _PUBLISHED_EXTERNAL),
            {
                "accuracy": summary(outcomes),
                "each-result": _residuals(outcomes[outcomes["method"] == TRANSFER]),
            },
            agreement(outcomes, [TRANSFER, _XGBOOST], Message("concrete_study.whole_external")),
        )

    external = _external(study)
    splits.require_results(study.table)
    # The rivals need every column that they learned; a component that the external set lacks is zero there.
    test = external.reindex(columns=external.columns.union(study.table.columns))
    split = splits.with_validation(Split(REAL, "all of it", study.table, test, study.seed))
    return Plan(
        conclude, [method_jobs(study, [split], [TRANSFER, *BASELINES, SOURCE_ONLY, *YARDSTICKS], "held out")]
    )


def algorithms(study: Study) -> Plan:
    def conclude(outcomes: pd.DataFrame, tuned: pd.DataFrame) -> Finding:
        _, xgboost, *networks = ALGORITHMS
        claims = [
            beats(
                Message("concrete_study.beats_xgboost"),
                Message("concrete_study.beats_xgboost_published"),
                outcomes,
                TRANSFER,
                [xgboost],
            ),
            beats(
                Message("concrete_study.beats_networks"),
                Message("concrete_study.beats_networks_published"),
                outcomes,
                TRANSFER,
                networks,
            ),
        ]
        return compared(outcomes, _PUBLISHED, claims, {"tuned-settings": settings_shown(tuned)})

    source, budget, jobs = source_of(study), study.budget, _on_target(study, [TRANSFER])
    splits.require_results(source)
    tunings = {
        name: Job(f"tuning {name}", partial(_tuned, name, source, budget, study.seed)) for name in ALGORITHMS
    }
    jobs += [
        Job(f"{name}, {split.name}", partial(_with_tuning, split, source, budget, name), [tunings[name]])
        for split in splits.both_protocols(study, study.table)
        for name in ALGORITHMS
    ]
    return Plan(conclude, [jobs + _on_target(study, YARDSTICKS), list(tunings.values())])


def material_split(study: Study) -> Plan:
    """Mixes are ranked by what sets them apart from the source, and each third is held out in turn."""
    splits.require_results(study.table)
    mixes, (ranked_by, amount) = mix_ids(study.table), _distinction(study)
    rank = amount.groupby(mixes).mean().rank(method="first").to_numpy(int)[mixes] - 1
    if mixes.max() < 2:
        raise NotEnoughDataError("concrete_study.too_few_mixes")
    third = rank * 3 // (mixes.max() + 1)
    if len(third) - np.bincount(third).max() < 4:
        raise NotEnoughDataError("concrete_study.one_mix")
    parts = [
        splits.with_validation(
            Split(
                REAL,
                f"{word} {ranked_by}",
                study.table[third != number],
                study.table[third == number],
                study.seed,
            )
        )
        for number, word in enumerate(_THIRDS)
    ]

    def conclude(outcomes: pd.DataFrame) -> Finding:
        statement = Message("concrete_study.helps_untried")
        claim = beats(statement, FUTURE_WORK, outcomes, TRANSFER, BASELINES)
        thirds = by_split(outcomes)
        chart = Chart(
            "lines", Message("concrete_study.error_by_third"), thirds, "split", "rmse_mpa", "method"
        )
        return replace(compared(outcomes, {}, [claim]), charts=[chart])

    return Plan(conclude, [method_jobs(study, parts, [TRANSFER, *BASELINES, *YARDSTICKS])])


def _on_target(study: Study, names: list[str]) -> list[Job]:
    return method_jobs(study, splits.both_protocols(study, study.table), names)


def _external(study: Study) -> pd.DataFrame:
    if study.external is None:
        raise NotEnoughDataError("concrete_study.no_external")
    return study.external


def _distinction(study: Study) -> tuple[str, pd.Series]:
    """The new component that varies most or, where none does, the ratio of water to binder."""
    masses = study.table[components(study.table)].fillna(0)
    new = masses.drop(columns=results_of(source_of(study)).components, errors="ignore").std()
    if new.max() > 0:
        return label(new.idxmax(), "concrete").lower(), masses[new.idxmax()]
    return "water for its binder", masses[WATER] / masses[[n for n in masses if role(n) == "binder"]].sum(
        axis=1
    )


def _median_run(outcomes: pd.DataFrame, names: list[str]) -> list[Chart]:
    """As in the paper, the random split on which the first method had its median error."""
    scores = by_split(outcomes[(outcomes["protocol"] == PAPER) & (outcomes["method"] == names[0])])
    median = scores.sort_values("rmse_mpa", kind="stable")["split"].iloc[len(scores) // 2]
    return agreement(outcomes[outcomes["split"] == median], names, Message("concrete_study.median_split"))


def _residuals(outcomes: pd.DataFrame) -> pd.DataFrame:
    table = pd.DataFrame(
        {
            "result": outcomes["unit"] + 1,
            "measured_mpa": outcomes["measured"],
            "forecast_mpa": outcomes["forecast"],
        }
    )
    return table.assign(residual_mpa=table["measured_mpa"] - table["forecast_mpa"]).sort_values("result")


def _tuned(name: str, source: pd.DataFrame, budget: Budget, seed: int) -> pd.DataFrame:
    """Tuned once, on the source: any of the target's few rows is a test row in some split."""
    split = splits.with_validation(Split(PAPER, "source", source, source[:0], seed))
    training, validation = results_of(split.train), results_of(split.validation)
    rows = Alignment.of(training, training).rows(training, validation)
    found = LEARNERS[ALGORITHMS[name]].tune(*rows, budget.concrete_swarm, budget.effort, seed)
    return settings_table(name, found.settings, found.loss)


def _with_tuning(
    split: Split, source: pd.DataFrame, budget: Budget, name: str, tuned: pd.DataFrame
) -> pd.DataFrame:
    return forecasts(split, source, budget, [name], settings_by_method(tuned))
