"""The CPU time and peak memory of a fit of PourRegressor, on simulated logs of growing length.

python benchmarks/pours.py
"""

import time
import tracemalloc

import pandas as pd

from day28 import PourRegressor
from day28.evaluation.ready_mix import row_a_pour, simulate_lab

TARGET = "strength_28d_mpa"
# Pours, mixes and pours a working day.
LOGS = ((1_000, 12, 4), (5_000, 300, 40), (15_000, 300, 40), (50_000, 300, 40))


def measured(size: int, mixes: int, a_day: int) -> dict[str, float]:
    log = simulate_lab(int(1.4 * size / a_day), pours_per_day=a_day, mixes=mixes, recipes=True, specimens=1)
    pours = row_a_pour(log).head(size)
    started = time.process_time()
    model = PourRegressor().fit(pours, pours[TARGET])
    fitted = time.process_time()
    model.forecast(pours.tail(1000))
    answered = time.process_time()
    tracemalloc.start()
    PourRegressor().fit(pours, pours[TARGET])
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    return {
        "pours": len(pours),
        "mixes": pours["mix_name"].nunique(),
        "fit_s": fitted - started,
        "peak_mb": peak / 1e6,
        "1000_forecasts_s": answered - fitted,
    }


if __name__ == "__main__":
    print(pd.DataFrame([measured(*log) for log in LOGS]).round(2).to_string(index=False))
