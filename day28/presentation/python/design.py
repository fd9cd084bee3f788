"""Mix design with a fitted model."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import pandas as pd

from day28.decisions.design.leanest import Design, design
from day28.decisions.design.region import UnmetRequestError
from day28.decisions.design.request import DesignRequest
from day28.decisions.design.trials import Trials, propose
from day28.models.concrete import ConcreteRegressor
from day28.presentation.voice import PLAIN


def design_mixes(model: ConcreteRegressor, strengths: dict[float, float], **request: Any) -> Design:
    """The mixes of least CO2 or cost that reach `strengths`, in MPa by age in days.

    The other arguments are DesignRequest's: confidence, objective, ranges, water_binder, min_shares,
    max_shares, conditions, air_pct and materials. A request that cannot be met raises UnmetRequestError.

    >>> mixes = pd.DataFrame({"cement_kg_m3": [280, 330, 380, 430], "water_kg_m3": [185, 180, 175, 170]})
    >>> mixes = mixes.assign(fine_aggregate_kg_m3=800, coarse_aggregate_kg_m3=1020, age_days=28)
    >>> model = ConcreteRegressor().fit(mixes, [28, 36, 44, 52])
    >>> best = design_mixes(model, {28: 35}).mixes[0]
    >>> best.name, best.strengths[0].assured_mpa >= 35
    ('least CO2', True)
    """
    with _binding_worded():
        return PLAIN.worded(design(model, DesignRequest.checked(strengths=strengths, **request)))


def next_trials(
    model: ConcreteRegressor,
    count: int = 1,
    strengths: dict[float, float] | None = None,
    *,
    candidates: pd.DataFrame | None = None,
    pending: pd.DataFrame | None = None,
    **request: Any,
) -> Trials:
    """The `count` most useful and distinct mixes to cast.

    With `strengths` they seek the least CO2 or cost that reaches them; without, they teach the model most.
    They are picked from `candidates` if given, and avoid the `pending` ones that are cast but not yet tested.
    The other arguments are those of `design_mixes`.

    >>> mixes = pd.DataFrame({"cement_kg_m3": [280, 430], "water_kg_m3": [185, 170], "age_days": 28})
    >>> model = ConcreteRegressor().fit(mixes.assign(fine_aggregate_kg_m3=1800), [28, 52])
    >>> next_trials(model, 2).sheet()[["mix_name", "age_days"]].to_numpy().tolist()
    [['Trial 1', 7.0], ['Trial 1', 28.0], ['Trial 2', 7.0], ['Trial 2', 28.0]]
    """
    asked = DesignRequest.checked(strengths=strengths or {}, **request)
    with _binding_worded():
        return PLAIN.worded(propose(model, asked, count, candidates, pending))


@contextmanager
def _binding_worded() -> Iterator[None]:
    try:
        yield
    except UnmetRequestError as error:
        error.binding = PLAIN.worded(error.binding)
        raise
