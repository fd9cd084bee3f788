"""Writes format_N.zip: a model of each method, fitted on simulated data, with its answers.

Run it with a version of day28 installed that saves model format N.
"""

import shutil
import tempfile
from pathlib import Path

import pandas as pd

from day28 import CementRegressor, ConcreteRegressor
from day28.domain.stages import at_stage
from day28.evaluation.simulator import simulate_plant
from day28.models.base import MODEL_FORMAT
from day28.models.concrete import uci_concrete
from tests.models.simulated_mixes import replacement_study


def main() -> None:
    plant = simulate_plant(420)
    past, later = plant[:360], pd.concat([plant[360:], at_stage(plant[360:], 0)])
    mixes, strength = replacement_study()
    between = replacement_study(shares=(0.05, 0.25, 0.45), waters=(185,))[0]
    cases = {
        f"cement-{method}": (
            CementRegressor(method, swarm="2x2").fit(past, past["compressive_28d_mpa"]),
            later,
        )
        for method in CementRegressor.METHODS
    } | {
        f"concrete-{method}": (
            ConcreteRegressor(method, uci_concrete()[::40], bootstrap_multiplier=1).fit(mixes, strength),
            between,
        )
        for method in ("auto", "weighted-transfer")
    }
    cases["concrete-untried"] = ConcreteRegressor().fit(mixes[:0], strength[:0]), between
    cases["cement-borrowed"] = CementRegressor(source=cases["cement-auto"][0]).fit(past[:0], []), later
    with tempfile.TemporaryDirectory() as folder:
        for name, (model, rows) in cases.items():
            model.save(Path(folder, name))
            made = model.forecast(rows)
            answers = rows.assign(forecast_mpa=made.forecast_mpa, width_mpa=made.upper_mpa - made.lower_mpa)
            answers.round(6).to_csv(Path(folder, f"{name}.csv"), index=False)
        shutil.make_archive(str(Path(__file__).with_name(f"format_{MODEL_FORMAT}")), "zip", folder)


if __name__ == "__main__":
    main()
