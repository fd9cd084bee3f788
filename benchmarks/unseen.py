"""How often the 90% interval holds for a cement or a concrete of which the model has no result.

python benchmarks/unseen.py cpn50.csv concrete/*.csv

The real cement is met as a new product by a simulated plant's model, and simulated cements by the real
plant's model. Their names give no class.
"""

import argparse
from pathlib import Path
from typing import Any

import pandas as pd

from day28 import CementRegressor, ConcreteRegressor
from day28.domain.columns import CEMENT_TYPE, STRENGTH
from day28.domain.kinds import CEMENT
from day28.domain.stages import at_stage
from day28.evaluation.simulator import simulate_plant
from day28.models.concrete.regressor import METHODS


def scored(model: Any, rows: pd.DataFrame, strength: pd.Series) -> dict[str, float]:
    lower, upper = model.predict_interval(rows).T
    return {"coverage": strength.between(lower, upper).mean(), "width_mpa": (upper - lower).mean()}


def new_cements(real: pd.DataFrame) -> pd.DataFrame:
    simulated = pd.concat(simulate_plant(200, plant=plant, early_ages=(2, 7)) for plant in range(8))
    rows = []
    for name, known, new in (("real", simulated, real), ("simulated", real, simulated)):
        model = CementRegressor().fit(known, known[CEMENT.target.column])
        new = new.dropna(subset=CEMENT.target.column).assign(**{CEMENT_TYPE: "Unknown"})
        for day in (0, 2, 7):
            rows.append(
                {"cement": name, "day": day} | scored(model, at_stage(new, day), new[CEMENT.target.column])
            )
    return pd.DataFrame(rows)


def untried_concretes(paths: list[Path]) -> pd.DataFrame:
    rows = []
    for path in paths:
        mixes = pd.read_csv(path)
        strength = mixes.pop(STRENGTH)
        for method in METHODS:
            model = ConcreteRegressor(method).fit(mixes[:0], strength[:0])
            rows.append({"table": path.stem, "method": method} | scored(model, mixes, strength))
    table = pd.DataFrame(rows).pivot(index="table", columns="method")
    return pd.concat([table, table.agg(["mean"])])


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("cement", type=Path)
    parser.add_argument("concrete", type=Path, nargs="+")
    arguments = parser.parse_args()
    print(new_cements(pd.read_csv(arguments.cement)).round(2).to_string(index=False))
    print(untried_concretes(arguments.concrete).round(2).to_string())


if __name__ == "__main__":
    main()
