"""How often a silo's 90% interval holds its weighted mean: python benchmarks/silo_coverage.py [FILE]

Without a FILE, four simulated plants. The model is fitted anew every 28 days on what was then known. A silo
is 3, 7 or 14 days of one product, with random tonnages, and is forecast on its last day.
"""

import sys
from pathlib import Path

import numpy as np
import pandas as pd

from day28 import CementRegressor
from day28.decisions.blending import ErrorMemory, blend
from day28.domain.products import products
from day28.domain.reading import Reading
from day28.domain.stages import at_stage
from day28.evaluation.simulator import simulate_plant, workbook_on
from day28.validation.options import ReadOptions
from day28.validation.reader import Context, read_table

TARGET, FIRST_DAYS, REFIT_DAYS = "compressive_28d_mpa", 180, 28
INDEPENDENT = ErrorMemory(np.zeros(2))


def silos(samples: pd.DataFrame) -> list[dict[str, float]]:
    samples = samples.dropna(subset=[TARGET, "sampled_at"]).sort_values("sampled_at", ignore_index=True)
    dates, luck = samples["sampled_at"].dt.normalize(), np.random.default_rng(0)
    day, errors, found = (dates - dates[0]).dt.days, pd.Series(np.nan, samples.index), []
    for start in range(FIRST_DAYS, day.max() - REFIT_DAYS, REFIT_DAYS):
        known = workbook_on(samples, dates[0] + pd.Timedelta(days=start - 1), delays=False)
        model = CementRegressor().fit(known, known[TARGET])
        past = errors[day < start - 28].dropna()
        memory = ErrorMemory.of(past.to_numpy(), day[past.index].to_numpy(float))
        block = samples[day.between(start, start + REFIT_DAYS - 1)]
        if block.empty:
            continue
        first = model.forecast(at_stage(block, 0))
        errors[block.index] = (block[TARGET] - first.forecast_mpa) / (first.upper_mpa - first.lower_mpa)
        for days in (3, 7, 14):
            for _, silo in block.groupby([(day[block.index] - start) // days, products(block)]):
                if len(silo) < 2:
                    continue
                made = model.forecast(workbook_on(silo, silo["sampled_at"].max(), delays=False))
                parts = np.column_stack([made.forecast_mpa, made.lower_mpa, made.upper_mpa])
                tonnes, when = luck.uniform(500, 3000, len(silo)), day[silo.index].to_numpy(float)
                truth, held = np.average(silo[TARGET], weights=tonnes), {}
                for name, each in (("inside", memory), ("if independent", INDEPENDENT)):
                    mean = blend(parts, tonnes, when, each)
                    held[name] = mean.lower_mpa <= truth <= mean.upper_mpa
                found.append({"days": days, **held})
    return found


if __name__ == "__main__":
    if len(sys.argv) > 1:
        file, context = Path(sys.argv[1]), Context("cement", Reading(), "UTC")
        plants = [read_table(file.name, file.read_bytes(), ReadOptions(), context).values]
    else:
        plants = [simulate_plant(700, seed=seed, plant=seed, types=["P.O 42.5"]) for seed in range(4)]
    table = pd.DataFrame([silo for plant in plants for silo in silos(plant)]).groupby("days")
    print(table.mean().round(3).assign(silos=table.size()))
