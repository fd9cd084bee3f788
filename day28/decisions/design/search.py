"""Looks through a region for the mixes that do best, and keeps every one that it meets."""

from functools import lru_cache

import numpy as np
from scipy.optimize import minimize, nnls

from day28.decisions.design.region import Region
from day28.domain.messages import Text

_SAMPLES = 1000
_NEIGHBOURS = 150
_STARTS = 8
_ITERATIONS = 30
_STEP = 0.004  # of a component's width, for the slopes
_ROUNDING_MPA = 0.04
_BINDING_NAMED = 4


class Search:
    """`masses` are rounded, and `assured` holds their strengths at the request's confidence."""

    def __init__(self, region: Region) -> None:
        self.region, self.brief = region, region.brief
        self._rng = np.random.default_rng(0)
        self.masses = np.empty((0, len(self.brief.names)))
        self.assured = np.empty((0, len(self.brief.ages)))
        self._meet(region.sample(_SAMPLES, self._rng))

    def cheapest(self, per_kg: np.ndarray, required: np.ndarray, thorough: bool = False) -> int | None:
        """The position of the mix that reaches `required` for the least, or None if none is known to."""
        if not len(order := self.ranking(per_kg, required)):
            return None
        for start in self.distinct(order, _STARTS if thorough else 2):
            self._descend(self.masses[start], per_kg, required)
        for reach in (0.3, 0.1, 0.03) if thorough else ():
            self._scatter(self.ranking(per_kg, required)[0], reach)
        return int(self.ranking(per_kg, required)[0])

    def strongest(self, required: np.ndarray) -> int:
        """The position of the mix with most to spare, or least lacking, at its weakest age."""
        for start in self.distinct(np.argsort(-self.spare(required)), _STARTS):
            self._descend(self.masses[start], None, required)
        self._scatter(int(self.spare(required).argmax()), 0.1)
        return int(self.spare(required).argmax())

    def spare(self, required: np.ndarray) -> np.ndarray:
        return (self.assured - required).min(axis=1)

    def ranking(self, per_kg: np.ndarray, required: np.ndarray) -> np.ndarray:
        """The positions of the mixes that reach `required`, cheapest first."""
        passing = np.flatnonzero(self.spare(required) >= 0)
        return passing[np.argsort(self.masses[passing] @ per_kg, kind="stable")]

    def distinct(self, order: np.ndarray, count: int, apart: float = 0.25) -> list[int]:
        """The first `count` of `order` that differ in some component by `apart` of its width."""
        chosen: list[int] = []
        while len(order) and len(chosen) < count:
            chosen.append(int(order[0]))
            distance = np.abs((self.masses[order] - self.masses[order[0]]) / self.region.widths).max(axis=1)
            order = order[distance >= apart]
        return chosen

    def binding(self, position: int, per_kg: np.ndarray | None, required: np.ndarray) -> list[Text]:
        """The limits that keep a mix from being cheaper or, without `per_kg`, stronger; the costliest first.

        At an optimum the wish to move is balanced by the walls that the mix leans on.
        """
        region, masses = self.region, self.masses[position]
        assured, slopes = self._slopes(masses)
        a, room = region.walls
        spans = np.abs(a) @ region.widths
        leaning = np.flatnonzero(room - a @ (masses - region.centre) < 0.01 * spans)
        spare = assured - required
        wish = slopes[spare.argmin()] if per_kg is None else -per_kg
        held_back = slopes[spare < 0.5] if per_kg is not None else slopes[:0]
        forces = np.vstack([a[leaning], -held_back, region.volume, -region.volume])
        weight = nnls((forces * region.widths).T, wish * region.widths)[0][: len(leaning)] * spans[leaning]
        felt = 0.01 * np.abs(wish) @ region.widths
        walls = [
            wall for force, wall in sorted(zip(weight, leaning, strict=True), reverse=True) if force > felt
        ]
        limits = [region.limits[wall] for wall in walls if wall < len(region.limits)]
        names: list[Text] = [limit.name for limit in limits if limit.upper or limit.value]
        return list(dict.fromkeys(names))[:_BINDING_NAMED]

    def _meet(self, masses: np.ndarray) -> None:
        masses = self.region.rounded(self.region.drawn_inside(masses))
        self.masses = np.vstack([self.masses, masses])
        self.assured = np.vstack([self.assured, self.brief.assured(masses)])

    def _scatter(self, position: int, reach: float) -> None:
        """Tries around a mix without slopes, of which a model of trees has none."""
        corners = self.region.corners[self._rng.integers(len(self.region.corners), size=(2, _NEIGHBOURS))]
        towards = (corners.mean(axis=0) - self.masses[position]) * self._rng.random((_NEIGHBOURS, 1))
        self._meet(
            self._on_axes(self.masses[position] + reach * towards) @ self.region.axes + self.region.centre
        )

    def _on_axes(self, masses: np.ndarray) -> np.ndarray:
        region = self.region
        return ((masses - region.centre) / region.widths) @ np.linalg.pinv(region.axes / region.widths)

    def _slopes(self, masses: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """The assured strengths, and their change with each mass, (ages, components)."""
        steps = _STEP * self.region.widths
        assured = self.brief.assured(np.vstack([masses, masses + np.diag(steps * ~self.brief.excluded)]))
        return assured[0], (assured[1:] - assured[0]).T / steps

    def _descend(self, start: np.ndarray, per_kg: np.ndarray | None, required: np.ndarray) -> None:
        """Sequential quadratic programming along the region's axes, where the volume always holds."""
        axes, centre = self.region.axes, self.region.centre
        if not len(axes):
            return
        a, room = self.region.walls
        walls = a @ axes.T
        lengths = np.linalg.norm(walls, axis=1)
        crossable = lengths > 1e-6
        walls, room = walls[crossable] / lengths[crossable, None], room[crossable] / lengths[crossable]
        path = []

        @lru_cache(maxsize=2)
        def measured(place: tuple[float, ...]) -> tuple[np.ndarray, np.ndarray]:
            path.append(self.region.drawn_inside(centre + np.array([place]) @ axes)[0])
            assured, slopes = self._slopes(path[-1])
            return assured - required - _ROUNDING_MPA, slopes @ axes.T

        def weakness(place: np.ndarray) -> tuple[float, np.ndarray]:
            spare, slopes = measured(tuple(place))
            return -spare.min(), -slopes[spare.argmin()]

        constraints = [{"type": "ineq", "fun": lambda place: room - walls @ place, "jac": lambda _: -walls}]
        goal = weakness
        if per_kg is not None:
            price = axes @ per_kg * 3 / (np.linalg.norm(axes @ per_kg) + 1e-12)
            goal = lambda place: (price @ place, price)  # noqa: E731
            constraints.append(
                {
                    "type": "ineq",
                    "fun": lambda place: measured(tuple(place))[0],
                    "jac": lambda place: measured(tuple(place))[1],
                }
            )
        options = {"maxiter": _ITERATIONS, "ftol": 2e-3}
        minimize(
            goal, self._on_axes(start), jac=True, method="SLSQP", constraints=constraints, options=options
        )
        # The last step may fall a hair short of the strength, so mixes on the way back are met too.
        back = np.array([0.002, 0.01, 0.03, 0.1, 0.3])[:, None] * (start - path[-1])
        ways = np.vstack([path[-12:], path[-1] + back])
        self._meet(self._on_axes(ways) @ axes + centre)
