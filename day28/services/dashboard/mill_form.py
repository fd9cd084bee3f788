"""The forms of the mill settings: the site's prices, or one cement's target and levers."""

from typing import Any

from pydantic import Field

from day28.domain.errors import InputError
from day28.domain.kinds import CEMENT
from day28.domain.levers import LEVERS
from day28.domain.mill_settings import MillSettings
from day28.operations.data.typed import typed_value
from day28.presentation.units import ShownUnits
from day28.services.dashboard.forms import PageForm

_STRENGTH = CEMENT.target.column
Fields = dict[str, str]


class MillForm(PageForm):
    """Strengths are in the site's unit, and an effect is for a lever's usual step. An empty field removes."""

    cement: Fields = Field(default_factory=dict)
    setting: Fields = Field(default_factory=dict)
    price: Fields = Field(default_factory=dict)
    least: Fields = Field(default_factory=dict)
    most: Fields = Field(default_factory=dict)
    late: Fields = Field(default_factory=dict)
    early: Fields = Field(default_factory=dict)

    def changes(self, units: ShownUnits) -> dict[str, Any]:
        if "name" not in self.cement:
            changes: dict[str, Any] = {name: text or None for name, text in self.setting.items()}
            if safety := self.setting.get("safety_mpa"):
                changes["safety_mpa"] = _in_mpa(safety, units)
            return changes | {"prices": {name: text or None for name, text in self.price.items()}}
        target, levers = self.cement.get("target_mpa"), [name for name in LEVERS if name in self.least]
        own = {
            "target_mpa": typed_value(units, _STRENGTH, target) if target else None,
            "tonnes_a_year": self.cement.get("tonnes_a_year") or None,
            "ranges": {name: self._range(name, units) for name in levers},
            "sensitivities": {name: self._effect(name, units) for name in levers},
        }
        return {"products": {self.cement["name"]: own}}

    def _range(self, name: str, units: ShownUnits) -> list[float] | None:
        ends = [typed_value(units, name, text) for text in (self.least[name], self.most.get(name)) if text]
        if len(ends) == 1:
            raise InputError("mill_shown.half_a_range", lever=LEVERS[name].name)
        return ends or None

    def _effect(self, name: str, units: ShownUnits) -> dict[str, Any] | None:
        typed = {"late": self.late.get(name), "early": self.early.get(name)}
        effect = {
            age: _in_mpa(text, units, LEVERS[name].per) if text else None for age, text in typed.items()
        }
        return effect if any(typed.values()) else None


def _in_mpa(text: str, units: ShownUnits, per: float = 1) -> float | str:
    """Text that is no number is left for the settings to refuse."""
    try:
        return round(float(text.replace("−", "-")) / units.strength(1.0) / per, 9)
    except ValueError:
        return text


def form_values(settings: MillSettings, product: str, units: ShownUnits) -> tuple[Fields, Fields]:
    """By field, what was entered for this cement, and what holds where nothing is."""
    own, usual = (
        settings.own(product),
        MillSettings(ranges=settings.ranges, sensitivities=settings.sensitivities),
    )
    entered: dict[str, float | None] = {
        "cement.target_mpa": own.target_mpa and units.strength(own.target_mpa),
        "cement.tonnes_a_year": own.tonnes_a_year,
    }
    otherwise: dict[str, float | None] = {}
    for name, lever in LEVERS.items():
        for values, ranges, effect in (
            (entered, own.ranges, own.sensitivities.get(name)),
            (otherwise, usual.ranges, usual.sensitivity(product, name)),
        ):
            for end, value in zip(("least", "most"), ranges.get(name, ()), strict=False):
                values[f"{end}.{name}"] = units.value(name, value)
            for age in ("late", "early"):
                mpa = getattr(effect, age, None)
                values[f"{age}.{name}"] = mpa and units.strength(mpa * lever.per)
    return _texts(entered, 9), _texts(otherwise, 3)


def _texts(values: dict[str, float | None], digits: int) -> Fields:
    return {name: f"{value:.{digits}g}" for name, value in values.items() if value is not None}
