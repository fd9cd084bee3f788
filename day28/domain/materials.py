"""What a mix design needs to know of each component: its density, price and embodied CO2."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from pydantic import Field

from day28.domain.columns import components
from day28.domain.errors import InputError
from day28.domain.mixes import material
from day28.domain.requests import Entered

# Usual particle densities in kg/m³: by a word in the name, or else by the family.
_DENSITY_BY_WORD = {"gypsum": 2320, "kaolin": 2500, "rice_husk": 2100, "steel_fib": 7850, "copper_slag": 3600}
_DENSITY = {
    "water": 1000,
    "cement": 3150,
    "slag": 2900,
    "fly ash": 2300,
    "fine pozzolan": 2200,
    "nano pozzolan": 2200,
    "filler": 2700,
    "aggregate": 2650,
    "recycled aggregate": 2400,
    "plasticizer": 1080,
    "admixture": 1050,
}
# kg a kg, recovered by regression from the BOxCrete data (Baten, Iqbal, Ament, Kusuma and Garg).
_CO2 = {
    "water": 0,
    "cement": 0.762,
    "slag": 0.085,
    "fly ash": 0.029,
    "plasticizer": 3.19,
    "aggregate": 0.0035,
}


class Material(Entered):
    """What a site enters for one component. An empty field takes the built-in value, if there is one."""

    density_kg_m3: float | None = Field(
        None, ge=10, le=9000, description="Particle density, such as 3150 for cement."
    )
    price_per_t: float | None = Field(
        None, ge=-1e12, le=1e12, description="Price of a tonne, in the site's currency."
    )
    co2_kg_per_kg: float | None = Field(None, ge=-5, le=50, description="Embodied CO2.")

    def under(self, newer: "Material") -> "Material":
        """With the fields that `newer` names replaced, also by None."""
        return self.model_copy(update=newer.model_dump(exclude_unset=True))


@dataclass(frozen=True)
class Factors:
    """The values in force for a component, None where unknown. `entered` names the site's own."""

    component: str
    density_kg_m3: float | None
    price_per_t: float | None
    co2_kg_per_kg: float | None
    entered: list[str]


def factors(component: str, entered: Mapping[str, Material]) -> Factors:
    family = material(component)
    by_word = (density for word, density in _DENSITY_BY_WORD.items() if word in component)
    usual = {"density_kg_m3": next(by_word, _DENSITY.get(family)), "co2_kg_per_kg": _CO2.get(family)}
    own = entered[component].model_dump(exclude_none=True) if component in entered else {}
    return Factors(component, **(usual | {"price_per_t": None} | own), entered=list(own))


def short_name(component: str) -> str:
    return component.removesuffix("_kg_m3")


def component_named(typed: str, known: Sequence[str] = ()) -> str:
    """The column for a name as typed: "Fly ash", "flyash" and "fly_ash_kg_m3" are one."""
    name = re.sub(r"\W+", "_", short_name(typed.strip().lower())).strip("_") + "_kg_m3"
    if len(name) > 80 or name.startswith("_") or not components([name]):
        raise InputError("materials.bad_name", name=typed[:80])
    return next((each for each in known if each.replace("_", "") == name.replace("_", "")), name)
