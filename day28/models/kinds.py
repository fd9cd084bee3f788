"""Which estimator and which published method serve each kind of site."""

from dataclasses import dataclass
from importlib import import_module
from typing import Any

from day28.domain.columns import Kind


@dataclass(frozen=True)
class ModelKind:
    module: str
    class_name: str
    paper_method: str

    @property
    def methods(self) -> tuple[str, ...]:
        return "auto", self.paper_method

    @property
    def regressor(self) -> Any:
        """The estimator class, imported only now."""
        return getattr(import_module(self.module), self.class_name)


KINDS: dict[Kind, ModelKind] = {
    "cement": ModelKind("day28.models.cement", "CementRegressor", "tf-xgboost"),
    "concrete": ModelKind("day28.models.concrete", "ConcreteRegressor", "weighted-transfer"),
}
