"""Reads the form that mix design and the next trials share. People type percentages and their own units."""

from collections.abc import Mapping

from day28.decisions.design.request import DesignRequest
from day28.domain.columns import AGE, STRENGTH
from day28.domain.errors import InputError
from day28.operations.data.site_units import Units
from day28.operations.data.typed import typed_number, typed_value
from day28.services.dashboard.page import prefixed


def design_request(units: Units, query: Mapping[str, str]) -> DesignRequest:
    fields = {name: text.strip() for name, text in query.items() if text.strip()}
    strengths = {
        typed_value(units, AGE, fields.get(f"age.{row}", "")): typed_value(units, STRENGTH, text)
        for row, text in prefixed(fields, "strength").items()
    }
    ranges: dict[str, dict[str, float]] = {}
    for end in ("min", "max"):
        for name, text in prefixed(fields, end).items():
            # No mass at all is a limit too, even for a component of which a mix needs some.
            ranges.setdefault(name, {})[end] = 0.0 if text == "0" else typed_value(units, name, text)
    ratio = {
        end: typed_number("Water/binder", text) for end, text in prefixed(fields, "water_binder").items()
    }
    return DesignRequest.checked(
        strengths=strengths,
        confidence=_fraction("Confidence", fields.get("confidence", "90"), 50, 99.9),
        objective=fields.get("objective", "co2"),
        ranges=ranges,
        water_binder=ratio or None,
        min_shares={name: _fraction("A share", text) for name, text in prefixed(fields, "min_share").items()},
        max_shares={name: _fraction("A share", text) for name, text in prefixed(fields, "max_share").items()},
        conditions={
            name: typed_value(units, name, text) for name, text in prefixed(fields, "condition").items()
        },
        air_pct=typed_number("Air", fields.get("air", "2").removesuffix("%")),
    )


def _fraction(what: str, text: str, least: float = 0, most: float = 100) -> float:
    percent = typed_number(what, text.removesuffix("%"))
    if percent is None or not least <= percent <= most:
        raise InputError(f"{what} of {text}% cannot be used; give {least:g} to {most:g}")
    return round(percent / 100, 10)
