"""Backtests a site's recipes beside the simple rivals, reusing the fits of folds that have not changed."""

import hashlib
import shutil
from collections.abc import Callable, Iterable, Sequence
from importlib.metadata import version
from pathlib import Path
from typing import Any

import pandas as pd

from day28.domain.progress import Progress
from day28.evaluation import folds
from day28.evaluation.backtest import RIVALS, backtest, scores
from day28.models.base import MODEL_FORMAT, StrengthRegressor
from day28.models.kinds import regressor_for
from day28.operations.records import as_records
from day28.operations.training.recipes import WITHOUT_TRANSFER, Recipe, data_hash, without_transfer
from day28.storage.sites import Site
from day28.storage.workspace import Workspace


def gather_evidence(
    workspace: Workspace, site: Site, table: pd.DataFrame, recipes: Sequence[Recipe], progress: Progress
) -> pd.DataFrame:
    """The outcomes on which promotion rests. Call it under the site's lock, with `table` in time order."""
    if site.kind == "cement":
        fewest = regressor_for("cement").MIN_RESULTS
        splits = list(folds.forward_folds(table, folds.evidence_origins(table), fewest))
    else:
        splits = list(folds.held_out_mixes(table))
        recipes = [*recipes, without_transfer(site)]
    cache = _FoldModels(workspace.folder("cache", "folds", site.name))
    learners = {recipe.name: cache.learner(recipe) for recipe in recipes}
    outcomes = backtest(site.kind, announced(splits, progress), learners | RIVALS[site.kind])
    cache.drop_unused()
    return outcomes


def announced(splits: Sequence[folds.Fold], progress: Progress) -> Iterable[folds.Fold]:
    for number, fold in enumerate(splits, 1):
        progress(f"  testing on unseen results, fold {number} of {len(splits)}")
        yield fold


def summarise(outcomes: pd.DataFrame) -> dict[str, Any]:
    """The scores as they are stored with a model."""

    overall = scores(outcomes)
    return {
        "overall": as_records(overall.round(4)),
        "by_day": as_records(scores(outcomes, ["day"]).round(4)),
        "transfer": _transfer_finding(overall.set_index("method")["rmse_mpa"]),
    }


def _transfer_finding(rmse: pd.Series) -> str | None:
    if "auto" not in rmse or WITHOUT_TRANSFER not in rmse:
        return None
    ratio = rmse["auto"] / rmse[WITHOUT_TRANSFER]
    verdict = "helped" if ratio < 0.97 else "did harm" if ratio > 1.03 else "made no clear difference"
    return (
        f"Transfer {verdict} at this site: the error is {rmse['auto']:.2f} MPa with the source, "
        f"and {rmse[WITHOUT_TRANSFER]:.2f} MPa from the site's mixes alone."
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
