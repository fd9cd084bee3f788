"""Method `auto`: a strength law taught by the source, and a Gaussian process on the site's departures."""

import json
from collections.abc import Callable, Iterator
from dataclasses import asdict, dataclass, field, replace
from functools import cached_property
from pathlib import Path
from typing import Self

import numpy as np
from scipy.special import stdtrit

from day28.domain.columns import AGE, WATER, components
from day28.domain.mixes import STANDARD_CURING_C, TEMPERATURE
from day28.models.base import Attribution
from day28.models.concrete import neighbourhoods
from day28.models.concrete.belief import LEAST_MPA, RootStudent
from day28.models.concrete.beyond import squared_curing_distance
from day28.models.concrete.law import Law
from day28.models.concrete.layout import Layout, Lesson
from day28.models.concrete.lessons import UNTRIED, Kinship, lesson_of, possible_kinships, taught_beliefs
from day28.models.concrete.process import Beliefs, Outlook, Points, Posterior, learn
from day28.models.concrete.results import Results, unseen_components
from day28.models.ranges import widening
from day28.models.shapley import shapley_values
from day28.models.table import Table

FREEDOM = 6.0
# The interval's factor before any mix is held out, and how many mixes that assumption is worth.
USUAL_WIDENING = 1.15
USUAL_WIDENING_MIXES = 10
# The priors are wide so that trial mixes can move them. Taken together they overstate the doubt without any.
UNTRIED_WIDENING = 0.9
_LEARNING_ROWS = 400
_CALIBRATED_NEIGHBOURHOODS = 8
_CELLS_AT_ONCE = 125_000
_EXTENSIONS_KEPT = 4


@dataclass
class Auto:
    """Posteriors are solved from the trial mixes when first needed, so a saved model holds only those."""

    layout: Layout
    trials: Results
    beliefs: Beliefs
    kinship: Kinship
    widening: float = USUAL_WIDENING
    _posteriors: dict[int, Posterior] = field(default_factory=dict, init=False)
    _extensions: dict[tuple[str, ...], "Auto"] = field(default_factory=dict, init=False)

    @classmethod
    def fit(cls, source: Results, trials: Results, seed: int) -> Self:
        lesson = lesson_of(source) if len(source) else None
        seen = trials if len(trials) else source.sample(neighbourhoods.WHOLE_UP_TO, seed=0)
        layout = Layout.of(seen, lesson)
        if not len(trials):
            beliefs = taught_beliefs(layout, UNTRIED, seen.typical_mpa)
            return cls(layout, trials, beliefs, UNTRIED, UNTRIED_WIDENING)
        sample = layout.points(trials.sample(_LEARNING_ROWS, seed))
        best = -np.inf
        for kinship, odds in possible_kinships(source, trials).items():
            before = taught_beliefs(layout, kinship, trials.typical_mpa)
            beliefs, evidence = learn(layout.law, sample, layout.varied, before)
            if evidence + odds > best:
                best, model = evidence + odds, cls(layout, trials, beliefs, kinship)
        model.widening = model._calibrated(seed)
        return model

    def centre(self, table: Table) -> np.ndarray:
        return _in_mpa(*self._able_to_read(table)._gather(table, Outlook.centre))

    def distribution(self, table: Table) -> RootStudent:
        root, variance = self._able_to_read(table)._gather(table, Outlook.centre, Outlook.variance)
        return RootStudent(_in_mpa(root), np.sqrt(variance) * self._factors(table), FREEDOM)

    def covariance(self, table: Table, measured: bool) -> np.ndarray:
        """In MPa², to first order. Rows in different neighbourhoods of a large site count as independent."""
        of_roots = np.zeros((table.size, table.size))
        for rows, outlook in self._able_to_read(table)._outlooks(table, table.size or 1):
            of_roots[np.ix_(rows, rows)] = outlook.covariance(measured)
        stretch = 2 * np.sqrt(self.centre(table) * FREEDOM / (FREEDOM - 2)) * self._factors(table)
        return of_roots * np.outer(stretch, stretch)

    def attribute(self, table: Table, background: Table, names: list[str]) -> Attribution:
        def predict(values: np.ndarray) -> np.ndarray:
            return self.centre(Table(dict(zip(names, values.T, strict=True)), len(values)))

        usual = {name: np.full(background.size, 0.0) for name in components(names)}
        usual[TEMPERATURE] = np.full(background.size, STANDARD_CURING_C)
        starts = Table(usual | background.columns, background.size).numbers(names)
        return shapley_values(predict, table.numbers(names), starts, names)

    def write(self, folder: Path) -> None:
        state = {
            "layout": asdict(self.layout),
            "beliefs": {name: np.asarray(value).tolist() for name, value in vars(self.beliefs).items()},
            "widening": self.widening,
            "kinship": self.kinship,
        }
        (folder / "auto.json").write_text(json.dumps(state), encoding="utf-8")

    @classmethod
    def read(cls, folder: Path, seen: Results) -> Self:
        state = json.loads((folder / "auto.json").read_text(encoding="utf-8"))
        law, spans, lesson = (state["layout"][part] for part in ("law", "spans", "lesson"))
        layout = Layout(Law(**law), spans, Lesson(**lesson) if lesson else None)
        noise = state["beliefs"].pop("noise")
        beliefs = Beliefs(**{name: np.array(value) for name, value in state["beliefs"].items()}, noise=noise)
        kinship = Kinship(*state["kinship"])
        if kinship == UNTRIED:
            return cls(layout, Results.pooled([]), beliefs, kinship, UNTRIED_WIDENING)
        return cls(layout, seen, beliefs, kinship, state["widening"])

    def _factors(self, table: Table) -> np.ndarray | float:
        """The process widens with the distance by itself, except along a temperature that it never saw."""
        if TEMPERATURE in self.layout.law.descriptors or TEMPERATURE not in table.columns:
            return self.widening
        return self.widening * widening(squared_curing_distance(table))

    def _able_to_read(self, table: Table) -> "Auto":
        """This model, or the same with the table's new components at their priors."""
        unseen = tuple(unseen_components(table, self._components))
        if not unseen:
            return self
        if (extended := self._extensions.get(unseen)) is None:
            layout = self.layout.including(unseen)
            before = taught_beliefs(layout, self.kinship, 1.0)
            learned = [list(layout.law.prior).index(name) for name in self.layout.law.prior]
            parts = {part: getattr(before, part).copy() for part in ("mean", "variance", "theta")}
            for part, values in parts.items():
                values[learned] = getattr(self.beliefs, part)
            extended = Auto(layout, self.trials, replace(self.beliefs, **parts), self.kinship, self.widening)
            self._extensions = dict([*self._extensions.items(), (unseen, extended)][-_EXTENSIONS_KEPT:])
        return extended

    @cached_property
    def _components(self) -> list[str]:
        return list({*self.layout.law.families, *self.trials.components, WATER})

    @cached_property
    def _points(self) -> Points:
        return self.layout.points(self.trials)

    @cached_property
    def _cuts(self) -> neighbourhoods.Cut | int:
        return neighbourhoods.divide(self._points.places)

    @cached_property
    def _members(self) -> dict[int, np.ndarray]:
        return neighbourhoods.members(self._cuts, self._points.places)

    @cached_property
    def _rows_at_once(self) -> int:
        points = max(len(rows) for rows in self._members.values())
        return max(_CELLS_AT_ONCE // (points + 100) // 2, 1)

    def _posterior(self, number: int) -> Posterior:
        if number not in self._posteriors:
            points = self._points.take(self._members[number])
            self._posteriors[number] = Posterior(self.layout.law, points, self.layout.varied, self.beliefs)
        return self._posteriors[number]

    def _outlooks(self, table: Table, at_once: int) -> Iterator[tuple[np.ndarray, Outlook]]:
        groups = {1: np.arange(table.size)}
        if len(self._members) > 1:
            groups = neighbourhoods.members(self._cuts, self.layout.places(table))
        for number, members in groups.items():
            for start in range(0, len(members), at_once):
                rows = members[start : start + at_once]
                part = table if len(rows) == table.size else table.take(rows)
                yield rows, Outlook(self._posterior(number), *self.layout.read(part), part.columns[AGE])

    def _gather(self, table: Table, *figures: Callable[[Outlook], np.ndarray]) -> np.ndarray:
        values = np.empty((len(figures), table.size))
        for rows, outlook in self._outlooks(table, self._rows_at_once):
            values[:, rows] = [figure(outlook) for figure in figures]
        return values

    def _calibrated(self, seed: int) -> float:
        """The factor with which the 90% interval would have held 90% of the results of held-out mixes."""
        numbers = list(self._members)
        np.random.default_rng(seed).shuffle(numbers)
        posteriors = [self._posterior(number) for number in numbers[:_CALIBRATED_NEIGHBOURHOODS]]
        errors = np.concatenate([posterior.held_out_errors() for posterior in posteriors])
        others = sum(len(np.unique(posterior.points.mix)) - 1 for posterior in posteriors)
        needed = np.quantile(np.abs(errors), 0.9) / stdtrit(FREEDOM, 0.95)
        squared = np.average([needed**2, USUAL_WIDENING**2], weights=[others, USUAL_WIDENING_MIXES])
        return float(np.sqrt(squared))


def _in_mpa(root: np.ndarray) -> np.ndarray:
    return np.maximum(root, LEAST_MPA**0.5) ** 2
