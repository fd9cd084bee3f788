"""Mixes as the concrete methods see them: checked, with empty components as zero."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Self

import numpy as np
from safetensors.numpy import load_file, save_file

from day28.domain.columns import AGE, STRENGTH, WATER, components
from day28.domain.errors import InputError
from day28.domain.messages import Message, Quantity, mpa
from day28.domain.mixes import STANDARD_CURING_C, TEMPERATURE, recipe_ids, role
from day28.models.ranges import SeenRanges
from day28.models.shapley import representatives
from day28.models.table import Table

_BACKGROUND_ROWS, _BACKGROUND_FROM = 12, 1200


def checked_mixes(table: Table, known: Sequence[str] = (), needed: np.ndarray | bool = True) -> Table:
    """The table with its own and the `known` components filled with zeros.

    Each of the `needed` rows must have water, a binder and an age.
    """
    names = list(dict.fromkeys([WATER, *known, *components(table.columns)]))
    masses = table.numbers(names)
    masses[np.isnan(masses)] = 0
    binder = masses @ np.array([role(name) == "binder" for name in names], dtype=float)
    age = table.numbers([AGE])[:, 0]
    usable = (masses[:, 0] > 0) & (binder > 0) & (age > 0) & (masses.min(axis=1) >= 0)
    if (wrong := needed & ~usable).any():
        row = int(wrong.argmax())
        raise InputError(
            "models.in_row", row=row + 1, fault=_fault(dict(zip(names, masses[row], strict=True)), age[row])
        )
    return Table(table.columns | dict(zip(names, masses.T, strict=True)) | {AGE: age}, table.size)


def _fault(masses: dict[str, float], age: float) -> Message:
    for name, mass in masses.items():
        if mass < 0:
            return Message("models.negative_mass", column=name, mass=Quantity(mass, "kg/m³"))
    if not masses[WATER]:
        return Message("models.no_water", column=WATER)
    if not age > 0:
        return Message("models.no_age", column=AGE)
    return Message("models.no_binder")


@dataclass(frozen=True, eq=False)
class Results:
    """Checked mixes with their measured strengths in MPa."""

    table: Table
    strength: np.ndarray

    @classmethod
    def of(cls, table: Table, strength: np.ndarray) -> Self:
        """The rows that have a strength. Errors count rows as the caller does."""
        measured = ~np.isnan(strength)
        if (strength < 0).any():
            row = int((strength < 0).argmax())
            fault = Message("models.negative_strength", strength=mpa(strength[row]))
            raise InputError("models.in_row", row=row + 1, fault=fault)
        return cls(checked_mixes(table, needed=measured).take(measured), strength[measured])

    @classmethod
    def pooled(cls, parts: Sequence[Self]) -> Self:
        names = sorted({WATER, AGE}.union(*(part.table.columns for part in parts)))
        values = np.vstack([np.empty((0, len(names))), *(part.table.numbers(names) for part in parts)])
        strength = np.concatenate([np.empty(0), *(part.strength for part in parts)])
        return cls.of(Table(dict(zip(names, values.T, strict=True)), len(values)), strength)

    def __len__(self) -> int:
        return self.table.size

    @property
    def typical_mpa(self) -> float:
        return max(float(self.strength.mean()), 0.1)

    @cached_property
    def components(self) -> list[str]:
        """The components that at least one mix contains."""
        return sorted(name for name in components(self.table.columns) if self.table.columns[name].any())

    @cached_property
    def descriptors(self) -> dict[str, float]:
        """The median of each further input that was measured at least once."""
        others = sorted(self.table.columns.keys() - {AGE, *components(self.table.columns)})
        measured = (name for name in others if not np.isnan(self.table.columns[name]).all())
        return {name: float(np.nanmedian(self.table.columns[name])) for name in measured}

    @cached_property
    def mix(self) -> np.ndarray:
        return recipe_ids(self.table.numbers(self.components))

    @cached_property
    def background(self) -> Table:
        """The few rows that stand for them all in an explanation."""
        sample = self.sample(_BACKGROUND_FROM, seed=0)
        rows = np.column_stack([sample.table.numbers(sorted(sample.table.columns)), sample.strength])
        return sample.table.take(representatives(rows, _BACKGROUND_ROWS))

    def take(self, rows: np.ndarray) -> Self:
        return type(self)(self.table.take(rows), self.strength[rows])

    def sample(self, rows: int, seed: int) -> Self:
        """At most `rows` results, drawn mix by mix."""
        if len(self) <= rows:
            return self
        rng = np.random.default_rng(seed)
        shuffled = rng.permutation(len(self))
        turn = rng.permutation(self.mix.max() + 1)[self.mix[shuffled]]
        order = np.argsort(turn, kind="stable")
        # A mix with hundreds of results waits with the rest of them until the other mixes are in.
        rank_in_mix = np.arange(len(self)) - np.searchsorted(turn[order], turn[order])
        return self.take(np.sort(shuffled[order][np.argsort(rank_in_mix // 8, kind="stable")][:rows]))

    def write(self, path: Path) -> None:
        arrays = self.table.columns | {STRENGTH: self.strength}
        save_file({name: np.ascontiguousarray(values) for name, values in arrays.items()}, path)

    @classmethod
    def read(cls, path: Path) -> Self:
        columns = load_file(path)
        strength = columns.pop(STRENGTH)
        return cls(Table(columns, len(strength)), strength)


def unseen_components(table: Table, seen: Sequence[str]) -> list[str]:
    """The components that some row contains and that are not among `seen`."""
    others = [name for name in table.columns if name not in seen]
    return sorted(name for name in components(others) if table.columns[name].any())


class MixRanges(SeenRanges):
    """Any amount of a component that no tested mix had is outside too, as is a first unusual curing."""

    def outside(self, table: Table) -> list[list[str]]:
        found = super().outside(table)
        for name in unseen_components(table, list(self.numbers)):
            for row in np.flatnonzero(table.columns[name]):
                found[row].append(name)
        if TEMPERATURE in table.columns and TEMPERATURE not in self.numbers:
            for row in np.flatnonzero(np.abs(table.columns[TEMPERATURE] - STANDARD_CURING_C) > 5):
                found[row].append(TEMPERATURE)
        return found
