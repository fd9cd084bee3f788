"""The forms of mix design, the next trials and materials. People type percentages and their own units."""

from collections.abc import Mapping
from typing import Annotated

from pydantic import AfterValidator, Field

from day28.decisions.design.request import DesignRequest
from day28.domain.columns import AGE, STRENGTH
from day28.domain.errors import InputError
from day28.domain.materials import Material
from day28.domain.messages import Message
from day28.domain.units import Units
from day28.operations.data.typed import typed_number, typed_value
from day28.services.dashboard.forms import PageForm

FACTORS = {
    factor: Message("materials.factor", factor=factor)
    for factor in ("density_kg_m3", "co2_kg_per_kg", "price_per_t")
}


def _filled(texts: dict[str, str]) -> dict[str, str]:
    return {name: text for name, text in texts.items() if text}


Filled = Annotated[dict[str, str], AfterValidator(_filled), Field(default_factory=dict)]


class DesignForm(PageForm):
    """The texts as typed, so that a mistake in one is shown under the form. `count` is of trials."""

    age: Filled
    strength: Filled
    min: Filled
    max: Filled
    min_share: Filled
    max_share: Filled
    water_binder: Filled
    condition: Filled
    confidence: str = "90"
    objective: str = "co2"
    air: str = "2"
    count: int = 4

    def request(self, units: Units) -> DesignRequest:
        strengths = {
            typed_value(units, AGE, self.age.get(row, "")): typed_value(units, STRENGTH, text)
            for row, text in self.strength.items()
        }
        ranges: dict[str, dict[str, float]] = {}
        for end, masses in (("min", self.min), ("max", self.max)):
            for name, text in masses.items():
                # No mass at all is a limit too, even for a component of which a mix needs some.
                ranges.setdefault(name, {})[end] = 0.0 if text == "0" else typed_value(units, name, text)
        ratio = {end: typed_number(_field("water_binder"), text) for end, text in self.water_binder.items()}
        return DesignRequest.checked(
            strengths=strengths,
            confidence=_fraction("confidence", self.confidence, 50, 99.9),
            objective=self.objective,
            ranges=ranges,
            water_binder=ratio or None,
            min_shares=_shares(self.min_share),
            max_shares=_shares(self.max_share),
            conditions={name: typed_value(units, name, text) for name, text in self.condition.items()},
            air_pct=typed_number(_field("air"), self.air.removesuffix("%")),
        )


class MaterialsForm(PageForm):
    """Each field is by its row."""

    name: dict[str, str] = Field(default_factory=dict)
    density_kg_m3: Filled
    co2_kg_per_kg: Filled
    price_per_t: Filled

    def changes(self) -> dict[str, Material]:
        changes = {}
        for row, name in self.name.items():
            given = {
                factor: typed_number(
                    Message("materials.factor_of", factor=what, name=name), getattr(self, factor).get(row, "")
                )
                for factor, what in FACTORS.items()
            }
            if name:
                changes[name] = Material.checked(**given)
            elif any(value is not None for value in given.values()):
                raise InputError("materials.without_name")
        return changes


def _field(field: str) -> Message:
    return Message("design.field", field=field)


def _shares(texts: Mapping[str, str]) -> dict[str, float]:
    return {name: _fraction("share", text) for name, text in texts.items()}


def _fraction(field: str, text: str, least: float = 0, most: float = 100) -> float:
    text = text.removesuffix("%")
    percent = typed_number(_field(field), text)
    if percent is None or not least <= percent <= most:
        raise InputError("design.bad_percentage", field=_field(field), typed=text, least=least, most=most)
    return round(percent / 100, 10)
