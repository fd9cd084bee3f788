"""The cement paper's comparisons of methods: extraction, meta-learners, robustness, Monte Carlo, ablation."""

import numpy as np
import pandas as pd
from scipy.stats import pearsonr

from day28.domain.messages import Message, mpa
from day28.studies.cement import splits
from day28.studies.cement.jobs import Jobs, without_hold_out
from day28.studies.cement.methods import (
    FOREST_GUIDED,
    LINEAR_HEAD,
    META_LEARNERS,
    OTHER_METHODS,
    TF_XGBOOST,
    UNGUIDED,
    XGBOOST,
)
from day28.studies.claims import SIGNIFICANCE, beats, judged, reaches, with_p
from day28.studies.comparison import (
    ERROR,
    NOT_TESTED,
    REGRESSION,
    agreement,
    compared,
    per_protocol,
)
from day28.studies.metrics import by_split, paired_tests, side_by_side, summary
from day28.studies.plan import Chart, Finding, Job, Plan, Study, Verdict
from day28.studies.tuning import settings_shown

# R² and RMSE. The paper's text gives its own 0.94 and 0.81, and the others as percentages of those.
_MONTE_CARLO = {
    TF_XGBOOST: (0.94, 0.81),
    "gradient boosting": (0.89, 1.08),
    "AdaBoost": (0.86, 1.20),
    "1D CNN": (0.78, 1.49),
}
_TEN_FOLD_R2 = {TF_XGBOOST: 0.94, XGBOOST: 0.89, LINEAR_HEAD: 0.86, UNGUIDED: 0.90, FOREST_GUIDED: 0.91}
_TEN_FOLD = {name: (r2, np.nan) for name, r2 in _TEN_FOLD_R2.items()}
_LEARNERS = [TF_XGBOOST, *META_LEARNERS]


def extraction(study: Study) -> Plan:
    names = [TF_XGBOOST, XGBOOST]
    jobs = Jobs(study, [*splits.k_fold(study, 10), *splits.forward(study), splits.hold_out(study)])

    def conclude(everything: pd.DataFrame, tunings: pd.DataFrame) -> Finding:
        outcomes = without_hold_out(everything)
        claims = [
            beats(
                Message("cement_study.extraction_helps"),
                Message("cement_study.extraction_helps_published"),
                outcomes,
                TF_XGBOOST,
                [XGBOOST],
            ),
            judged(
                Message("cement_study.steadier"),
                Message("cement_study.steadier_published"),
                outcomes,
                _steadier,
            ),
        ]
        tables = {"paired-t-tests": paired_tests(outcomes, *names), "tuned-settings": settings_shown(tunings)}
        return compared(outcomes, _TEN_FOLD, claims, tables, _on_the_test_set(everything, names))

    return Plan(conclude, [jobs.forecasts("extraction", names), jobs.tunings(names)])


def meta_learners(study: Study) -> Plan:
    def conclude(stressed: pd.DataFrame, tunings: pd.DataFrame) -> Finding:
        outcomes = stressed.query("noise_sd == 0 and missing_share == 0")
        claim = beats(
            Message("cement_study.best_learner"),
            Message("cement_study.best_learner_published"),
            outcomes,
            TF_XGBOOST,
            META_LEARNERS,
        )
        return compared(
            outcomes, {TF_XGBOOST: (0.93, np.nan)}, [claim], {"tuned-settings": settings_shown(tunings)}
        )

    return Plan(conclude, _meta_jobs(study))


def timing(study: Study) -> Plan:
    def conclude(outcomes: pd.DataFrame) -> Finding:
        fits = outcomes[outcomes["method"].isin(_LEARNERS)].drop_duplicates(["method", "split"])
        times = fits.groupby(["protocol", "method"], sort=False)[["training_s", "inference_ms"]]
        table = times.median().reset_index()
        statement = Message("cement_study.faster")
        charts = [
            Chart("box", Message("cement_study.training"), fits, "training_s", "method"),
            Chart("box", Message("cement_study.inference"), fits, "inference_ms", "method"),
        ]
        claim = judged(statement, Message("cement_study.faster_published"), table, _faster)
        return Finding([claim], None, {"median-cpu-time": table}, charts)

    return Plan(
        conclude, [Jobs(study, splits.k_fold(study, 5)).forecasts("meta-learners", _LEARNERS, stressed=True)]
    )


def noise(study: Study) -> Plan:
    statement = Message("cement_study.best_in_noise")
    return _stress(
        study, "noise_sd", "missing_share", statement, Message("cement_study.best_in_noise_published"), 0.78
    )


def missing_inputs(study: Study) -> Plan:
    statement = Message("cement_study.best_with_gaps")
    published = Message("cement_study.best_with_gaps_published")
    return _stress(study, "missing_share", "noise_sd", statement, published, np.nan)


def monte_carlo(study: Study) -> Plan:
    names = [TF_XGBOOST, *OTHER_METHODS]
    jobs = Jobs(study, [*splits.monte_carlo(study), *splits.forward(study), splits.hold_out(study)])

    def conclude(everything: pd.DataFrame, tunings: pd.DataFrame) -> Finding:
        outcomes = without_hold_out(everything)
        statement = Message("cement_study.beats_others")
        claims = [
            beats(
                statement, Message("cement_study.beats_others_published"), outcomes, TF_XGBOOST, OTHER_METHODS
            ),
            reaches(
                Message("cement_study.reaches"),
                Message("cement_study.reaches_published"),
                outcomes,
                TF_XGBOOST,
                0.9,
            ),
            beats(Message("cement_study.beats_regression"), NOT_TESTED, outcomes, TF_XGBOOST, [REGRESSION]),
        ]
        tables = {"tuned-settings": settings_shown(tunings)}
        return compared(outcomes, _MONTE_CARLO, claims, tables, _on_the_test_set(everything, names))

    return Plan(conclude, [jobs.forecasts("Monte Carlo", names), jobs.tunings(names)])


def ablation(study: Study) -> Plan:
    def conclude(outcomes: pd.DataFrame) -> Finding:
        claims = [
            beats(statement, published, outcomes, TF_XGBOOST, [rival])
            for statement, published, rival in (
                (
                    Message("cement_study.guidance_helps"),
                    Message("cement_study.guidance_helps_published"),
                    UNGUIDED,
                ),
                (
                    Message("cement_study.beats_forest"),
                    Message("cement_study.beats_forest_published"),
                    FOREST_GUIDED,
                ),
                (
                    Message("cement_study.beats_head"),
                    Message("cement_study.beats_head_published"),
                    LINEAR_HEAD,
                ),
            )
        ]
        return compared(outcomes, _TEN_FOLD, claims)

    jobs = Jobs(study, [*splits.k_fold(study, 10), *splits.forward(study)])
    return Plan(conclude, [jobs.forecasts("ablation", list(_TEN_FOLD))])


def _meta_jobs(study: Study) -> list[list[Job]]:
    jobs = Jobs(study, [*splits.k_fold(study, 5), *splits.forward(study)])
    return [jobs.forecasts("meta-learners", _LEARNERS, stressed=True), jobs.tunings(_LEARNERS)]


def _stress(study: Study, varied: str, other: str, statement: Message, published: Message, r2: float) -> Plan:
    def conclude(stressed: pd.DataFrame) -> Finding:
        outcomes = stressed[stressed[other] == 0]
        worst, table = outcomes[outcomes[varied] == outcomes[varied].max()], summary(outcomes, [varied])
        return Finding(
            [beats(statement, published, worst, TF_XGBOOST, META_LEARNERS)],
            side_by_side(worst, {TF_XGBOOST: (r2, np.nan)}),
            {"accuracy": table},
            per_protocol("lines", ERROR, table, varied, "rmse_mpa", "method"),
        )

    return Plan(conclude, _meta_jobs(study)[:1])


def _on_the_test_set(outcomes: pd.DataFrame, names: list[str]) -> list[Chart]:
    return agreement(outcomes[outcomes["split"] == splits.HOLD_OUT], names, Message("cement_study.test_set"))


def _steadier(outcomes: pd.DataFrame) -> Verdict:
    rmse = by_split(outcomes).pivot(index="split", columns="method", values="rmse_mpa")
    own, plain = rmse[TF_XGBOOST], rmse[XGBOOST]
    if len(rmse) < 3:
        return Verdict(None, Message("cement_study.few_splits"))
    # Pitman and Morgan's test of two paired variances.
    p, ahead = pearsonr(own + plain, own - plain).pvalue, bool(own.std() < plain.std())
    return Verdict(
        None if ahead and not p < SIGNIFICANCE else ahead,
        with_p(Message("cement_study.spreads", own=mpa(own.std()), plain=mpa(plain.std())), p),
    )


def _faster(table: pd.DataFrame) -> Verdict:
    seconds = table.set_index("method")["training_s"]
    own, forest, mlp = seconds[[TF_XGBOOST, "TF + random forest", "TF + MLP"]]
    return Verdict(
        bool(own < min(forest, mlp)),
        Message("cement_study.times", own=own, forest=forest, mlp=mlp),
    )
