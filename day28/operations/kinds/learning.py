"""How each kind of site learns: its estimator, the recipes that compete, and the folds that test them."""

from abc import ABC, abstractmethod
from dataclasses import replace
from math import inf

import pandas as pd
import sqlalchemy as sa

from day28.domain.columns import Kind
from day28.domain.targets import Target
from day28.evaluation import folds
from day28.evaluation.folds import Fold
from day28.evaluation.hashing import data_hash
from day28.models.kinds import KINDS
from day28.operations.forecasting.low_readings import believed
from day28.operations.training.recipes import (
    WITHOUT_TRANSFER,
    Recipe,
    adapted,
    learning_table,
    recipe_of,
    without_copies,
)
from day28.storage.sites import Site, get_site
from day28.storage.taken_back import loads_now
from day28.storage.workspace import Workspace


class Learning(ABC):
    most_results_to_fine_tune: float
    """With more than this since a change, a plain refit has caught up with it."""

    @abstractmethod
    def recipes(self, workspace: Workspace, site: Site, target: Target) -> list[Recipe]:
        """The candidates for champion, the default first."""

    @abstractmethod
    def folds(self, table: pd.DataFrame, target: Target, refit_days: int | None = None) -> list[Fold]:
        """From a table in time order: those for promotion or, with `refit_days`, for the whole history."""

    def comparisons(self, site: Site) -> list[Recipe]:
        """Recipes that are tested beside the candidates, and never served."""
        return []

    def as_learned(self, connection: sa.Connection, site: Site, samples: pd.DataFrame) -> pd.DataFrame:
        """Stored samples as a training takes them."""
        return samples


class _Cement(Learning):
    most_results_to_fine_tune = 40

    def recipes(self, workspace: Workspace, site: Site, target: Target) -> list[Recipe]:
        regressor, swarm = KINDS["cement"].regressor, site.settings.swarm
        fewest = regressor.MIN_RESULTS
        if target != site.target:
            # A swarm for each early strength would multiply the time of a training.
            return [recipe_of(regressor, "auto", target.key, {"target": target.column}, fewest)]
        own = [
            recipe_of(regressor, method, swarm, {"swarm": swarm}, fewest)
            for method in KINDS["cement"].methods
        ]
        sources = _sources(workspace, site)
        return [adapted(workspace, site, sources), *own] if sources else own

    def folds(self, table: pd.DataFrame, target: Target, refit_days: int | None = None) -> list[Fold]:
        origins = (
            folds.calendar_origins(table, refit_days) if refit_days else folds.evidence_origins(table, target)
        )
        return list(folds.forward_folds(table, origins, KINDS["cement"].regressor.MIN_RESULTS, target))


class _Concrete(Learning):
    # Its refit knows no dates.
    most_results_to_fine_tune = inf

    def recipes(self, workspace: Workspace, site: Site, target: Target) -> list[Recipe]:
        sources = _sources(workspace, site)
        with workspace.read() as connection:
            seen = {source.name: loads_now(connection, source) for source in sources}
        tables = self._source_tables(workspace, site, sources)
        identity = "uci" if tables is None else " ".join(map(data_hash, tables))
        options = {"source": tables or None, "transfer": tables != []}
        return [
            replace(recipe_of(KINDS["concrete"].regressor, method, identity, options), sources=seen)
            for method in KINDS["concrete"].methods
        ]

    def folds(self, table: pd.DataFrame, target: Target, refit_days: int | None = None) -> list[Fold]:
        return list(folds.held_out_mixes(table))

    def comparisons(self, site: Site) -> list[Recipe]:
        """The default method on the site's rows alone, to show whether transfer helps there."""
        alone = recipe_of(KINDS["concrete"].regressor, "auto", "alone", {"transfer": False})
        return [replace(alone, name=WITHOUT_TRANSFER)]

    def as_learned(self, connection: sa.Connection, site: Site, samples: pd.DataFrame) -> pd.DataFrame:
        """With the low reading of an early strength in question, which the model passes to forecasts."""
        return believed(connection, site, samples)

    @staticmethod
    def _source_tables(workspace: Workspace, site: Site, sources: list[Site]) -> list[pd.DataFrame] | None:
        """None stands for the whole UCI table."""
        from day28.models.concrete.source import uci_concrete

        tables = [learning_table(workspace, source) for source in sources] or [uci_concrete()]
        kept = without_copies(tables, learning_table(workspace, site))
        return kept if sources or sum(map(len, kept)) < len(tables[0]) else None


LEARNING: dict[Kind, Learning] = {"cement": _Cement(), "concrete": _Concrete()}


def _sources(workspace: Workspace, site: Site) -> list[Site]:
    return [get_site(workspace, name) for name in site.settings.sources]
