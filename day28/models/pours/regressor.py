"""The public estimator for pours of production concrete."""

from functools import cache
from pathlib import Path
from typing import Any, ClassVar, Self

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike
from threadpoolctl import ThreadpoolController

from day28.domain.columns import AGE, SPECIFIED_AGE, components
from day28.domain.early_strengths import result_age
from day28.domain.errors import InputError, NotEnoughDataError
from day28.domain.pours import CAST, IS_OPEN, RESULT, STAGE
from day28.domain.production import DESCRIBING
from day28.models.base import Attribution, StrengthRegressor
from day28.models.distributions import Distribution, WiderBelow
from day28.models.formats import read_part, write_part
from day28.models.pours.auto import AutoModel
from day28.models.pours.encoding import Encoding, Pours, dated, days_of
from day28.models.pours.misfiling import misfilings
from day28.models.pours.mixes import plain
from day28.models.pours.reasons import MIX, attribute
from day28.models.ranges import SeenRanges, widening
from day28.models.table import Rows, Table, as_strengths, column_names

_BACKGROUND, _BACKGROUND_FROM = 16, 200


class PourRegressor(StrengthRegressor):
    """Forecasts a pour's strength at its specified age, as cast and again with each early result.

    A row is a pour: `cast_at`, `mix_name`, early results such as `strength_7d_mpa` and, where known,
    `specified_mpa`, `plant`, fresh tests, masses and further numbers. `y` is the strength that `target`
    names, or that at a row's own `specified_age_days`; no result of that age or later is read. Open pours
    belong in the fit, with NaN in `y`, since their early results show the newest level.

    Two state-space models work on √strength: one for the early strength (`level`), and one for the gain
    from it (`gain`). Their modules have the equations.

    At a simulated lab, a weak 7-day result lowers the forecast and raises the risk:

    >>> from day28.evaluation.ready_mix import row_a_pour, simulate_lab
    >>> pours = row_a_pour(simulate_lab(100, seed=1))
    >>> model = PourRegressor().fit(pours, pours["strength_28d_mpa"])
    >>> usual = pours.iloc[-1].to_dict()
    >>> weak = usual | {"strength_7d_mpa": 0.6 * usual["strength_7d_mpa"]}
    >>> model.probability_below([usual, weak], usual["specified_mpa"] - 3.5).round().tolist()
    [0.0, 1.0]
    """

    kind = "concrete"
    stored_as: ClassVar[str] = "pours"
    learns_from_open_rows = True
    METHODS: ClassVar[tuple[str, ...]] = ("auto",)
    MIN_RESULTS: ClassVar[int] = 3

    model_: AutoModel
    background_: Pours

    def __init__(
        self, method: str = "auto", random_state: int | None = 42, target: str = "strength_28d_mpa"
    ) -> None:
        """The fit draws nothing at random; `random_state` is there as on the other estimators."""
        self.method = method
        self.random_state = random_state
        self.target = target

    def fit(self, X: Rows, y: ArrayLike) -> Self:
        super().fit(X, y)
        # A pour with an early result is learned from too. That result is judged against its own mix.
        table = self._table(X)
        tested = np.isfinite(as_strengths(y)) | self._pours(table).latest_column.astype(bool)
        self.ranges_ = SeenRanges.of(
            table.take(tested), [name for name in self.inputs_ if not result_age(name)]
        )
        return self

    def suspected_misfilings(self, X: Rows, y: ArrayLike) -> pd.DataFrame:
        """The pours of a log that look like another mix: `likely_mix`, `probability` and `stronger`.

        The index is that of `X`. `stronger` says whether the pour is too strong for its own mix, or too
        weak. No forecast is raised for it.
        """
        table, strength = dated(self._table(X)), as_strengths(y)
        if len(strength) != table.size:
            raise InputError("models.strengths_and_rows", rows=table.size, strengths=len(strength))
        order = np.argsort(days_of(table), kind="stable")
        found = misfilings(self.model_, self._pours(table.take(order)), _roots(strength[order]))
        index = X.index if isinstance(X, pd.DataFrame) else pd.RangeIndex(table.size)
        return found.set_axis(index[order[found.index.to_numpy(int)]])

    def _fit(self, table: Table, strength: np.ndarray) -> None:
        if self.method not in self.METHODS:
            raise InputError(
                "models.unknown_method", kind=self.kind, method=str(self.method), methods=self.METHODS
            )
        if not (isinstance(self.target, str) and result_age(self.target)):
            raise InputError("pour_models.unknown_target", target=str(self.target))
        table = dated(table)
        order = np.argsort(days_of(table), kind="stable")
        table, final = table.take(order), _roots(strength[order])
        encoding = Encoding.of(table, result_age(self.target))
        pours = encoding.pours(table)
        if (tested := int((np.isfinite(final) | pours.latest_column.astype(bool)).sum())) < self.MIN_RESULTS:
            raise NotEnoughDataError("pour_models.too_few", count=tested, needed=self.MIN_RESULTS)
        # The matrices are small, and threads would only wait for each other.
        with _thread_pools().limit(limits=1, user_api="blas"):
            self.model_ = AutoModel.fit(encoding, pours, final)
        recent = np.arange(table.size)[-_BACKGROUND_FROM:]
        recent = recent[np.argsort(pours.mix[recent], kind="stable")]
        background = pours.take(
            recent[((np.arange(_BACKGROUND) + 0.5) * len(recent) / _BACKGROUND).astype(int)]
        )
        self.background_ = _as_background(vars(background))

    def _is_input(self, X: Rows, name: Any) -> bool:
        if name in (AGE, RESULT, STAGE, IS_OPEN):
            return False
        if isinstance(name, str) and result_age(name):
            return SPECIFIED_AGE in column_names(X) or result_age(name) < result_age(str(self.target))
        return name in DESCRIBING or super()._is_input(X, name)

    def _wanted(self, X: Rows) -> list[str]:
        """An early result, a class and a recipe count even where the model has learned from none."""
        names = [name for name in column_names(X) if isinstance(name, str)]
        more = [*DESCRIBING, *filter(result_age, names), *components(names)]
        return list(dict.fromkeys([*super()._wanted(X), *more]))

    def _pours(self, table: Table) -> Pours:
        return self.model_.encoding.pours(table)

    def _centre(self, table: Table) -> np.ndarray:
        return self.model_.distribution(self._pours(table))[0].centre

    def _distribution(self, table: Table) -> Distribution:
        return self._assess(table)[0]

    def _assess(self, table: Table) -> tuple[Distribution, list[list[str]]]:
        pours, outside = self._pours(table), self.ranges_.outside(table)
        distribution, far = self.model_.distribution(pours)
        for row in np.flatnonzero(far).tolist():
            outside[row].append(pours.latest_column[row])
        for row, names in enumerate(outside):
            if MIX in names and plain(table.columns[MIX][row]) in map(plain, self.ranges_.texts[MIX]):
                names.remove(MIX)
        encoding, anything = self.model_.encoding, (-np.inf, np.inf)
        spans = [self.ranges_.numbers.get(name, anything) for name in encoding.fresh_names]
        low, high = np.array(spans).reshape(-1, 2).T
        values = table.numbers(encoding.fresh_names)
        beyond = np.nansum(((values - values.clip(low, high)) / encoding.fresh_sd) ** 2, axis=1)
        return WiderBelow(distribution, widening(beyond)) if beyond.any() else distribution, outside

    def _attribute(self, table: Table) -> Attribution:
        pours = self._pours(table)
        names = sorted({*self.inputs_, MIX, CAST, *filter(None, pours.latest_column)})
        return attribute(self.model_, pours, self.background_, names)

    def _write(self, folder: Path) -> None:
        self.model_.write(folder)
        arrays = {name: values for name, values in vars(self.background_).items() if values.dtype != object}
        write_part(folder, "pours_background", arrays)

    def _read(self, folder: Path) -> None:
        self.model_ = AutoModel.read(folder)
        self.background_ = _as_background(read_part(folder, "pours_background"))


def _as_background(fields: dict[str, Any]) -> Pours:
    """With usual fresh tests, so that one which a row lacks gets no effect."""
    blank = {"fresh": np.zeros_like(fields["fresh"]), "latest_column": np.full(len(fields["day"]), None)}
    return Pours(**fields | blank)


def _roots(strength: np.ndarray) -> np.ndarray:
    return np.sqrt(np.maximum(strength, 0))


@cache
def _thread_pools() -> ThreadpoolController:
    return ThreadpoolController()
