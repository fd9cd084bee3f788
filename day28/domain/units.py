"""The units that labs write, and what each is worth in the catalogue's. Only validation meets them."""

from day28.domain.columns import Column

_FACTORS: dict[str, dict[str, float]] = {
    "MPa": {"MPa": 1, "psi": 0.00689476, "kgf/cm²": 0.0980665, "ksi": 6.89476, "kPa": 0.001},
    "kg/m³": {"kg/m³": 1, "lb/yd³": 0.593276},
    "m²/kg": {"m²/kg": 1, "cm²/g": 0.1},
    "min": {"min": 1, "h": 60, "days": 1440},
    "days": {"days": 1, "h": 1 / 24, "weeks": 7},
    "%": {"%": 1, "fraction": 100, "ppm": 1e-4},
    "mm": {"mm": 1},
    "°C": {"°C": 1, "°F": 5 / 9},
}
_PRISM_MPA_A_KN = 1000 / (40 * 40)  # a mortar prism is crushed between plates of 40 mm by 40 mm

NEVER_ASSUMED = frozenset({"ksi", "kPa", "kN", "ppm"})
"""Units so rare in a lab's file that only a header or an option can name them."""


def units_of(column: Column) -> dict[str, float]:
    """The units in which a column can be written, its own first, each with its factor."""
    factors = _FACTORS.get(column.unit, {})
    return {**factors, "kN": _PRISM_MPA_A_KN} if column.name.startswith("compressive_") else factors


def scale(unit: str, column: Column) -> tuple[float, float]:
    """The factor and the offset that take a value in `unit` to the column's own unit."""
    factor = units_of(column)[unit]
    return factor, -32 * factor if unit == "°F" else 0.0
