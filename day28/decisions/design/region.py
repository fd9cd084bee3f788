"""The mixes that keep a set of limits and fill one cubic metre."""

from collections.abc import Sequence
from functools import cached_property

import numpy as np
from scipy.optimize import linprog

from day28.decisions.design.brief import Brief
from day28.decisions.design.limits import Limit, default_limits, own_limits
from day28.domain.errors import InputError
from day28.domain.messages import Message, Text

_TOLERANCE_KG_M3 = 1e-6
_SMALL_DOSE_KG_M3 = 30
_TRACE = 0.05  # of a component's width


class UnmetRequestError(InputError):
    """No mix does all that was asked. `binding` are the limits that stand in the way."""

    def __init__(self, message: Message, binding: Sequence[Text]) -> None:
        super().__init__(message)
        self.binding = list(binding)


class Region:
    def __init__(self, brief: Brief, limits: Sequence[Limit]) -> None:
        self.brief, self.limits = brief, list(limits)
        self.volume = brief.needed("volume") * 1000  # litres a kg, which keeps the programs well scaled
        self.litres = brief.solid_volume * 1000
        self.a = np.array([limit.row[0] for limit in limits]).reshape(-1, len(brief.names))
        self.b = np.array([limit.row[1] for limit in limits])

    @classmethod
    def of(cls, brief: Brief, beyond: float = 0.0) -> "Region":
        """The request's limits, and for the rest the tested range, which yields where the two clash."""
        own = own_limits(brief)
        if cls(brief, own).is_empty:
            raise _contradiction(brief, own)
        return cls(brief, [*own, *_made_room(brief, own, default_limits(brief, beyond))])

    @cached_property
    def is_empty(self) -> bool:
        return self._least(np.zeros(len(self.volume)), self.b) is None

    @cached_property
    def steps(self) -> np.ndarray:
        """What each mass is rounded to: 0.1 kg, or 0.01 for small doses."""
        return np.where(self.brief.tested_masses.max(axis=0) < _SMALL_DOSE_KG_M3, 0.01, 0.1)

    @cached_property
    def inner_b(self) -> np.ndarray:
        """`b` drawn in so far that rounding cannot break the request, where its limits leave that room."""
        inner = self.b.copy()
        for position, limit in enumerate(self.limits):
            if limit.origin == "request" and limit.whole is not None:
                tried = inner.copy()
                tried[position] -= np.abs(self.a[position]) @ self.steps * 0.51
                inner = inner if self._least(np.zeros(len(self.volume)), tried) is None else tried
        return inner

    @cached_property
    def corners(self) -> np.ndarray:
        """The ends of each component's range, and some corners in between."""
        size = len(self.volume)
        ends = [
            self._least(direction, self.inner_b) for direction in np.vstack([np.eye(size), -np.eye(size)])
        ]
        width = np.ptp(np.array(ends), axis=0) + 1e-3
        directions = np.random.default_rng(0).normal(size=(3 * size, size)) / width
        others = [self._least(direction, self.inner_b) for direction in directions]
        return np.unique(np.maximum(np.array([*ends, *others]), 0).round(9), axis=0)

    @cached_property
    def centre(self) -> np.ndarray:
        return self.corners.mean(axis=0)

    @cached_property
    def widths(self) -> np.ndarray:
        """How much of a component makes a mix a different one."""
        return np.maximum(np.ptp(self.corners, axis=0), 0.1 * self.centre + self.steps)

    @cached_property
    def axes(self) -> np.ndarray:
        """The directions in which a mix can move, each about as long as the region is wide."""
        _, lengths, directions = np.linalg.svd(
            (self.corners - self.centre) / self.widths, full_matrices=False
        )
        free = lengths > 1e-6
        return directions[free] * lengths[free, None] / np.sqrt(len(self.corners)) * self.widths

    def sample(self, count: int, rng: np.random.Generator) -> np.ndarray:
        """Mixes all over the region: blends of a few corners each, and the tested mixes drawn inside."""
        weights = rng.dirichlet(np.full(len(self.corners), 2.5 / len(self.corners)), count)
        tested = self.brief.filled(rng.permutation(self.brief.tested_masses)[: count // 4])
        tested = self.centre + (tested - self.centre) @ np.linalg.pinv(self.axes) @ self.axes
        return np.vstack([self.centre, self.corners, weights @ self.corners, self.drawn_inside(tested)])

    def drawn_inside(self, masses: np.ndarray) -> np.ndarray:
        """Each mix moved towards the centre just until it keeps every limit."""
        a, room = self.walls
        reach = (masses - self.centre) @ a.T
        outside = reach > room + _TOLERANCE_KG_M3
        share = np.where(outside, room / np.where(outside, reach, 1), 1).min(axis=1)
        return self.centre + (masses - self.centre) * share[:, None]

    @cached_property
    def walls(self) -> tuple[np.ndarray, np.ndarray]:
        """Every limit, and that no mass is negative, as a · (masses − centre) ≤ room."""
        a = np.vstack([self.a, -np.eye(len(self.volume))])
        return a, np.maximum(np.r_[self.inner_b, np.zeros(len(self.volume))] - a @ self.centre, 0)

    def rounded(self, masses: np.ndarray) -> np.ndarray:
        """To what can be weighed, but never past a range that the request gave."""
        masses = np.maximum(np.round(self._without_traces(masses) / self.steps) * self.steps, 0).round(2)
        for name, span in self.brief.request.ranges.items():
            column = self.brief.names.index(name)
            masses[:, column] = masses[:, column].clip(span.min or 0, span.max)
        return masses + 0.0

    def _without_traces(self, masses: np.ndarray) -> np.ndarray:
        """Nobody opens a silo for 2 kg. Where the limits allow, a trace goes to the main part of its role."""
        tidy, rows = masses.copy(), np.arange(len(masses))
        for role in ("binder", "aggregate"):
            alike = self.brief.having(role) > 0
            traces = tidy * (alike & (tidy < _TRACE * self.widths))
            tidy -= traces
            tidy[rows, (masses * alike).argmax(axis=1)] += traces.sum(axis=1)
        bulk = masses.argmax(axis=1)
        tidy[rows, bulk] += (masses - tidy) @ self.volume / self.volume[bulk]
        a, room = self.walls
        allowed = ((tidy - self.centre) @ a.T <= room + _TOLERANCE_KG_M3).all(axis=1)
        return np.where(allowed[:, None], tidy, masses)

    def _least(self, direction: np.ndarray, b: np.ndarray) -> np.ndarray | None:
        found = linprog(direction, self.a, b, [self.volume], [self.litres])
        return found.x if found.success else None


def _contradiction(brief: Brief, limits: list[Limit]) -> UnmetRequestError:
    """Names a smallest set of limits that cannot hold together."""
    for limit in list(limits):
        others = [each for each in limits if each is not limit]
        if others and Region(brief, others).is_empty:
            limits = others
    binding = [limit.name for limit in limits]
    return UnmetRequestError(Message("design.contradiction", limits=binding), binding)


def _made_room(brief: Brief, own: list[Limit], defaults: list[Limit]) -> list[Limit]:
    """The defaults, of which as few as possible have moved, and by a half more than they had to."""
    region, count, size = Region(brief, [*own, *defaults]), len(defaults), len(brief.names)
    if not region.is_empty:
        return defaults
    usual = np.array([max((brief.tested_masses @ limit.part).max(), 1) for limit in defaults])
    yielding = np.vstack([np.zeros((len(own), count)), -np.diag(usual)])
    found = linprog(
        np.r_[np.zeros(size), np.ones(count)],
        np.hstack([region.a, yielding]),
        region.b,
        [np.r_[region.volume, np.zeros(count)]],
        [region.litres],
    )
    masses, short = found.x[:size], found.x[size:]
    moved = np.where(short > 1e-9, (1.5 * short + 0.05) * usual, 0)
    wholes = [1 if limit.whole is None else max(masses @ limit.whole, 1e-9) for limit in defaults]
    return [limit.loosened(kg / whole) for limit, kg, whole in zip(defaults, moved, wholes, strict=True)]
