"""The source domain: how well it is modelled, and how like it the target is."""

from functools import partial
from typing import Any

import numpy as np
import pandas as pd
from sklearn.manifold import TSNE
from sklearn.preprocessing import StandardScaler

from day28.domain.columns import AGE, STRENGTH, WATER, components
from day28.domain.messages import ColumnName, Message
from day28.models.concrete.joint import Alignment, Rows, boost
from day28.studies.claims import judged, reaches
from day28.studies.comparison import agreement, compared
from day28.studies.concrete import splits
from day28.studies.concrete.jobs import source_of
from day28.studies.concrete.methods import YARDSTICKS, haste, results_of, yardstick
from day28.studies.metrics import outcomes_of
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

SOURCE_MODEL = "source model"
_PRINCIPAL = ("cement_kg_m3", WATER, AGE)
_MAPPED_ROWS = 1100


def source_model(study: Study) -> Plan:
    def conclude(outcomes: pd.DataFrame) -> Finding:
        own = outcomes[outcomes["method"] == SOURCE_MODEL]
        claims = [
            reaches(
                Message("concrete_study.source_reaches"),
                Message("concrete_study.source_reaches_published"),
                outcomes,
                SOURCE_MODEL,
                0.93,
            ),
            judged(
                Message("concrete_study.mostly_close"),
                Message("concrete_study.mostly_close_published"),
                own,
                _within_a_tenth,
            ),
        ]
        first = own[own["split"] == own["split"].iloc[0]]
        return compared(
            outcomes,
            {SOURCE_MODEL: (0.95, 3.81)},
            claims,
            None,
            agreement(first, [SOURCE_MODEL], Message("concrete_study.one_split")),
        )

    parts = splits.source_splits(study, source_of(study))
    return Plan(
        conclude,
        [[Job(f"source model, {split.name}", partial(_forecasts, split, study.budget)) for split in parts]],
    )


def similarity(study: Study) -> Plan:
    source, target = source_of(study), study.table
    ours, theirs = results_of(target), results_of(source)
    shared = [*sorted({*ours.components} & {*theirs.components}), AGE]

    def conclude(points: pd.DataFrame) -> Finding:
        both = pd.concat({"source": source[shared], "target": target[shared]}, names=["domain"]).fillna(0)
        low, high = both.loc["source"].min(), both.loc["source"].max()
        inside = ((both.loc["target"] >= low) & (both.loc["target"] <= high)).mean()
        principal = [name for name in _PRINCIPAL if name in shared]
        shares = [
            Message("concrete_study.inside", column=ColumnName(name, "concrete"), share=inside[name])
            for name in principal
        ]
        verdict = Verdict(
            bool(inside[principal].min() > 0.5), Message("concrete_study.overlap", shares=shares)
        )
        statistics = pd.concat(
            {"source": source, "target": target, "external": study.external}, names=["domain"]
        )
        statistics = (
            statistics.melt(var_name="input", ignore_index=False)
            .dropna()
            .groupby(["domain", "input"], sort=False)
        )
        tables = {
            "overlap": inside.rename_axis("input").reset_index(name="inside_source_share"),
            "the-data": statistics["value"]
            .agg(["min", "max", "mean", "median", "std"])
            .reset_index()
            .sort_values("domain", kind="stable"),
        }
        domains = both.reset_index("domain")
        charts = [
            Chart(
                "histogram",
                Message("concrete_study.histogram", column=ColumnName(name, "concrete")),
                domains,
                name,
                by="domain",
            )
            for name in principal
        ]
        charts.append(
            Chart(
                "scatter",
                Message("concrete_study.map"),
                points,
                "first_component",
                "second_component",
                "domain",
            )
        )
        claim = Claim(
            Message("concrete_study.overlaps"),
            Message("concrete_study.overlaps_published"),
            {PAPER: verdict},
        )
        return Finding([claim], None, tables, charts)

    return Plan(conclude, [[Job("t-SNE", partial(_mapped, source, target, study.budget, study.seed))]])


def as_given(mixes: pd.DataFrame) -> pd.DataFrame:
    """The source model's inputs: masses in kg/m³, which one domain has no need to normalise."""
    return mixes.drop(columns=STRENGTH).fillna(dict.fromkeys(components(mixes), 0)).astype(float)


def fit_source_model(known: pd.DataFrame, budget: Budget, seed: int) -> Any:
    """The paper's LightGBM for all its rounds. Its `predict` takes the values of `as_given`."""
    rows = Rows(as_given(known).to_numpy(), known[STRENGTH].to_numpy())
    return boost(rows, None, haste(budget), seed=seed)


def _forecasts(split: Split, budget: Budget) -> pd.DataFrame:
    model = fit_source_model(split.known, budget, split.seed)
    made = {SOURCE_MODEL: model.predict(as_given(split.test).to_numpy())}
    known, test = results_of(split.known), results_of(split.test)
    known_rows, test_rows = Alignment.of(known, known).rows(known, test)
    made[f"{SOURCE_MODEL} on mass fractions"] = boost(
        known_rows, None, haste(budget), seed=split.seed
    ).predict(test_rows.x)
    made |= {name: yardstick(name, split.known, None)(split.test) for name in YARDSTICKS}
    return pd.concat(outcomes_of("concrete", split, name, forecast) for name, forecast in made.items())


def _mapped(source: pd.DataFrame, target: pd.DataFrame, budget: Budget, seed: int) -> pd.DataFrame:
    most = round(_MAPPED_ROWS * budget.effort)
    domains = results_of(source).sample(most, seed), results_of(target).sample(most, seed)
    values = StandardScaler().fit_transform(
        np.vstack([rows.x for rows in Alignment.of(*domains).rows(*domains)])
    )
    points = TSNE(perplexity=min(30, (len(values) - 1) / 3), max_iter=500, random_state=seed).fit_transform(
        values
    )
    names = np.repeat(["source", "target"], [len(domain) for domain in domains])
    return pd.DataFrame(points, columns=["first_component", "second_component"], dtype=float).assign(
        domain=names
    )


def _within_a_tenth(outcomes: pd.DataFrame) -> Verdict:
    share = ((outcomes["forecast"] / outcomes["measured"] - 1).abs() <= 0.1).mean()
    return Verdict(bool(share > 0.7), Message("concrete_study.close", share=share))
