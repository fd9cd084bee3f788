"""The units in which a site's first file was written, so that pages can speak them too."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from datetime import datetime
from typing import Any, Self

import pandas as pd
import sqlalchemy as sa

from day28.domain.columns import TARGET, Column, Kind, describe, holds, label
from day28.domain.early_strengths import early_age
from day28.domain.errors import InputError
from day28.domain.units import NEVER_ASSUMED, scale, units_of
from day28.domain.wording import number, shown, signed
from day28.operations.sites.recall import remembered
from day28.storage.schema import loads
from day28.storage.sites import Site
from day28.storage.workspace import Workspace
from day28.validation.headers import entry

# Times and percentages are shown alike everywhere.
_HABITS = ("MPa", "kg/m³", "m²/kg", "°C")


@dataclass(frozen=True)
class Units:
    """`instead` takes a unit of the catalogue to the one that the site writes."""

    kind: Kind
    instead: Mapping[str, str] = field(default_factory=dict)
    # The headers of the site's own columns.
    labels: Mapping[str, str] = field(default_factory=dict)

    @property
    def code(self) -> str:
        """Goes with a form, so that its values are read in the units that its labels named."""
        return ",".join(self.instead.get(unit, unit) for unit in _HABITS)

    @classmethod
    def from_code(cls, kind: Kind, code: str) -> Self:
        named = dict(zip(_HABITS, code.split(","), strict=False))
        if any(named.get(own) not in units_of(Column("", "", own)) for own in _HABITS):
            raise InputError("the form's units are unknown; reload the page")
        return cls(kind, {own: unit for own, unit in named.items() if own != unit})

    def unit(self, name: str) -> str:
        column = self._column(name)
        return self.instead.get(column.unit, column.unit) if column else ""

    def title(self, name: str) -> str:
        """A column's label with its unit."""
        return ", ".join(filter(None, (self.labels.get(name) or label(name, self.kind), self.unit(name))))

    def value(self, name: str, stored: Any) -> Any:
        """A stored number, or an array of them, in the site's unit."""
        column = self._column(name)
        if not column or column.unit not in self.instead:
            return stored
        factor, offset = scale(self.instead[column.unit], column)
        return (stored - offset) / factor

    def _column(self, name: str) -> Column | None:
        return describe(name, self.kind) or (
            describe(TARGET[self.kind], self.kind) if early_age(name) else None
        )

    def text(self, name: str, stored: Any) -> str:
        """Any cell of a sample, without its unit."""
        if isinstance(stored, float) and stored.is_integer() and not self.unit(name):
            return f"{stored:.15g}"  # a lab's number keeps all its digits
        if isinstance(stored, float) and (value := self.value(name, stored)) != stored:
            return shown(float(f"{value:.5g}"))
        return shown(stored)

    def amount(self, name: str, stored: Any) -> str:
        """A cell with its unit. A history gives numbers as text, and "<0.09" or "n.a." as it was written."""
        is_time = holds(name, self.kind) == "time"
        if isinstance(stored, str) and (is_time or self.unit(name)):
            try:
                stored = datetime.fromisoformat(stored) if is_time else float(stored)
            except ValueError:
                return str(stored)
        return f"{self.text(name, stored)} {self.unit(name)}".strip()

    @property
    def strength_unit(self) -> str:
        return self.unit(TARGET[self.kind])

    def strength(self, mpa: Any) -> Any:
        return self.value(TARGET[self.kind], mpa)

    def strengths(self, table: pd.DataFrame) -> pd.DataFrame:
        """A table with its `_mpa` columns in the site's unit, for drawing."""
        return table.assign(**{name: self.strength(table[name]) for name in table if name.endswith("_mpa")})

    def rounded(self, mpa: float | None, decimals: int = 1, sign: bool = False) -> str:
        """A strength as text. A tenth of an MPa is 15 psi, so smaller units need no decimals."""
        wording = signed if sign else number
        return wording(mpa and self.strength(mpa), 0 if "MPa" in self.instead else decimals)

    def difference(self, mpa: float, from_mpa: float) -> str:
        """Between two strengths as they are shown, so that the figures on a page add up."""
        change = float(self.rounded(mpa)) - float(self.rounded(from_mpa))
        return signed(change, 0 if "MPa" in self.instead else 1)


@remembered(256)
def site_units(workspace: Workspace, site: Site) -> Units:
    """Each quantity keeps the unit of the first file that had it, whatever later files use."""
    # A later file may overwrite a header's unit, but its load keeps the reading that it replaced.
    replaced = sa.select(loads.c.summary["before"]).where(loads.c.site_id == site.id).order_by(loads.c.id)
    with workspace.read() as connection:
        readings = [before.get("reading", {}) for before in connection.scalars(replaced) if before]
    first: dict[str, str] = {}
    for reading in (*readings, site.reading):
        if not reading.get("seen"):  # the files before this were all undone
            first.clear()
        for seen in reading.get("seen", {}).values():
            column, unit = entry(seen["column"], site.kind), seen.get("unit")
            if column and column.unit in _HABITS and unit and not column.name.startswith("flexural"):
                shown_so = unit in units_of(column) and unit not in NEVER_ASSUMED
                first.setdefault(column.unit, unit if shown_so else column.unit)
    instead = {own: unit for own, unit in first.items() if own != unit}
    return Units(site.kind, instead, site.reading.get("labels", {}))
