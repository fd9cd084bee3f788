"""What a model has seen of each input, so that a forecast can say where it extrapolates."""

import gc
from collections.abc import Iterable
from dataclasses import dataclass
from typing import Self

import numpy as np

from day28.models.table import Table


@dataclass(frozen=True)
class SeenRanges:
    """The least and greatest value of each numeric input, and the names seen in each text input."""

    numbers: dict[str, list[float]]
    texts: dict[str, list[str]]

    @classmethod
    def of(cls, table: Table, inputs: Iterable[str]) -> Self:
        numbers, texts = {}, {}
        for name in inputs:
            values = table.columns.get(name, np.empty(0))
            if values.dtype == object:
                texts[name] = sorted({value for value in values if value is not None})
            elif not np.isnan(values).all():
                numbers[name] = [float(np.nanmin(values)), float(np.nanmax(values))]
        return cls(numbers, texts)

    def joined(self, others: Iterable["SeenRanges"]) -> Self:
        """What this model and the others have seen between them."""
        numbers, texts = dict(self.numbers), dict(self.texts)
        for other in others:
            for name, span in other.numbers.items():
                ends = span + numbers.get(name, [])
                numbers[name] = [min(ends), max(ends)]
            for name, seen in other.texts.items():
                texts[name] = sorted({*seen, *texts.get(name, ())})
        return type(self)(numbers, texts)

    def outside(self, table: Table) -> list[list[str]]:
        """For each row, the inputs whose values the model has not seen the like of."""
        found = _empty_lists(table.size)
        names = list(self.numbers)
        values = table.numbers(names)
        low, high = np.array(list(self.numbers.values())).reshape(-1, 2).T
        for row, position in zip(*np.nonzero((values < low) | (values > high)), strict=True):
            found[row].append(names[position])
        for name, seen in self.texts.items():
            for row, text in enumerate(table.columns.get(name, ())):
                if text is not None and text not in seen:
                    found[row].append(name)
        return found


def widening(squared_distance: np.ndarray) -> np.ndarray:
    """The factor on an interval at a distance from what was seen: 1.6 at 2 units, 2.1 at 5, 3.1 at 20."""
    return 1 + 0.35 * np.log1p(squared_distance)


def _empty_lists(count: int) -> list[list[str]]:
    """So many new lists would set off full garbage collections, which take longer than the forecasts."""
    collecting = gc.isenabled()
    gc.disable()
    try:
        return [[] for _ in range(count)]
    finally:
        if collecting:
            gc.enable()
