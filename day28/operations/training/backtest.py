"""A backtest over a site's whole history."""

from collections.abc import Sequence

import pandas as pd

from day28.domain.errors import InputError, NotEnoughDataError
from day28.domain.progress import Progress, silent
from day28.evaluation.backtest import RIVALS, Learner, backtest
from day28.operations.kinds.learning import LEARNING
from day28.operations.sites.pour_inputs import site_practice
from day28.operations.training.evidence import announced
from day28.operations.training.recipes import Recipe, sound_samples
from day28.storage.sites import Site
from day28.storage.workspace import Workspace


def backtest_site(
    workspace: Workspace, site: Site, methods: Sequence[str], refit_days: int, progress: Progress = silent
) -> pd.DataFrame:
    """The outcomes of the methods and the simple rivals, as `backtest` gives them."""
    practice = site_practice(workspace, site)
    learning = LEARNING[practice]
    known = {recipe.name: recipe for recipe in learning.recipes(workspace, site, site.target)}
    for method in set(methods) - known.keys():
        raise InputError("backtests.unknown_method", method=method, site=site.name, known=list(known))
    table = learning.table(site, sound_samples(workspace, site), silent)
    folds = [] if table.empty else learning.folds(table, site.target, refit_days)
    if not folds:
        raise NotEnoughDataError("backtests.too_few_results", site=site.name)
    chosen = [*(known[method] for method in methods), *learning.comparisons(site)]
    learners = {recipe.name: _learner(recipe) for recipe in chosen}
    return backtest(site.target, announced(folds, progress), learners | RIVALS[practice], practice)


def _learner(recipe: Recipe) -> Learner:
    return lambda inputs, strength: recipe.unfitted().fit(inputs, strength)
