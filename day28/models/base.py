"""What the cement and concrete estimators share: the public calls on top of a forecast distribution."""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Any, ClassVar, Self

import numpy as np
from numpy.typing import ArrayLike
from sklearn.base import BaseEstimator, RegressorMixin
from sklearn.exceptions import NotFittedError

from day28.domain.columns import CEMENT_TYPE, Kind, describe, is_input
from day28.domain.errors import InputError, WorkspaceError
from day28.domain.kinds import KINDS
from day28.domain.targets import Target
from day28.models.distributions import Distribution, WiderBelow
from day28.models.formats import MODEL_FORMAT, read_json, write_json
from day28.models.ranges import SeenRanges
from day28.models.table import Rows, Table, as_strengths, as_table, column_names, holds_numbers

if TYPE_CHECKING:
    import shap

_DOUBT_WIDENING = 2.5


@dataclass(frozen=True)
class Forecasts:
    """Everything that is issued for a set of rows, from one pass through the model."""

    forecast_mpa: np.ndarray
    lower_mpa: np.ndarray
    upper_mpa: np.ndarray
    probability_below: np.ndarray
    outside_range: list[list[str]]


@dataclass(frozen=True)
class Attribution:
    """SHAP values in MPa, (rows, len(names)). With `base` they sum to each row's forecast."""

    names: list[str]
    values: np.ndarray
    base: np.ndarray


class StrengthRegressor(RegressorMixin, BaseEstimator, ABC):
    """A scikit-learn regressor over named columns, in any order, where NaN means not measured."""

    kind: ClassVar[Kind]
    stored_as: ClassVar[str] = ""
    """Names its files, where its kind has more than one estimator."""
    learns_from_open_rows: ClassVar[bool] = False
    needs_recipe: ClassVar[bool] = False
    method: str
    inputs_: list[str]
    ranges_: SeenRanges

    @property
    def target_(self) -> Target:
        """The strength that is forecast."""
        return KINDS[self.kind].target

    @property
    def of_recipes(self) -> "StrengthRegressor | None":
        """The model, or the part of it, that gives the strength of any recipe at any age."""
        return None

    @abstractmethod
    def _fit(self, table: Table, strength: np.ndarray) -> None:
        """Learn from rows that all have a strength, unless `learns_from_open_rows`. `inputs_` is set."""

    @abstractmethod
    def _centre(self, table: Table) -> np.ndarray:
        """The `centre` of `_distribution`, without the work of finding its spread."""

    @abstractmethod
    def _distribution(self, table: Table) -> Distribution: ...

    @abstractmethod
    def _attribute(self, table: Table) -> Attribution: ...

    @abstractmethod
    def _write(self, folder: Path) -> None:
        """Store what `_fit` learned, as JSON, safetensors or a library's own stable format."""

    @abstractmethod
    def _read(self, folder: Path) -> None: ...

    def fit(self, X: Rows, y: ArrayLike) -> Self:
        """Learn from the catalogue's inputs and any further numeric column. NaN in `y` means not measured."""
        # A fit that fails must not leave a model that answers from half of each.
        self.__dict__.pop("ranges_", None)
        self.inputs_ = self._inputs(X)
        table = as_table(X, self.kind, self._wanted(X))
        strength = as_strengths(y)
        if len(strength) != table.size:
            raise InputError("models.strengths_and_rows", rows=table.size, strengths=len(strength))
        learnable = self._learnable(X)
        measured = learnable & ~np.isnan(strength)
        used = learnable if self.learns_from_open_rows else measured
        self._fit(table.take(used), strength[used])
        self.ranges_ = self._seen(table.take(measured))
        self.n_features_in_ = len(self.inputs_)
        return self

    def predict(self, X: Rows) -> np.ndarray:
        """The forecast strength of each row, (n,) MPa."""
        return self._centre(self._table(X))

    def predict_distribution(self, X: Rows) -> Distribution:
        """Each row's whole forecast distribution: `centre`, `quantile(level)` and `cdf(strength)`."""
        return self._distribution(self._table(X))

    def predict_interval(self, X: Rows, confidence: float = 0.9) -> np.ndarray:
        """The range that holds the measured strength with probability `confidence`, (n, 2) MPa."""
        return np.column_stack(_interval(self.predict_distribution(X), confidence))

    def probability_below(self, X: Rows, limit_mpa: ArrayLike) -> np.ndarray:
        """The chance that each row measures below a limit: one for all rows, or one a row."""
        return self.forecast(X, limit_mpa=limit_mpa).probability_below

    def forecast(
        self,
        X: Rows,
        confidence: float = 0.9,
        limit_mpa: ArrayLike = np.nan,
        in_doubt: Sequence[Sequence[str] | None] = (),
    ) -> Forecasts:
        """Forecast, interval, risk and unfamiliar inputs at once. The risk is NaN where the limit is.

        `in_doubt` names each row's inputs that may be wrong. They count as unfamiliar and widen its interval.
        """
        table = self._table(X)
        distribution, outside = self._assess(table)
        in_doubt = [
            [name for name in names or () if name == self.target_.column or self._may_see(name)]
            for names in in_doubt
        ]
        if any(in_doubt):
            distribution = WiderBelow(
                distribution, np.array([_DOUBT_WIDENING if names else 1 for names in in_doubt])
            )
            for found, names in zip(outside, in_doubt, strict=True):
                # Among the unfamiliar inputs, the type would stand for a new product.
                found += [name for name in names if name not in (*found, CEMENT_TYPE)]
        limits = np.broadcast_to(np.asarray(limit_mpa, dtype=float), table.size)
        unset = np.isnan(limits)
        risk = (
            limits if unset.all() else np.where(unset, np.nan, distribution.cdf(np.where(unset, 0, limits)))
        )
        return Forecasts(distribution.centre, *_interval(distribution, confidence), risk, outside)

    def attribute(self, X: Rows) -> Attribution:
        """The values of `explain` as plain arrays."""
        return self._attribute(self._table(X))

    def explain(self, X: Rows) -> "shap.Explanation":
        """SHAP values over the input columns. With the base value they sum to the forecast."""
        import shap

        table = self._table(X)
        attribution = self._attribute(table)
        shown = [table.columns.get(name, np.full(table.size, np.nan)) for name in attribution.names]
        shown = [values.astype(str) if values.dtype.kind == "M" else values for values in shown]
        has_text = any(values.dtype.kind != "f" for values in shown)
        data = np.array([values.tolist() for values in shown], dtype=object if has_text else float).T
        return shap.Explanation(attribution.values, attribution.base, data, feature_names=attribution.names)

    def save(self, folder: str | Path) -> None:
        """Write the fitted model into a folder, with no pickle."""
        self._require_fitted()
        folder = Path(folder)
        folder.mkdir(parents=True, exist_ok=True)
        self._write(folder)
        manifest = {
            "format": MODEL_FORMAT,
            "kind": self.stored_as or self.kind,
            "params": self._stored_params(),
            "inputs": self.inputs_,
            "ranges": vars(self.ranges_),
        }
        write_json(folder, "model", manifest)

    @classmethod
    def load(cls, folder: str | Path) -> Self:
        """Read a model that `save` wrote."""
        folder = Path(folder)
        manifest = read_json(folder, "model")
        if manifest["format"] > MODEL_FORMAT:
            raise WorkspaceError("models.newer_format", folder=folder)
        if manifest["kind"] != (cls.stored_as or cls.kind):
            raise InputError("models.other_kind", folder=folder, kind=manifest["kind"])
        model = cls(**manifest["params"])
        model.inputs_ = manifest["inputs"]
        model.n_features_in_ = len(model.inputs_)
        model.ranges_ = SeenRanges(**manifest["ranges"])
        model._read(folder)
        return model

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.allow_nan = True
        return tags

    def __sklearn_is_fitted__(self) -> bool:
        return hasattr(self, "ranges_")

    def _stored_params(self) -> dict[str, Any]:
        return {name: value for name, value in self.get_params(deep=False).items() if name != "source"}

    def _inputs(self, X: Rows) -> list[str]:
        return sorted(name for name in column_names(X) if self._is_input(X, name))

    def _learnable(self, X: Rows) -> np.ndarray:
        """Which rows are of the material that is forecast."""
        return np.ones(len(X), dtype=bool)

    def _seen(self, table: Table) -> SeenRanges:
        return SeenRanges.of(table, self.inputs_)

    def _assess(self, table: Table) -> tuple[Distribution, list[list[str]]]:
        """The distribution, and each row's unfamiliar inputs."""
        return self._distribution(table), self.ranges_.outside(table)

    def _wanted(self, X: Rows) -> list[str]:
        """The columns that the model reads from `X`."""
        return [*self.inputs_, KINDS[self.kind].date_column]

    def _table(self, X: Rows) -> Table:
        self._require_fitted()
        return as_table(X, self.kind, self._wanted(X))

    def _require_fitted(self) -> None:
        if not self.__sklearn_is_fitted__():
            raise NotFittedError(f"this {type(self).__name__} has not learned yet; call fit first")

    def _may_see(self, name: str) -> bool:
        """Whether a column is known in time to have any effect on a forecast."""
        return True

    def _is_input(self, X: Rows, name: Any) -> bool:
        if not isinstance(name, str):
            raise InputError("models.unnamed_column", column=repr(name))
        if describe(name, self.kind):
            return is_input(name, self.kind)
        return holds_numbers(X, name)


def _interval(distribution: Distribution, confidence: float) -> tuple[np.ndarray, np.ndarray]:
    if not 0 < confidence < 1:
        raise InputError("models.impossible_confidence", confidence=confidence)
    return distribution.quantile((1 - confidence) / 2), distribution.quantile((1 + confidence) / 2)
