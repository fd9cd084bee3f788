"""Whether the conformity outlook comes true as often as it says. docs/conformity.md has the figures.

    python benchmarks/outlook_calibration.py [--sites 30] [--seed 1000] [--kind cement|concrete]

The sites are simulated. Every four weeks, the product's own model is fitted to what is known, and forecasts
the open samples. Each product's results are then moved up or down together, to lie near its limits, and
its outlook is set against the verdict that it gets once the open samples are broken.
"""

import argparse
from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
import pandas as pd

from day28 import CementRegressor, PourRegressor
from day28.decisions.conformity.criteria import Tests, days_of
from day28.decisions.conformity.judging import assess, verdicts_on
from day28.decisions.conformity.outlook import error_correlation
from day28.domain.columns import Kind
from day28.domain.kinds import KINDS
from day28.domain.standards.limits import specification
from day28.evaluation.ready_mix import log_on, row_a_pour, simulate_lab
from day28.evaluation.simulator import TYPES, simulate_plant, workbook_on

START = pd.Timestamp("2023-01-02")
DAYS, FIRST_LOOK, LOOK_EVERY, PERIOD_DAYS = 560, 196, 28, 84
FORECAST = ["forecast_mpa", "lower_mpa", "upper_mpa"]
BANDS = [0, 0.1, 0.3, 0.5, 0.7, 0.9, 0.99, 1]


@dataclass(frozen=True)
class Judged:
    """Designations with their limits, and how many SDs above those the mean is put."""

    products: dict[str, float]
    sds_above: tuple[float, float]


JUDGED = {
    "cement": Judged({"CEM I 52.5 N": 52.5, "P.O 42.5": 42.5}, (1.5, 3.0)),
    "concrete": Judged({"C30/37": 30.0, "4000 psi": 27.58}, (1.0, 2.5)),
}


def looks(kind: Kind, seed: int) -> Iterator[pd.DataFrame]:
    """At each look, the samples so far: `date`, `product`, `known` and `final` strength, and forecasts."""
    if kind == "cement":
        made = simulate_plant(DAYS, seed=seed, plant=seed, start=START, types=TYPES[:2])
        final, date, product, target = made, "sampled_at", "cement_type", "compressive_28d_mpa"
    else:
        made = simulate_lab(DAYS, seed=seed, start=START, mixes=3, pours_per_day=2.5)
        final, date, product, target = row_a_pour(made), "cast_at", "mix_name", "strength_28d_mpa"
    for day in START + pd.to_timedelta(range(FIRST_LOOK, DAYS, LOOK_EVERY), "D"):
        if kind == "cement":
            known = workbook_on(made, day)
            finished = known.dropna(subset=target)
            model = CementRegressor().fit(finished, finished[target])
        else:
            known = row_a_pour(log_on(made, day))
            model = PourRegressor().fit(known, known[target])
        known = known[final.loc[known.index, target].notna()]
        waiting = known[known[target].isna()]
        forecasts = model.forecast(waiting)
        seen = {"date": known[date], "product": known[product], "known": known[target]}
        yield pd.DataFrame(seen | {"final": final.loc[known.index, target]}).join(
            pd.DataFrame({name: getattr(forecasts, name) for name in FORECAST}, waiting.index)
        )


def outcomes(kind: Kind, seed: int) -> Iterator[tuple[int, float, bool]]:
    """The site, an outlook that is not settled already, and whether the period then conformed."""
    luck, target, issued = np.random.default_rng(seed), KINDS[kind].target, pd.DataFrame(columns=FORECAST)
    for look in looks(kind, seed):
        scored = look[["date", "known"]].join(issued.astype(float), how="inner").dropna()
        errors = (scored["known"] - scored["forecast_mpa"]) / (scored["upper_mpa"] - scored["lower_mpa"])
        correlation = error_correlation(errors.to_numpy(), days_of(scored["date"]))
        issued = look[FORECAST].dropna().combine_first(issued) if len(issued) else look[FORECAST].dropna()
        in_period = look["date"] > look["date"].max() - pd.Timedelta(days=PERIOD_DAYS)
        for _, own in look.assign(in_period=in_period, sample=look.index.astype(str)).groupby("product"):
            for name, limit in JUDGED[kind].products.items():
                wanted = specification(name, kind, {}, "cylinder" if kind == "concrete" else None)
                above = luck.uniform(*JUDGED[kind].sds_above) * own["known"].std()
                moved = own.copy()
                moved[["known", "final", *FORECAST]] += limit + above - own["known"].mean()
                now, then = (
                    Tests(moved[["sample", "date", "in_period"]].assign(**{target.column: moved[column]}))
                    for column in ("known", "final")
                )
                waiting = moved.loc[moved["known"].isna(), ["date", *FORECAST]]
                outlook = assess(wanted, target, now, waiting, [], [], correlation, str)[0].outlook
                verdicts = [
                    each for each in verdicts_on(wanted, kind, then, [], str) if each.column == target.column
                ]
                if outlook and outlook.probability > 0:
                    yield seed, outlook.probability, not any(each.conforms is False for each in verdicts)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--sites", type=int, default=30)
    parser.add_argument("--seed", type=int, default=1000)
    parser.add_argument("--kind", choices=list(JUDGED))
    asked = parser.parse_args()
    for kind in [asked.kind] if asked.kind else JUDGED:
        rows = [row for seed in range(asked.seed, asked.seed + asked.sites) for row in outcomes(kind, seed)]
        found = pd.DataFrame(rows, columns=["site", "said", "conformed"])
        bands = found.groupby(pd.cut(found["said"], BANDS), observed=True).agg(
            outlooks=("said", "size"), said=("said", "mean"), conformed=("conformed", "mean")
        )
        gap = np.average((bands["said"] - bands["conformed"]).abs(), weights=bands["outlooks"])
        by_site = (found["said"] - found["conformed"]).groupby(found["site"]).mean()
        print(f"Simulated {kind}: {len(found)} outlooks at {asked.sites} sites\n{bands.round(3)}")
        print(f"mean gap in a band {gap:.3f}; too hopeful by {by_site.mean():+.3f} ± {by_site.sem():.3f}\n")


if __name__ == "__main__":
    main()
