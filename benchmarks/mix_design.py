"""How fast the proposed trials find a lean mix, and how often a mix that the model passes is strong enough.

    python benchmarks/mix_design.py FOLDER [--seeds 5] [--only trials|confidence]

FOLDER holds CSV tables of concrete results in the product's columns. Those with 50 or more mixes
tested at 28 days are used. A mix under other conditions, such as another curing, counts as another mix.
"""

import argparse
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pandas as pd

from day28 import ConcreteRegressor, next_trials
from day28.domain.columns import AGE, STRENGTH, components
from day28.domain.materials import factors
from day28.domain.mixes import material, mix_ids

LEAST_MIXES = 50
KNOWN_AT_FIRST = 4
MOST_TRIALS = 40
TARGET_QUANTILES = (0.25, 0.5, 0.75)
LEARNED_FROM = (4, 12, 30)
FOLDS = 4
# Round figures, in kg a kg, for components without a built-in factor. They define the task and no more.
ASSUMED_CO2 = {"activator": 1.0, "fibre": 1.5, "nano pozzolan": 1.0, "admixture": 2.0}
ASSUMED_CO2_OTHERWISE = 0.03


@dataclass
class Material:
    name: str
    rows: pd.DataFrame
    unit: pd.Series
    mixes: pd.DataFrame
    strength: np.ndarray

    def model(self, known: np.ndarray) -> ConcreteRegressor:
        """Fitted on every age of the `known` mixes."""
        rows = self.rows[self.unit.isin(self.mixes.index[known])]
        return ConcreteRegressor().fit(rows.drop(columns=STRENGTH), rows[STRENGTH])


def materials(folder: Path) -> Iterator[Material]:
    for path in sorted(folder.glob("*.csv")):
        rows = pd.read_csv(path)
        conditions = rows.drop(columns=[*components(rows), AGE, STRENGTH]).assign(mix=mix_ids(rows))
        unit = conditions.groupby(list(conditions), dropna=False).ngroup()
        at_28 = rows[rows[AGE] == 28].groupby(unit)
        if at_28.ngroups >= LEAST_MIXES:
            mixes = at_28.first().drop(columns=[AGE, STRENGTH])
            yield Material(path.stem, rows, unit, mixes, at_28[STRENGTH].mean().to_numpy())


def co2_factor(component: str) -> float:
    built_in = factors(component, {}).co2_kg_per_kg
    return ASSUMED_CO2.get(material(component), ASSUMED_CO2_OTHERWISE) if built_in is None else built_in


def trials_needed(table: Material, seeds: int) -> Iterator[dict[str, object]]:
    """One trial at a time, from 4 mixes of which none is an answer."""
    co2 = {name: co2_factor(name) for name in components(table.mixes)}
    totals = table.mixes[list(co2)].fillna(0).to_numpy() @ list(co2.values())
    entered = {name: {"co2_kg_per_kg": value} for name, value in co2.items()}
    for target in np.quantile(table.strength, TARGET_QUANTILES):
        passes = table.strength >= target
        answers = passes & (totals <= 1.05 * totals[passes].min())
        for seed in range(seeds):
            rng = np.random.default_rng(seed)
            known = np.isin(range(len(totals)), rng.choice(np.flatnonzero(~answers), KNOWN_AT_FIRST, False))
            by_chance = np.median([rng.permutation(answers[~known]).argmax() + 1 for _ in range(999)])
            while not (known & answers).any() and known.sum() < KNOWN_AT_FIRST + MOST_TRIALS:
                hidden = np.flatnonzero(~known)
                proposed = next_trials(
                    table.model(known),
                    1,
                    {28: target},
                    candidates=table.mixes.iloc[hidden],
                    materials=entered,
                )
                known[hidden[proposed.positions]] = True
            used = known.sum() - KNOWN_AT_FIRST if (known & answers).any() else np.inf
            yield {"table": table.name, "proposed": used, "random": by_chance, "ratio": used / by_chance}


def passes_that_hold(table: Material, seeds: int) -> Iterator[dict[str, object]]:
    """Whole recipes are held out. A mix passes a target if its assured strength reaches it."""
    recipe = mix_ids(table.mixes)
    targets = np.quantile(table.strength, TARGET_QUANTILES)
    orders = [np.random.default_rng(seed).permutation(recipe.max() + 1)[recipe] for seed in range(seeds)]
    splits = [(str(count), order < count) for count in LEARNED_FROM for order in orders]
    splits += [("three quarters", orders[0] % FOLDS != fold) for fold in range(FOLDS)]
    for learned_from, known in splits:
        if known.all():
            continue
        belief = table.model(known).predict_distribution(table.mixes[~known].assign(**{AGE: 28}))
        assured, measured = belief.quantile(0.1)[:, None], table.strength[~known, None]
        yield {
            "table": table.name,
            "learned from": learned_from,
            "passed": (assured >= targets).sum(),
            "held": ((assured >= targets) & (measured >= targets)).sum(),
            "mixes": len(measured),
            "above assured": (measured >= assured).sum(),
        }


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("folder", type=Path)
    parser.add_argument("--seeds", type=int, default=5)
    parser.add_argument("--only", choices=["trials", "confidence"])
    args = parser.parse_args()
    tables = list(materials(args.folder))

    if args.only != "confidence":
        runs = pd.DataFrame([run for table in tables for run in trials_needed(table, args.seeds)])
        medians = pd.concat([runs, runs.assign(table="all")]).groupby("table", sort=False).median()
        print("Trials to come within 5% of the lowest CO2: medians", medians.round(2), sep="\n")
        print(
            f"Not there after {MOST_TRIALS} trials: {np.isinf(runs['proposed']).sum()} of {len(runs)} runs\n"
        )
    if args.only != "trials":
        runs = pd.DataFrame([run for table in tables for run in passes_that_hold(table, args.seeds)])
        for by in ("table", "learned from"):
            sums = (
                pd.concat([runs, runs.assign(**{by: "all"})]).groupby(by, sort=False).sum(numeric_only=True)
            )
            shares = {
                "held": sums["held"] / sums["passed"],
                "above assured": sums["above assured"] / sums["mixes"],
            }
            print("Held-out mixes passed at 90%", sums[["passed"]].assign(**shares).round(3), "", sep="\n")


if __name__ == "__main__":
    main()
