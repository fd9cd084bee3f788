"""How many results does a new plant need? One mill of a file plays the source, another the new plant.

    python benchmarks/cement_adaptation.py FILE [--source M2] [--target M3] [--method auto]

From each of many starting dates the new plant collects 60 results. Ridge regression learns from all 60.
The adapted model gets only the last 20 of them, and a source model fitted on the results that the source
mill had before those 20 began. Both forecast the samples taken in the 28 days after the last result came in,
at every stage.
"""

import argparse
from pathlib import Path

import numpy as np
import pandas as pd
from sklearn.impute import SimpleImputer
from sklearn.linear_model import RidgeCV
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import FunctionTransformer, RobustScaler

from day28 import CementRegressor
from day28.domain.columns import age_when_known, is_input
from day28.domain.kinds import CEMENT
from day28.domain.stages import at_stage

FEW, MANY, LEAST_SOURCE = 20, 60, 100
DELAY = pd.Timedelta(days=28)


def numeric_inputs(samples: pd.DataFrame) -> list[str]:
    return [name for name in samples.select_dtypes("number") if is_input(name, "cement")]


def as_another_plant(samples: pd.DataFrame, random: np.random.Generator) -> pd.DataFrame:
    """Chemistry up by 0 to 3 SD, early strengths by -4 MPa, 28 days by +5; a third of the inputs gone."""
    names = numeric_inputs(samples)
    shifts = {
        name: -4 if age_when_known(name) else random.uniform(0, 3) * samples[name].std() for name in names
    }
    shifts[CEMENT.target.column] = 5
    moved = samples.assign(**{name: samples[name] + shift for name, shift in shifts.items()})
    return moved.drop(columns=random.choice(names, len(names) // 3, replace=False))


def ridge(known: pd.DataFrame, due: pd.DataFrame, day: int) -> np.ndarray:
    """Inputs known on `day`, scaled by deciles and clipped, with gaps at the median."""
    names = [name for name in numeric_inputs(known) if age_when_known(name) <= day and known[name].count()]
    model = make_pipeline(
        RobustScaler(quantile_range=(10, 90), unit_variance=True),
        FunctionTransformer(lambda values: values.clip(-4, 4)),
        SimpleImputer(strategy="constant", fill_value=0),
        RidgeCV(np.logspace(-1, 3, 9)),
    )
    return model.fit(known[names], known[CEMENT.target.column]).predict(due[names])


def trial(source: CementRegressor, many: pd.DataFrame, due: pd.DataFrame, days: list[int]) -> pd.DataFrame:
    few, truth = many.tail(FEW), due[CEMENT.target.column].to_numpy()
    adapted = CementRegressor(source.method, source=source).fit(few, few[CEMENT.target.column])
    parts = []
    for day in days:
        forecast = adapted.forecast(at_stage(due, day))
        scores = {
            f"adapted_{FEW}": (forecast.forecast_mpa - truth) ** 2,
            f"ridge_{FEW}": (ridge(few, due, day) - truth) ** 2,
            f"ridge_{MANY}": (ridge(many, due, day) - truth) ** 2,
            "coverage": (forecast.lower_mpa <= truth) & (truth <= forecast.upper_mpa),
        }
        parts.append(pd.DataFrame(scores).assign(day=day))
    return pd.concat(parts)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("file", type=Path, help="a CSV file in day28's columns, with a mill column")
    parser.add_argument("--source", default="M2")
    parser.add_argument("--target", default="M3")
    parser.add_argument("--method", default="auto")
    parser.add_argument("--days", type=int, nargs="+", default=[0, 2, 7], help="the stages to score")
    parser.add_argument("--every", type=int, default=2, help="samples between starting dates")
    args = parser.parse_args()

    samples = pd.read_csv(args.file, parse_dates=["sampled_at"], dtype={"mill": str})
    samples = samples.dropna(subset=CEMENT.target.column).sort_values("sampled_at", kind="stable")
    old, new = (samples[samples["mill"] == mill] for mill in (args.source, args.target))
    parts = []
    for start in range(0, len(new) - MANY, args.every):
        dates = new["sampled_at"].iloc[start : start + MANY]
        past = old[old["sampled_at"] + DELAY <= dates.iloc[-FEW]]
        due = new["sampled_at"].between(dates.iloc[-1] + DELAY, dates.iloc[-1] + 2 * DELAY, "left")
        if len(past) < LEAST_SOURCE or not due.any():
            continue
        source = CementRegressor(args.method).fit(past, past[CEMENT.target.column])
        plants = {"as measured": new, "another plant": as_another_plant(new, np.random.default_rng(start))}
        for name, plant in plants.items():
            scores = trial(source, plant.iloc[start : start + MANY], plant[due], args.days)
            parts.append(scores.assign(plant=name))
    if not parts:
        raise SystemExit(f"too few results of {args.source} and {args.target}; check --source and --target")

    summary = pd.concat(parts).groupby(["plant", "day"], sort=False).mean()
    summary.update(np.sqrt(summary.drop(columns="coverage")))
    summary["ratio"] = summary[f"adapted_{FEW}"] / summary[f"ridge_{MANY}"]
    print(f"RMSE in MPa over {len(parts) // 2} starting dates", summary.round(3).to_string(), sep="\n")


if __name__ == "__main__":
    main()
