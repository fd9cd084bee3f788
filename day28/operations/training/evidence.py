"""Backtests a site's recipes beside the simple rivals, reusing the fits of folds that have not changed."""

import hashlib
import shutil
from collections.abc import Callable, Iterable, Sequence
from importlib.metadata import version
from pathlib import Path

import pandas as pd

from day28.domain.messages import Message, mpa
from day28.domain.production import Practice
from day28.domain.progress import Progress
from day28.domain.targets import Target
from day28.evaluation import folds
from day28.evaluation.backtest import RIVALS, backtest
from day28.evaluation.hashing import data_hash
from day28.models.base import StrengthRegressor
from day28.models.formats import MODEL_FORMAT
from day28.operations.kinds.learning import LEARNING
from day28.operations.training.recipes import WITHOUT_TRANSFER, Recipe
from day28.storage.sites import Site
from day28.storage.workspace import Workspace


def gather_evidence(
    workspace: Workspace,
    site: Site,
    practice: Practice,
    target: Target,
    table: pd.DataFrame,
    recipes: Sequence[Recipe],
    progress: Progress,
) -> pd.DataFrame:
    """The outcomes on which promotion rests. Call it under the site's lock, with `table` in time order."""
    learning = LEARNING[practice]
    name = site.name if target == site.target else f"{site.name}.{target.key}"
    cache = _FoldModels(workspace.folder("cache", "folds", name))
    learners = {recipe.name: cache.learner(recipe) for recipe in (*recipes, *learning.comparisons(site))}
    splits = announced(learning.folds(table, target), progress)
    outcomes = backtest(target, splits, learners | RIVALS[practice], practice)
    cache.drop_unused()
    return outcomes


def announced(splits: Sequence[folds.Fold], progress: Progress) -> Iterable[folds.Fold]:
    for number, fold in enumerate(splits, 1):
        progress(Message("training.fold", number=number, count=len(splits)))
        yield fold


def transfer_finding(overall: pd.DataFrame) -> Message | None:
    """From each method's scores: whether the source helped, where that was tested."""
    rmse = overall.set_index("method")["rmse_mpa"]
    if "auto" not in rmse or WITHOUT_TRANSFER not in rmse:
        return None
    ratio = rmse["auto"] / rmse[WITHOUT_TRANSFER]
    return Message(
        "training.transfer",
        effect="helped" if ratio < 0.97 else "harmed" if ratio > 1.03 else "unclear",
        with_source=mpa(rmse["auto"]),
        alone=mpa(rmse[WITHOUT_TRANSFER]),
    )


class _FoldModels:
    """Fitted models on disk, named by their recipe and training rows."""

    def __init__(self, folder: Path) -> None:
        self._folder = folder
        self._used: set[Path] = set()

    def learner(self, recipe: Recipe) -> Callable[[pd.DataFrame, pd.Series], StrengthRegressor]:
        def learn(inputs: pd.DataFrame, strength: pd.Series) -> StrengthRegressor:
            rows = data_hash(inputs.join(strength))
            identity = f"{version('day28')} {MODEL_FORMAT} {recipe.identity} {rows}"
            folder = self._folder / hashlib.sha256(identity.encode()).hexdigest()[:24]
            self._used.add(folder)
            model = recipe.unfitted()
            try:
                return model.load(folder)
            except Exception:  # Absent or damaged: either way it is only a cache.
                model.fit(inputs, strength).save(folder)
                return model

        return learn

    def drop_unused(self) -> None:
        for folder in set(self._folder.iterdir()) - self._used:
            shutil.rmtree(folder, ignore_errors=True)
