"""Concrete forecasts at a site with a long record: 5 folds of whole mixes, with and without the source.

python benchmarks/concrete_sites.py TABLE.csv...
"""

import sys
from pathlib import Path

import numpy as np
import pandas as pd
from lightgbm import LGBMRegressor
from sklearn.model_selection import GroupKFold, cross_val_predict

from day28 import ConcreteRegressor
from day28.domain.columns import STRENGTH
from day28.domain.mixes import mix_ids

MODELS = {
    "auto": ConcreteRegressor(),
    "auto alone": ConcreteRegressor(transfer=False),
    "LightGBM alone": LGBMRegressor(
        n_estimators=500, learning_rate=0.05, num_leaves=12, min_child_samples=5, n_jobs=1, verbose=-1
    ),
}


def errors(path: Path) -> dict[str, float]:
    mixes = pd.read_csv(path)
    strength = mixes.pop(STRENGTH)
    folds = list(GroupKFold(5, shuffle=True, random_state=0).split(mixes, groups=mix_ids(mixes)))
    forecasts = {name: cross_val_predict(model, mixes, strength, cv=folds) for name, model in MODELS.items()}
    return {name: np.sqrt(np.mean((forecast - strength) ** 2)) for name, forecast in forecasts.items()}


if __name__ == "__main__":
    print("RMSE in MPa")
    print(pd.DataFrame({path.stem: errors(path) for path in map(Path, sys.argv[1:])}).T.round(2))
