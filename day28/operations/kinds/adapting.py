"""How each kind of site serves as a source for others, and how its learning curve is drawn."""

from abc import ABC, abstractmethod
from collections.abc import Iterator
from typing import Any

import pandas as pd

from day28.domain.columns import Kind
from day28.domain.errors import NotEnoughDataError
from day28.evaluation import adaptation
from day28.evaluation.backtest import Learner
from day28.evaluation.folds import Fold
from day28.models.kinds import KINDS
from day28.operations.training.recipes import learning_table, plant_model, without_copies
from day28.storage.sites import Site
from day28.storage.workspace import Workspace


class Adapting(ABC):
    @abstractmethod
    def as_source(self, workspace: Workspace, site: Site) -> Any:
        """The site in the form that its estimator takes as a source."""

    @abstractmethod
    def curve(self, site: Site, table: pd.DataFrame) -> Iterator[tuple[int, list[Fold]]]:
        """Folds for more and more of the site's own results."""

    @abstractmethod
    def alone(self, size: int) -> Learner | None:
        """The default method with no source, if it can learn from so few."""

    def unseen(self, sources: list[Any], table: pd.DataFrame) -> list[Any]:
        """The sources without what would give the site's own results away."""
        return sources


class _Cement(Adapting):
    def as_source(self, workspace: Workspace, site: Site) -> Any:
        return plant_model(workspace, site)

    def curve(self, site: Site, table: pd.DataFrame) -> Iterator[tuple[int, list[Fold]]]:
        return adaptation.by_results(table, site.target)

    def alone(self, size: int) -> Learner | None:
        regressor = KINDS["cement"].regressor
        return regressor().fit if size >= regressor.MIN_RESULTS else None


class _Concrete(Adapting):
    def as_source(self, workspace: Workspace, site: Site) -> Any:
        table = learning_table(workspace, site)
        if not table[site.target.column].count():
            raise NotEnoughDataError("adapting.empty_source", site=site.name)
        return table

    def curve(self, site: Site, table: pd.DataFrame) -> Iterator[tuple[int, list[Fold]]]:
        return adaptation.by_mixes(table)

    def alone(self, size: int) -> Learner | None:
        return KINDS["concrete"].regressor(transfer=False).fit if size >= 2 else None

    def unseen(self, sources: list[Any], table: pd.DataFrame) -> list[Any]:
        return without_copies(sources, table)


ADAPTING: dict[Kind, Adapting] = {"cement": _Cement(), "concrete": _Concrete()}
