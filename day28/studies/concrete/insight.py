"""What the concrete models have learned: importance by gain, SHAP values, and their stability."""

from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np
import pandas as pd

from day28.domain.columns import AGE, WATER
from day28.domain.messages import ColumnName, Message
from day28.studies.claims import leading_share
from day28.studies.comparison import effects_table, mean_effects
from day28.studies.concrete import splits
from day28.studies.concrete.jobs import source_of
from day28.studies.concrete.methods import BASELINES, TRANSFER, Fitter
from day28.studies.concrete.source import SOURCE_MODEL, as_given, fit_source_model
from day28.studies.plan import (
    PAPER,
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

_CEMENT = "cement_kg_m3"
_EXPLAINED_ROWS = 200
_RERUNS = 10
# The paper calls its values stable, and the widest spread among them is 36% of the mean.
_STABLE_SPREAD = 0.36


def shap(study: Study) -> Plan:
    def conclude(effects: pd.DataFrame) -> Finding:
        charts, parts = [], []
        for method, rows in effects.groupby("method", sort=False):
            gain = rows.groupby("input")["gain_share"].first()
            table = pd.concat([mean_effects(rows), gain], axis=1).reset_index()
            parts.append(table.assign(method=method)[["method", *table]])
            ranked = table.sort_values("gain_share", ascending=False, kind="stable")
            charts += [
                Chart(
                    "bars", Message("concrete_study.importance", method=method), ranked, "gain_share", "input"
                ),
                Chart("beeswarm", Message("concrete_study.effects", method=method), rows),
            ]
        importance = pd.concat(parts)
        claims = [
            _led_by_age_cement_water(
                importance, SOURCE_MODEL, Message("concrete_study.source_leaders_published")
            ),
            _led_by_age_cement_water(
                importance, TRANSFER, Message("concrete_study.transfer_leaders_published")
            ),
        ]
        charts += _dependence(effects[effects["method"] == SOURCE_MODEL])
        return Finding(
            claims,
            None,
            {"importance": importance, "shap-values": effects.drop(columns="gain_share")},
            charts,
        )

    source, budget = source_of(study), study.budget
    for table in (source, study.table):
        splits.require_results(table)
    jobs = [Job("SHAP, source", partial(_of_source, splits.at_random(source, study.seed), budget))]
    split = splits.at_random(study.table, study.seed)
    jobs += [
        Job(f"SHAP, {name}", partial(_of_target, split, source, budget, name, study.table))
        for name in (*BASELINES, TRANSFER)
    ]
    if study.external is not None and len(study.external) >= splits.FEWEST_RESULTS:
        split = splits.at_random(study.external, study.seed)
        run = partial(
            _of_target, split, source, budget, TRANSFER, study.external, "transfer to the external set"
        )
        jobs.append(Job("SHAP, external", run))
    return Plan(conclude, [jobs])


def shap_stability(study: Study) -> Plan:
    def conclude(effects: pd.DataFrame) -> Finding:
        sizes = pd.concat(mean_effects(rows) for _, rows in effects.groupby("method")).groupby("input")
        table = pd.DataFrame({"mean_effect_mpa": sizes.mean(), "mean_effect_mpa_sd": sizes.std()})
        table = table.sort_values("mean_effect_mpa", ascending=False, kind="stable")
        spread = (table["mean_effect_mpa_sd"] / table["mean_effect_mpa"]).head(3).max()
        verdict = Verdict(
            bool(spread <= _STABLE_SPREAD),
            Message("concrete_study.spread", spread=spread),
        )
        claim = Claim(
            Message("concrete_study.stable"), Message("concrete_study.stable_published"), {PAPER: verdict}
        )
        chart = Chart(
            "bars",
            Message("concrete_study.effect_over_seeds"),
            table.reset_index(),
            "mean_effect_mpa",
            "input",
        )
        return Finding([claim], None, {"mean-effect": table.reset_index()}, [chart])

    splits.require_results(study.table)
    split, source, budget = splits.at_random(study.table, study.seed), source_of(study), study.budget
    jobs = [
        Job(
            f"SHAP, seed {seed}",
            partial(
                _of_target, replace(split, seed=seed), source, budget, TRANSFER, split.test, f"seed {seed}"
            ),
        )
        for seed in range(study.seed, study.seed + min(_RERUNS, budget.most_folds))
    ]
    return Plan(conclude, [jobs])


def _of_source(split: Split, budget: Budget) -> pd.DataFrame:
    model = fit_source_model(split.known, budget, split.seed)
    return _explained(model, as_given(split.test), split.test).assign(method=SOURCE_MODEL)


def _of_target(
    split: Split, source: pd.DataFrame, budget: Budget, name: str, mixes: pd.DataFrame, called: str = ""
) -> pd.DataFrame:
    """A component's effect is that of its mass fraction, and is shown against its mass."""
    fitter = Fitter(split, source, budget)
    inputs = pd.DataFrame(fitter.rows(mixes).x, mixes.index, fitter.alignment.names)
    return _explained(fitter.aligned_model(name), inputs, mixes).assign(method=called or name)


def _explained(model: Any, inputs: pd.DataFrame, mixes: pd.DataFrame) -> pd.DataFrame:
    """Tree SHAP values of the model's `inputs`, with each one's share of the gain."""
    from shap import TreeExplainer

    inputs = inputs.head(_EXPLAINED_ROWS)
    values = TreeExplainer(model).shap_values(inputs.to_numpy(), check_additivity=False)
    gain = (
        model.feature_importance("gain")
        if hasattr(model, "feature_importance")
        else model.feature_importances_
    )
    shares = pd.Series(gain / (np.sum(gain) or 1), inputs.columns, float)
    effects = effects_table(
        mixes.loc[inputs.index], pd.DataFrame(values, inputs.index, inputs.columns, float)
    )
    return effects.assign(gain_share=effects["input"].map(shares))


def _dependence(effects: pd.DataFrame) -> list[Chart]:
    values = effects.pivot(index="unit", columns="input", values="value")
    return [
        Chart(
            "scatter",
            Message("concrete_study.dependence", column=ColumnName(name, "concrete")),
            values.assign(effect_mpa=effects[effects["input"] == name].set_index("unit")["effect_mpa"]),
            name,
            "effect_mpa",
            _CEMENT if _CEMENT in values else "",
        )
        for name in (WATER, AGE)
    ]


def _led_by_age_cement_water(importance: pd.DataFrame, method: str, published: Message) -> Claim:
    leaders = importance[importance["method"] == method].nlargest(3, "gain_share")
    shares = [
        leading_share(ColumnName(row.input, "concrete"), row.gain_share) for row in leaders.itertuples()
    ]
    verdict = Verdict(
        set(leaders["input"]) == {AGE, _CEMENT, WATER}, Message("studies.leaders", leaders=shares)
    )
    return Claim(
        Message("concrete_study.leaders", of_source=method == SOURCE_MODEL),
        published,
        {PAPER: verdict},
    )
