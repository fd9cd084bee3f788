"""Fit, forecast and explain through Python, at each size."""

from collections.abc import Callable, Iterator
from typing import Any

from benchmarks.speed.cost import Cost, cost_of
from benchmarks.speed.measurement import Case, Row, measurement

SCALES = (1, 10, 100)
EXPLAINED_ONE_IN, QUICK_S = 100, 1


@measurement("cement", SCALES)
def cement(case: Case) -> Iterator[Row]:
    from benchmarks.speed.simulated import plant
    from day28 import CementRegressor
    from day28.domain.kinds import CEMENT

    samples, new = plant(case.samples), plant(case.samples, seed=1)
    for method in CementRegressor.METHODS:
        CementRegressor(method, swarm="1x1").fit(samples[:50], samples[CEMENT.target.column][:50]).explain(
            new[:1]
        )
        model = CementRegressor(method)
        yield _fitting(model, samples, samples[CEMENT.target.column], f"{case.samples:,} samples")
        yield from _answering(model, new)


@measurement("concrete", SCALES)
def concrete(case: Case) -> Iterator[Row]:
    """The mixes learned from and the rows asked about grow in turn: both at once is 100 times the job."""
    from benchmarks.speed.simulated import lab
    from day28 import ConcreteRegressor
    from day28.domain.columns import STRENGTH
    from day28.models.concrete.regressor import METHODS

    few, mixes = lab(20), lab(case.mixes)
    new = lab(case.samples // 3 + 1, seed=1).head(case.samples)
    for method in METHODS:
        usual = ConcreteRegressor(method).fit(few, few[STRENGTH])
        usual.explain(new[:1])
        yield from _answering(usual, new)
        model, size = ConcreteRegressor(method), f"{case.mixes:,} mixes"
        yield _fitting(model, mixes, mixes[STRENGTH], size)
        for row in _answering(model, new[:1000]):
            yield Row(f"{row.what} {row.size}", size, row.cost)


def _fitting(model: Any, known: Any, strength: Any, size: str) -> Row:
    return Row(f"{model.kind} `{model.method}`: fit", size, _steady(lambda: model.fit(known, strength)))


def _answering(model: Any, new: Any) -> Iterator[Row]:
    name, explained = f"{model.kind} `{model.method}`", new.head(len(new) // EXPLAINED_ONE_IN)
    yield Row(f"{name}: forecast", f"{len(new):,} rows", _steady(lambda: model.forecast(new)))
    yield Row(f"{name}: explain", f"{len(explained):,} rows", _steady(lambda: model.explain(explained)))


def _steady(call: Callable[[], Any]) -> Cost:
    first = cost_of(call)
    return cost_of(call, 3) if first.wall_s < QUICK_S else first
