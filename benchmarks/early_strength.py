"""The day-0 forecast of an early strength, forward in time, against ridge regression.

    python benchmarks/early_strength.py PLANT.csv [--methods auto,tf-xgboost] [--delays 2,28]

After a first year, each model is refitted every 28 days on the samples that are at least `delay` days old,
and forecasts the next 28 days' samples with no strength known. Without a file, the plants are simulated.
"""

import argparse
from collections.abc import Iterator
from itertools import product
from pathlib import Path

import numpy as np
import pandas as pd
from sklearn.linear_model import RidgeCV

from day28 import CementRegressor
from day28.domain.columns import SAMPLE_ID, age_when_known
from day28.domain.stages import at_stage
from day28.evaluation.simulator import Shift, simulate_plant

WARM_UP, REFIT_EVERY = pd.Timedelta(days=365), pd.Timedelta(days=28)
# In MPa at 28 days, and for how many days.
SHIFTS = {"steady": (0, 0), "a lasting fall": (-4, 1000), "a fall of three weeks": (-4, 21)}


def ridge(past: pd.DataFrame, strength: pd.Series, new: pd.DataFrame) -> np.ndarray:
    """On day 0's inputs: centred, scaled by deciles and clipped, with gaps at the median."""
    both = pd.concat([past, new]).drop(columns=[SAMPLE_ID, "sampled_at"], errors="ignore")
    both = pd.get_dummies(
        both[[name for name in both if not age_when_known(name)]], drop_first=True, dtype=float
    )
    low, median, high = both[: len(past)].quantile([0.1, 0.5, 0.9]).to_numpy()
    scaled = ((both - median) / np.where(high > low, (high - low) / 2.56, 1)).clip(-4, 4).fillna(0).to_numpy()
    return RidgeCV(np.logspace(-1, 3, 9)).fit(scaled[: len(past)], strength).predict(scaled[len(past) :])


def replay(plant: pd.DataFrame, target: str, methods: list[str], delay: int) -> Iterator[pd.DataFrame]:
    plant = plant.dropna(subset=target).sort_values("sampled_at", kind="stable")
    when = plant["sampled_at"]
    for today in pd.date_range(when.min() + WARM_UP, when.max(), freq=REFIT_EVERY):
        past = plant[when + pd.Timedelta(days=delay) <= today]
        due = plant[when.between(today, today + REFIT_EVERY, "left")]
        if due.empty:
            continue
        new, truth = at_stage(due, 0), due[target]
        yield pd.DataFrame({"method": "ridge", "error": ridge(past, past[target], new) - truth})
        yield pd.DataFrame({"method": "last 30 results", "error": past[target].tail(30).mean() - truth})
        for method in methods:
            made = CementRegressor(method, target=target).fit(past, past[target]).forecast(new)
            yield pd.DataFrame(
                {
                    "method": method,
                    "error": made.forecast_mpa - truth,
                    "coverage": truth.between(made.lower_mpa, made.upper_mpa).astype(float),
                    "width": made.upper_mpa - made.lower_mpa,
                }
            )


def simulated(target: str, shift_mpa: float, shift_days: int) -> list[pd.DataFrame]:
    """Four plants, whose shifts begin a week apart and so meet the refits at different points."""
    plants = []
    for plant, day in enumerate(range(450, 478, 7)):
        shifts = [Shift("every_age", day, shift_mpa, day + shift_days)] if shift_mpa else []
        ages = (age_when_known(target),)
        plants.append(simulate_plant(620, plant=plant, seed=plant, early_ages=ages, shifts=shifts))
    return plants


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("file", type=Path, nargs="?")
    parser.add_argument("--target", default="compressive_2d_mpa")
    parser.add_argument("--methods", default="auto")
    parser.add_argument("--delays", default="2,28", help="days until a result is known")
    args = parser.parse_args()
    if args.file:
        cases = {args.file.name: [pd.read_csv(args.file, parse_dates=["sampled_at"])]}
    else:
        cases = {f"Simulated, {name}": simulated(args.target, *shift) for name, shift in SHIFTS.items()}
    for (name, plants), delay in product(cases.items(), map(int, args.delays.split(","))):
        parts = [
            part for each in plants for part in replay(each, args.target, args.methods.split(","), delay)
        ]
        summary = (
            pd.concat(parts)
            .groupby("method")
            .agg(
                samples=("error", "size"),
                rmse=("error", lambda errors: np.sqrt((errors**2).mean())),
                coverage=("coverage", "mean"),
                width=("width", "mean"),
            )
        )
        summary.insert(2, "against_ridge", summary["rmse"] / summary.at["ridge", "rmse"])
        print(
            f"\n{name}; results known after {delay} days; MPa",
            summary.round(3).to_string(na_rep=""),
            sep="\n",
        )


if __name__ == "__main__":
    main()
